package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.ledger.KnownFiles;
import io.calve.ledger.Ledger;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.ledger.Registration.Placement;
import io.calve.ownership.Ownership;
import io.calve.publish.Publishing.PublishTarget;
import io.calve.records.Publications;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/**
 * The files that both a copy and its source have registered since the base. A path enters a table
 * once, so their rows must not be published on top of the source's.
 */
final class LoadedTwice {
  private final PublishTarget target;
  private final List<Registration> byCopy;
  private final long copiedAtMillis;

  LoadedTwice(PublishTarget target, CopyBase base) {
    Snapshot copied =
        base.sourceSnapshotId() == null || base.publication() != null
            ? null
            : Snapshots.find(target.source().metadata(), base.sourceSnapshotId());
    Snapshot published = base.publication() == null ? null : base.table().snapshot();
    this.target = target;
    this.byCopy = loadsSince(target.copy(), published == null ? 0 : Snapshots.timeOf(published));
    this.copiedAtMillis = copied == null ? 0 : Snapshots.timeOf(copied);
  }

  /** Their paths in normal form, as of a state of the source. */
  SortedSet<String> in(TableMetadata source) {
    SortedSet<String> keys = new TreeSet<>();
    if (byCopy.isEmpty() || !source.properties().containsKey(Ledger.PROPERTY)) {
      return keys;
    }
    Set<Long> publications =
        Publications.of(source, target.mark().id()).newestFirst().stream()
            .map(each -> each.commit().snapshotId())
            .collect(Collectors.toSet());
    KnownFiles.Finder finder =
        open(target.source(), source).everHeld(target.branch()).finder(target.source().io());
    for (Registration ours : byCopy) {
      KnownFiles.Known known = finder.find(ours.key());
      if (known != null
          && known.entry().timestampMillis() > copiedAtMillis
          && known.entry().snapshotId() != Registration.INHERITED
          && !publications.contains(known.entry().snapshotId())
          && isSameContent(ours, known.entry())) {
        keys.add(ours.key());
      }
    }
    return keys;
  }

  /**
   * Leaves those files out of the copy's new ones. That is right only while both tables hold them
   * as they came, and anything else is a conflict.
   */
  FileDifference without(SortedSet<String> keys, FileDifference files, ComparedState source) {
    if (keys.isEmpty()) {
      return files;
    }
    PathKeys paths = PathKeys.of(target.copy().io());
    Map<Boolean, List<FileScanTask>> isTwice =
        files.onlyAfter().stream()
            .collect(
                Collectors.partitioningBy(
                    task ->
                        keys.contains(paths.key(task.file().location()))
                            && task.deletes().isEmpty()));
    SortedSet<String> changed = new TreeSet<>(keys);
    FileDifference.sameFilesIn(source, isTwice.getOrDefault(true, List.of()))
        .forEach(task -> changed.remove(paths.key(task.file().location())));
    if (!changed.isEmpty()) {
      throw target.conflict(
          "both have registered %s, such as %s, and one has copied, rewritten or deleted from it, so its rows would be there twice. Call unregister_files on the copy, or refresh it."
              .formatted(Sizes.files(changed.size()), changed.first()));
    }
    return new FileDifference(
        files.onlyBefore(), isTwice.getOrDefault(false, List.of()), files.sharedManifests());
  }

  // The fingerprint of a file that was taken in covers more of it than that of one in place.
  private static boolean isSameContent(Registration ours, Registration theirs) {
    long one = ours.content().fingerprint();
    long other = theirs.content().fingerprint();
    return ours.length() == theirs.length()
        && (one == other
            || one == 0
            || other == 0
            || ours.placement().isTakenIn() != theirs.placement().isTakenIn());
  }

  private static List<Registration> loadsSince(TableHandle copy, long millis) {
    TableMetadata state = copy.metadata();
    if (!state.properties().containsKey(Ledger.PROPERTY)) {
      return List.of();
    }
    Ownership ownership = Ownership.of(state);
    List<Registration> loads = new ArrayList<>();
    for (Registration entry : open(copy, state).entries()) {
      if (entry.snapshotId() != Registration.INHERITED
          && entry.timestampMillis() > millis
          && !entry.forgotten()
          && entry.placement() != Placement.FOUND
          && !ownership.owns(entry.key())
          && !ownership.isInherited(entry.key())) {
        loads.add(entry);
      }
    }
    return loads;
  }

  private static Ledger open(TableHandle table, TableMetadata state) {
    return Ledger.open(table.io(), state, table.threads(), () -> null);
  }
}
