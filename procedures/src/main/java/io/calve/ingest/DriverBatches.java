package io.calve.ingest;

import io.calve.ingest.list.ListedFile;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A small batch, checked on the driver's threads. Only a rewrite starts a job. */
final class DriverBatches implements FileBatches {
  private final Jobs jobs;
  private final String subject;
  private final ReadSettings reading;
  private final List<ListedFile> files;
  private @Nullable List<FileBatch> kept;

  /** The files must be new, and sorted. */
  DriverBatches(Jobs jobs, String subject, ReadSettings reading, List<ListedFile> files) {
    this.jobs = jobs;
    this.subject = subject;
    this.reading = reading;
    this.files = files;
  }

  @Override
  public ColumnsOfFiles inspect() {
    List<FileBatch> batches = new ArrayList<>();
    batches().forEachRemaining(batches::add);
    kept = batches;
    return ColumnsOfFiles.of(batches.iterator());
  }

  @Override
  public IngestCounts decide(FileAdmitter admitter, UncommittedFiles uncommitted) {
    List<ListedFile> toRewrite = new ArrayList<>();
    FileAdmitter.Outcome outcome = admitter.admitInPlace(batches(), toRewrite::add);
    outcome.files().addTo(uncommitted, admitter.destination());
    IngestCounts counts = outcome.counts();
    if (toRewrite.isEmpty() || admitter.isDoomed(counts)) {
      return counts;
    }
    return counts.addAll(SparkBatches.rewrite(jobs, subject, toRewrite, admitter, uncommitted));
  }

  private Iterator<FileBatch> batches() {
    return kept == null ? FileBatch.cut(reading, files) : kept.iterator();
  }

  @Override
  public void close() {
    kept = null;
  }
}
