package io.calve.snapshot;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopiedViews;
import io.calve.records.CopyMark;
import io.calve.transaction.CallLeftovers;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** {@code detach_snapshot_table}: gives a copy its own data files, and releases its pin. */
public final class DetachSnapshotTable extends TableAction.OnLists<DetachSnapshotTable> {
  /** The counts are of the data and delete files that were written. */
  public record Result(String table, long copiedFilesCount, long copiedBytes, List<String> notes) {}

  /** Use {@code CalveActions.detachSnapshotTable}. */
  public DetachSnapshotTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** Detaches the copy, or finishes a detach that was interrupted after its commit. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /** Detaches each copy. The copied views of a pattern become ordinary ones. */
  public List<Result> executeAll() {
    return run(
        SnapshotProcedures.DETACH_SNAPSHOT_TABLE,
        "detach",
        runner -> {
          List<Result> detached =
              runner
                  .inRounds(CopyOrder.furthestFirst(catalogs))
                  .onNames(
                      name -> List.of(detachOrFinish(catalogs.load(name))), this::detachIfCopy);
          CopiedViews.detach(catalogs, runner.choice().views());
          return detached;
        });
  }

  private Result detachOrFinish(TableHandle copy) {
    return finishInterrupted(copy).orElseGet(() -> detach(copy));
  }

  private List<Result> detachIfCopy(TableName name) {
    return catalogs
        .find(name)
        .flatMap(
            found ->
                CopyMark.of(found.metadata()).isPresent()
                    ? Optional.of(detach(found))
                    : finishInterrupted(found))
        .stream()
        .toList();
  }

  private Optional<Result> finishInterrupted(TableHandle detached) {
    TableMetadata metadata = detached.metadata();
    if (CopyMark.of(metadata).isPresent()
        || !metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
      return Optional.empty();
    }
    List<String> notes = new ArrayList<>();
    CallLeftovers leftovers =
        new CallLeftovers(catalogs, detached.storage(), notes).lookIn(metadata.location());
    leftovers.intents().removeIf(intent -> !intent.uuid().equals(metadata.uuid()));
    if (leftovers.intents().isEmpty()) {
      return Optional.empty();
    }
    notes.add("The table was detached already. This call cleaned up after that one.");
    leftovers.settle(detached, Optional.empty());
    return Optional.of(new Result(detached.name().toString(), 0, 0, List.copyOf(notes)));
  }

  private Result detach(TableHandle copy) {
    List<String> notes = new ArrayList<>();
    TransferCounts counts = new Detachment(copy, CopyMark.require(copy, "detach"), notes).run();
    // What a lost attempt or a repeated task had copied is found by the next.
    return new Result(
        copy.name().toString(),
        counts.copiedFiles() + counts.foundFiles(),
        counts.copiedBytes() + counts.foundBytes(),
        List.copyOf(notes));
  }
}
