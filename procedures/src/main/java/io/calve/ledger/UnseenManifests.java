package io.calve.ledger;

import io.calve.ledger.LedgerProperty.Coverage;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Chooses the manifests that name files which others have put into a table since its ledger was
 * written. Each such file is live at the end of a line of history, or was removed on the way.
 */
final class UnseenManifests {
  private final FileIO io;
  private final TableMetadata table;
  private final Coverage coverage;
  private final Set<Long> covered;
  private final List<Snapshot> unseen;
  private final boolean unbroken;

  UnseenManifests(FileIO io, TableMetadata table, Coverage coverage) {
    this.io = io;
    this.table = table;
    this.coverage = coverage;
    this.covered = coverage.snapshotIds(table);
    this.unseen =
        table.snapshots().stream().filter(each -> !covered.contains(each.snapshotId())).toList();
    this.unbroken =
        unseen.stream()
            .map(Snapshot::parentId)
            .allMatch(id -> id != null && (covered.contains(id) || table.snapshot(id) != null));
  }

  List<ManifestPaths.Part> choose(Threads threads) {
    Set<Long> parents = unseen.stream().map(Snapshot::parentId).collect(Collectors.toSet());
    Map<String, ManifestFile> whole = new ConcurrentHashMap<>();
    Map<String, ManifestFile> removals = new ConcurrentHashMap<>();
    threads.forEach(
        unseen.stream().filter(s -> !parents.contains(s.snapshotId()) || mayRemove(s)).toList(),
        snapshot -> {
          boolean isEnd = !parents.contains(snapshot.snapshotId());
          for (ManifestFile manifest : Manifests.listedBy(io, snapshot)) {
            if (isUnseen(manifest) && (isEnd || manifest.hasDeletedFiles())) {
              (isEnd ? whole : removals).put(manifest.path(), manifest);
            }
          }
        });
    removals.keySet().removeAll(whole.keySet());
    List<ManifestPaths.Part> parts = new ArrayList<>();
    whole.values().forEach(manifest -> parts.add(new ManifestPaths.Part(manifest, true, true)));
    removals.values().forEach(manifest -> parts.add(new ManifestPaths.Part(manifest, false, true)));
    return parts;
  }

  private boolean isUnseen(ManifestFile manifest) {
    Long addedBy = manifest.snapshotId();
    Snapshot owner = addedBy == null ? null : table.snapshot(addedBy);
    // A snapshot that was renumbered for a later attempt has a higher number than its manifests.
    long sequence = Math.max(manifest.sequenceNumber(), owner == null ? 0 : owner.sequenceNumber());
    if (coverage.covers(sequence) || covered.contains(addedBy)) {
      return false;
    }
    // With no gap in the unseen history, a snapshot that has expired came before it.
    return !unbroken || addedBy == null || owner != null;
  }

  private static boolean mayRemove(Snapshot snapshot) {
    Map<String, String> summary = Snapshots.summary(snapshot);
    return summary.containsKey(SnapshotSummary.DELETED_FILES_PROP)
        || summary.containsKey(SnapshotSummary.REMOVED_DELETE_FILES_PROP)
        || !(summary.containsKey(SnapshotSummary.TOTAL_DATA_FILES_PROP)
            || DataOperations.APPEND.equals(snapshot.operation()));
  }
}
