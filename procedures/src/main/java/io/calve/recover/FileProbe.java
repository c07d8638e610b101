package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.MetricsCheck.ColumnIds;
import io.calve.storage.Absence;
import io.calve.text.Sizes;
import io.calve.work.Threads;
import io.calve.work.Workload;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Asks storage about single files, and decodes those that come with a manifest entry. */
final class FileProbe {
  private static final long MOST_ON_DRIVER = 20_000;

  /** Decoding this many bytes counts as one request. */
  private static final long BYTES_PER_REQUEST = 64 << 10;

  /**
   * A larger file is decoded by one thread for each processor, as a row group must fit in memory.
   */
  private static final long SMALL_BYTES = 2 << 20;

  private final TableHandle storage;
  private final Threads threads;
  private final ColumnIds columns;

  /**
   * @param storage the table whose FileIO reaches the files
   * @param state that of the table whose entries describe them
   */
  FileProbe(TableHandle storage, TableMetadata state) {
    this.storage = storage;
    this.threads = storage.threads();
    this.columns = ColumnIds.of(state);
  }

  /** The state of each file, in order. */
  List<FileState> check(List<ExpectedFile> files) {
    int processors = Runtime.getRuntime().availableProcessors();
    return new Workload<>(
            "check " + Sizes.files(files.size()) + " of " + storage.name(),
            files,
            file -> 1 + (file.entry() == null ? 0 : file.size() / BYTES_PER_REQUEST),
            MOST_ON_DRIVER)
        .run(
            storage.spark(),
            new Prober(storage.io(), threads, processors, columns),
            () -> new Prober(storage.serializableIo(), threads, 1, columns));
  }

  private record Prober(FileIO io, Threads threads, int processors, ColumnIds columns)
      implements Workload.Worker<ExpectedFile, FileState> {
    @Override
    public List<FileState> run(List<ExpectedFile> files) {
      ContentCheck content = new ContentCheck(io, columns);
      Semaphore large = new Semaphore(processors);
      // A small file is decoded in memory, so no more of those are in flight than at the start.
      boolean decodes = files.stream().anyMatch(file -> file.entry() != null);
      return (decodes ? threads.atMost(threads.width()) : threads)
          .requests(
              files,
              file -> check(file, content, large),
              (file, failure) -> {
                throw couldNotLook(file.path(), failure);
              });
    }

    private FileState check(ExpectedFile file, ContentCheck content, Semaphore large) {
      FileState state = file.listed() ? FileState.SOUND : bySize(io, file.path(), file.size());
      ContentFile<?> entry = file.entry();
      if (state.isDamage() || entry == null) {
        return state;
      }
      int permits = file.size() > SMALL_BYTES ? 1 : 0;
      large.acquireUninterruptibly(permits);
      try {
        return content.check(file.path(), file.size(), entry);
      } finally {
        large.release(permits);
      }
    }
  }

  static FileState bySize(FileIO io, String path, long size) {
    return Absence.lengthIfPresent(io, path)
        .map(length -> length == size ? FileState.SOUND : FileState.WRONG_SIZE)
        .orElse(FileState.MISSING);
  }

  static CalveException couldNotLook(String path, Throwable failure) {
    return failure instanceof CalveException coded
        ? coded
        : ErrorCode.STORAGE_FAILURE.exception(
            failure,
            "Cannot tell whether %s is intact: %s. That is not taken for damage. Mend the cause,"
                + " such as a missing permission, and call again.",
            path,
            Failures.describe(failure));
  }

  /**
   * A file to look at, and what it should be.
   *
   * @param listed whether a listing has already shown it at this size
   * @param entry what to compare its rows with; null to check its size alone
   */
  record ExpectedFile(String path, long size, boolean listed, @Nullable ContentFile<?> entry)
      implements Serializable {

    /** What an entry describes, looked for at any path. */
    static ExpectedFile at(String path, ContentFile<?> entry, boolean decode) {
      return new ExpectedFile(path, entry.fileSizeInBytes(), false, decode ? entry : null);
    }

    /** Tells apart two entries of one path, whose file can match only one of them. */
    static String keyOf(ContentFile<?> entry) {
      return String.join(
          " ",
          entry.recordCount() + "@" + offsetOf(entry),
          Integer.toString(hash(entry.lowerBounds()) * 31 + hash(entry.upperBounds())),
          Integer.toString(hash(entry.nullValueCounts())),
          keyOf(entry.location(), entry.fileSizeInBytes()));
    }

    static String keyOf(String path, long size) {
      return size + " " + path;
    }

    static @Nullable Long offsetOf(ContentFile<?> entry) {
      return entry instanceof DeleteFile deletes ? deletes.contentOffset() : null;
    }

    private static int hash(@Nullable Map<Integer, ?> metrics) {
      return metrics == null ? 0 : new HashMap<>(metrics).hashCode();
    }
  }
}
