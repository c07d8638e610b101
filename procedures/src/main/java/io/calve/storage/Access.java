package io.calve.storage;

import io.calve.error.CloudErrors;
import io.calve.error.Failures;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.io.FileIO;

/**
 * Asks whether a FileIO reaches a place, by trying it. Credentials may be limited to one table's
 * folder, and nothing else says so.
 */
public final class Access {
  private Access() {}

  /** Why the first byte of a file cannot be read, if it cannot. That costs one request. */
  public static Optional<Throwable> failureToRead(FileIO io, String path) {
    return failureOf(() -> InputFiles.readRange(io.newInputFile(path), 0, 1));
  }

  /** Why a file or a folder cannot be looked up, if it cannot. It need not exist. */
  public static Optional<Throwable> failureToFind(FileIO io, String path) {
    return failureOf(() -> Lister.of(io, path).stat(path));
  }

  /** A failure that may pass says nothing about access, and is thrown. */
  private static Optional<Throwable> failureOf(Callable<?> request) {
    try {
      request.call();
      return Optional.empty();
    } catch (Exception | NoClassDefFoundError e) {
      Failures.rethrowIfCancelled(e);
      return CloudErrors.isThrottling(e)
          ? ExceptionUtils.<Optional<Throwable>>rethrow(e)
          : Optional.of(e);
    }
  }
}
