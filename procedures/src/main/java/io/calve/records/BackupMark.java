package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.text.StoredRecord;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;

/**
 * What makes a table a backup, and of which table. It holds the table's own UUID, so a table that
 * merely took over a backup's properties is none.
 *
 * @param source the name that the source had at the last backup
 * @param sourceUuid empty for the oldest tables of format 1, which have none
 * @param sourceLocation the source's folder; empty in the first marks
 */
public record BackupMark(String uuid, TableName source, String sourceUuid, String sourceLocation) {
  /** In the summary of each snapshot of a backup: the source's that it mirrors, or -1 for none. */
  public static final String SOURCE_SNAPSHOT_ID = "calve.source-snapshot-id";

  /** The table's mark, if it is a backup. A mark that is damaged or too new is a coded error. */
  public static Optional<BackupMark> of(TableMetadata table) {
    return RecordKind.BACKUP.read(table).map(BackupMark::parse);
  }

  static BackupMark parse(StoredRecord stored) {
    return new BackupMark(
        stored.text("uuid"),
        TableName.in(stored, "source"),
        stored.text("source-uuid"),
        Objects.requireNonNullElse(stored.optionalText("source-location"), ""));
  }

  /** Whether this table is the source, whatever its name is now. */
  public boolean isOf(TableHandle table) {
    return sourceUuid.isEmpty()
        ? source.equals(table.name())
        : sourceUuid.equals(table.metadata().uuid());
  }

  public String toJson() {
    ObjectNode json = RecordKind.create().put("uuid", uuid);
    StoredRecord.put(json, "source", source.parts());
    return RecordKind.BACKUP.write(
        json.put("source-uuid", sourceUuid).put("source-location", sourceLocation));
  }
}
