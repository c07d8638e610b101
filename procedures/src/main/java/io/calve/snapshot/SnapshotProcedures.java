package io.calve.snapshot;

import static io.calve.call.ParameterType.BIGINT;
import static io.calve.call.ParameterType.BOOLEAN;
import static io.calve.call.ParameterType.DURATION;
import static io.calve.call.ParameterType.TEXT;
import static io.calve.call.ParameterType.TEXT_MAP;
import static io.calve.call.ParameterType.TIMESTAMP;

import io.calve.call.ParameterType;
import io.calve.call.Procedure;
import java.util.List;

/** The arguments and result columns of the procedures that make and end copies. Internal. */
public final class SnapshotProcedures {
  public static final Procedure SNAPSHOT_TABLE =
      Procedure.of("snapshot_table", SnapshotTableAction::new, SnapshotTableAction::executeAll)
          .changingTables()
          .describedAs(
              "Makes an independent, writable Iceberg table that shares the source's data files.")
          .subject(
              "source_table",
              "An Iceberg table in any catalog, or a Hive or Spark table of Parquet, ORC or Avro files."
                  + " Or `ns.*`, or `ns.**`.")
          .required("table", TEXT, "The copy. Or `ns.*`, or `ns.**`.", SnapshotTableAction::as)
          .optional(
              "location",
              TEXT,
              "the catalog's",
              "Where the copy keeps its metadata and new files. With a pattern, each gets a folder in it.",
              SnapshotTableAction::tableLocation)
          .optional(
              "properties",
              TEXT_MAP,
              "none",
              "Set on the copy, over those it inherits. `gc.enabled=true` and `calve.*` are refused.",
              SnapshotTableAction::tableProperties)
          .optional(
              "snapshot_id",
              BIGINT,
              "current state",
              "The snapshot to copy. At most one of `snapshot_id`, `ref` and `as_of`.",
              SnapshotTableAction::snapshotId)
          .optional(
              "ref", TEXT, "current state", "The branch or tag to copy.", SnapshotTableAction::ref)
          .optional(
              "as_of",
              TIMESTAMP,
              "current state",
              "The time whose state to copy. With `ns.*` all tables are copied as of one instant.",
              SnapshotTableAction::asOf)
          .optional(
              "pin",
              BOOLEAN,
              "true",
              "Protect the shared files from expiry on the source. False needs no write access to the"
                  + " source, and gives no protection.",
              SnapshotTableAction::pin)
          .optional(
              "expires_in",
              DURATION,
              "never",
              "After this long `expire_by_policy` on the copy drops it and releases the pin.",
              SnapshotTableAction::expiresIn)
          .optional(
              "if_exists",
              ParameterType.keyword(SnapshotTableAction.IfExists.class),
              "'fail'",
              "`'skip'`, or `'replace'`: refresh an earlier copy. A table that is not a copy is never"
                  + " replaced.",
              SnapshotTableAction::ifExists)
          .optional(
              "where",
              TEXT,
              "all rows",
              "A condition that the copied rows meet. A refresh keeps it, unless you pass another. With"
                  + " `ns.*`, a table that lacks its columns is copied whole, with a note.",
              SnapshotTableAction::where)
          .flag(
              "views",
              "With a pattern, also copy the namespaces' views, pointed at the copies.",
              SnapshotTableAction::views)
          .optional(
              "copy_files",
              BOOLEAN,
              "false",
              "Give the copy files of its own, read with the source's credentials. A refresh keeps this choice,"
                  + " unless you pass another, and copies only new files.",
              SnapshotTableAction::copyFiles)
          .excluding(SnapshotTableAction::exclude)
          .optional(
              "mask",
              TEXT_MAP,
              "none",
              "Columns, and for each a Spark expression whose value takes its place. A table that has one gets files of its own. A refresh keeps the mask, unless you pass another.",
              SnapshotTableAction::mask)
          .text("table", "The copy.", SnapshotTableAction.Result::table)
          .bigint(
              "source_snapshot_id",
              "The snapshot that was copied. NULL if there is none, or after a skip.",
              SnapshotTableAction.Result::sourceSnapshotId)
          .bigint(
              "imported_files_count",
              "The data files it starts with.",
              SnapshotTableAction.Result::importedDataFilesCount)
          .bigint(
              "imported_delete_files_count",
              "The delete files and deletion vectors it starts with.",
              SnapshotTableAction.Result::importedDeleteFilesCount)
          .bigint(
              "shared_bytes",
              "The size of the shared files. NULL if the source's snapshot does not record it.",
              SnapshotTableAction.Result::sharedBytes)
          .text(
              "pin",
              "The pin's tag on the source. NULL if there is none.",
              SnapshotTableAction.Result::pin)
          .andNotes(SnapshotTableAction.Result::notes);

  public static final Procedure LIST_SNAPSHOT_TABLES =
      Procedure.of("list_snapshot_tables", ListSnapshotTables::new, ListSnapshotTables::execute)
          .describedAs("Lists the copies that pin a table, and what each pin costs.")
          .tables("source_table", "An Iceberg table.", ListSnapshotTables::and)
          .excluding(ListSnapshotTables::exclude)
          .text("source_table", "The pinned table.", ListSnapshotTables.Result::sourceTable)
          .text(
              "table",
              "The copy, by the name it was made or refreshed under.",
              ListSnapshotTables.Result::table)
          .bigint(
              "source_snapshot_id",
              "The pinned snapshot.",
              ListSnapshotTables.Result::sourceSnapshotId)
          .timestamp(
              "created_at",
              "When the copy was made or refreshed.",
              ListSnapshotTables.Result::createdAt)
          .timestamp(
              "expires_at", "When it is due. NULL for never.", ListSnapshotTables.Result::expiresAt)
          .keyword(
              "status",
              "`live`; `dropped`; `missing` (perhaps renamed or hidden); or `unreachable` (its catalog is"
                  + " not configured or fails).",
              ListSnapshotTables.Result::status)
          .text("pin", "The pin's tag.", ListSnapshotTables.Result::pin)
          .bigint(
              "pinned_bytes",
              "What the pin alone keeps: files that no branch's head and no other tag has.",
              ListSnapshotTables.Result::pinnedBytes)
          .andNotes(ListSnapshotTables.Result::notes);

  public static final Procedure DETACH_SNAPSHOT_TABLE =
      Procedure.of(
              "detach_snapshot_table", DetachSnapshotTable::new, DetachSnapshotTable::executeAll)
          .changingTables()
          .describedAs(
              "Gives a copy its own data files and releases its pin, which makes it an ordinary table.")
          .tables(
              "table",
              "The copy. A pattern leaves tables that are no copies alone.",
              DetachSnapshotTable::and)
          .excluding(DetachSnapshotTable::exclude)
          .text("table", "The table, which is no copy any more.", DetachSnapshotTable.Result::table)
          .bigint(
              "copied_files_count",
              "The data and delete files written.",
              DetachSnapshotTable.Result::copiedFilesCount)
          .bigint("copied_bytes", "Their size.", DetachSnapshotTable.Result::copiedBytes)
          .andNotes(DetachSnapshotTable.Result::notes);

  public static final Procedure DROP_SNAPSHOT_TABLE =
      Procedure.of("drop_snapshot_table", DropSnapshotTable::new, DropSnapshotTable::executeAll)
          .changingTables()
          .describedAs("Drops a copy, deletes the files it owns, and releases its pin.")
          .tables(
              "table",
              "The copy. A pattern leaves tables that are no copies alone.",
              DropSnapshotTable::and)
          .excluding(DropSnapshotTable::exclude)
          .text("table", "The copy.", DropSnapshotTable.Result::table)
          .bigint(
              "deleted_files_count",
              "Its own data, delete and metadata files.",
              DropSnapshotTable.Result::deletedFilesCount)
          .bigint("freed_bytes", "Their size.", DropSnapshotTable.Result::freedBytes)
          .andNotes(DropSnapshotTable.Result::notes);

  public static final Procedure RELEASE_SNAPSHOT_PIN =
      Procedure.ofTwo(
              "release_snapshot_pin", ReleaseSnapshotPin::new, action -> List.of(action.execute()))
          .changingTables()
          .describedAs("Releases the pin of a copy that was dropped some other way.")
          .subject("source_table", "The pinned table.")
          .subject("pin", "The pin, as `list_snapshot_tables` gives it.")
          .flag(
              "force",
              "Needed unless the copy's metadata files are gone.",
              ReleaseSnapshotPin::force)
          .text(
              "source_table", "The table that was pinned.", ReleaseSnapshotPin.Result::sourceTable)
          .text("pin", "The pin that was released.", ReleaseSnapshotPin.Result::pin)
          .andNotes(ReleaseSnapshotPin.Result::notes);

  private SnapshotProcedures() {}
}
