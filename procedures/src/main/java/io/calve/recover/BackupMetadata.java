package io.calve.recover;

import io.calve.catalog.SchemasAndSpecs;
import io.calve.catalog.SchemasAndSpecsReplay;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.MergedNames;
import io.calve.records.RecordKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;

/**
 * Decides whether a table is this source's backup, and what it must have besides a new snapshot.
 */
record BackupMetadata(BackupArguments request, TableHandle source) {

  /** The backup with the source's layout and properties, and with its mark. */
  TableMetadata next(Receiver backup, SchemasAndSpecs layout) {
    return withProperties(
        backup.isNew() ? backup.metadata() : withLayout(backup.metadata(), layout), backup.isNew());
  }

  /** Whether the source has a record of a backup under this name. */
  boolean isRecorded() {
    return BackupRecord.all(source.metadata()).stream()
        .anyMatch(record -> record.backup().equals(request.table()));
  }

  void requireOwnBackup(TableHandle table) {
    Optional<BackupMark> mark = BackupMark.of(table.metadata());
    if (!Family.isBackupOf(table, source)) {
      throw ErrorCode.UNRELATED_TABLE.exception(
          "Cannot %s: that table exists, and is %s. It is never overwritten. Choose another name.",
          request.what(),
          mark.map(found -> "the backup of another table, which was then named " + found.source())
              .orElse("not a backup"));
    }
    SourceChecks.requireSupported(table, request.what());
  }

  private TableMetadata withLayout(TableMetadata backup, SchemasAndSpecs layout) {
    int format = Math.max(layout.formatVersion(), backup.formatVersion());
    return SchemasAndSpecsReplay.merged(backup, layout.withFormatVersion(format))
        .orElseThrow(
            () ->
                ErrorCode.LAYOUT_CONFLICT.exception(
                    "Cannot %s: the two have been partitioned in ways that cannot stand in one"
                        + " table. Back up to a new table.",
                    request.what()));
  }

  private TableMetadata withProperties(TableMetadata table, boolean isNew) {
    Map<String, String> present = table.properties();
    Map<String, String> wanted =
        isNew
            ? new HashMap<>(present)
            : CarriedProperties.forBackup(source.metadata(), present, request.properties());
    wanted.putAll(MergedNames.of(source.metadata(), table));
    String sourceUuid = Objects.requireNonNullElse(source.metadata().uuid(), "");
    wanted.put(
        RecordKind.BACKUP.key(), new BackupMark(table.uuid(), source.name(), sourceUuid).toJson());
    Set<String> removed = new HashSet<>(present.keySet());
    removed.removeAll(wanted.keySet());
    wanted.entrySet().removeAll(present.entrySet());
    return TableMetadata.buildFrom(table).removeProperties(removed).setProperties(wanted).build();
  }
}
