package io.calve.intake;

import io.calve.ledger.KnownFiles;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.List;

/**
 * The files that sources name, on their way into a table: on threads if few, else as Spark jobs.
 */
public final class Intake implements AutoCloseable {
  /** The most files and folders that the driver lists and holds. */
  private static final long MOST_LISTED = 50_000;

  /** The most new files that the driver opens. */
  private static final long MOST_OPENED = 1_000;

  // Avro has no footer, so a file is read to its end. This much of it weighs as one footer.
  private static final long AVRO_BYTES_PER_FOOTER = 4L << 20;

  private final Batches batches;
  private final Tally screened;

  private Intake(Batches batches, Tally screened) {
    this.batches = batches;
    this.screened = screened;
  }

  /**
   * Lists the sources, and sets aside what is not data or is known already.
   *
   * @param subject the table's name, for job descriptions
   * @param excluded folders to pass over if they lie below a source
   */
  public static Intake list(
      Jobs jobs,
      String subject,
      Reading reading,
      PartitionFilter filter,
      List<String> excluded,
      KnownFiles known) {
    Walk walk = new Walk(reading, filter, excluded);
    long mostOpened = jobs.threshold(MOST_OPENED);
    Listing listing = Listing.of(reading, walk, jobs.threshold(MOST_LISTED));
    Tally tally = listing.tally();
    if (!listing.unlisted().isEmpty()) {
      return new Intake(SparkBatches.list(jobs, subject, reading, walk, listing, known), tally);
    }
    List<Listed> fresh = screen(reading, listing, known);
    return new Intake(
        fresh.stream().mapToLong(Intake::weight).sum() > mostOpened
            ? SparkBatches.of(jobs, subject, reading, fresh)
            : new DriverBatches(jobs, subject, reading, fresh),
        tally);
  }

  /** The same on the reading's threads alone, however many files there are. */
  static Intake listOnThreads(Jobs jobs, String subject, Reading reading) {
    Walk walk = new Walk(reading, PartitionFilter.NONE, List.of());
    Listing listing = Listing.of(reading, walk, Long.MAX_VALUE);
    List<Listed> fresh = screen(reading, listing, KnownFiles.NONE);
    return new Intake(new DriverBatches(jobs, subject, reading, fresh), listing.tally());
  }

  /** The columns of the new files and their folders, or of a sample. {@link #admit} surveys all. */
  public Survey survey() {
    return batches.survey();
  }

  /** Checks the new files and writes their manifests, which {@code uncommitted} then holds. */
  public Tally admit(Admission admission, Uncommitted uncommitted) {
    return batches.admit(admission, uncommitted).addAll(screened);
  }

  @Override
  public void close() {
    batches.close();
  }

  private static List<Listed> screen(Reading reading, Listing listing, KnownFiles known) {
    List<Listed> files = new ArrayList<>(listing.files());
    files.sort(Listed.ORDER);
    Screening screening = new Screening(reading, known);
    List<Listed> fresh = new ArrayList<>();
    for (Listed file : files) {
      if (screening.passes(file, listing.tally())) {
        fresh.add(file);
      }
    }
    return fresh;
  }

  private static long weight(Listed file) {
    return file.path().endsWith(".avro") ? 1 + file.length() / AVRO_BYTES_PER_FOOTER : 1;
  }
}
