package io.calve.storage;

import java.io.FileNotFoundException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NotFoundException;

/** Tells "no such file" from every other failure, in the words of each FileIO. */
public final class Absence {
  private Absence() {}

  public static boolean caused(Throwable failure) {
    return ExceptionUtils.getThrowableList(failure).stream().anyMatch(Absence::says);
  }

  /** Empty if a file that {@code read} needs does not exist. */
  public static <T> Optional<T> ifPresent(Supplier<T> read) {
    try {
      return Optional.of(read.get());
    } catch (RuntimeException e) {
      if (caused(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  // Asked for a length, S3FileIO lets the SDK's own exception through.
  private static boolean says(Throwable cause) {
    return cause instanceof NotFoundException
        || cause instanceof FileNotFoundException
        || cause instanceof NoSuchFileException
        || cause.getClass().getSimpleName().equals("NoSuchKeyException");
  }
}
