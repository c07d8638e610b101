package io.calve.snapshot;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.cleanup.DroppedCopies;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** {@code list_snapshot_tables}: the copies that pin a table, or the tables of {@code ns.*}. */
public final class ListSnapshotTables extends TableAction.OnLists<ListSnapshotTables> {
  private static final int SIDE_BY_SIDE = 8;

  /** What the copy's recorded name leads to. */
  public enum Status {
    LIVE,
    /** No table of that name is the copy. It may still exist, under another name. */
    MISSING,
    /** Its catalog is not configured or did not answer, or the pin's record cannot be read. */
    UNREACHABLE,
    /** It has left its catalog, so the source's expiry releases the pin in time. */
    DROPPED
  }

  /**
   * One pin. What only its record knows is null if that is damaged.
   *
   * @param pinnedBytes the size of the data and delete files that the pin keeps, and no branch's
   *     head or other tag does
   */
  public record Result(
      String sourceTable,
      @Nullable String table,
      @Nullable Long sourceSnapshotId,
      @Nullable Instant createdAt,
      @Nullable Instant expiresAt,
      Status status,
      String pin,
      @Nullable Long pinnedBytes,
      List<String> notes) {}

  /** Use {@code CalveActions.listSnapshotTables}. */
  public ListSnapshotTables(Catalogs catalogs, String source) {
    super(catalogs, "source_table", source);
  }

  /** The pins by source, and for each source the oldest first. Changes nothing. */
  public List<Result> execute() {
    return run(
        SnapshotProcedures.LIST_SNAPSHOT_TABLES,
        "list the copies of",
        runner -> {
          DroppedCopies dropped = new DroppedCopies(catalogs);
          return runner.onTables(table -> list(table, dropped));
        });
  }

  private List<Result> list(TableHandle table, DroppedCopies dropped) {
    List<Pin> pins = Pin.all(table.metadata());
    Threads threads = Threads.of(catalogs.spark());
    List<CopyStatus> statuses =
        threads
            .atMost(SIDE_BY_SIDE)
            .map(pins, pin -> CopyStatus.of(catalogs, pin).orDropped(table, pin, dropped));
    PinnedBytes bytes = new PinnedBytes(table);
    List<Result> rows = new ArrayList<>();
    for (int index = 0; index < pins.size(); index++) {
      rows.add(row(table, pins.get(index), statuses.get(index), bytes));
    }
    rows.sort(
        Comparator.comparing(Result::createdAt, Comparator.nullsLast(Comparator.naturalOrder())));
    return rows;
  }

  private static Result row(TableHandle table, Pin pin, CopyStatus status, PinnedBytes bytes) {
    List<String> notes = new ArrayList<>(status.notes());
    Optional<PinRecord> record = Optional.ofNullable(pin.record());
    if (pin.tagLost()) {
      notes.add(
          "The pin's tag was removed or moved, so files that the copy reads may be gone. Refresh"
              + " the copy with if_exists => 'replace', or drop it.");
    }
    Long pinned = null;
    try {
      pinned = bytes.of(pin);
    } catch (RuntimeException e) {
      notes.add("pinned_bytes is unknown: " + Failures.describe(e));
    }
    return new Result(
        table.name().toString(),
        record.map(found -> found.copy().toString()).orElse(null),
        record.map(PinRecord::snapshotId).orElse(pin.taggedSnapshotId()),
        record.map(PinRecord::createdAt).orElse(null),
        record.map(PinRecord::expiresAt).orElse(null),
        status.status(),
        pin.name(),
        pinned,
        List.copyOf(notes));
  }

  /** What has become of a pin's copy, as far as its recorded name tells. */
  record CopyStatus(Status status, List<String> notes) {
    static CopyStatus of(Catalogs catalogs, Pin pin) {
      PinRecord record = pin.record();
      if (record == null) {
        return unreachable("The pin's record cannot be read. " + pin.fault());
      }
      String catalog = record.copy().catalog();
      try {
        if (!catalogs.isIceberg(catalog)) {
          return unreachable(
              "The catalog " + catalog + " is not configured in this Spark application.");
        }
        Optional<TableHandle> copy =
            catalogs.find(record.copy()).filter(table -> pin.isFor(table.metadata().uuid()));
        if (copy.isEmpty()) {
          return new CopyStatus(
              Status.MISSING,
              List.of(
                  "No table of that name is this copy. It may have been renamed or"
                      + " hidden from you. If it is gone, call release_snapshot_pin."));
        }
        return new CopyStatus(Status.LIVE, notes(copy.get(), pin));
      } catch (RuntimeException e) {
        return unreachable("The copy cannot be loaded: " + Failures.describe(e));
      }
    }

    CopyStatus orDropped(TableHandle source, Pin pin, DroppedCopies dropped) {
      return status == Status.MISSING
              && dropped.remainsOf(source, Objects.requireNonNull(pin.record())).isPresent()
          ? new CopyStatus(
              Status.DROPPED,
              List.of(
                  "expire_by_policy on the source releases the pin after max-age, unless the copy is registered again."))
          : this;
    }

    private static List<String> notes(TableHandle copy, Pin pin) {
      Optional<CopyMark> mark = CopyMark.of(copy.metadata());
      if (mark.isEmpty()) {
        return List.of(
            "The table is no longer marked as a copy. If a detach was interrupted, call it again.");
      }
      if (mark.get().dropping()) {
        return List.of(
            "A drop of the copy is running or was interrupted. Call drop_snapshot_table again.");
      }
      return mark.get().pins().stream().anyMatch(used -> used.name().equals(pin.name()))
          ? Dependents.warnings(copy.metadata())
          : List.of(
              "The copy does not use this pin: a refresh is running or was interrupted. Call it"
                  + " again.");
    }

    private static CopyStatus unreachable(String why) {
      return new CopyStatus(Status.UNREACHABLE, List.of(why));
    }
  }

  /**
   * Measures what a pin keeps that no other ref's snapshot has: its cost once history has expired.
   */
  static final class PinnedBytes {
    private final TableHandle table;
    private @Nullable Map<String, Long> byPin;

    PinnedBytes(TableHandle table) {
      this.table = table;
    }

    /** The first call measures all of the table's pins at once. */
    long of(Pin pin) {
      if (byPin == null) {
        byPin = measure(table.metadata());
      }
      return byPin.getOrDefault(pin.name(), 0L);
    }

    private Map<String, Long> measure(TableMetadata state) {
      List<String> refs = List.copyOf(state.refs().keySet());
      Map<Long, Integer> holders = new HashMap<>();
      for (int index = 0; index < refs.size(); index++) {
        int holder = Pin.isPinTag(refs.get(index)) ? index : NeededBy.LIVE;
        holders.merge(
            state.ref(refs.get(index)).snapshotId(), holder, (one, other) -> NeededBy.LIVE);
      }
      Map<String, Long> bytes = new HashMap<>();
      if (holders.values().stream().anyMatch(holder -> holder >= 0)) {
        List<Snapshot> snapshots = holders.keySet().stream().map(state::snapshot).toList();
        FilesOfSnapshots files =
            Reachability.of(table)
                .trace(state, snapshots, id -> holders.getOrDefault(id, NeededBy.LIVE));
        files.forEachExclusiveFile(
            (file, holder) -> bytes.merge(refs.get(holder), file.size(), Long::sum));
      }
      return bytes;
    }
  }
}
