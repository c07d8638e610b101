package io.calve.storage;

import io.calve.error.Failures;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.List;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.SparkSession;

/** Spreads the deletion of many files over Spark's executors, each task deleting in bulk. */
public final class DeletionJob {
  private static final long MOST_FILES_ON_DRIVER = 100_000;

  /** One bulk request. A task with fewer would not repay its start. */
  private static final int FEWEST_FILES_PER_TASK = 1000;

  private DeletionJob() {}

  /**
   * Deletes the files as a job, if they are many.
   *
   * @param table how the job's description names the table
   * @param taskIo gives the FileIO in a form that a Spark task may capture
   * @return those that are left for the driver, which may have rights that the executors lack
   */
  public static List<String> deleteIfMany(
      SparkSession spark, String table, Supplier<FileIO> taskIo, List<String> paths) {
    Jobs jobs = Jobs.of(spark);
    if (paths.size() <= jobs.threshold(MOST_FILES_ON_DRIVER)) {
      return paths;
    }
    FileIO io = taskIo.get();
    Threads threads = Threads.of(spark);
    int perTask = Math.max(FEWEST_FILES_PER_TASK, 1 + paths.size() / jobs.parallelism());
    String what = "delete files of " + table;
    List<List<Deleter.Failure>> failures =
        Failures.coded(
            what,
            () ->
                jobs.map(
                    what,
                    Jobs.slices(paths, perTask),
                    slice -> new Deleter(io, threads).delete(slice)));
    return failures.stream().flatMap(List::stream).map(Deleter.Failure::path).toList();
  }
}
