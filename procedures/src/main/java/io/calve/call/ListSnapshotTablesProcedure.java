package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.snapshot.ListSnapshotTables;
import io.calve.snapshot.ListSnapshotTables.Result;
import io.calve.text.Keywords;
import java.util.List;

/** {@code list_snapshot_tables}. */
final class ListSnapshotTablesProcedure extends Procedure<Result> {
  private static final Parameter<String> SOURCE_TABLE =
      Parameter.required("source_table", ValueType.TEXT, "An Iceberg table, or `ns.*`.");

  ListSnapshotTablesProcedure() {
    super(
        "list_snapshot_tables",
        "Lists the copies that pin a table, and what each pin costs.",
        List.of(SOURCE_TABLE),
        List.of(
            Column.text("source_table", "The pinned table.", Result::sourceTable),
            Column.text(
                "table", "The copy, by the name it was made or refreshed under.", Result::table),
            Column.bigint("source_snapshot_id", "The pinned snapshot.", Result::sourceSnapshotId),
            Column.timestamp(
                "created_at", "When the copy was made or refreshed.", Result::createdAt),
            Column.timestamp("expires_at", "When it is due. NULL for never.", Result::expiresAt),
            Column.text(
                "status",
                "`live`; `missing` (dropped, renamed or hidden); or `unreachable` (its catalog is"
                    + " not configured or fails).",
                result -> Keywords.normalize(result.status().name())),
            Column.text("pin", "The pin's tag.", Result::pin),
            Column.bigint(
                "pinned_bytes",
                "What the pin alone keeps: files that no branch's head and no other tag has.",
                Result::pinnedBytes),
            Column.notes(Result::notes)));
  }

  @Override
  List<Result> run(Catalogs catalogs, Arguments arguments) {
    return new ListSnapshotTables(catalogs, arguments.get(SOURCE_TABLE)).execute();
  }
}
