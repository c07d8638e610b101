package io.calve.catalog;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.List;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * Refuses a table whose files Calve would misread. Each procedure has its own error code for that.
 */
public final class TableFormat {
  /** The newest format whose files Calve knows how to reach. */
  public static final int NEWEST = 3;

  private TableFormat() {}

  /**
   * @param what completes "Cannot ..."
   */
  public static void requireKnown(
      TableName name, TableMetadata table, String what, ErrorCode code) {
    if (table.formatVersion() > NEWEST) {
      throw code.exception(
          "Cannot %s: %s has format version %d, and this Calve knows 1 to %d. Upgrade Calve, or"
              + " use SQL and Iceberg's own procedures.",
          what, name, table.formatVersion(), NEWEST);
    }
  }

  /**
   * The same for a call that shares, copies or writes files, which it cannot do with encrypted
   * ones.
   */
  public static void requirePlain(
      TableName name, TableMetadata table, String what, ErrorCode code) {
    requireKnown(name, table, what, code);
    if (table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
        || table.snapshots().stream().anyMatch(snapshot -> snapshot.keyId() != null)) {
      throw encrypted(name, what, code);
    }
  }

  /** A FileIO can encrypt manifests although the table has no key. */
  public static void requirePlain(
      TableName name, List<ManifestFile> manifests, String what, ErrorCode code) {
    if (manifests.stream().anyMatch(manifest -> manifest.keyMetadata() != null)) {
      throw encrypted(name, what, code);
    }
  }

  private static CalveException encrypted(TableName name, String what, ErrorCode code) {
    return code.exception(
        "Cannot %s: %s is encrypted, and Calve neither hands on its files' keys nor writes encrypted files."
            + " Use SQL, such as INSERT INTO, DELETE or CREATE TABLE ... AS SELECT.",
        what, name);
  }
}
