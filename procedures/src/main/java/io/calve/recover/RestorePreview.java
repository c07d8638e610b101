package io.calve.recover;

import io.calve.columns.SchemaChange;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** What a dry run of a restore says would change. */
final class RestorePreview {
  private RestorePreview() {}

  /**
   * @param table the one that exists, if it does
   * @param original its snapshot that the state came from, if it still has that
   * @param rollsBackTo its snapshot that already has the state, if one does
   */
  static List<String> of(
      SourceState state,
      Optional<TableMetadata> table,
      @Nullable Snapshot original,
      @Nullable Snapshot rollsBackTo) {
    Snapshot head = table.map(TableMetadata::currentSnapshot).orElse(null);
    String which =
        state.snapshot() == null ? "an empty state" : "the state of " + timeOf(state.snapshot());
    if (table.isEmpty()) {
      return List.of(
          "It would create the table with %s, which has %s."
              .formatted(which, rowsOf(state.snapshot())));
    }
    List<String> notes = new ArrayList<>();
    if (rollsBackTo != null && rollsBackTo.equals(head)) {
      notes.add("The table is in that state already.");
    } else {
      notes.add(
          "It would %s. The table has %s, and would have %s."
              .formatted(
                  rollsBackTo == null
                      ? "begin a new history with " + which
                      : "roll the table back to its snapshot %d, of %s"
                          .formatted(rollsBackTo.snapshotId(), timeOf(rollsBackTo)),
                  rowsOf(head),
                  rowsOf(state.snapshot())));
      undone(table.get(), head, rollsBackTo == null ? original : rollsBackTo, state)
          .ifPresent(notes::add);
    }
    List<SchemaChange> changes = SchemaChange.between(table.get().schema(), state.schema());
    if (!changes.isEmpty()) {
      notes.add(
          "The columns of that state differ from the table's: "
              + changes.stream().map(SchemaChange::text).collect(Collectors.joining(", "))
              + ".");
    }
    return notes;
  }

  private static Optional<String> undone(
      TableMetadata table, @Nullable Snapshot head, @Nullable Snapshot last, SourceState state) {
    long since =
        last != null
            ? Snapshots.timeOf(last)
            : state.snapshot() == null ? 0 : Snapshots.timeOf(state.snapshot());
    List<Snapshot> later =
        Snapshots.ancestry(table, head).stream()
            .takeWhile(each -> !each.equals(last) && Snapshots.timeOf(each) >= since)
            .toList();
    Map<String, Long> kinds =
        later.stream()
            .collect(
                Collectors.groupingBy(
                    each -> String.valueOf(each.operation()), TreeMap::new, Collectors.counting()));
    return later.stream()
        .findFirst()
        .map(
            newest ->
                "That undoes %s (%s), from %s to %s%s."
                    .formatted(
                        Sizes.count(later.size(), "commit"),
                        kinds.entrySet().stream()
                            .map(kind -> kind.getValue() + " " + kind.getKey())
                            .collect(Collectors.joining(", ")),
                        timeOf(later.get(later.size() - 1)),
                        timeOf(newest),
                        last == null ? ", and any before those whose snapshots have expired" : ""));
  }

  private static String rowsOf(@Nullable Snapshot snapshot) {
    if (snapshot == null) {
      return "0 rows";
    }
    String rows =
        Sizes.count(Snapshots.number(snapshot, SnapshotSummary.TOTAL_RECORDS_PROP), "row");
    return Snapshots.text(snapshot, SnapshotSummary.TOTAL_RECORDS_PROP).isEmpty()
        ? "an unknown number of rows"
        : Snapshots.number(snapshot, SnapshotSummary.TOTAL_DELETE_FILES_PROP) > 0
            ? "at most " + rows
            : rows;
  }

  private static Instant timeOf(Snapshot snapshot) {
    return Instant.ofEpochMilli(Snapshots.timeOf(snapshot)).truncatedTo(ChronoUnit.SECONDS);
  }
}
