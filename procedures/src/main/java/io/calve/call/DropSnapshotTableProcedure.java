package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.snapshot.DropSnapshotTable;
import io.calve.snapshot.DropSnapshotTable.Result;
import java.util.List;

/** {@code drop_snapshot_table}. */
final class DropSnapshotTableProcedure extends Procedure<Result> {
  private static final Parameter<String> TABLE =
      Parameter.required("table", ParameterType.TEXT, "The copy.");

  DropSnapshotTableProcedure() {
    super(
        "drop_snapshot_table",
        "Drops a copy, deletes the files it owns, and releases its pin.",
        List.of(TABLE),
        List.of(
            ResultColumn.text("table", "The copy.", Result::table),
            ResultColumn.bigint(
                "deleted_files_count",
                "Its own data, delete and metadata files.",
                Result::deletedFilesCount),
            ResultColumn.bigint("freed_bytes", "Their size.", Result::freedBytes),
            ResultColumn.notes(Result::notes)));
  }

  @Override
  List<Result> run(Catalogs catalogs, Arguments arguments) {
    return List.of(new DropSnapshotTable(catalogs, arguments.get(TABLE)).execute());
  }
}
