package io.calve.storage;

import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;

/**
 * The rule that ties a transferred file to its original. A file's identity is a hash of its path,
 * and every file that a transfer makes of it has a name that starts with that hash and keeps the
 * identity. So a table's file, its backup, and the file restored from that all have one identity,
 * wherever they lie, and either side finds the other's by {@link #of}.
 *
 * <p>One identity can have several files. A registered path may have held other content earlier, so
 * compare sizes and row counts too. Position deletes and deletion vectors keep the identity of the
 * file that they were rewritten from, and not its bytes.
 */
public final class FileIdentity {
  private static final String PREFIX = "calve-file-";
  private static final int DIGITS = 32;
  private static final Pattern TRANSFERRED = Pattern.compile(PREFIX + "[0-9a-f]{32}([-.].*)?");
  private static final Pattern EXTENSION = Pattern.compile("\\.(parquet|orc|avro|puffin)$");

  private FileIdentity() {}

  /** Whether a transfer has made the file. */
  public static boolean isTransferred(String path) {
    return path.startsWith(PREFIX, path.lastIndexOf('/') + 1);
  }

  /** 32 hexadecimal digits, the same for every spelling of a path. */
  public static String of(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return TRANSFERRED.matcher(name).matches()
        ? name.substring(PREFIX.length(), PREFIX.length() + DIGITS)
        : hash(Location.of(path).toString());
  }

  /**
   * Stands for the live rows of a file, and is the same for a copy's own version of it. The
   * sequence number tells a path from the same path registered again with other content.
   */
  public static UUID ofRows(FileScanTask task) {
    DataFile file = task.file();
    StringJoiner text = new StringJoiner("\n");
    text.add(of(file.location()))
        .add(file.fileSizeInBytes() + " " + file.recordCount() + " " + file.dataSequenceNumber());
    task.deletes().stream()
        .map(deletes -> of(deletes.location()) + " " + deletes.recordCount())
        .sorted()
        .forEach(text::add);
    return UUID.nameUUIDFromBytes(text.toString().getBytes(StandardCharsets.UTF_8));
  }

  /**
   * Where a transfer into this folder puts a file. Sixteen subfolders keep a large table under the
   * limit that HDFS has for one folder.
   *
   * @param variant empty, or what tells this file from others of the same identity
   */
  public static String pathIn(String folder, String path, String variant) {
    String identity = of(path);
    Matcher extension = EXTENSION.matcher(path);
    return Location.join(
        folder,
        identity.charAt(0)
            + "/"
            + PREFIX
            + identity
            + (variant.isEmpty() ? "" : "-" + variant)
            + (extension.find() ? extension.group() : ""));
  }

  /** How the name of each manifest starts that a transfer makes of this one. */
  public static String manifestPrefix(String manifestPath) {
    return "calve-of-" + hash(manifestPath) + "-";
  }

  /** 32 hexadecimal digits that stand for a text in a file's name. */
  public static String hash(String text) {
    return DigestUtils.sha256Hex(text).substring(0, DIGITS);
  }
}
