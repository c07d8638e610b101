package io.calve.ingest;

import io.calve.catalog.Attempts;
import io.calve.error.CalveException;
import io.calve.error.CloudErrors;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.text.TextFormat;
import io.calve.format.text.TextSource;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.SourceWalk;
import io.calve.storage.Absence;
import io.calve.storage.FileSystems;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;

/**
 * What is read, and how: the same on the driver and in a task.
 *
 * @param retries further attempts at a request after a storage error
 */
public record ReadSettings(List<FileSource> sources, FileIO io, Threads threads, int retries)
    implements Serializable {
  FileSource sourceOf(ListedFile file) {
    return sources.get(file.source());
  }

  /**
   * Opens a file as what its source says it is.
   *
   * @param forColumns whether a text file's columns are wanted, if the call infers any
   */
  SourceFile inspect(FileInspector inspector, ListedFile file, boolean forColumns) {
    TextFormat text = sourceOf(file).text();
    return text == null
        ? inspector.inspect(file.path(), file.length())
        : TextSource.inspect(
            io, file.path(), file.length(), forColumns ? text : text.inferring(false));
  }

  /** The threads that suit the store of a file. */
  Threads threadsFor(ListedFile file) {
    return FileSystems.threadsFor(io, file.path(), threads);
  }

  /** How a result names a file: as the caller spelled it, if it was handed over. */
  public String nameOf(ListedFile file) {
    return sourceOf(file).kind() == FileSource.Kind.FILE ? sourceOf(file).path() : file.path();
  }

  /**
   * Makes a request of storage, again after an error other than a denial. That a file is missing is
   * an answer, and is thrown as it came.
   */
  public <T> T retrying(String verb, String path, Supplier<T> request) {
    try {
      return request.get(); // Nearly every request succeeds, and need not set up a loop.
    } catch (RuntimeException first) {
      if (CloudErrors.isDenial(first) && !(first instanceof CalveException)) {
        throw ErrorCode.STORAGE_FAILURE.exception(
            first,
            "Cannot %s %s: access is denied (%s). Nothing was changed. A file that stays in place must"
                + " be open to the table's own credentials. With copy_files => true (copyFiles for a sink), the job's will do.",
            verb,
            path,
            Failures.describe(first));
      }
      return Attempts.of(Map.of())
          .withRetries(retries)
          .run(
              verb + " " + path,
              attempt -> {
                if (attempt == 0) {
                  throw first;
                }
                return request.get();
              },
              e ->
                  !(e instanceof CalveException
                      || e instanceof SourceWalk.Stop
                      || Absence.caused(e)),
              (last, attempts) ->
                  ErrorCode.STORAGE_FAILURE.exception(
                      last,
                      "Cannot %s %s, after %d %s: %s. Nothing was changed. Mend the cause and call"
                          + " again.",
                      verb,
                      path,
                      attempts,
                      attempts == 1 ? "attempt" : "attempts",
                      Failures.describe(last)));
    }
  }
}
