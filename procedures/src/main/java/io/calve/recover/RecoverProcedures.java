package io.calve.recover;

import static io.calve.call.ParameterType.BIGINT;
import static io.calve.call.ParameterType.BOOLEAN;
import static io.calve.call.ParameterType.TEXT;
import static io.calve.call.ParameterType.TEXT_MAP;
import static io.calve.call.ParameterType.TIMESTAMP;

import io.calve.call.Procedure;
import io.calve.call.ResultColumn;
import java.util.List;

/**
 * The arguments and result columns of the procedures that back up, restore, verify and repair.
 * Internal.
 */
public final class RecoverProcedures {
  public static final Procedure BACKUP_TABLE =
      Procedure.ofTwo("backup_table", BackupTable::new, BackupTable::execute)
          .changingTables()
          .describedAs(
              "Backs a table up into one that shares nothing with it, copying only new files.")
          .subject("source_table", "An Iceberg table in any catalog. Or `ns.*`, or `ns.**`.")
          .subject(
              "table",
              "The backup, in any catalog and store. The first call creates it. Or `ns.*`, or `ns.**`.")
          .optional(
              "location",
              TEXT,
              "the catalog's",
              "The folder of a new backup. With a pattern, each gets a folder in it.",
              BackupTable::location)
          .optional(
              "properties",
              TEXT_MAP,
              "none",
              "Set on the backup, over those it inherits, such as its own `retention.*`.",
              BackupTable::properties)
          .flag("dry_run", "Give the counts, and change nothing.", BackupTable::dryRun)
          .excluding(BackupTable::exclude)
          .text("table", "The backup.", BackupTable.Result::table)
          .bigint(
              "source_snapshot_id",
              "The snapshot that was backed up. NULL if the source has none.",
              BackupTable.Result::sourceSnapshotId)
          .bigint(
              "snapshot_id",
              "The backup's snapshot that holds it. NULL in a dry run that would add one.",
              BackupTable.Result::snapshotId)
          .bigint(
              "copied_files_count",
              "The data and delete files written.",
              BackupTable.Result::copiedFilesCount)
          .bigint("copied_bytes", "Their size at the source.", BackupTable.Result::copiedBytes)
          .bigint(
              "unchanged_files_count",
              "The files and deletion vectors that the backup had already.",
              BackupTable.Result::unchangedFilesCount)
          .andNotes(BackupTable.Result::notes);

  public static final Procedure RESTORE_TABLE =
      Procedure.ofTwo("restore_table", RestoreTable::new, RestoreTable::execute)
          .changingTables()
          .describedAs(
              "Puts a state of a backup or a copy back, copying only what the table no longer has.")
          .subject("source_table", "A backup or a copy. Or `ns.*`, or `ns.**`.")
          .subject("table", "The table that it was made of, or a new name. Or `ns.*`, or `ns.**`.")
          .optional(
              "snapshot_id",
              BIGINT,
              "newest state",
              "The `snapshot_id` or `source_snapshot_id` of a backup. At most one of"
                  + " `snapshot_id`, `ref` and `as_of`.",
              RestoreTable::snapshotId)
          .optional(
              "ref", TEXT, "newest state", "A tag or branch of `source_table`.", RestoreTable::ref)
          .optional(
              "as_of",
              TIMESTAMP,
              "newest state",
              "Restore the last backup that was made by this time.",
              RestoreTable::asOf)
          .optional(
              "location",
              TEXT,
              "the catalog's",
              "The folder of a new table. With a pattern, each gets a folder in it.",
              RestoreTable::location)
          .flag("dry_run", "Give the counts, and change nothing.", RestoreTable::dryRun)
          .excluding(RestoreTable::exclude)
          .text("table", "The restored table.", RestoreTable.Result::table)
          .bigint(
              "snapshot_id",
              "Its snapshot that holds the state. NULL in a dry run.",
              RestoreTable.Result::snapshotId)
          .bigint(
              "copied_files_count",
              "The data and delete files written.",
              RestoreTable.Result::copiedFilesCount)
          .bigint("copied_bytes", "Their size at the source.", RestoreTable.Result::copiedBytes)
          .andNotes(RestoreTable.Result::notes);

  public static final Procedure VERIFY_TABLE =
      Procedure.of("verify_table", VerifyTable::new, VerifyTable::executeAll)
          .describedAs(
              "Checks that every file of every retained snapshot exists at its recorded size, and reports those that do not.")
          .tables("table", "A table.", VerifyTable::and)
          .flag(
              "deep",
              "Also decode every file, check its page checksums, and compare its rows with the"
                  + " counts and bounds in the manifests.",
              VerifyTable::deep)
          .excluding(VerifyTable::exclude)
          .needingAttentionIf("damaged")
          .text("table", "The table's full name.", VerifyTable.Result::table)
          .keyword("status", "`ok` or `damaged`.", VerifyTable.Result::status)
          .bigint(
              "checked_files_count",
              "Files of every kind that were checked.",
              VerifyTable.Result::checkedFilesCount)
          .bigint(
              "damaged_files_count",
              "Files and records with a problem.",
              VerifyTable.Result::damagedFilesCount)
          .bigint(
              "damaged_snapshots_count",
              "Snapshots that need a damaged file.",
              VerifyTable.Result::damagedSnapshotsCount)
          .structs(
              "problems",
              "The first 1,000. `kind` is `data`, `deletes`, `manifest`, `manifest_list`, `statistics` or `record`."
                  + " `problem` is `missing`, `wrong_size`, `unreadable` or `wrong_metrics`.",
              VerifyTable.Result::problems,
              List.of(
                  ResultColumn.text("path", "The file.", VerifyTable.Finding::path),
                  ResultColumn.keyword(
                      "kind", "What it is to the table.", VerifyTable.Finding::kind),
                  ResultColumn.keyword(
                      "problem", "What is wrong with it.", VerifyTable.Finding::problem),
                  ResultColumn.bigint(
                      "records", "The rows that it holds or names.", VerifyTable.Finding::records),
                  ResultColumn.bool(
                      "current",
                      "Whether the current snapshot needs it.",
                      VerifyTable.Finding::current)))
          .andNotes(VerifyTable.Result::notes);

  public static final Procedure REPAIR_TABLE =
      Procedure.of("repair_table", RepairTable::new, action -> List.of(action.execute()))
          .changingTables()
          .describedAs(
              "Mends a table that has lost or damaged files, from a backup or by giving them up.")
          .subject("table", "The damaged table.")
          .optional(
              "backup",
              TEXT,
              "none",
              "A backup of it, from which lost files and manifests come back.",
              RepairTable::backup)
          .flag(
              "drop_lost",
              "Give up what cannot come back, and the snapshots that need it.",
              RepairTable::dropLost)
          .flag(
              "force",
              "Let `drop_lost` give up deletes too, which brings their rows back. It lifts no hold.",
              RepairTable::force)
          .flag("dry_run", "Give the same counts, and change nothing.", RepairTable::dryRun)
          .optional(
              "deep",
              BOOLEAN,
              "true",
              "Decode every file. With `false` it mends only what a plain `verify_table` finds,"
                  + " much faster.",
              RepairTable::deep)
          .text("table", "The table's full name.", RepairTable.Result::table)
          .keyword("status", "`repaired` or `unchanged`.", RepairTable.Result::status)
          .bigint(
              "restored_files_count",
              "Files and manifests that came back from the backup.",
              RepairTable.Result::restoredFilesCount)
          .bigint(
              "dropped_files_count",
              "Files that branches and tags gave up, and lost statistics.",
              RepairTable.Result::droppedFilesCount)
          .bigint(
              "lost_records_count",
              "The rows in those files, before any deletes.",
              RepairTable.Result::lostRecordsCount)
          .bigint(
              "removed_snapshots_count",
              "Snapshots removed because they cannot be read.",
              RepairTable.Result::removedSnapshotsCount)
          .andNotes(RepairTable.Result::notes);

  private RecoverProcedures() {}
}
