package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.records.CopyMark;
import io.calve.transaction.CallLeftovers;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** {@code detach_snapshot_table}: gives a copy its own data files, and releases its pin. */
public final class DetachSnapshotTable {
  /** The counts are of the data and delete files that were written. */
  public record Result(String table, long copiedFilesCount, long copiedBytes, List<String> notes) {}

  private final Catalogs catalogs;
  private final String table;

  /** Use {@code CalveActions.detachSnapshotTable}. */
  public DetachSnapshotTable(Catalogs catalogs, String table) {
    this.catalogs = catalogs;
    this.table = table;
  }

  /** Detaches the copy, or finishes a detach that was interrupted after its commit. */
  public Result execute() {
    return new TableRunner(catalogs, "detach")
        .onTable(table, copy -> finishInterrupted(copy).orElseGet(() -> detach(copy)));
  }

  /** Detaches one copy, or every copy of {@code ns.*}, whose copied views become ordinary ones. */
  public List<Result> executeAll() {
    return new TableRunner(catalogs, "detach").onNames(table, name -> execute(), this::detachAll);
  }

  private List<Result> detachAll(NamespaceName namespace) {
    List<Result> detached =
        CopiesInNamespace.end(
            catalogs,
            namespace,
            "detach",
            found ->
                CopyMark.of(found.metadata()).isPresent()
                    ? Optional.of(detach(found))
                    : finishInterrupted(found));
    ViewCopies.detach(catalogs, namespace);
    return detached;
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
