package io.calve.intake;

import io.calve.ledger.KnownFiles;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A small batch, checked on the driver's threads. Only a rewrite starts a job. */
final class DriverBatches implements Batches {
  private final Jobs jobs;
  private final String subject;
  private final Reading reading;
  private final List<Listed> files;
  private @Nullable List<Batch> kept;

  /** The files must be new, and sorted. */
  DriverBatches(Jobs jobs, String subject, Reading reading, List<Listed> files) {
    this.jobs = jobs;
    this.subject = subject;
    this.reading = reading;
    this.files = files;
  }

  @Override
  public Survey survey() {
    List<Batch> batches = new ArrayList<>();
    batches().forEachRemaining(batches::add);
    kept = batches;
    return Survey.of(reading.threads(), batches.iterator());
  }

  @Override
  public Tally admit(Admission admission, Uncommitted uncommitted) {
    List<Listed> toRewrite = new ArrayList<>();
    Admission.Outcome outcome = admission.admitInPlace(batches(), toRewrite::add);
    uncommitted.add(admission.destination(), outcome.files());
    Tally tally = outcome.tally();
    if (toRewrite.isEmpty() || admission.isDoomed(tally)) {
      return tally;
    }
    return tally.addAll(SparkBatches.rewrite(jobs, subject, toRewrite, admission, uncommitted));
  }

  private Iterator<Batch> batches() {
    return kept == null ? Batch.cut(reading, KnownFiles.NONE, files.iterator()) : kept.iterator();
  }

  @Override
  public void close() {
    kept = null;
  }
}
