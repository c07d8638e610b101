package io.calve.records;

import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.text.StoredRecord;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.iceberg.TableMetadata;

/**
 * The record of files that an erasure takes out of a table and may not delete. No snapshot names
 * them afterwards, so without it a repeat would find nothing, and call the table clean. It holds
 * paths only, and goes once they are all gone.
 */
public final class SparedFiles {
  private static final String FOLDER = "_calve/erasure";
  private static final int VERSION = 1;

  private SparedFiles() {}

  /** To be called before the commit. */
  public static void record(TableStorage storage, TableMetadata table, Set<String> paths) {
    if (!paths.isEmpty()) {
      String json =
          StoredRecord.put(RecordKind.create(), "files", List.copyOf(new TreeSet<>(paths)))
              .toString();
      storage.writeText(
          Location.join(folder(table), DigestUtils.sha256Hex(json).substring(0, 32) + ".json"),
          json);
    }
  }

  /** The paths of the table's records. */
  public static List<String> recordsOf(TableStorage storage, TableMetadata table) {
    return storage.paths(folder(table)).stream()
        .filter(path -> path.endsWith(".json"))
        .sorted()
        .toList();
  }

  /**
   * One that breaks off is empty: its call died before its commit, so its files are in the table.
   */
  public static List<String> read(TableStorage storage, String record) {
    return storage
        .readText(record)
        .filter(json -> json.endsWith("}"))
        .map(json -> StoredRecord.parse("the file " + record, json, VERSION).texts("files"))
        .orElse(List.of());
  }

  private static String folder(TableMetadata table) {
    return Location.join(table.location(), FOLDER);
  }
}
