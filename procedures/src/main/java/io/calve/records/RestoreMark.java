package io.calve.records;

import io.calve.text.StoredRecord;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;

/**
 * What a table that {@code restore_table} created knows of the table that it was restored from. It
 * has a new UUID, so only this relates the two.
 *
 * @param originalUuid of the table that the backup was of; empty if it was no backup
 */
public record RestoreMark(String uuid, String fromUuid, String originalUuid) {
  /** The table's mark, if it has one. A mark that is damaged or too new is a coded error. */
  public static Optional<RestoreMark> of(TableMetadata table) {
    return RecordKind.RESTORED.read(table).map(RestoreMark::parse);
  }

  static RestoreMark parse(StoredRecord stored) {
    return new RestoreMark(
        stored.text("uuid"), stored.text("from-uuid"), stored.text("original-uuid"));
  }

  /**
   * Whether one table was created by a restore from the other, or from another backup of its
   * source.
   */
  public static boolean links(TableMetadata restored, TableMetadata from) {
    Optional<String> original =
        BackupMark.of(from).map(BackupMark::sourceUuid).filter(uuid -> !uuid.isEmpty());
    return of(restored)
        .filter(
            mark ->
                mark.fromUuid.equals(from.uuid())
                    || original.equals(Optional.of(mark.originalUuid)))
        .isPresent();
  }

  public String toJson() {
    return RecordKind.RESTORED.write(
        RecordKind.create()
            .put("uuid", uuid)
            .put("from-uuid", fromUuid)
            .put("original-uuid", originalUuid));
  }
}
