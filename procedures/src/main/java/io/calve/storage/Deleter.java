package io.calve.storage;

import io.calve.error.Failures;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SupportsBulkOperations;

/** Deletes files in parallel, and in bulk where the FileIO can. It checks no ownership. */
public final class Deleter {
  private static final int BATCH = 1000;
  private static final String[] DELETES = {"deleteFile", "deleteFiles"};

  /** A file that is, or may be, still there. */
  public record Failure(String path, String reason) implements Serializable {}

  private final FileIO io;
  private final Threads threads;

  public Deleter(FileIO io, Threads threads) {
    this.io = io;
    this.threads = threads;
  }

  /** Tries every path, and gives those that failed. A file that is already gone is no failure. */
  public List<Failure> delete(Collection<String> paths) {
    if (paths.isEmpty()) {
      return List.of();
    }
    // HadoopFileIO's "bulk" is a small pool of single deletes.
    boolean inBulk = FileSystems.behind(io, paths.iterator().next(), DELETES).isEmpty();
    Collection<String> singly = paths;
    if (inBulk && io instanceof SupportsBulkOperations bulk) {
      singly =
          threads
              .map(Jobs.slices(new ArrayList<>(paths), BATCH), batch -> tryBatch(bulk, batch))
              .stream()
              .flatMap(List::stream)
              .toList();
    }
    return threads.map(singly, this::tryOne).stream().flatMap(Optional::stream).toList();
  }

  /** Gives the batch back if it failed, because a bulk delete does not say on which file. */
  private static List<String> tryBatch(SupportsBulkOperations bulk, List<String> batch) {
    try {
      bulk.deleteFiles(batch);
      return List.of();
    } catch (RuntimeException e) {
      return batch;
    }
  }

  private Optional<Failure> tryOne(String path) {
    try {
      Optional<FileSystem> fileSystem = FileSystems.behind(io, path, DELETES);
      if (fileSystem.isEmpty()) {
        io.deleteFile(path);
        return Optional.empty();
      }
      // Hadoop reports a refusal by returning false, which HadoopFileIO ignores.
      Path file = new Path(path);
      return fileSystem.get().delete(file, false) || !fileSystem.get().exists(file)
          ? Optional.empty()
          : Optional.of(new Failure(path, "the file system refused to delete it"));
    } catch (IOException | RuntimeException e) {
      return Absence.caused(e)
          ? Optional.empty()
          : Optional.of(new Failure(path, Failures.describe(e)));
    }
  }
}
