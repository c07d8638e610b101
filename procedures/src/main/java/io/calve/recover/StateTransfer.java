package io.calve.recover;

import io.calve.editor.ListedManifest;
import io.calve.editor.SnapshotEditor;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerRaces;
import io.calve.ledger.LedgerTransfer;
import io.calve.ownership.Ownership;
import io.calve.records.BackupMark;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Journal;
import io.calve.records.RecordKind;
import io.calve.storage.Location;
import io.calve.storage.Snapshots;
import io.calve.storage.TableStorage;
import io.calve.transaction.SharedFolder;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.FileTransfer.Transferred;
import io.calve.transfer.FolderSeparation;
import io.calve.transfer.TransferCounts;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * What a backup and a restore share: one attempt to put a state of one table into another. The
 * caller decides what to copy, and what the snapshot says.
 */
final class StateTransfer {
  private static final String PROBE_TAG = "calve-still-there";

  private final SourceState source;
  private final TableTransaction transaction;
  private final SharedFolder folder;
  private final UnaryOperator<TableMetadata> reshape;
  private final SnapshotEditor editor;
  private final List<String> notes;
  private TableMetadata next;
  private @Nullable CallIntent intent;
  private @Nullable LedgerTransfer ledger;
  private String ledgerBefore = "";
  private boolean overtakes;

  /**
   * Plans, and changes nothing.
   *
   * @param reshape gives the destination the layout and the properties to commit
   */
  StateTransfer(
      SourceState source,
      TableTransaction transaction,
      UnaryOperator<TableMetadata> reshape,
      List<String> notes) {
    this.source = source;
    this.transaction = transaction;
    this.notes = notes;
    this.folder = new SharedFolder(transaction, notes);
    this.reshape = reshape;
    this.next = reshape.apply(transaction.base());
    this.editor = new SnapshotEditor(next, transaction.writingAs(next));
    if (!transaction.paths().areOwnedBy(Ownership.of(next))) {
      throw ErrorCode.LOCATION_OVERLAP.exception(
          "Cannot write to %s: a write path of it lies among files that it does not own. Set that"
              + " to a folder of its own.",
          transaction.name());
    }
  }

  TableMetadata next() {
    return next;
  }

  SharedFolder folder() {
    return folder;
  }

  SnapshotEditor editor() {
    return editor;
  }

  /** For a restore: rows that rivals commit meanwhile come before it, and call for no new plan. */
  void overtakingWriters() {
    overtakes = true;
  }

  /** Refuses folders that overlap the source's, or, for a new table, that hold one of its files. */
  void requireApartFrom(List<String> sourceFolders) {
    FolderSeparation folders =
        new FolderSeparation(transaction.name(), source.table().name(), next);
    folders.checkApart(sourceFolders);
    if (transaction.existing().isEmpty()) {
      TableStorage ofSource = source.table().storage();
      folders.checkHoldNoSharedFile(
          transaction.paths().storage(), matches -> ofSource.findFile(source.manifests(), matches));
    }
  }

  /** A transfer into the folder that all calls on the destination share. */
  FileTransfer files() {
    return new FileTransfer(source.table(), transaction, next, editor.id())
        .into(folder.path(), folderState());
  }

  /**
   * Comes before anything is written.
   *
   * @param pins those that may be set on the source
   */
  void announce(List<SourcePin> pins) {
    intent = transaction.announceTransfer(pins);
  }

  /** Deletes the manifests of a transfer that is not used. */
  void discard(Transferred files) {
    transaction
        .paths()
        .storage()
        .delete(files.manifests().stream().map(ListedManifest::path).toList());
  }

  /**
   * Ends a call that needs no new snapshot: makes one that the table has its current one, commits
   * what else has changed, and cleans up.
   */
  void commitAt(Snapshot state) {

    boolean movesMain = !state.equals(next.currentSnapshot());
    if (intent != null && folder.interruptedCalls().isEmpty()) {
      // It has nothing to take back, and would have a later call wait for a snapshot that never
      // comes.
      transaction.paths().storage().delete(List.of(intent.path()));
    }
    if (movesMain || !next.changes().isEmpty()) {
      send(
          () -> true,
          () ->
              transaction.commit(
                  TableMetadata.buildFrom(next)
                      .setBranchSnapshot(state.snapshotId(), SnapshotRef.MAIN_BRANCH)
                      .build()));
    }
    if (!folder.interruptedCalls().isEmpty()) {
      folder.settle(movesMain ? intent : null);
    }
  }

  /**
   * Commits the editor's snapshot, with the source's ledger, and cleans up after interrupted calls.
   *
   * @param isNewest whether no call can have begun earlier with a later state of the source
   * @param properties gives more to set, for the new snapshot
   */
  void commit(
      TransferCounts counts, boolean isNewest, Function<Snapshot, Map<String, String>> properties) {
    List<Snapshot> written = editor.write().snapshots();
    send(
        () -> ledgerStillFits() && editor.renumber(next.lastSequenceNumber() + 1, next),
        () -> {
          TableMetadata.Builder builder =
              TableMetadata.buildFrom(next)
                  .setProperties(ledger(written.get(written.size() - 1)).properties());
          if (counts.returnedFiles() + counts.foundFiles() > 0
              && transaction.existing().filter(table -> !table.swapsWholeMetadata()).isPresent()) {
            // Tagging each snapshot for a moment makes a REST catalog refuse if one has expired.
            next.snapshots()
                .forEach(
                    each ->
                        builder.setRef(
                            PROBE_TAG, SnapshotRef.tagBuilder(each.snapshotId()).build()));
            builder.removeRef(PROBE_TAG);
          }
          builder.setProperties(properties.apply(editor.addAsMain(builder)));
          transaction.commit(builder.build());
        });
    Objects.requireNonNull(ledger).sweep();
    folder.settle(isNewest ? intent : null);
  }

  /**
   * @param refit asked before each further attempt: whether the commit can be made to fit {@link
   *     #next}
   */
  private void send(BooleanSupplier refit, Runnable commit) {
    if (!overtakes || transaction.existing().isEmpty()) {
      commit.run();
      return;
    }
    TableMetadata planned = transaction.base();
    transaction
        .existing()
        .get()
        .attempts()
        .commitPlan(
            "restore " + transaction.name(),
            transaction.name() + " changed during the call",
            attempt -> {
              if (attempt > 0 && !(catchUp(planned) && refit.getAsBoolean())) {
                return Optional.empty();
              }
              commit.run();
              return Optional.of(next);
            });
  }

  /** Moves on to the table's present state. False if more than its rows has changed. */
  private boolean catchUp(TableMetadata planned) {
    TableMetadata now = transaction.catchUp();
    if (!Ledger.onlyRowsDiffer(planned, now)) {
      return false;
    }
    next = reshape.apply(now);
    return true;
  }

  /** One that has no news leaves alone what a rival has loaded since. */
  private boolean ledgerStillFits() {
    return ledger == null
        || ledger.files().isEmpty()
        || ledgerBefore.equals(next.property(Ledger.PROPERTY, ""));
  }

  private LedgerTransfer ledger(Snapshot added) {
    if (ledger != null) {
      return ledger;
    }
    boolean mirrors = Snapshots.summary(added).containsKey(BackupMark.SOURCE_SNAPSHOT_ID);
    try {
      ledger =
          LedgerRaces.following(
              source.table(),
              from ->
                  LedgerTransfer.of(
                      source.table().io(),
                      from,
                      source.snapshot(),
                      transaction.io(),
                      next,
                      mirrors,
                      added));
    } catch (CalveException e) {
      if (!ErrorCode.LEDGER_LOST.isCodeOf(e)) {
        throw e;
      } else if (transaction
          .existing()
          .filter(table -> LedgerRaces.explain(e, table, next))
          .isPresent()) {
        throw new CommitFailedException(e, "A rival replaced the ledger");
      }
      notes.add(
          "The rows are whole, but the record of registered files was not carried over, so a"
              + " restored table may load a file twice. "
              + e.getMessage());
      ledger = LedgerTransfer.NOTHING;
    }
    ledgerBefore = next.property(Ledger.PROPERTY, "");
    transaction.files().addAll(ledger.files());
    return ledger;
  }

  private FileTransfer.FolderState folderState() {
    if (transaction.existing().isEmpty() && folder.interruptedCalls().isEmpty()) {
      return FileTransfer.FolderState.NEW;
    }
    boolean expiring =
        !RecordKind.JOURNAL.keysIn(next).isEmpty()
            && !transaction
                .paths()
                .storage()
                .paths(Location.join(next.location(), Journal.FOLDER))
                .isEmpty();
    return expiring ? FileTransfer.FolderState.BEING_CLEANED : FileTransfer.FolderState.IN_USE;
  }
}
