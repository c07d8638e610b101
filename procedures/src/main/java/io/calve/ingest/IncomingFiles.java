package io.calve.ingest;

import io.calve.ingest.FilteredFiles.KnownFile;
import io.calve.ingest.NewFile.FileBatch;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.DriverListing;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.PartitionFilter;
import io.calve.ingest.list.SourceWalk;
import io.calve.ledger.KnownFiles;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files that sources name, on their way into a table: on threads if few, else as Spark jobs. A
 * caller lists them, settles the {@link #doubtful} ones, may {@link #inspect}, and then has them
 * {@link #decide decided}.
 */
public final class IncomingFiles implements AutoCloseable {
  /** The most files and folders that the driver lists and holds. */
  private static final long MOST_LISTED = 50_000;

  /** The most new files that the driver opens, where a job would bring other machines to them. */
  private static final long MOST_OPENED = 1_000;

  /** So much of a file that is read to its end weighs as one footer. */
  private static final long BYTES_PER_FOOTER = 4L << 20;

  private final Jobs jobs;
  private final String subject;
  private final ReadSettings reading;
  private final FilteredFiles filtered;
  private final @Nullable SparkListing listing;
  private final List<ListedFile> held;
  private long mostOpened;
  private boolean copies;
  private @Nullable FileBatches batches;

  private IncomingFiles(
      Jobs jobs,
      String subject,
      ReadSettings reading,
      FilteredFiles filtered,
      @Nullable SparkListing listing) {
    this.jobs = jobs;
    this.subject = subject;
    this.reading = reading;
    this.filtered = filtered;
    this.listing = listing;
    this.held = new ArrayList<>(filtered.newFiles());
    this.mostOpened =
        jobs.threshold(jobs.context().isLocal() ? SparkBatches.FILES_PER_TASK : MOST_OPENED);
  }

  /**
   * Lists the sources, and sets aside what is not data or is known already.
   *
   * @param subject the table's name, for job descriptions
   * @param excluded folders to pass over if they lie below a source
   */
  public static IncomingFiles list(
      Jobs jobs,
      String subject,
      ReadSettings reading,
      PartitionFilter filter,
      List<String> excluded,
      KnownFiles known) {
    SourceWalk walk = new SourceWalk(reading, filter, excluded);
    while (true) {
      IncomingFiles files = list(jobs, subject, reading, walk, known);
      boolean stands = false;
      try {
        stands = !walk.consult(files.filtered.counts().findings().foreignLogs());
      } finally {
        if (!stands) {
          files.close();
        }
      }
      if (stands) {
        return files;
      }
    }
  }

  private static IncomingFiles list(
      Jobs jobs, String subject, ReadSettings reading, SourceWalk walk, KnownFiles known) {
    long mostListed = jobs.threshold(MOST_LISTED);
    DriverListing begun = DriverListing.of(reading, walk, mostListed);
    SparkListing large =
        begun.unlisted().isEmpty()
            ? null
            : new SparkListing(jobs, subject, reading, walk, begun, known, mostListed);
    FilteredFiles filtered =
        large == null ? KnownFileFilter.apply(reading, known, begun.files()) : large.filtered();
    filtered.counts().addAll(begun.counts());
    return new IncomingFiles(jobs, subject, reading, filtered, large);
  }

  /** The same on the reading's threads alone, however many files there are. */
  static IncomingFiles listOnThreads(Jobs jobs, String subject, ReadSettings reading) {
    SourceWalk walk = new SourceWalk(reading, PartitionFilter.NONE, List.of());
    List<ListedFile> listed = DriverListing.of(reading, walk, Long.MAX_VALUE).files();
    IncomingFiles files =
        new IncomingFiles(
            jobs, subject, reading, KnownFileFilter.apply(reading, KnownFiles.NONE, listed), null);
    files.mostOpened = Long.MAX_VALUE;
    return files;
  }

  /** Says that the files will be copied, so that their bytes count as work. */
  public IncomingFiles toBeCopied(boolean whole) {
    if (whole != copies && batches != null) {
      batches.close();
      batches = null;
    }
    this.copies = whole;
    return this;
  }

  /** The known files that may have changed. Left alone, they count as already registered. */
  public List<KnownFile> doubtful() {
    return filtered.doubtful();
  }

  /** The further doubtful files, which are too many for one call. */
  public long doubtfulLeftOut() {
    return filtered.doubtfulLeftOut();
  }

  /** Rejects a doubtful file. */
  public void reject(KnownFile file, Reason reason) {
    filtered.counts().removeKnown();
    filtered
        .counts()
        .reject(reading.nameOf(file.listed()), file.listed().length(), List.of(reason));
  }

  /** Treats a doubtful file as a new one. It must come before anything is inspected. */
  public void takeAgain(KnownFile file) {
    filtered.counts().removeKnown();
    held.add(file.listed());
  }

  /** The files that are to be opened. */
  public long count() {
    return held.size() + (filtered.holdsAllNew() ? 0 : filtered.newCount());
  }

  /** The columns of the new files and their folders, or of a sample. {@link #decide} notes all. */
  public ColumnsOfFiles inspect() {
    return batches().inspect();
  }

  /** Checks the new files and writes their manifests, which {@code uncommitted} then holds. */
  public IngestCounts decide(FileAdmitter admitter, UncommittedFiles uncommitted) {
    return batches().decide(admitter, uncommitted).addAll(filtered.counts());
  }

  @Override
  public void close() {
    if (batches != null) {
      batches.close();
    }
    if (listing != null) {
      listing.close();
    }
  }

  private FileBatches batches() {
    if (batches == null) {
      held.sort(ListedFile.ORDER);
      boolean few =
          filtered.holdsAllNew() && held.stream().mapToLong(this::weight).sum() <= mostOpened;
      batches =
          few
              ? new DriverBatches(jobs, subject, reading, held)
              : new SparkBatches(
                  jobs, subject, reading, held, filtered.holdsAllNew() ? null : listing);
    }
    return batches;
  }

  // Avro has no footer, so such a file is read to its end.
  private long weight(ListedFile file) {
    return copies || file.path().endsWith(".avro") ? 1 + file.length() / BYTES_PER_FOOTER : 1;
  }

  /** The files of a call, in batches whose footers are read once however often they are used. */
  sealed interface FileBatches extends AutoCloseable permits DriverBatches, SparkBatches {
    /**
     * Reads the footers, and keeps them for {@link #decide}. Where they are too many to keep, it
     * reads only a sample, and {@link #decide} notes the columns of them all on its way.
     */
    ColumnsOfFiles inspect();

    /** Whatever is written, even before a failure, is noted in {@code uncommitted}. */
    IngestCounts decide(FileAdmitter admitter, UncommittedFiles uncommitted);

    @Override
    void close();
  }

  /** A small batch, checked on the driver's threads. Only a rewrite starts a job. */
  final class DriverBatches implements IncomingFiles.FileBatches {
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
}
