package io.calve.ingest;

import io.calve.ingest.NewFile.FileBatch;
import io.calve.ingest.list.DriverListing;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.ListingIterator;
import io.calve.ingest.list.SourceWalk;
import io.calve.ledger.KnownFiles;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.storage.StorageLevel;

/** A listing that is too large for the driver, held by the executors in the order of its paths. */
final class SparkListing implements AutoCloseable {
  private static final int FOLDER_TASKS_PER_CORE = 4;

  private final ReadSettings reading;
  private final KnownFiles known;
  private final JavaRDD<String> listed;
  private final JavaRDD<String> sorted;
  private final FilteredFiles filtered;

  /** Finishes what the driver began. Up to {@code mostNew} new files come back to it. */
  SparkListing(
      Jobs jobs,
      String subject,
      ReadSettings reading,
      SourceWalk walk,
      DriverListing begun,
      KnownFiles known,
      long mostNew) {
    this.reading = reading;
    this.known = known.forTasks();
    List<String> listedHere =
        new ArrayList<>(begun.files().stream().map(ListedFile::encode).toList());
    this.listed =
        SparkBatches.distribute(jobs, begun.unlisted(), FOLDER_TASKS_PER_CORE * jobs.parallelism())
            .flatMap(slice -> list(walk, Jobs.unpack(slice)))
            .union(jobs.context().parallelize(listedHere))
            .persist(StorageLevel.DISK_ONLY());
    try {
      long count = jobs.described("list files for " + subject, listed::count);
      int tasks = (int) Math.max(jobs.parallelism(), count / SparkBatches.FILES_PER_TASK + 1);
      this.sorted =
          jobs.described(
              "sort the files for " + subject, () -> listed.sortBy(ListedFile::keyOf, true, tasks));
      JavaRDD<byte[]> parts =
          sorted.mapPartitions(
              part ->
                  List.of(
                          Jobs.pack(
                              new FilteredFiles().plus(filter(reading, known, part), mostNew)))
                      .iterator());
      this.filtered =
          Jobs.unpack(
              jobs.described(
                  "look up the files for " + subject,
                  () ->
                      parts.reduce(
                          (left, right) ->
                              Jobs.pack(
                                  Jobs.<FilteredFiles>unpack(left)
                                      .plus(Jobs.unpack(right), mostNew)))));
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      close();
      throw e;
    }
  }

  FilteredFiles filtered() {
    return filtered;
  }

  /** Each task takes a range of paths, and so reads one stretch of the ledger. */
  JavaRDD<FileBatch> newFiles() {
    ReadSettings inTask = reading;
    KnownFiles ledger = known;
    return sorted.mapPartitions(
        part -> FileBatch.cut(inTask, filter(inTask, ledger, part).newFiles()));
  }

  /** The new files among so many of those listed. */
  List<ListedFile> newAmong(int count) {
    return filter(reading, known, listed.take(count).iterator()).newFiles();
  }

  @Override
  public void close() {
    SparkBatches.release(listed);
  }

  private static FilteredFiles filter(
      ReadSettings reading, KnownFiles known, Iterator<String> part) {
    return KnownFileFilter.apply(
        reading,
        known,
        IteratorUtils.toList(IteratorUtils.transformedIterator(part, ListedFile::decode)));
  }

  private static Iterator<String> list(SourceWalk walk, List<SourceWalk.PendingFolder> pending) {
    return ListingIterator.from(out -> walk.visitAll(pending, file -> out.accept(file.encode())));
  }
}
