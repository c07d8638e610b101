package io.calve.erase;

import io.calve.editor.SnapshotEditor;
import io.calve.records.BackupRecord;
import io.calve.records.Pin;
import io.calve.records.StreamPositions;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

/** What an erasure's commit does to the refs and the snapshots of one state of a table. */
final class RefMoves {
  private static final int SNAPSHOTS_NAMED = 100;

  private final TableMetadata state;
  private final Map<String, SnapshotRef> moved = new TreeMap<>();
  private final Set<Long> removed;

  /**
   * @param affected the snapshots that hold something to erase
   * @param keptPins they stay where they are, and so do their snapshots
   */
  RefMoves(TableMetadata state, Set<Long> affected, Set<Pin> keptPins) {
    this.state = state;
    this.removed = new TreeSet<>(affected);
    moved.putAll(state.refs());
    for (Pin pin : keptPins) {
      moved.remove(pin.name());
      removed.remove(pin.taggedSnapshotId());
    }
    moved
        .values()
        .removeIf(
            ref ->
                !affected.contains(ref.snapshotId())
                    && !StreamPositions.areLost(state, ref, removed));
  }

  /** The snapshots that need a replacement, oldest first. */
  List<Snapshot> heads() {
    Set<Long> ids =
        moved.values().stream().map(SnapshotRef::snapshotId).collect(Collectors.toSet());
    return state.snapshots().stream().filter(each -> ids.contains(each.snapshotId())).toList();
  }

  Set<Long> removed() {
    return removed;
  }

  /** Whether a later state has nothing that the search did not see. */
  boolean fit(TableMetadata later) {
    return searched(state).equals(searched(later));
  }

  /**
   * @param replacements by the id of the head that each replaces, in the order of their sequence
   */
  void apply(TableMetadata.Builder builder, Map<Long, SnapshotEditor> replacements) {
    replacements.forEach(
        (head, editor) -> {
          List<String> refs =
              moved.keySet().stream().filter(name -> state.ref(name).snapshotId() == head).toList();
          editor.addAs(refs, builder);
          refs.forEach(
              name ->
                  Pin.find(state, name)
                      .map(Pin::record)
                      .ifPresent(
                          pin ->
                              builder.setProperties(
                                  pin.movedTo(editor.id()).toProperties(name, state))));
        });
  }

  List<String> notes(boolean dryRun) {
    List<String> notes = new ArrayList<>();
    List<String> refs = moved.keySet().stream().filter(name -> !Pin.isPinTag(name)).toList();
    if (!refs.isEmpty()) {
      notes.add(
          (dryRun ? "These refs would get" : "These refs got")
              + " a new snapshot with their other rows: "
              + String.join(", ", refs)
              + ".");
    }
    if (!removed.isEmpty()) {
      List<Long> ids =
          state.snapshots().stream().map(Snapshot::snapshotId).filter(removed::contains).toList();
      String lost = dryRun ? "would lose" : "lost";
      notes.add("Time travel " + lost + " the snapshots " + Sizes.some(ids, SNAPSHOTS_NAMED) + ".");
    }
    return notes;
  }

  private static List<Object> searched(TableMetadata table) {
    return List.of(
        table.snapshots().stream().map(Snapshot::snapshotId).collect(Collectors.toSet()),
        table.refs(),
        Pin.all(table),
        BackupRecord.all(table),
        table.formatVersion(),
        table.lastSequenceNumber(),
        table.nextRowId(),
        table.currentSchemaId(),
        Set.copyOf(table.statisticsFiles()),
        Set.copyOf(table.partitionStatisticsFiles()));
  }
}
