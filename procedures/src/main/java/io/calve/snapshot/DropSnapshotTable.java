package io.calve.snapshot;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopiedViews;
import io.calve.cleanup.CopyDrop;
import io.calve.cleanup.DeletionCounts;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import java.util.List;
import java.util.Optional;

/** {@code drop_snapshot_table}: drops a copy, deletes the files it owns and releases its pin. */
public final class DropSnapshotTable extends TableAction.OnLists<DropSnapshotTable> {
  /** The counts are of all the copy's own files: data, deletes and metadata. */
  public record Result(String table, long deletedFilesCount, long freedBytes, List<String> notes) {}

  /** Use {@code CalveActions.dropSnapshotTable}. */
  public DropSnapshotTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** Drops the copy, or finishes a drop of this name that was interrupted. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /** Drops each copy, and the copied views of a pattern. */
  public List<Result> executeAll() {
    return run(
        SnapshotProcedures.DROP_SNAPSHOT_TABLE,
        "drop",
        runner -> {
          List<Result> dropped =
              runner
                  .inRounds(CopyOrder.furthestFirst(catalogs))
                  .onNames(name -> List.of(drop(name)), this::dropIfCopy);
          runner.note(CopiedViews.drop(catalogs, runner.choice().views()));
          runner.choice().namespaces().forEach(each -> Mask.endOn(catalogs, each));
          return dropped;
        });
  }

  private List<Result> dropIfCopy(TableName name) {
    return catalogs
        .find(name)
        .filter(found -> CopyMark.of(found.metadata()).isPresent())
        .map(copy -> result(name, CopyDrop.run(copy, false)))
        .stream()
        .toList();
  }

  private Result drop(TableName name) {
    Optional<TableHandle> found = catalogs.find(name);
    DeletionCounts drop =
        found.isPresent()
            ? CopyDrop.run(found.get(), false)
            : CopyDrop.resume(catalogs, name)
                .orElseGet(() -> CopyDrop.run(catalogs.load(name), false));
    return result(name, drop);
  }

  private static Result result(TableName name, DeletionCounts drop) {
    return new Result(name.toString(), drop.handled(), drop.bytes(), drop.notes());
  }
}
