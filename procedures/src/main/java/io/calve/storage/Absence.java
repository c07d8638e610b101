package io.calve.storage;

import io.calve.error.CloudErrors;
import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** Tells "no such file" from every other failure, in the words of each FileIO. */
public final class Absence {
  private static final Set<String> AZURE_CODES = Set.of("BlobNotFound", "PathNotFound");

  private Absence() {}

  public static boolean caused(Throwable failure) {
    List<Throwable> causes = ExceptionUtils.getThrowableList(failure);
    return causes.stream().anyMatch(Absence::says) && causes.stream().noneMatch(Absence::isDenial);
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

  /**
   * The length of a file, for one request, or empty if it does not exist. Use it in place of {@link
   * InputFile#getLength} wherever the file may be missing.
   */
  public static Optional<Long> lengthIfPresent(FileIO io, String path) {
    InputFile file = InputFiles.withStatus(io, path);
    try {
      return Optional.of(file.getLength());
    } catch (RuntimeException e) {
      // GCSFileIO dereferences the metadata that a missing object does not have.
      if (e instanceof NullPointerException ? !file.exists() : caused(e) && !isHidden(path)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  // Asked for a length, and in some versions for a stream, a FileIO throws what its SDK threw.
  private static boolean says(Throwable cause) {
    return switch (cause.getClass().getSimpleName()) {
      case "NoSuchKeyException" -> true;
      case "StorageException" ->
          CloudErrors.status(cause) == 404
              && !StringUtils.contains(cause.getMessage(), "bucket does not exist");
      case "BlobStorageException", "DataLakeStorageException" ->
          AZURE_CODES.contains(CloudErrors.azureCode(cause));
      default ->
          cause instanceof NotFoundException
              || cause instanceof FileNotFoundException
              || cause instanceof NoSuchFileException;
    };
  }

  /** Java throws FileNotFoundException whenever it cannot open a local file. */
  private static boolean isDenial(Throwable cause) {
    return cause instanceof FileNotFoundException
        ? StringUtils.endsWithAny(
            cause.getMessage(),
            "(Permission denied)",
            "(Operation not permitted)",
            "(Too many open files)",
            "(Input/output error)",
            "(Stale file handle)")
        : cause.getClass().getSimpleName().equals("NoSuchBucketException");
  }

  /** Hadoop says that a local file does not exist if its folder may not be searched. */
  private static boolean isHidden(String path) {
    if (!path.startsWith("/") && !path.startsWith("file:")) {
      return false;
    }
    Path known = Path.of(Location.of(path).path()).getParent();
    while (known != null && !Files.exists(known)) {
      known = known.getParent();
    }
    return known != null && Files.isDirectory(known) && !Files.isExecutable(known);
  }
}
