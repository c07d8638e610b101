package io.calve.cleanup;

import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.records.Journal;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.Snapshots;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.ObjIntConsumer;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** The files that go with some snapshots. Making it changes nothing. */
final class RemovalPlan implements AutoCloseable {
  private static final int MOST_SPARED_NAMED = 1000;

  private final DeletionRights rights;
  private final Set<Long> removed;
  private final boolean gcIsOff;
  private final SpooledFileList files;
  private final List<String> sparedPaths = new ArrayList<>();
  private Set<String> keptManifests = Set.of();
  private Set<String> missing = Set.of();
  private boolean openedManifests;
  private boolean isProven = true;
  private long spared;

  RemovalPlan(DeletionRights rights, Set<Long> removed) {
    this.rights = rights;
    this.removed = removed;
    this.gcIsOff = rights.gcIsOff();
    this.files = Journal.start(rights.state(), removed);
  }

  /** Adds the files that nobody needs, and tells the holders what they keep. */
  void addFilesOf(FilesOfSnapshots snapshots, SnapshotRemoval.Holders holders) {
    keptManifests =
        snapshots.manifests(neededBy -> neededBy != NeededBy.NOBODY).stream()
            .map(Manifest::path)
            .collect(Collectors.toSet());
    ObjIntConsumer<TableFile> sort =
        (file, neededBy) -> {
          if (neededBy == NeededBy.NOBODY) {
            add(file);
          } else if (neededBy != NeededBy.LIVE && rights.mayDelete(file.path())) {
            holders.keeps(neededBy, file.size());
          }
        };
    openedManifests =
        snapshots.manifests(neededBy -> neededBy == NeededBy.NOBODY).stream()
            .anyMatch(manifest -> manifest.liveFiles() != 0);
    if (openedManifests) {
      snapshots.forEachContentFile(sort);
    }
    snapshots.forEachMetadataFile(sort);
    missing = snapshots.missing();
  }

  /** Adds files that a snapshot may still reach. */
  void addUnproven(Collection<TableFile> suspects) {
    isProven = false;
    suspects.forEach(this::add);
  }

  void add(TableFile file) {
    if (!gcIsOff && rights.mayDelete(file.path())) {
      files.add(file);
    } else if (spared++ < MOST_SPARED_NAMED) {
      sparedPaths.add(file.path());
    }
  }

  /** The files that the table may delete once the snapshots are gone. */
  SpooledFileList files() {
    return files;
  }

  /** Files that were shared with a snapshot that a rival has removed since are not in the plan. */
  boolean fits(TableMetadata later) {
    return Snapshots.areAllKept(rights.state(), later);
  }

  /** What a later state reaches beyond the snapshots and manifests that the plan has ruled out. */
  ReachableFiles newcomers(TableMetadata later) {
    List<Snapshot> unseen =
        later.snapshots().stream()
            .filter(
                each ->
                    !isProven
                        || rights.state().snapshot(each.snapshotId()) == null
                        || removed.contains(each.snapshotId()))
            .toList();
    return Reachability.of(rights.table()).beyond(later, unseen, keptManifests);
  }

  SnapshotRemoval.Result result(int snapshotsLeft) {
    return new SnapshotRemoval.Result(snapshotsLeft, spared, sparedPaths, missing, openedManifests);
  }

  @Override
  public void close() {
    files.close();
  }
}
