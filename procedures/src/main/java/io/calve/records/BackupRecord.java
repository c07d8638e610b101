package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.text.StoredRecord;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.TableMetadata;

/**
 * What a source knows of one backup: a table property, set before the first byte is copied. The
 * backup may have been dropped since, or its first call may not have finished. A source that was
 * read-only at the time has no record.
 *
 * @param backup the name that the backup had at its last call
 * @param location the backup's folder
 * @param sourceUuid empty in the first records, which may therefore be another table's
 * @param inherited whether the source has taken the place of the table that was backed up
 */
public record BackupRecord(
    TableName backup, String backupUuid, String location, String sourceUuid, boolean inherited) {
  /** Whether a table has taken over the backup with this UUID. */
  public static boolean isInheritedBy(TableMetadata source, String backupUuid) {
    return all(source).stream()
        .anyMatch(each -> each.inherited && each.backupUuid.equals(backupUuid));
  }

  /** The backups of a table. A record that is damaged or too new is a coded error. */
  public static List<BackupRecord> all(TableMetadata source) {
    return RecordKind.BACKED_UP_TO.keysIn(source).stream()
        .flatMap(key -> RecordKind.BACKED_UP_TO.read(source, key).stream())
        .map(BackupRecord::parse)
        .toList();
  }

  /** The property that holds this record. Unsetting it makes the source forget the backup. */
  public String property() {
    return RecordKind.BACKED_UP_TO.key() + backupUuid;
  }

  public String toJson() {
    ObjectNode json = StoredRecord.put(RecordKind.create(), "backup", backup.parts());
    json.put("backup-uuid", backupUuid).put("location", location).put("source-uuid", sourceUuid);
    return RecordKind.BACKED_UP_TO.write(inherited ? json.put(RecordKind.INHERITED, true) : json);
  }

  static BackupRecord parse(StoredRecord stored) {
    return new BackupRecord(
        TableName.in(stored, "backup"),
        stored.text("backup-uuid"),
        stored.text("location"),
        Objects.requireNonNullElse(stored.optionalText("source-uuid"), ""),
        stored.flag(RecordKind.INHERITED));
  }
}
