package io.calve.recover;

import io.calve.records.Pin;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.storage.PathHashSet;
import io.calve.storage.Snapshots;
import io.calve.work.Threads;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;

/**
 * Traces what failed a check back to the manifests and snapshots that need it. It opens manifests
 * only if a data or delete file has failed.
 */
final class DamageSurvey {
  private static final Comparator<DamagedFile> ORDER =
      Comparator.comparing((DamagedFile file) -> !file.current()).thenComparing(DamagedFile::path);

  /** A manifest's entries are held with their metrics, and all of them may have failed. */
  private static final int MANIFESTS_AT_ONCE = 8;

  private final TableMetadata state;
  private final MetadataIndex index;
  private final ContentFindings findings;
  private final int limit;
  private final NavigableMap<DamagedFile, DamagedFile> first = new TreeMap<>(ORDER);
  private final PathHashSet paths = new PathHashSet();
  private final PathHashSet currentPaths = new PathHashSet();
  private final PathHashSet serving = new PathHashSet();
  private final Set<String> damagedManifests = new HashSet<>();
  private final Set<String> namingDamage = ConcurrentHashMap.newKeySet();

  DamageSurvey(TableMetadata state, MetadataIndex index, ContentFindings findings, int limit) {
    this.state = state;
    this.index = index;
    this.findings = findings;
    this.limit = limit;
  }

  Damage of(List<Snapshot> snapshots, Inspection.SideFiles side, Threads threads) {
    List<ManifestFile> manifests = index.manifestsOf(snapshots);
    Snapshot head = state.currentSnapshot();
    Set<ManifestFile> current = head == null ? Set.of() : new HashSet<>(index.listedBy(head));
    if (findings.hasSuspects()) {
      for (boolean isCurrent : List.of(true, false)) {
        threads
            .atMost(MANIFESTS_AT_ONCE)
            .forEach(
                manifests.stream().filter(each -> current.contains(each) == isCurrent).toList(),
                manifest -> addFilesOf(manifest, isCurrent));
      }
    }
    manifests.forEach(manifest -> addManifest(manifest, current.contains(manifest)));
    side.damaged().forEach(this::add);
    Set<Long> unreadable = new HashSet<>();
    Set<Long> lacking = new HashSet<>();
    for (Snapshot snapshot : snapshots) {
      if (names(snapshot, namingDamage)) {
        lacking.add(snapshot.snapshotId());
      }
      if (addList(snapshot) || names(snapshot, damagedManifests)) {
        unreadable.add(snapshot.snapshotId());
      }
    }
    unreadable.addAll(lacking);
    damagedManifests.addAll(namingDamage);
    return new Damage(
        state,
        findings.checkedCount() + manifests.size() + snapshots.size() + side.checkedCount(),
        paths.size(),
        first.values().stream()
            .map(
                file ->
                    serving.mayContain(PathHashSet.ofKey(file.path()))
                        ? file.servingAnother()
                        : file)
            .toList(),
        damagedManifests,
        unreadable,
        lacking,
        side.notes());
  }

  private boolean names(Snapshot snapshot, Set<String> manifests) {
    return !manifests.isEmpty()
        && index.listedBy(snapshot).stream().anyMatch(each -> manifests.contains(each.path()));
  }

  private boolean addList(Snapshot snapshot) {
    String list = MetadataIndex.listOf(snapshot);
    if (index.isLost(list)) {
      String total = Snapshots.text(snapshot, SnapshotSummary.TOTAL_RECORDS_PROP);
      add(
          DamagedFile.metadata(
              list,
              FileKind.MANIFEST_LIST,
              index.stateOf(list),
              total.isEmpty() ? null : NumberUtils.toLong(total),
              snapshot.equals(state.currentSnapshot())));
    }
    return index.isLost(list);
  }

  private void addManifest(ManifestFile manifest, boolean current) {
    FileState found = index.stateOf(manifest.path());
    if (!found.isDamage() && findings.hasOtherLength(manifest)) {
      found = FileState.WRONG_SIZE;
    }
    if (found.isDamage()) {
      damagedManifests.add(manifest.path());
      Long added = manifest.addedRowsCount();
      Long existing = manifest.existingRowsCount();
      Long rows = added == null || existing == null ? null : added + existing;
      add(DamagedFile.metadata(manifest.path(), FileKind.MANIFEST, found, rows, current));
    }
  }

  private void addFilesOf(ManifestFile manifest, boolean current) {
    for (ContentFile<?> entry : findings.suspectsIn(manifest, state.specsById())) {
      FileState found = findings.stateOf(entry);
      long print = PathHashSet.ofKey(entry.location());
      if (!found.isDamage()) {
        serving.add(print);
        continue;
      }
      namingDamage.add(manifest.path());
      if (current) {
        currentPaths.add(print);
      }
      DamagedFile file = DamagedFile.of(entry, found, current);
      add(currentPaths.mayContain(print) ? DamagedFile.of(entry, found, true) : file, file);
    }
  }

  private void add(DamagedFile file) {
    add(file, file);
  }

  /** Keeps the files that sort first, so the result does not depend on the order of the threads. */
  private synchronized void add(DamagedFile place, DamagedFile file) {
    paths.add(PathHashSet.ofKey(file.path()));
    first.merge(
        place, file, (known, other) -> known.entries().isEmpty() ? known : known.merge(other));
    if (first.size() > limit) {
      first.pollLastEntry();
    }
  }

  /**
   * What is wrong in one state of a table.
   *
   * @param filesCount all the damaged files, of which {@code files} may be only the first
   * @param files those that the current snapshot needs come first
   * @param manifests the paths of those that are damaged, or that name a damaged file
   * @param snapshots the ids of those that reach a damaged list, manifest, data or delete file
   * @param lackingContent those of them that reach a damaged data or delete file
   */
  record Damage(
      TableMetadata state,
      long checkedCount,
      long filesCount,
      List<DamagedFile> files,
      Set<String> manifests,
      Set<Long> snapshots,
      Set<Long> lackingContent,
      List<String> notes) {
    boolean isNone() {
      return filesCount == 0;
    }

    List<DamagedFile> filesOf(VerifyTable.FileKind... kinds) {
      return files.stream().filter(file -> List.of(kinds).contains(file.kind())).toList();
    }

    /** The pins of the copies that read a damaged file. A copy has manifests of its own. */
    List<Pin> sharedWith() {
      return Pin.all(state).stream()
          .filter(pin -> pin.taggedSnapshotId() != null)
          .filter(pin -> lackingContent.contains(pin.taggedSnapshotId()))
          .toList();
    }
  }
}
