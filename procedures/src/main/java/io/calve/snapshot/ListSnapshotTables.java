package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.records.Pin;
import io.calve.records.PinRecord;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** {@code list_snapshot_tables}: the copies that pin a table, or the tables of {@code ns.*}. */
public final class ListSnapshotTables {
  private static final int SIDE_BY_SIDE = 8;

  /** What the copy's recorded name leads to. */
  public enum Status {
    LIVE,
    /** No table of that name is the copy. It may still exist, under another name. */
    MISSING,
    /** Its catalog is not configured or did not answer, or the pin's record cannot be read. */
    UNREACHABLE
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

  private final Catalogs catalogs;
  private final String source;

  /** Use {@code CalveActions.listSnapshotTables}. */
  public ListSnapshotTables(Catalogs catalogs, String source) {
    this.catalogs = catalogs;
    this.source = source;
  }

  /** The pins by source, and for each source the oldest first. Changes nothing. */
  public List<Result> execute() {
    return new TableRunner(catalogs, "list the copies of")
        .onTables(source, this::list).stream().flatMap(List::stream).toList();
  }

  private List<Result> list(TableHandle table) {
    List<Pin> pins = Pin.all(table.metadata());
    Threads threads = Threads.of(catalogs.spark());
    List<CopyStatus> statuses =
        threads.atMost(SIDE_BY_SIDE).map(pins, pin -> CopyStatus.of(catalogs, pin));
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
}
