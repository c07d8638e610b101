package io.calve.register;

import static io.calve.call.ParameterType.ANY_TEXT;
import static io.calve.call.ParameterType.BIGINT;
import static io.calve.call.ParameterType.COUNT;
import static io.calve.call.ParameterType.TEXT;
import static io.calve.call.ParameterType.TEXTS;
import static io.calve.call.ParameterType.TEXT_MAP;
import static io.calve.call.ParameterType.TIMESTAMP;

import io.calve.call.ParameterType;
import io.calve.call.Procedure;
import io.calve.call.ResultColumn;
import io.calve.error.Secrets;
import io.calve.ingest.list.PartitionFilter;
import java.util.List;

/** The arguments and result columns of the procedures that load files. Internal. */
public final class RegisterProcedures {
  public static final Procedure REGISTER_FILES =
      Procedure.of("register_files", RegisterFiles::new, action -> List.of(action.execute()))
          .changingTables()
          .describedAs(
              "Adds files that are already written to a table, in one commit, each at most once.")
          .subject("table", "The table. Created if missing, in the same commit.")
          .required(
              "source",
              TEXTS,
              "A file, a folder with all below it, or a glob; or an array of them. Also add_files'"
                  + " `` `parquet`.`path` ``.",
              RegisterFiles::source)
          .optional(
              "format",
              ParameterType.word(SourceFormat.class),
              "by content",
              "The format that every data file must have. CSV and JSON are read only if it names them.",
              RegisterFiles::format)
          .optional(
              "schema",
              TEXT,
              "from the files",
              "DDL or Iceberg schema JSON, for a new table. It must agree with an existing one.",
              RegisterFiles::schema)
          .optional(
              "partitioned_by",
              ANY_TEXT,
              "the `key=value` folders, else none",
              "For a new table: `'days(ts), bucket(16, id)'`, or `'()'` for none. It must agree with an"
                  + " existing one.",
              RegisterFiles::partitionedBy)
          .optional(
              "properties",
              TEXT_MAP,
              "none",
              "Properties for a new table.",
              RegisterFiles::properties)
          .optional(
              "location",
              TEXT,
              "the catalog's",
              "The folder of a new table.",
              RegisterFiles::location)
          .optional(
              "partition_filter",
              ParameterType.textMap(PartitionFilter.NULL_VALUE),
              "none",
              "Takes only files below these `key=value` folders. Other partition folders are not"
                  + " listed.",
              RegisterFiles::partitionFilter)
          .optional(
              "on_incompatible",
              ParameterType.word(OnIncompatible.class),
              "'fail'",
              "For a file that Iceberg would not read back exactly in place: skip it, or rewrite its"
                  + " rows into new files of the table. A rewrite never loses a value, and `'rewrite_or_skip'` skips a file in which it would.",
              RegisterFiles::onIncompatible)
          .optional(
              "extra_columns",
              ParameterType.word(RegisterProcedures.ExtraColumns.class),
              "'fail'",
              "For columns that the table lacks: ignore them, or add them to it. A pandas index column"
                  + " is always ignored.",
              RegisterFiles::extraColumns)
          .optional(
              "branch",
              TEXT,
              "main",
              "The branch to commit to. A new one starts from main.",
              RegisterFiles::branch)
          .optional(
              "retry_count",
              COUNT,
              "3",
              "Further attempts after a lost commit race or a passing storage error. The table's"
                  + " `commit.retry.num-retries` sets another default.",
              RegisterFiles::retryCount)
          .flag(
              "dry_run",
              "The same result, with nothing changed. Reports incompatible files instead of failing.",
              RegisterFiles::dryRun)
          .flag(
              "force",
              "Registers again a file that was registered before and is no longer in the table.",
              RegisterFiles::force)
          .flag(
              "copy_files",
              "Copies each file into the table's folder, so that the source may be emptied. A path"
                  + " still loads at most once.",
              RegisterFiles::copyFiles)
          .optional(
              "on_changed",
              ParameterType.word(RegisterProcedures.OnChanged.class),
              "'fail'",
              "For a registered path that now holds other content: skip it, or replace its old rows in"
                  + " the same commit. With `on_incompatible => 'skip'` the default is `'skip'`.",
              RegisterFiles::onChanged)
          .flag(
              "widen_columns",
              "Widens the table's columns for files that need it: int to bigint, float to double, a"
                  + " decimal's precision, and NOT NULL to nullable.",
              RegisterFiles::widenColumns)
          .optional(
              "options",
              TEXT_MAP,
              "none",
              "How to [read CSV or JSON](text-files.md#options): `map('sep', ';', 'dateFormat', 'dd.MM.yyyy')`.",
              RegisterFiles::options)
          .bigint(
              "added_files_count",
              "Files added as they are, in place or copied.",
              RegisterFiles.Result::addedFilesCount)
          .bigint(
              "added_records_count",
              "Rows of the added files and of the rewritten ones.",
              RegisterFiles.Result::addedRecordsCount)
          .bigint(
              "added_bytes",
              "Size of the files added as they are.",
              RegisterFiles.Result::addedBytes)
          .bigint(
              "rewritten_files_count",
              "Source files whose rows went into new files. Not counted as added files.",
              RegisterFiles.Result::rewrittenFilesCount)
          .bigint(
              "already_registered_count",
              "Files that the table holds, or has held.",
              RegisterFiles.Result::alreadyRegisteredCount)
          .bigint(
              "ignored_files_count",
              "Markers, empty files and other things that are not data.",
              RegisterFiles.Result::ignoredFilesCount)
          .bigint(
              "rejected_files_count",
              "Files that were skipped, or that a dry run found fault with.",
              RegisterFiles.Result::rejectedFilesCount)
          .bigint(
              "snapshot_id",
              "The new snapshot; NULL if there is none.",
              RegisterFiles.Result::snapshotId)
          .structs(
              "rejected",
              "The first 1,000 rejected files, each with its reason.",
              RegisterFiles.Result::rejected,
              List.of(
                  ResultColumn.text("path", "The file.", file -> Secrets.redact(file.path())),
                  ResultColumn.text("reason", "Why it was rejected.", file -> file.reason())))
          .andNotes(RegisterFiles.Result::notes);

  public static final Procedure LIST_REGISTERED_FILES =
      Procedure.of("list_registered_files", ListRegisteredFiles::new, ListRegisteredFiles::execute)
          .describedAs("Lists which files were loaded into a table, when, and what became of them.")
          .subject("table", "An Iceberg table.")
          .optional(
              "source",
              TEXTS,
              "all",
              "Only this file, or those below this folder or glob; or an array of them. They need"
                  + " not exist.",
              ListRegisteredFiles::source)
          .optional(
              "snapshot_id",
              BIGINT,
              "all",
              "Only the load that committed this snapshot.",
              ListRegisteredFiles::snapshotId)
          .optional(
              "since",
              TIMESTAMP,
              "all",
              "Only files loaded at this time or later.",
              ListRegisteredFiles::since)
          .text("path", "The file, where it was loaded from.", ListRegisteredFiles.Result::path)
          .bigint("size", "Its bytes when it was loaded.", ListRegisteredFiles.Result::size)
          .bigint(
              "snapshot_id",
              "Its latest load. NULL in a copy for the loads of its source.",
              ListRegisteredFiles.Result::snapshotId)
          .timestamp(
              "registered_at",
              "When that was. NULL if it was not recorded.",
              ListRegisteredFiles.Result::registeredAt)
          .keyword(
              "status",
              "`in_place`, `copied`, `rewritten`, or `removed` once its rows have left the table."
                  + " NULL if it was not recorded.",
              ListRegisteredFiles.Result::status)
          .andNotes(ListRegisteredFiles.Result::notes);

  public static final Procedure UNREGISTER_FILES =
      Procedure.of("unregister_files", UnregisterFiles::new, action -> List.of(action.execute()))
          .changingTables()
          .describedAs(
              "Undoes a load and leaves later commits alone. Its files stay, and can be registered again.")
          .subject("table", "An Iceberg table.")
          .optional(
              "source",
              TEXTS,
              "none",
              "A registered file, a folder or a glob; or an array of them. They need not exist.",
              UnregisterFiles::source)
          .optional(
              "snapshot_id",
              BIGINT,
              "none",
              "The load that committed this snapshot. Pass it, `source`, or both.",
              UnregisterFiles::snapshotId)
          .flag("dry_run", "The same counts, with nothing changed.", UnregisterFiles::dryRun)
          .optional(
              "branch",
              TEXT,
              "main",
              "The branch to remove the files from.",
              UnregisterFiles::branch)
          .bigint(
              "removed_files_count",
              "Loaded files whose rows left the table.",
              UnregisterFiles.Result::removedFilesCount)
          .bigint(
              "removed_records_count", "Those rows.", UnregisterFiles.Result::removedRecordsCount)
          .bigint(
              "snapshot_id",
              "The new snapshot; NULL if there is none.",
              UnregisterFiles.Result::snapshotId)
          .andNotes(UnregisterFiles.Result::notes);

  private RegisterProcedures() {}

  /** What becomes of a file that Iceberg would not read back exactly in place. */
  public enum OnIncompatible {
    FAIL,
    SKIP,
    REWRITE,
    REWRITE_OR_SKIP;

    boolean skips() {
      return this == SKIP || this == REWRITE_OR_SKIP;
    }

    boolean rewrites() {
      return this == REWRITE || this == REWRITE_OR_SKIP;
    }
  }

  /** What becomes of a column that a file has and the table lacks. */
  public enum ExtraColumns {
    FAIL,
    IGNORE,
    ADD
  }

  /** What becomes of a registered path that now holds other content. */
  public enum OnChanged {
    FAIL,
    SKIP,
    REPLACE
  }
}
