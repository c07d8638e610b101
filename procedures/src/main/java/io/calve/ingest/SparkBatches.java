package io.calve.ingest;

import io.calve.ingest.FileAdmitter.Outcome;
import io.calve.ingest.NewFile.FileBatch;
import io.calve.ingest.list.ListedFile;
import io.calve.text.Sizes;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.storage.StorageLevel;
import org.apache.spark.util.CollectionAccumulator;
import org.jspecify.annotations.Nullable;

/**
 * A large batch, as Spark jobs. Each task takes a range of paths, so that its manifests cover few
 * partitions. Only counts come back to the driver.
 */
final class SparkBatches implements IncomingFiles.FileBatches {
  static final int FILES_PER_TASK = 10_000;
  private static final long BYTES_PER_TASK = 8L << 30;
  private static final long REWRITTEN_BYTES_PER_TASK = 512L << 20;

  private static final String KEPT_SETTING = "spark.calve.kept-footers";
  private static final long MOST_KEPT = 20_000;
  private static final int SAMPLE = 32;

  private final Jobs jobs;
  private final String subject;
  private final ReadSettings reading;
  private final JavaRDD<FileBatch> batches;
  private final long files;
  private final Supplier<List<ListedFile>> some;
  private final boolean spill;
  private boolean persisted;

  /**
   * @param held files that the driver holds, sorted
   * @param listing has further new files, if they were too many for the driver
   */
  SparkBatches(
      Jobs jobs,
      String table,
      ReadSettings reading,
      List<ListedFile> held,
      @Nullable SparkListing listing) {
    JavaRDD<FileBatch> ofHeld =
        held.isEmpty()
            ? jobs.context().emptyRDD()
            : distribute(jobs, held, tasks(jobs, held, BYTES_PER_TASK))
                .flatMap(slice -> FileBatch.cut(reading, Jobs.unpack(slice)));
    this.jobs = jobs;
    this.reading = reading;
    this.batches = listing == null ? ofHeld : listing.newFiles().union(ofHeld);
    this.files = held.size() + (listing == null ? 0 : listing.filtered().newCount());
    this.subject = Sizes.files(files) + " for " + table;
    this.some = () -> listing == null ? held : listing.newAmong(SAMPLE * SAMPLE);
    this.spill = listing != null;
  }

  /** Rewrites the files that the driver has found to need it. */
  static IngestCounts rewrite(
      Jobs jobs,
      String subject,
      List<ListedFile> files,
      FileAdmitter admitter,
      UncommittedFiles uncommitted) {
    JavaRDD<byte[]> slices = distribute(jobs, files, tasks(jobs, files, REWRITTEN_BYTES_PER_TASK));
    return run(
        jobs,
        "rewrite " + Sizes.files(files.size()) + " for " + subject,
        slices,
        part -> admitter.rewrite(Jobs.unpack(part.next())),
        written -> written.addTo(uncommitted, admitter.destination()));
  }

  @Override
  public ColumnsOfFiles inspect() {
    if (files > jobs.setting(KEPT_SETTING, MOST_KEPT)) {
      return jobs.described(
          "sample " + subject,
          () -> ColumnsOfFiles.ofSample(FileBatch.cut(reading, spread(some.get()))));
    }
    // Footers stay with the executors. Those that do not fit in memory are read again.
    batches.persist(StorageLevel.MEMORY_ONLY());
    persisted = true;
    ColumnsOfFiles columns = new ColumnsOfFiles();
    jobs.described(
            "read the footers of " + subject,
            () ->
                batches
                    .mapPartitions(part -> List.of(Jobs.pack(ColumnsOfFiles.of(part))).iterator())
                    .collect())
        .forEach(part -> columns.addAll(Jobs.unpack(part)));
    return columns;
  }

  @Override
  public IngestCounts decide(FileAdmitter admitter, UncommittedFiles uncommitted) {
    boolean toStorage = spill;
    return run(
        jobs,
        "check and register " + subject,
        batches,
        part -> admitter.admit(part, toStorage),
        written -> written.addTo(uncommitted, admitter.destination()));
  }

  @Override
  public void close() {
    if (persisted) {
      release(batches);
    }
  }

  // Spark's request would fail on an interrupted thread, and lose the interrupt.
  static void release(JavaRDD<?> rdd) {
    Threads.undisturbed(() -> rdd.unpersist(false));
  }

  private static <T> IngestCounts run(
      Jobs jobs,
      String description,
      JavaRDD<T> parts,
      Function<Iterator<T>, Outcome> task,
      Consumer<TaskOutput.Files> onWritten) {
    // Unlike a result, this reaches the driver even if another task fails the job.
    CollectionAccumulator<byte[]> written = jobs.context().sc().collectionAccumulator();
    JavaRDD<byte[]> countsOfTasks =
        parts.mapPartitions(
            part -> {
              Outcome outcome = task.call(part);
              written.add(Jobs.pack(outcome.files()));
              return List.of(Jobs.pack(outcome.counts())).iterator();
            });
    try {
      return Jobs.unpack(
          jobs.described(description, () -> countsOfTasks.reduce(SparkBatches::sum)));
    } finally {
      written.value().forEach(files -> onWritten.accept(Jobs.unpack(files)));
    }
  }

  private static byte[] sum(byte[] left, byte[] right) {
    return Jobs.pack(Jobs.<IngestCounts>unpack(left).addAll(Jobs.unpack(right)));
  }

  private static List<ListedFile> spread(List<ListedFile> files) {
    int size = Math.min(SAMPLE, files.size());
    return IntStream.range(0, size)
        .mapToObj(i -> files.get((int) ((files.size() - 1L) * i / Math.max(1, size - 1))))
        .toList();
  }

  private static int tasks(Jobs jobs, List<ListedFile> files, long bytesPerTask) {
    long bytes = files.stream().mapToLong(ListedFile::length).sum();
    long needed = Math.max(files.size() / FILES_PER_TASK, bytes / bytesPerTask) + 1;
    return (int) Math.min(files.size(), Math.max(needed, jobs.parallelism()));
  }

  /** One packed list in each partition. There must be an item. */
  static JavaRDD<byte[]> distribute(Jobs jobs, List<?> items, int tasks) {
    return jobs.distribute(Jobs.slices(items, (items.size() + tasks - 1) / tasks));
  }
}
