package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.cleanup.DeletionCounts;
import io.calve.error.Failures;
import io.calve.records.CopyMark;
import java.util.List;
import java.util.Optional;
import org.apache.commons.collections4.ListUtils;

/** {@code drop_snapshot_table}: drops a copy, deletes the files it owns and releases its pin. */
public final class DropSnapshotTable {
  /** The counts are of all the copy's own files: data, deletes and metadata. */
  public record Result(String table, long deletedFilesCount, long freedBytes, List<String> notes) {
    private Result withNotes(List<String> more) {
      return new Result(table, deletedFilesCount, freedBytes, ListUtils.union(notes, more));
    }
  }

  private final Catalogs catalogs;
  private final String table;

  /** Use {@code CalveActions.dropSnapshotTable}. */
  public DropSnapshotTable(Catalogs catalogs, String table) {
    this.catalogs = catalogs;
    this.table = table;
  }

  /** Drops the copy, or finishes a drop of this name that was interrupted. */
  public Result execute() {
    return Failures.coded("drop " + table, () -> drop(catalogs.resolve(table)));
  }

  /** Drops one copy, or every copy and every copied view of {@code ns.*}. */
  public List<Result> executeAll() {
    return new TableRunner(catalogs, "drop").onNames(table, this::drop, this::dropAll);
  }

  private List<Result> dropAll(NamespaceName namespace) {
    List<Result> dropped =
        CopiesInNamespace.end(
            catalogs,
            namespace,
            "drop",
            found ->
                CopyMark.of(found.metadata())
                    .map(mark -> result(found.name(), CopyDrop.run(found, false))));
    return TableRunner.notedOnFirst(
        dropped, ViewCopies.drop(catalogs, namespace), Result::withNotes);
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
