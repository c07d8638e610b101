package io.calve.ledger;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * How much of a table's history the ledger has taken in, whoever wrote it.
 *
 * @param sequenceNumber every snapshot up to this one is covered
 * @param heads these snapshots and their ancestors are covered too; format 1 has no sequence
 */
record Coverage(long sequenceNumber, List<Long> heads) {
  static final Coverage NOTHING = new Coverage(0, List.of());

  /** Covers all that the table holds, and the snapshot that is about to be committed. */
  static Coverage of(TableMetadata table, @Nullable Snapshot next) {
    List<Snapshot> unnumbered =
        table.snapshots().stream().filter(snapshot -> snapshot.sequenceNumber() == 0).toList();
    Set<Long> heads = new TreeSet<>();
    unnumbered.forEach(snapshot -> heads.add(snapshot.snapshotId()));
    unnumbered.stream()
        .filter(snapshot -> snapshot.parentId() != null)
        .forEach(snapshot -> heads.remove(snapshot.parentId()));
    if (next != null) {
      heads.add(next.snapshotId());
    }
    return new Coverage(table.lastSequenceNumber(), List.copyOf(heads));
  }

  boolean covers(long sequence) {
    return sequence > 0 && sequence <= sequenceNumber;
  }

  /** The ids of the snapshots that are known to be covered, including some that have expired. */
  Set<Long> snapshotIds(TableMetadata table) {
    Set<Long> covered = new HashSet<>();
    for (Long head : heads) {
      Long id = head;
      while (id != null && covered.add(id)) {
        Snapshot snapshot = table.snapshot(id);
        id = snapshot == null ? null : snapshot.parentId();
      }
    }
    for (Snapshot snapshot : table.snapshots()) {
      if (covers(snapshot.sequenceNumber())) {
        covered.add(snapshot.snapshotId());
      }
    }
    return covered;
  }
}
