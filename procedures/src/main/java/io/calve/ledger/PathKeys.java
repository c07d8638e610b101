package io.calve.ledger;

import io.calve.ledger.Registration.Placement;
import io.calve.storage.Location;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.conf.Configurable;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Gives all spellings of a path one key.
 *
 * @param defaultStore where a path without a scheme, or without a name node, lies
 */
public record PathKeys(Location defaultStore) implements Serializable {
  private static final String HDFS_PORT = ":8020";
  private static final Pattern WRITTEN_NAME =
      Pattern.compile("(?:rewritten|copied)-([0-9a-f]{32})-");

  public static PathKeys of(FileIO io) {
    String store = "file:///";
    if (io instanceof Configurable hadoop && hadoop.getConf() != null) {
      store = hadoop.getConf().get("fs.defaultFS", store);
    }
    return new PathKeys(Location.of(store));
  }

  public String key(String path) {
    return locate(path).toString();
  }

  public Location locate(String path) {
    Location location = Location.of(path);
    String scheme = path.startsWith("/") ? defaultStore.scheme() : location.scheme();
    String authority = location.authority();
    if (authority.isEmpty() && scheme.equals(defaultStore.scheme())) {
      authority = defaultStore.authority();
    }
    if (scheme.equals("hdfs")) {
      authority = StringUtils.removeEnd(authority, HDFS_PORT);
    }
    return new Location(scheme, authority, location.path());
  }

  /** How the name starts of each file that a source file is copied or rewritten to. */
  public static String namePrefix(String sourceKey, Placement placement) {
    return (placement == Placement.COPIED ? "copied-" : "rewritten-") + digest(sourceKey) + "-";
  }

  /** What stands for a source file in those names. */
  public static String digest(String sourceKey) {
    return UUID.nameUUIDFromBytes(sourceKey.getBytes(StandardCharsets.UTF_8))
        .toString()
        .replace("-", "");
  }

  /** The {@link #digest} in a file's name, if it has one. */
  public static @Nullable String digestIn(String path) {
    Matcher matcher = WRITTEN_NAME.matcher(path).region(path.lastIndexOf('/') + 1, path.length());
    return matcher.lookingAt() ? matcher.group(1) : null;
  }
}
