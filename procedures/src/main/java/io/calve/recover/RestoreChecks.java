package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.RestoreMark;
import io.calve.transaction.AuditSession;
import java.util.List;
import java.util.stream.Stream;

/**
 * What refuses a restore into a table that exists.
 *
 * @param what the restore, in words
 */
record RestoreChecks(String what) {
  void requireAllowed(TableHandle source, TableHandle table) {
    requireRelated(source, table);
    AuditSession.requireMain(table.spark(), table.metadata(), what);
    PinsAndHolds.hold(table, table.metadata())
        .ifPresent(
            hold -> {
              throw PinsAndHolds.held(what, hold, " Or restore to a new name.");
            });
    if (CopyMark.of(table.metadata()).filter(CopyMark::dropping).isPresent()) {
      throw ErrorCode.COMMIT_CONFLICT.exception(
          "Cannot %s: it is being dropped. Finish that with drop_snapshot_table, and call again.",
          what);
    }
  }

  /** Where two files differ, it must not be the source's that is damaged. */
  void requireSound(SourceState state) {
    Inspection inspection = new Inspection(state.table(), true);
    inspection.run(state.metadata(), 1);
    inspection
        .survey(state.metadata(), Stream.ofNullable(state.snapshot()).toList(), 1)
        .filesOf(VerifyTable.FileKind.DATA, VerifyTable.FileKind.DELETES)
        .stream()
        .findFirst()
        .ifPresent(
            file -> {
              throw ErrorCode.SOURCE_FILE_MISSING.exception(
                  "Cannot %s: the file %s is damaged. Nothing was committed. verify_table lists the damage, and repair_table mends it.",
                  what, file.path());
            });
  }

  /**
   * Refuses a table whose rows have nothing to do with the source's, or are more than it can stand
   * for.
   */
  private void requireRelated(TableHandle source, TableHandle table) {
    if (Family.isBackupOf(source, table)
        || RestoreMark.links(table.metadata(), source.metadata())) {
      return;
    }
    List<TableHandle> copies = Family.copiesBetween(source, table);
    if (copies.isEmpty()) {
      throw ErrorCode.UNRELATED_TABLE.exception(
          "Cannot %s: %s is not a backup or a copy of that table%s. An unrelated table is never"
              + " overwritten. Restore to a new name, or drop the table first.",
          what,
          source.name(),
          Family.originalName(source.metadata())
              .map(name -> ", but of another that was named " + name)
              .orElse(""));
    }
    for (TableHandle copy : copies) {
      Mask.requireNone(copy, what);
      if (CopyMark.conditionOf(copy.metadata()).isPresent()) {
        throw ErrorCode.UNRELATED_TABLE.exception(
            "Cannot %s: %s was copied with where, so it has only some of the table's rows, and the others"
                + " would be lost. Restore to a new name and MERGE from there, or publish the copy.",
            what, copy.name());
      }
    }
  }
}
