package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerTransfer;
import io.calve.ownership.Ownership;
import io.calve.ownership.Pins;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark;
import io.calve.records.Journal;
import io.calve.records.Pin;
import io.calve.records.RecordKind;
import io.calve.records.SourcePin;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.ManifestListWriter;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.NewSnapshot;
import io.calve.transfer.TransferSide;
import io.calve.transfer.Transferred;
import io.calve.work.Threads;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to put a snapshot of one table into another as a new snapshot: store an intent, copy
 * the files, commit, and clean up. The caller decides what to copy, and what else the commit sets.
 */
public final class StateTransfer {
  private static final String PROBE_TAG = "calve-still-there";

  private final TableHandle source;
  private final @Nullable Snapshot snapshot;
  private final Receiver receiver;
  private final TableMetadata next;
  private final List<String> notes;
  private final NewFilePaths paths;
  private final long snapshotId = NewSnapshot.newId();
  private final List<String> ledgerFiles = new ArrayList<>();
  private final String uuid;

  /**
   * Plans, and changes nothing.
   *
   * @param snapshot of the source; null if the state is empty
   * @param next the receiver's metadata with the layout and the properties to commit
   */
  public StateTransfer(
      TableHandle source,
      @Nullable Snapshot snapshot,
      Receiver receiver,
      TableMetadata next,
      List<String> notes) {
    this.source = source;
    this.snapshot = snapshot;
    this.receiver = receiver;
    this.next = next;
    this.notes = notes;
    this.uuid = Objects.requireNonNullElse(next.uuid(), "");
    this.paths = NewFilePaths.in(next, TableStorage.of(source.spark(), receiver.side().io()));
    Ownership owner = Ownership.of(next);
    if (!owner.owns(paths.dataFolder()) || !owner.owns(paths.metadataFolder())) {
      throw ErrorCode.LOCATION_OVERLAP.exception(
          "Cannot write to %s: a write path of it lies among files that it does not own. Set that"
              + " to a folder of its own.",
          receiver.name());
    }
  }

  public NewFilePaths paths() {
    return paths;
  }

  public boolean followsInterruptedCall() {
    return !receiver.earlier().on(uuid).isEmpty();
  }

  /** A transfer into the folder that all calls on the receiver share. */
  public FileTransfer files() {
    return new FileTransfer(
            source.spark(), TransferSide.of(source), receiver.side().at(next), paths, snapshotId)
        .into(InterruptedCalls.sharedFolder(next, uuid), folderState());
  }

  /**
   * Whether an interrupted call might still commit. Only a new snapshot makes sure that it cannot,
   * and so allows to clean up after it.
   */
  public boolean mustCommit() {
    Snapshot head = next.currentSnapshot();
    String list = head == null ? "" : String.valueOf(head.manifestListLocation());
    return receiver.earlier().on(uuid).stream()
        .anyMatch(intent -> !list.contains(CopyMark.filePrefix(intent.id())));
  }

  /** Ends a call that needs no snapshot: commits what else has changed, and cleans up. */
  public void finishWithoutSnapshot() {
    if (!next.changes().isEmpty()) {
      receiver.commit(
          next,
          paths,
          now -> now.properties().equals(next.properties()) && now.spec().equals(next.spec()));
    }
    if (followsInterruptedCall()) {
      quietly(() -> receiver.reload().ifPresent(now -> receiver.earlier().settle(now, null)));
    }
  }

  /**
   * Runs the steps that write, between storing an intent and removing it.
   *
   * @param pin the one that the steps may set on the source. It is released whatever happens.
   */
  public <T> T recorded(Optional<SourcePin> pin, Supplier<T> steps) {
    CallIntent intent = intent(pin);
    T result;
    try {
      intent.store(paths.storage());
      result = steps.get();
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      try {
        Threads.undisturbed(() -> takeBack(intent, e instanceof CommitStateUnknownException));
      } catch (RuntimeException alsoFailed) {
        e.addSuppressed(alsoFailed);
      }
      throw e;
    }
    quietly(
        () -> {
          release(intent);
          paths.storage().delete(List.of(intent.path()));
        });
    return result;
  }

  /**
   * Commits the new snapshot, with the source's ledger, and cleans up after interrupted calls.
   *
   * @param kept manifests of the receiver's current snapshot that the new one lists again
   * @param isNewest whether no call can have begun earlier with a later state of the source
   * @return the new snapshot's id
   */
  public long commit(
      List<ManifestFile> kept, Transferred files, Map<String, String> summary, boolean isNewest) {
    List<ManifestListWriter.Row> rows = new ArrayList<>();
    kept.forEach(
        each -> rows.add(new ManifestListWriter.Row(each, each.path(), each.firstRowId())));
    TableMetadata from = source.metadata();
    long nextRowId =
        files.listIn(rows, next.formatVersion(), Math.max(from.nextRowId(), next.nextRowId()));
    Snapshot head = next.currentSnapshot();
    Snapshot added =
        new NewSnapshot(
                snapshotId,
                head == null ? null : head.snapshotId(),
                Instant.now(),
                head == null ? DataOperations.APPEND : DataOperations.OVERWRITE,
                summary,
                rows,
                from.lastSequenceNumber(),
                nextRowId)
            .write(next, paths);
    Optional<LedgerTransfer> ledger = ledger(added);
    ledger.ifPresent(written -> ledgerFiles.addAll(written.files()));
    TableMetadata.Builder builder = TableMetadata.buildFrom(next);
    if (files.counts().returnedFiles() + files.counts().foundFiles() > 0) {
      assertHistory(builder);
    }
    builder.setBranchSnapshot(added, SnapshotRef.MAIN_BRANCH);
    ledger.ifPresent(written -> builder.setProperties(written.properties()));
    Threads.checkCancelled();
    receiver.commit(builder.build(), paths, now -> now.snapshot(snapshotId) != null);
    ledger.ifPresent(LedgerTransfer::sweep);
    if (receiver.earlier().any()) {
      CallIntent own = isNewest ? intent(Optional.empty()) : null;
      quietly(() -> receiver.reload().ifPresent(now -> receiver.earlier().settle(now, own)));
    }
    return snapshotId;
  }

  /** Whether the receiver's folder has copied files or metadata of the table with this UUID. */
  public boolean hasFilesOf(String tableUuid) {
    return receiver.earlier().hasFiles(tableUuid, 0)
        || paths
            .storage()
            .metadataFiles(paths.metadataFolder(), any -> true)
            .containsKey(tableUuid);
  }

  /** Deletes what a transfer wrote that proved to change nothing. */
  public void discard(Transferred files) {
    paths.storage().delete(files.manifests().stream().map(each -> each.file().path()).toList());
  }

  /** Tagging each snapshot for a moment makes a REST catalog refuse if one has expired. */
  private void assertHistory(TableMetadata.Builder builder) {
    if (!receiver.noticesEveryRival()) {
      for (Snapshot each : next.snapshots()) {
        builder.setRef(PROBE_TAG, SnapshotRef.tagBuilder(each.snapshotId()).build());
      }
      builder.removeRef(PROBE_TAG);
    }
  }

  private Optional<LedgerTransfer> ledger(Snapshot added) {
    Function<TableMetadata, LedgerTransfer> transfer =
        from -> LedgerTransfer.of(source.io(), from, snapshot, receiver.side().io(), next, added);
    TableMetadata from = source.metadata();
    while (true) {
      try {
        return Optional.of(transfer.apply(from));
      } catch (CalveException e) {
        if (!ErrorCode.LEDGER_LOST.isCodeOf(e)) {
          throw e;
        }
        // A rival register_files may just have merged the ledger's files into new ones.
        String before = from.property(Ledger.PROPERTY, "");
        from = source.refresh();
        if (before.equals(from.property(Ledger.PROPERTY, ""))) {
          notes.add(
              "The rows are whole, but the record of registered files was not carried over, so a"
                  + " restored table may load a file twice. "
                  + e.getMessage());
          return Optional.empty();
        }
      }
    }
  }

  private FileTransfer.FolderState folderState() {
    if (receiver.isNew() && !followsInterruptedCall()) {
      return FileTransfer.FolderState.NEW;
    }
    boolean expiring =
        next.properties().keySet().stream()
                .anyMatch(key -> key.startsWith(RecordKind.JOURNAL.key()))
            && !paths
                .storage()
                .list(Location.join(next.location(), Journal.FOLDER), any -> true)
                .isEmpty();
    return expiring ? FileTransfer.FolderState.BEING_CLEANED : FileTransfer.FolderState.IN_USE;
  }

  /** The files that were copied stay for the next call, and so does the intent that tells it. */
  private void takeBack(CallIntent intent, boolean mayLand) {
    TableStorage storage = paths.storage();
    release(intent);
    if (!mayLand) {
      storage.delete(ledgerFiles);
      storage.delete(intent.written(storage));
      if (!receiver.earlier().hasFilesSince(intent)) {
        storage.delete(List.of(intent.path()));
      }
    }
  }

  private void release(CallIntent intent) {
    for (SourcePin pin : intent.pins()) {
      if (Pin.find(source.metadata(), pin.name()).isPresent()) {
        Pins.release(source, each -> each.name().equals(pin.name()));
      } else {
        // A commit whose answer was lost may have set it. A refresh might not show that: a Hadoop
        // table that once failed to read a version goes on giving the one before.
        Pins.release(source.catalogs(), pin, uuid, false).ifPresent(notes::add);
      }
    }
  }

  private CallIntent intent(Optional<SourcePin> pin) {
    return new CallIntent(
        paths.id(),
        receiver.name(),
        uuid,
        next.location(),
        paths.metadataFolder(),
        paths.dataFolder(),
        null,
        pin.stream().toList());
  }

  /** Runs a clean-up after the commit, which may not fail the call. */
  public void quietly(Runnable cleanUp) {
    try {
      cleanUp.run();
    } catch (RuntimeException e) {
      notes.add(
          "The call is done, but a pin or some files that are no longer needed may remain: "
              + Failures.describe(e)
              + ". The same call again removes them.");
    }
  }
}
