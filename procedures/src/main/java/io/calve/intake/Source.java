package io.calve.intake;

import java.io.Serializable;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.jspecify.annotations.Nullable;

/**
 * A place to take files from.
 *
 * @param format that every file must have; null for any
 * @param values of a {@link Kind#PARTITION}, as unescaped text
 */
public record Source(
    Kind kind, String path, @Nullable FileFormat format, Map<String, @Nullable String> values)
    implements Serializable {

  /** How the path is understood. */
  public enum Kind {
    /** A file, a folder with all below it, or a glob. It must exist. */
    SEARCH,
    /** Exactly one data file. If it is anything else, it is rejected by name. */
    FILE,
    /** The files directly in a folder, which need not exist and whose name says nothing. */
    PARTITION
  }

  public static Source search(String path, @Nullable FileFormat format) {
    return new Source(Kind.SEARCH, path, format, Map.of());
  }

  public static Source file(String path, @Nullable FileFormat format) {
    return new Source(Kind.FILE, path, format, Map.of());
  }

  static Source partition(
      String path, @Nullable FileFormat format, Map<String, @Nullable String> values) {
    return new Source(
        Kind.PARTITION, path, format, Collections.unmodifiableMap(new LinkedHashMap<>(values)));
  }
}
