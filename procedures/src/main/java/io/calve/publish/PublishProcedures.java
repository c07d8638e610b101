package io.calve.publish;

import static io.calve.call.ParameterType.COLUMNS;
import static io.calve.call.ParameterType.TEXT;

import io.calve.call.Procedure;

/** The arguments and result columns of the procedures that compare and publish a copy. Internal. */
public final class PublishProcedures {
  public static final Procedure DIFF_SNAPSHOT_TABLE =
      Procedure.of("diff_snapshot_table", DiffSnapshotTable::new, DiffSnapshotTable::executeAll)
          .describedAs(
              "Tells which rows and columns a copy has changed since it was made or last published.")
          .tables("table", "The copy.", DiffSnapshotTable::and)
          .optional(
              "key",
              COLUMNS,
              "the identifier fields",
              "The columns by which a delete and an insert pair into an update.",
              DiffSnapshotTable::key)
          .optional(
              "view",
              TEXT,
              "none",
              "A temporary view to create of the changed rows. Its `_change_type` is `INSERT`,"
                  + " `DELETE`, `UPDATE_BEFORE` or `UPDATE_AFTER`.",
              DiffSnapshotTable::view)
          .optional(
              "branch",
              TEXT,
              "main",
              "The branch of the source whose last publication is the base.",
              DiffSnapshotTable::branch)
          .excluding(DiffSnapshotTable::exclude)
          .text("table", "The copy.", DiffSnapshotTable.Result::table)
          .bigint(
              "inserted_records_count",
              "Rows that only the copy has.",
              DiffSnapshotTable.Result::insertedRecordsCount)
          .bigint(
              "deleted_records_count",
              "Rows that only the base has.",
              DiffSnapshotTable.Result::deletedRecordsCount)
          .bigint(
              "updated_records_count",
              "Pairs with one key, which the other two counts leave out.",
              DiffSnapshotTable.Result::updatedRecordsCount)
          .texts(
              "schema_changes", "Each change of a column.", DiffSnapshotTable.Result::schemaChanges)
          .bool(
              "source_changed",
              "Whether the source has had a commit other than a compaction since, or has other"
                  + " columns. NULL if it is not an Iceberg table or was not found.",
              DiffSnapshotTable.Result::sourceChanged)
          .andNotes(DiffSnapshotTable.Result::notes);

  public static final Procedure PUBLISH_SNAPSHOT_TABLE =
      Procedure.of(
              "publish_snapshot_table", PublishSnapshotTable::new, PublishSnapshotTable::executeAll)
          .changingTables()
          .describedAs(
              "Applies a copy's changes to its source in one commit, and keeps what the source did meanwhile.")
          .tables("table", "The copy.", PublishSnapshotTable::and)
          .optional(
              "key",
              COLUMNS,
              "the identifier fields",
              "It is a conflict if both sides added a row with the same values in these columns.",
              PublishSnapshotTable::key)
          .optional(
              "branch",
              TEXT,
              "main, or `spark.wap.branch`",
              "The branch of the source to commit to. A new one starts from main.",
              PublishSnapshotTable::branch)
          .flag(
              "dry_run",
              "Gives the same counts and conflicts, and changes nothing.",
              PublishSnapshotTable::dryRun)
          .excluding(PublishSnapshotTable::exclude)
          .text("table", "The copy.", PublishSnapshotTable.Result::table)
          .keyword(
              "status",
              "`published`, `unchanged`, or `created` for a table that was made among the copies.",
              PublishSnapshotTable.Result::status)
          .bigint(
              "snapshot_id",
              "The source's new snapshot. NULL if there is none.",
              PublishSnapshotTable.Result::snapshotId)
          .bigint(
              "inserted_records_count",
              "Rows that the source gains. An update is one of each.",
              PublishSnapshotTable.Result::insertedRecordsCount)
          .bigint(
              "deleted_records_count",
              "Rows that it loses.",
              PublishSnapshotTable.Result::deletedRecordsCount)
          .andNotes(PublishSnapshotTable.Result::notes);

  private PublishProcedures() {}
}
