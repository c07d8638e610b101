package io.calve.ingest.list;

import io.calve.format.text.TextFormat;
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
 * @param text null unless the files are CSV or JSON
 */
public record FileSource(
    Kind kind,
    String path,
    @Nullable FileFormat format,
    Map<String, @Nullable String> values,
    @Nullable TextFormat text)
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

  public static FileSource search(String path, @Nullable FileFormat format) {
    return new FileSource(Kind.SEARCH, path, format, Map.of(), null);
  }

  public static FileSource file(String path, @Nullable FileFormat format) {
    return new FileSource(Kind.FILE, path, format, Map.of(), null);
  }

  public static FileSource partition(
      String path, @Nullable FileFormat format, Map<String, @Nullable String> values) {
    return new FileSource(
        Kind.PARTITION,
        path,
        format,
        Collections.unmodifiableMap(new LinkedHashMap<>(values)),
        null);
  }

  public FileSource readAs(@Nullable TextFormat other) {
    return new FileSource(kind, path, format, values, other);
  }
}
