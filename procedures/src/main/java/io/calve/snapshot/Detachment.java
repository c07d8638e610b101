package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.SnapshotRemoval;
import io.calve.editor.ListedManifest;
import io.calve.editor.SnapshotEditor;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.ownership.Dependents;
import io.calve.ownership.Family;
import io.calve.ownership.Lenders;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.storage.Location;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import io.calve.transaction.Offshoots;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.FileTransfer.Transferred;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * One detach: copies the shared files, then in one commit replaces the history by a snapshot that
 * names none of them, turns GC on and removes the mark. The pin goes last.
 */
final class Detachment {
  private final TableHandle table;
  private final CopyMark mark;
  private final List<String> notes;
  private final TableTransaction transaction;
  private final Map<ManifestFile, List<ListedManifest>> moved = new HashMap<>();
  private TransferCounts counts = TransferCounts.NONE;
  private @Nullable SnapshotEditor root;
  private @Nullable TableMetadata movedFrom;

  Detachment(TableHandle table, CopyMark mark, List<String> notes) {
    this.table = table;
    this.mark = mark;
    this.notes = notes;
    this.transaction = TableTransaction.on(table, table.metadata(), "detach " + table.name());
  }

  TransferCounts run() {
    Dependents.requireNoneUnpinned(table, "detach");
    Lenders.reach(table);
    SnapshotEditor done;
    // All attempts copy into one folder, where a later one finds the files of an earlier.
    try (transaction) {
      done =
          table
              .attempts()
              .commit("detach " + table.name(), attempt -> attempt(transaction.catchUp()));
    }
    table.letWritersFinish(transaction.base());
    try {
      if (done.isAllOfTheHistory(table.refresh())) {
        transaction.settle(table);
      } else {
        notes.add(
            "A rival's snapshot outlived the detach and may name the source's files, so the pin stays."
                + " Remove that snapshot with gc.enabled off, and call again.");
      }
    } catch (RuntimeException e) {
      notes.add(
          "The copy is detached, but its pin may remain: "
              + Failures.describe(e)
              + ". Call again.");
    }
    return counts;
  }

  private SnapshotEditor attempt(TableMetadata base) {
    Ownership ownership = Ownership.surveyed(base, table.io(), table.threads());
    check(base, ownership);
    transaction.findEarlierCalls(notes);
    transaction.announce(mark.pins(), true);

    Snapshot current = base.currentSnapshot();
    SnapshotEditor editor = new SnapshotEditor(base, transaction.paths()).withPositionsOf(current);
    root = root == null ? editor : editor.withId(root.id());
    List<ManifestFile> manifests =
        current == null ? List.of() : Manifests.liveIn(table.io(), current);
    move(
        base,
        manifests,
        new FileTransfer(table, transaction, base, editor.id()).adding().keeping(ownership::owns));
    manifests.forEach(each -> editor.list(moved.getOrDefault(each, List.of())));
    editor.write();
    Offshoots.tell(Family.upstreamOf(table), table.name(), base, notes);

    Set<String> ended = new HashSet<>(base.properties().keySet());
    ended.removeIf(key -> RecordKind.of(key).isEmpty());
    ended.removeAll(RecordKind.keptBy(RecordKind.Event.DETACH, base).keySet());
    TableMetadata.Builder commit =
        SnapshotRemoval.withoutDeleting(TableMetadata.buildFrom(base), base.snapshots())
            .removeProperties(ended)
            .setProperties(RecordKind.detached(base))
            .setProperties(Map.of(TableProperties.GC_ENABLED, "true"));
    editor.addAsMain(commit);
    transaction.commit(commit.build());
    if (base.snapshots().size() > 1) {
      notes.add(
          "The history starts anew: "
              + Sizes.count(base.snapshots().size(), "snapshot")
              + " went.");
    }
    return editor;
  }

  /** Beside a writer that only appends, a later attempt moves only the manifests that are new. */
  private void move(TableMetadata base, List<ManifestFile> manifests, FileTransfer transfer) {
    List<ManifestFile> fresh = manifests.stream().filter(each -> !moved.containsKey(each)).toList();
    if (movedFrom == null
        || !Snapshots.onlyAppendedSince(movedFrom, base, SnapshotRef.MAIN_BRANCH)
        || !Snapshots.areLaidOutAlike(movedFrom, base)
        || fresh.stream().anyMatch(each -> each.content() == ManifestContent.DELETES)) {
      moved.clear();
      fresh = manifests;
    }
    Transferred files = transfer.run("copy the files of " + table.name(), fresh);
    // Those that it found, an earlier attempt has counted.
    counts = moved.isEmpty() ? files.counts() : counts.plus(files.counts().onlyCopied());
    Map<String, List<ListedManifest>> byPrefix = new HashMap<>();
    for (ManifestFile source : fresh) {
      moved.put(
          source,
          byPrefix.computeIfAbsent(transfer.manifestPrefix(source), any -> new ArrayList<>()));
    }
    int length = byPrefix.keySet().stream().mapToInt(String::length).findAny().orElse(0);
    for (ListedManifest each : files.manifests()) {
      Objects.requireNonNull(byPrefix.get(Location.of(each.path()).name().substring(0, length)))
          .add(each);
    }
    movedFrom = base;
  }

  private void check(TableMetadata base, Ownership ownership) {
    CopyMark present = CopyMark.require(table, "detach");
    if (present.dropping() || !present.id().equals(mark.id())) {
      throw ErrorCode.COMMIT_CONFLICT.exception(
          "Cannot detach %s: another call has begun to drop it, or has refreshed it. Finish the drop,"
              + " or call again.",
          table.name());
    }
    PinsAndHolds.check(table, "detach");
    if (!transaction.paths().areOwnedBy(ownership)) {
      throw ErrorCode.LOCATION_OVERLAP.exception(
          "Cannot detach %s: its location or a write path is now in its source's folders. Set that"
              + " to a folder of its own.",
          table.name());
    }
    List<String> needed = new ArrayList<>();
    base.refs()
        .forEach(
            (name, ref) -> {
              if (!name.equals(SnapshotRef.MAIN_BRANCH)
                  && !name.equals(Ledger.FENCE)
                  && !CopyMark.isBaseTag(name)) {
                needed.add((ref.isTag() ? "the tag " : "the branch ") + name);
              }
            });
    Snapshots.unpublished(base)
        .forEach(
            each ->
                needed.add(
                    "the staged write "
                        + Snapshots.text(each, SnapshotSummary.STAGED_WAP_ID_PROP)));
    if (!needed.isEmpty()) {
      throw ErrorCode.HISTORY_IN_USE.exception(
          "Cannot detach %s: that removes the snapshots that name its source's files, and they are"
              + " needed by %s. Drop or publish those first.",
          table.name(), String.join(", ", needed));
    }
  }
}
