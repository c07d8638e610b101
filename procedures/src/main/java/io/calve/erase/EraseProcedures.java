package io.calve.erase;

import static io.calve.call.ParameterType.TEXT;

import io.calve.call.Procedure;

/** The arguments and result columns of {@code erase_rows}. Internal. */
public final class EraseProcedures {
  public static final Procedure ERASE_ROWS =
      Procedure.of("erase_rows", EraseRows::new, EraseRows::execute)
          .changingTables()
          .describedAs(
              "Removes rows from storage: from every snapshot of a table, of its copies and of its backups.")
          .tables("table", "The table. Its copies and backups follow.", EraseRows::and)
          .required(
              "where",
              TEXT,
              "The rows, as a deterministic condition. It may have subqueries that do not depend on the row. It is stored nowhere.",
              EraseRows::where)
          .flag("dry_run", "Give the counts, and change nothing.", EraseRows::dryRun)
          .excluding(EraseRows::exclude)
          .needingAttentionIf("incomplete")
          .text("table", "The table, and then each copy and backup.", EraseRows.Result::table)
          .keyword(
              "status",
              "`erased`, `unchanged`, `incomplete`, or `skipped` for one of many tables that lacks a column of the condition.",
              EraseRows.Result::status)
          .bigint(
              "erased_records_count",
              "The matching rows in the data files of all snapshots, hidden ones too.",
              EraseRows.Result::erasedRecords)
          .bigint(
              "rewritten_files_count",
              "The data files that were written again without them.",
              EraseRows.Result::rewrittenFiles)
          .bigint(
              "removed_snapshots_count",
              "The snapshots that gave way to ones with new ids, and without the rows.",
              EraseRows.Result::removedSnapshots)
          .texts(
              "remaining",
              "What may still hold such a row, and why; the first 1,000 files.",
              EraseRows.Result::remaining)
          .andNotes(EraseRows.Result::notes);

  private EraseProcedures() {}
}
