package io.calve.it.safety;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * One table before and after a step.
 *
 * @param before null if the step created the table
 */
record TableChange(World world, Cause cause, TableMetadata before, TableMetadata after) {
  /** Main's snapshot before the step, or null. */
  Snapshot oldHead() {
    return before == null ? null : before.currentSnapshot();
  }

  boolean movesMain() {
    return !Objects.equals(idOf(oldHead()), idOf(after.currentSnapshot()));
  }

  boolean isNew(Snapshot snapshot) {
    return before == null || before.snapshot(snapshot.snapshotId()) == null;
  }

  List<Snapshot> newSnapshots() {
    return after.snapshots().stream().filter(this::isNew).toList();
  }

  /** Main's snapshot after the step and its retained ancestors, the oldest first. */
  List<Snapshot> history() {
    List<Snapshot> history = new ArrayList<>();
    if (after.currentSnapshot() != null) {
      SnapshotUtil.ancestorsOf(after.currentSnapshot().snapshotId(), after::snapshot)
          .forEach(snapshot -> history.add(0, snapshot));
    }
    return history;
  }

  /** What a snapshot of either state holds. One that neither has holds nothing. */
  Reader.Reading read(Long snapshotId) {
    for (TableMetadata state : Arrays.asList(after, before)) {
      if (snapshotId != null && state != null && state.snapshot(snapshotId) != null) {
        return world.reader().read(state, state.snapshot(snapshotId));
      }
    }
    return Reader.Reading.NOTHING;
  }

  static Long idOf(Snapshot snapshot) {
    return snapshot == null ? null : snapshot.snapshotId();
  }
}
