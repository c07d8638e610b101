package io.calve.storage;

import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Set;

/**
 * A path in one normal form, for comparing and never for opening. Nothing is percent-decoded, as
 * neither Hadoop nor Iceberg decodes a path.
 *
 * <p>Each comparison comes twice. The certain one permits a delete; the possible one ({@code may})
 * forbids it, and also holds where a missing scheme or authority leaves identity in doubt.
 *
 * @param scheme in lower case, with synonyms folded; {@code file} if the path had none
 * @param authority empty if there is none
 * @param path starts with a slash, and ends with one only if it is the root
 */
public record Location(String scheme, String authority, String path) implements Serializable {
  private static final String LOCAL = "file";
  private static final Set<String> OBJECT_STORES =
      Set.of("s3", "gs", "abfs", "wasb", "oss", "cos", "cosn", "obs");

  public static Location of(String text) {
    int colon = text.indexOf(":/");
    boolean hasScheme = colon > 0 && text.indexOf('/') == colon + 1;
    String scheme = hasScheme ? fold(text.substring(0, colon).toLowerCase(Locale.ROOT)) : LOCAL;
    String rest = hasScheme ? text.substring(colon + 1) : text;
    String authority = "";
    if (hasScheme && rest.startsWith("//")) {
      int end = rest.indexOf('/', 2);
      authority = rest.substring(2, end < 0 ? rest.length() : end).toLowerCase(Locale.ROOT);
      rest = end < 0 ? "/" : rest.substring(end);
    }
    if (scheme.equals(LOCAL) && authority.equals("localhost")) {
      authority = "";
    }
    if (!rest.startsWith("/")) {
      rest = System.getProperty("user.dir") + "/" + rest;
    }
    return new Location(scheme, authority, normalize(rest));
  }

  /**
   * What all spellings of a file have in common. It leaves out the scheme and the authority, so a
   * set of keys to keep also holds each file whose identity is in doubt.
   */
  public static String key(String text) {
    // It is asked for every entry of every manifest, and nearly all of those need no normalizing.
    int colon = text.indexOf(':');
    if (colon > 0 && text.indexOf('/') == colon + 1) {
      int start = text.startsWith("//", colon + 1) ? text.indexOf('/', colon + 3) : colon + 1;
      if (start > 0 && isNormal(text, start)) {
        return text.substring(start);
      }
    }
    return of(text).path;
  }

  /** Joins a folder, as it was spelled, and a name. */
  public static String join(String folder, String name) {
    return folder.endsWith("/") ? folder + name : folder + "/" + name;
  }

  /** Whether {@code other} is certainly this folder or inside it. */
  public boolean contains(Location other) {
    return scheme.equals(other.scheme) && authority.equals(other.authority) && pathContains(other);
  }

  /** Whether {@code other} is, or might be, this folder or inside it. */
  public boolean mayContain(Location other) {
    return pathContains(other) && mayShareStore(other);
  }

  /** Whether the two are, or might be, one file. */
  public boolean mayEqual(Location other) {
    return path.equals(other.path) && mayShareStore(other);
  }

  /** Whether one of two folders is, or might be, inside the other. */
  public boolean mayOverlap(Location other) {
    return mayContain(other) || other.mayContain(this);
  }

  /** Whether this is in a bucket, where a file appears whole and folders are only prefixes. */
  public boolean isObjectStore() {
    return OBJECT_STORES.contains(scheme);
  }

  /** The folder that holds this. A root is its own. */
  public Location parent() {
    return new Location(scheme, authority, path.substring(0, Math.max(1, path.lastIndexOf('/'))));
  }

  /** The last segment. */
  public String name() {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** The part of the path below a folder that contains it, with no leading slash. */
  public String below(Location folder) {
    int start = folder.path.equals("/") ? 1 : folder.path.length() + 1;
    return start >= path.length() ? "" : path.substring(start);
  }

  @Override
  public String toString() {
    return scheme + "://" + authority + path;
  }

  private boolean pathContains(Location other) {
    return other.path.startsWith(path)
        && (path.length() == other.path.length()
            || path.length() == 1
            || other.path.charAt(path.length()) == '/');
  }

  // Only two buckets are known to differ. A path with no scheme is on the cluster's default file
  // system, whichever that is, and two host names can be one name node.
  private boolean mayShareStore(Location other) {
    return !(isObjectStore() && other.isObjectStore())
        || (scheme.equals(other.scheme) && authority.equals(other.authority));
  }

  private static String fold(String scheme) {
    return switch (scheme) {
      case "s3a", "s3n" -> "s3";
      case "abfss" -> "abfs";
      case "wasbs" -> "wasb";
      case "gcs" -> "gs";
      default -> scheme;
    };
  }

  /** Whether no slash from that one on ends the text, or comes before another or a dot. */
  private static boolean isNormal(String text, int firstSlash) {
    for (int at = firstSlash; at >= 0; at = text.indexOf('/', at + 1)) {
      if (at + 1 == text.length() || text.charAt(at + 1) == '/' || text.charAt(at + 1) == '.') {
        return false;
      }
    }
    return true;
  }

  private static String normalize(String path) {
    if (isNormal(path, 0)) {
      return path;
    }
    Deque<String> segments = new ArrayDeque<>();
    for (String segment : path.split("/", -1)) {
      if (segment.equals("..")) {
        segments.pollLast();
      } else if (!segment.isEmpty() && !segment.equals(".")) {
        segments.addLast(segment);
      }
    }
    return "/" + String.join("/", segments);
  }
}
