package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.CopyLeftovers;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.ownership.Dependents;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.storage.ManifestLists;
import io.calve.storage.Summaries;
import io.calve.storage.TableStorage;
import io.calve.text.Sizes;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.ManifestListWriter;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.NewSnapshot;
import io.calve.transfer.TransferCounts;
import io.calve.transfer.TransferSide;
import io.calve.transfer.Transferred;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * One detach: copies the shared files, then in one commit replaces the history by a snapshot that
 * names none of them, turns GC on and removes the mark. The pin goes last.
 */
public final class Detachment {

  private final TableHandle table;
  private final CopyMark mark;
  private final List<String> notes;
  private final NewFilePaths workspace;
  private final CopyLeftovers leftovers;
  private final long snapshotId = NewSnapshot.newId();
  private final List<CallIntent> earlier = new ArrayList<>();
  private @Nullable CallIntent intent;

  public Detachment(TableHandle table, CopyMark mark, TableStorage storage, List<String> notes) {
    this.table = table;
    this.mark = mark;
    this.notes = notes;
    this.workspace = NewFilePaths.in(table.metadata(), storage);
    this.leftovers = new CopyLeftovers(table.catalogs(), storage, notes);
  }

  public TransferCounts run() {
    Dependents.requireNoneUnpinned(table, "detach");
    TransferCounts copied;
    try {
      copied =
          table.attempts().commit("detach " + table.name(), attempt -> attempt(table.refresh()));
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      if (intent != null && !ErrorCode.COMMIT_STATE_UNKNOWN.isCodeOf(e)) {
        leftovers.abandon(intent, List.of(), e);
      }
      throw e;
    }
    try {
      if (NewSnapshot.isRootOfAll(table.refresh(), snapshotId)) {
        leftovers.settle(table, earlier);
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
    return copied;
  }

  private TransferCounts attempt(TableMetadata base) {
    check(base);
    earlier.clear();
    leftovers.intents(base.location()).stream()
        .filter(found -> !found.id().equals(workspace.id()))
        .forEach(earlier::add);
    CallIntent own = intent(base);
    intent = own;
    earlier.add(own);
    own.store(workspace.storage());

    Snapshot current = base.currentSnapshot();
    List<ManifestFile> manifests =
        current == null ? List.of() : ManifestLists.live(table.io(), current);
    TransferSide both = TransferSide.of(table).at(base);
    Transferred files =
        new FileTransfer(table.spark(), both, both, workspace, snapshotId)
            .keeping(ownership(base)::owns)
            .run("copy the files of " + table.name(), manifests);
    commit(base, detached(base, files));
    if (base.snapshots().size() > 1) {
      notes.add(
          "The history starts anew: "
              + Sizes.count(base.snapshots().size(), "snapshot")
              + " went.");
    }
    return files.counts();
  }

  private TableMetadata detached(TableMetadata base, Transferred files) {
    List<ManifestListWriter.Row> rows = new ArrayList<>();
    long nextRowId = files.listIn(rows, base.formatVersion(), base.nextRowId());
    Set<String> ended = new HashSet<>(base.properties().keySet());
    ended.removeIf(key -> RecordKind.of(key).isEmpty());
    ended.removeAll(RecordKind.keptBy(RecordKind.Event.DETACH, base).keySet());
    TableMetadata.Builder builder =
        table
            .assertingRefs(base)
            .removeSnapshots(base.snapshots())
            .removeProperties(ended)
            .setProperties(Map.of(TableProperties.GC_ENABLED, "true"));
    return new NewSnapshot(
            snapshotId,
            null,
            Instant.now(),
            DataOperations.REPLACE,
            files.totals().summary(),
            rows,
            base.lastSequenceNumber(),
            nextRowId)
        .addTo(builder.build(), workspace);
  }

  private void commit(TableMetadata base, TableMetadata detached) {
    // The jobs may have run for hours, and a REST catalog would not notice a new tag or hold.
    if (!table.refresh().metadataFileLocation().equals(base.metadataFileLocation())) {
      throw new CommitFailedException("%s changed while its files were copied", table.name());
    }
    table.commitConfirmed(table.metadata(), detached, now -> now.snapshot(snapshotId) != null);
  }

  private void check(TableMetadata base) {
    CopyMark present = CopyMark.require(table, "detach");
    if (present.dropping() || !present.id().equals(mark.id())) {
      throw ErrorCode.COMMIT_CONFLICT.exception(
          "Cannot detach %s: another call has begun to drop it, or has refreshed it. Finish the drop,"
              + " or call again.",
          table.name());
    }
    PinsAndHolds.check(table, "detach");
    Ownership ownership = ownership(base);
    if (!ownership.owns(workspace.dataFolder()) || !ownership.owns(workspace.metadataFolder())) {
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
    unpublished(base).forEach(id -> needed.add("the staged write " + id));
    if (!needed.isEmpty()) {
      throw ErrorCode.HISTORY_IN_USE.exception(
          "Cannot detach %s: that removes the snapshots that name its source's files, and they are"
              + " needed by %s. Drop or publish those first.",
          table.name(), String.join(", ", needed));
    }
  }

  private static Set<String> unpublished(TableMetadata base) {
    Set<String> staged = new HashSet<>();
    base.snapshots()
        .forEach(each -> staged.add(Summaries.text(each, SnapshotSummary.STAGED_WAP_ID_PROP)));
    if (base.currentSnapshot() != null) {
      for (Snapshot each :
          SnapshotUtil.ancestorsOf(base.currentSnapshot().snapshotId(), base::snapshot)) {
        staged.remove(Summaries.text(each, SnapshotSummary.STAGED_WAP_ID_PROP));
        staged.remove(Summaries.text(each, SnapshotSummary.PUBLISHED_WAP_ID_PROP));
      }
    }
    staged.remove("");
    return staged;
  }

  private CallIntent intent(TableMetadata base) {
    return new CallIntent(
        workspace.id(),
        table.name(),
        base.uuid(),
        base.location(),
        workspace.metadataFolder(),
        workspace.dataFolder(),
        base.metadataFileLocation(),
        mark.pins());
  }

  private Ownership ownership(TableMetadata base) {
    return Ownership.surveyed(base, table.io(), workspace.storage().threads());
  }
}
