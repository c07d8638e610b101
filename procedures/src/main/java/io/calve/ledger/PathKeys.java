package io.calve.ledger;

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
  private static final String REWRITTEN = "rewritten-";
  private static final Pattern REWRITTEN_NAME = Pattern.compile(REWRITTEN + "[0-9a-f]{32}-");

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

  /** How the name of each file that holds a source file's rewritten rows starts. */
  public static String rewrittenPrefix(String sourceKey) {
    UUID digest = UUID.nameUUIDFromBytes(sourceKey.getBytes(StandardCharsets.UTF_8));
    return REWRITTEN + digest.toString().replace("-", "") + "-";
  }

  /** The {@link #rewrittenPrefix} with which a file's name starts, if there is one. */
  static @Nullable String rewrittenPrefixOf(String path) {
    Matcher matcher = REWRITTEN_NAME.matcher(path).region(path.lastIndexOf('/') + 1, path.length());
    return matcher.lookingAt() ? matcher.group() : null;
  }
}
