package io.calve.recover;

import java.io.Serializable;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.jspecify.annotations.Nullable;

/**
 * A file to look at, and what it should be.
 *
 * @param listed whether a listing has already shown it at this size
 * @param entry what to compare its rows with; null to check its size alone
 */
public record ExpectedFile(String path, long size, boolean listed, @Nullable ContentFile<?> entry)
    implements Serializable {

  /** What an entry describes, looked for at any path. */
  public static ExpectedFile at(String path, ContentFile<?> entry, boolean decode) {
    return new ExpectedFile(path, entry.fileSizeInBytes(), false, decode ? entry : null);
  }

  /** Tells apart two entries of one path, whose file can match only one of them. */
  public static String keyOf(ContentFile<?> entry) {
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
