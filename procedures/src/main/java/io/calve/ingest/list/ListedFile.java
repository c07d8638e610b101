package io.calve.ingest.list;

import io.calve.storage.Location;
import java.io.Serializable;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/**
 * A file that a source names.
 *
 * @param key the path in the ledger's normal form
 * @param modifiedMillis zero if storage did not say
 * @param source the position of its source among the call's
 * @param rootDepth how many of the path's segments the source spelled out
 * @param clutter whether its name, or a folder's, says that it is not data
 */
public record ListedFile(
    String key,
    String path,
    long length,
    long modifiedMillis,
    int source,
    int rootDepth,
    boolean clutter)
    implements Serializable {
  /** Of one file that several sources name, the widest source's comes first. */
  public static final Comparator<ListedFile> ORDER =
      Comparator.comparing(ListedFile::key)
          .thenComparingInt(ListedFile::rootDepth)
          .thenComparingInt(ListedFile::source);

  private static final String SEPARATOR = "\0";

  static List<String> segments(String path) {
    String plain = Location.of(path).path();
    return plain.length() == 1 ? List.of() : Arrays.asList(plain.substring(1).split("/", -1));
  }

  /** Whether the source is this very file. */
  public boolean isNamed() {
    return segments(path).size() == rootDepth;
  }

  /** As text, which any of Spark's serializers shuffles cheaply. */
  public String encode() {
    return String.join(
        SEPARATOR,
        key,
        path,
        length + SEPARATOR + modifiedMillis + SEPARATOR + source,
        rootDepth + SEPARATOR + clutter);
  }

  public static String keyOf(String encoded) {
    return encoded.substring(0, encoded.indexOf(SEPARATOR));
  }

  public static ListedFile decode(String encoded) {
    String[] parts = encoded.split(SEPARATOR, -1);
    return new ListedFile(
        parts[0],
        parts[1],
        Long.parseLong(parts[2]),
        Long.parseLong(parts[3]),
        Integer.parseInt(parts[4]),
        Integer.parseInt(parts[5]),
        Boolean.parseBoolean(parts[6]));
  }
}
