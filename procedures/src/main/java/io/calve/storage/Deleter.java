package io.calve.storage;

import io.calve.error.Failures;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;
import org.apache.spark.sql.SparkSession;

/**
 * Deletes files in parallel, and in bulk where the FileIO can. It checks no ownership.
 *
 * <p>A FileIO need not report a delete that the store refused, and those for GCS and ADLS do not.
 * So each delete is confirmed with one more request, except on S3 and Hadoop, which do report.
 */
public record Deleter(FileIO io, Threads threads) {
  private static final long MOST_FILES_ON_DRIVER = 100_000;

  /** One bulk request. A task with fewer would not repay its start. */
  private static final int FEWEST_FILES_PER_TASK = 1000;

  private static final int BATCH = 1000;
  private static final String[] DELETES = {"deleteFile", "deleteFiles"};

  /** A file that is, or may be, still there. */
  public record Failure(String path, String reason) implements Serializable {}

  /** Tries every path, and gives those that failed. A file that is already gone is no failure. */
  public List<Failure> delete(Collection<String> paths) {
    if (paths.isEmpty()) {
      return List.of();
    }
    if (io instanceof IndirectFileIO) {
      return new Deleter(IndirectFileIO.writing(io), threads).delete(paths);
    }
    String first = paths.iterator().next();
    // The "bulk" of Hadoop and of ADLS is a small pool of single deletes.
    boolean inBulk =
        FileSystems.behind(io, first, DELETES).isEmpty() && !isHandledBy("ADLSFileIO", first);
    Collection<String> singly = paths;
    if (inBulk && io instanceof SupportsBulkOperations bulk) {
      List<List<String>> batches = Jobs.slices(new ArrayList<>(paths), BATCH);
      List<Boolean> passed =
          threads.requests(batches, batch -> deleteAll(bulk, batch), (batch, failure) -> false);
      // A bulk delete does not say on which file it failed.
      List<String> again = new ArrayList<>();
      List<String> done = new ArrayList<>();
      for (int index = 0; index < batches.size(); index++) {
        (passed.get(index) ? done : again).addAll(batches.get(index));
      }
      if (!reportsRefusals(first)) {
        threads
            .requests(done, this::ifLeft, (path, failure) -> Optional.of(path))
            .forEach(left -> left.ifPresent(again::add));
      }
      singly = again;
    }
    return FileSystems.threadsFor(io, first, threads)
        .requests(singly, this::deleteOne, Deleter::failed)
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private static boolean deleteAll(SupportsBulkOperations bulk, List<String> batch) {
    bulk.deleteFiles(batch);
    return true;
  }

  private Optional<String> ifLeft(String path) {
    return Optional.of(path).filter(file -> io.newInputFile(file).exists());
  }

  private static Optional<Failure> failed(String path, RuntimeException failure) {
    return Absence.caused(failure)
        ? Optional.empty()
        : Optional.of(new Failure(path, Failures.describe(failure)));
  }

  private boolean reportsRefusals(String path) {
    return isHandledBy("S3FileIO", path);
  }

  private boolean isHandledBy(String fileIo, String path) {
    return FileSystems.classFor(io, path).getSimpleName().equals(fileIo);
  }

  private Optional<Failure> deleteOne(String path) {
    try {
      Optional<FileSystem> fileSystem = FileSystems.behind(io, path, DELETES);
      if (fileSystem.isEmpty()) {
        io.deleteFile(path);
        return reportsRefusals(path) || !io.newInputFile(path).exists()
            ? Optional.empty()
            : Optional.of(new Failure(path, "the store refused to delete it"));
      }
      if (fileSystem.get() instanceof LocalDisk disk && disk.deleteFile(path)) {
        return Optional.empty();
      }
      // Hadoop reports a refusal by returning false, which HadoopFileIO ignores.
      Path file = new Path(path);
      return fileSystem.get().delete(file, false) || !fileSystem.get().exists(file)
          ? Optional.empty()
          : Optional.of(new Failure(path, "the file system refused to delete it"));
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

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
    List<List<Failure>> failures =
        Failures.coded(
            what,
            () ->
                jobs.map(
                    what,
                    Jobs.slices(paths, perTask),
                    slice -> new Deleter(io, threads).delete(slice)));
    return failures.stream().flatMap(List::stream).map(Failure::path).toList();
  }
}
