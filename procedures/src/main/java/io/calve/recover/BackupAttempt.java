package io.calve.recover;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.columns.MergedNames;
import io.calve.columns.SchemaHistory;
import io.calve.columns.SchemasAndSpecsReplay;
import io.calve.editor.ListedManifest;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.ownership.Ownership;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Pin;
import io.calve.records.RecordKind;
import io.calve.records.StateFacts;
import io.calve.recover.BackupTable.Result;
import io.calve.storage.Absence;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.transaction.Offshoots;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.FileTransfer.Transferred;
import io.calve.transfer.StateChoice;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a backup: finds what the source has that the backup's newest snapshot lacks, and
 * commits a snapshot that mirrors the source's.
 *
 * <p>Its entries say what has changed, as any writer's do. A file that the backup has removed, and
 * that comes back after a rollback of the source, is therefore copied again under another name.
 */
final class BackupAttempt {
  /** In the summary: whether each file has the path that follows from its source's. */
  private static final String USUAL_PATHS = "calve.usual-paths";

  /** The arguments for one table, and what all attempts have copied. */
  private record Call(
      TableRunner.Pair pair,
      Map<String, String> properties,
      StateChoice state,
      boolean dryRun,
      List<TransferCounts> transfers) {
    TransferCounts copied() {
      return transfers.stream().reduce(TransferCounts.NONE, TransferCounts::plus);
    }
  }

  private record Outcome(@Nullable Long snapshotId, long unchangedFiles) {}

  private final Call call;
  private final String what;
  private final List<String> notes = new ArrayList<>();
  private final TableHandle source;
  private final SourceState state;
  private final @Nullable Snapshot snapshot;
  private final TableTransaction transaction;
  private final StateTransfer transfer;
  private final TableMetadata next;
  private final SourceWrites writes;
  private boolean continuesHistory;

  private BackupAttempt(Call call, Destination target) {
    this.call = call;
    this.what = target.what();
    this.source = target.catalogs().load(call.pair().source());
    this.state = SourceState.of(source, call.state(), what);
    this.snapshot = state.snapshot();
    target.table().ifPresent(this::requireOwnBackup);
    this.transaction =
        target.table().isPresent()
            ? target.change(call.pair().location())
            : target.create(
                call.pair(),
                state.layout(),
                CarriedProperties.forBackup(state.metadata(), Map.of(), call.properties()),
                recordedLocations(),
                call.dryRun(),
                notes);
    this.transfer = new StateTransfer(state, transaction, this::reshape, notes);
    this.next = transfer.next();
    boolean isInherited =
        BackupMark.of(transaction.base()).filter(mark -> !mark.isOf(source)).isPresent();
    this.writes =
        new SourceWrites(
            source,
            new BackupRecord(
                target.name(), next.uuid(), next.location(), source.uuid(), isInherited),
            notes);
  }

  /** An attempt that loses a race starts again, and finds the files that it had copied. */
  static Result run(
      Catalogs catalogs,
      TableRunner.Pair pair,
      Map<String, String> properties,
      StateChoice state,
      boolean dryRun) {
    Call call = new Call(pair, properties, state, dryRun, new ArrayList<>());
    return Destination.retrying(
        catalogs,
        pair,
        "back up " + pair.source() + " to " + pair.table(),
        target -> new BackupAttempt(call, target).run());
  }

  private Result run() {
    Outcome outcome;
    try (transaction) {
      outcome = backUp();
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      throw explained(e);
    }
    if (call.dryRun()) {
      notes.add(TableRunner.DRY_RUN);
    }
    TransferCounts counts = call.copied();
    return new Result(
        transaction.name().toString(),
        snapshot == null ? null : snapshot.snapshotId(),
        outcome.snapshotId(),
        counts.copiedFiles(),
        counts.copiedBytes(),
        outcome.unchangedFiles(),
        List.copyOf(notes));
  }

  private Outcome backUp() {
    transfer.requireApartFrom(Ownership.foldersWithAncestors(state.metadata()));
    Snapshot head = next.currentSnapshot();
    Optional<List<ManifestFile>> held = Manifests.liveIfWhole(transaction.io(), head);
    Increment increment =
        Increment.of(state.manifests(), held.orElse(List.of()), transfer.files()::manifestPrefix);
    if (head != null && held.isPresent() && increment.isEmpty() && mirrors(head)) {
      if (!call.dryRun()) {
        writes.record();
        transfer.commitAt(head);
      }
      notes.add("The source has not changed since the last backup, so no snapshot was added.");
      return new Outcome(head.snapshotId(), increment.keptFiles());
    }
    noteForeignWrites(head);
    boolean usual = head == null || Snapshots.text(head, USUAL_PATHS).equals("true");
    Increment whole = Increment.whole(state.manifests(), held.orElse(List.of()));
    boolean descends = head == null || descendsFrom(head);
    if (head != null) {
      // Files cannot be recorded as removed under types that do not read them.
      boolean keepsTypes =
          SchemaHistory.typedAs(next.schema(), SchemaHistory.schemaOf(next, head))
              .asStruct()
              .equals(next.schema().asStruct());
      follow(head, keepsTypes && (descends || (held.isPresent() && increment.hasSameDeletes())));
    }
    // A position delete finds its data file's new path by rule, unless both are looked at together.
    // After a rollback, a file of a retired manifest may still be listed in one that is kept.
    boolean needsWhole =
        (!usual && Increment.hasDeletes(state.manifests()))
            || (!descends && !(continuesHistory && increment.retired().isEmpty()));
    Increment work = needsWhole ? whole : increment;
    return call.dryRun()
        ? new Outcome(null, work.keptFiles() + unchanged(copy(work)))
        : write(work, whole, usual);
  }

  private void noteForeignWrites(@Nullable Snapshot head) {
    Snapshots.ancestry(next, head).stream()
        .takeWhile(each -> !Snapshots.summary(each).containsKey(USUAL_PATHS))
        .filter(each -> !DataOperations.REPLACE.equals(each.operation()))
        .findFirst()
        .ifPresent(
            written ->
                notes.add(
                    "Someone has written to the backup. It mirrors its source again, so those rows are now only in its snapshot %d."
                        .formatted(written.snapshotId())));
  }

  /** Whether the source's state comes from the one that the backup's head mirrors. */
  private boolean descendsFrom(Snapshot head) {
    Snapshot mirrored =
        state.metadata().snapshot(Snapshots.number(head, BackupMark.SOURCE_SNAPSHOT_ID));
    return mirrored != null
        && head.sequenceNumber() <= mirrored.sequenceNumber()
        && Snapshots.ancestry(state.metadata(), snapshot).contains(mirrored);
  }

  /**
   * A writer on the backup tells new deletes by their sequence numbers, and never looks for those
   * that have gone. Unless it misses nothing, the ancestry ends.
   */
  private void follow(Snapshot head, boolean missesNothing) {
    continuesHistory = missesNothing;
    if (missesNothing) {
      transfer.editor().following(head);
    } else {
      transfer.editor().afterAGap();
    }
  }

  private Outcome write(Increment planned, Increment whole, boolean wereUsual) {
    SourcePin pin =
        new SourcePin(source.name(), source.uuid(), Pin.nameFor(transaction.paths().id()));
    boolean pins = snapshot != null && !planned.changed().isEmpty();
    transfer.announce(pins ? List.of(pin) : List.of());
    writes.record();
    if (CopyMark.of(state.metadata()).isPresent()) {
      Offshoots.tell(Family.upstreamOf(source), transaction.name(), next, notes);
    }
    if (snapshot != null && pins) {
      writes.pin(pin, snapshot.snapshotId(), transaction.paths().metadataFolder());
    }
    boolean isNewest =
        !transfer.folder().interruptedCalls().isEmpty()
            && Objects.equals(source.refresh().currentSnapshot(), snapshot);
    Increment work = planned;
    Transferred files = copy(work);
    if (files.counts().unusualPaths() > 0 && Increment.hasDeletes(work.kept())) {
      transfer.discard(files);
      work = whole;
      files = copy(work);
    }
    boolean usual = files.counts().unusualPaths() == 0 && (wereUsual || work.kept().isEmpty());
    SnapshotEditor editor =
        transfer
            .editor()
            .set(BackupMark.SOURCE_SNAPSHOT_ID, sourceSnapshotId())
            .set(USUAL_PATHS, Boolean.toString(usual))
            .set(StateFacts.KEY, new StateFacts(source, state.metadata()).carriedFrom(snapshot))
            .storing(state.positions())
            .numberedFrom(
                snapshot == null ? 0 : snapshot.sequenceNumber(), state.metadata().nextRowId())
            .list(work.kept().stream().map(ListedManifest::of).toList());
    MergedNames.toSummary(state.metadata()).forEach(editor::set);
    if (work.kept().isEmpty() || snapshot == null) {
      editor.list(files.manifests());
    } else {
      // Manifests that are not read again are counted as the source's snapshot counts them.
      editor
          .countingFrom(Snapshots.summary(snapshot))
          .list(
              files.manifests().stream().map(each -> each.counting(SnapshotTotals.NONE)).toList());
    }
    transfer.commit(files.counts(), isNewest, added -> Map.of());
    if (transaction.existing().isEmpty()) {
      transfer.folder().quietly(() -> writes.forgetPredecessors(transfer.folder()::hasFilesOf));
    }
    return new Outcome(editor.id(), work.keptFiles() + unchanged(files));
  }

  /**
   * A removed file lies in the folder for as long as the snapshot before its removal is retained.
   * So the other removals need to be read only once a file has been found there.
   */
  private Transferred copy(Increment work) {
    List<Snapshot> removers = new ArrayList<>(next.snapshots());
    removers.removeIf(each -> work.changed().isEmpty() || each.parentId() == null);
    List<Snapshot> oldest =
        removers.stream().filter(each -> next.snapshot(each.parentId()) == null).toList();
    boolean readsAll =
        removers.size() == oldest.size() || !transfer.folder().interruptedCalls().isEmpty();
    Transferred files = copy(work, readsAll ? removers : oldest);
    if (!readsAll && files.counts().foundFiles() > 0) {
      transfer.discard(files);
      if (call.dryRun()) {
        call.transfers().remove(files.counts());
      }
      files = copy(work, removers);
    }
    return files;
  }

  private Transferred copy(Increment work, List<Snapshot> removers) {
    FileTransfer copying = transfer.files();
    if (continuesHistory) {
      copying.markingRemoved(!Increment.hasDeletes(state.manifests()));
    } else {
      copying.adding();
    }
    Transferred files =
        copying
            .reusing(work.retired(), List.of(), Ownership.of(next)::owns)
            .avoiding(removalsOf(removers))
            .dryRun(call.dryRun())
            .run("back up " + source.name(), work.changed());
    call.transfers().add(files.counts());
    return files;
  }

  private List<ManifestFile> removalsOf(List<Snapshot> removers) {
    return new MetadataIndex(transaction.io(), transaction.paths().storage().threads())
        .manifestsOf(removers).stream().filter(ManifestFile::hasDeletedFiles).toList();
  }

  /** What an earlier attempt of this call copied is not unchanged. */
  private long unchanged(Transferred last) {
    TransferCounts counts = last.counts();
    long copiedBefore = call.copied().copiedFiles() - counts.copiedFiles();
    return counts.keptFiles() + Math.max(0, counts.foundFiles() - copiedBefore);
  }

  private boolean mirrors(Snapshot head) {
    return Snapshots.text(head, BackupMark.SOURCE_SNAPSHOT_ID).equals(sourceSnapshotId())
        && Objects.equals(head.schemaId(), next.currentSchemaId())
        && !transfer.folder().awaitsCommit();
  }

  /** The backup with the source's layout and properties, and with its mark. */
  private TableMetadata reshape(TableMetadata backup) {
    TableMetadata from = state.metadata();
    boolean isNew = transaction.existing().isEmpty();
    TableMetadata table =
        isNew
            ? backup
            : SchemasAndSpecsReplay.merged(
                    backup,
                    state
                        .layout()
                        .withFormatVersion(Math.max(from.formatVersion(), backup.formatVersion())))
                .orElseThrow(
                    () ->
                        ErrorCode.LAYOUT_CONFLICT.exception(
                            "Cannot %s: the two have been partitioned in ways that cannot stand in one"
                                + " table. Back up to a new table.",
                            what));
    Map<String, String> wanted =
        isNew
            ? new HashMap<>(table.properties())
            : CarriedProperties.forBackup(from, table.properties(), call.properties());
    wanted.putAll(MergedNames.of(from, table));
    wanted.put(
        RecordKind.BACKUP.key(),
        new BackupMark(table.uuid(), source.name(), source.uuid(), from.location()).toJson());
    return CarriedProperties.replacedBy(wanted, table);
  }

  private List<String> recordedLocations() {
    return BackupRecord.all(state.metadata()).stream()
        .filter(record -> record.backup().equals(call.pair().table()))
        .map(BackupRecord::location)
        .toList();
  }

  private void requireOwnBackup(TableHandle table) {
    if (!Family.isBackupOf(table, source)) {
      throw ErrorCode.UNRELATED_TABLE.exception(
          "Cannot %s: that table exists, and is %s. It is never overwritten. Choose another name.",
          what,
          BackupMark.of(table.metadata())
              .map(found -> "the backup of another table, which was then named " + found.source())
              .orElse("not a backup"));
    }
  }

  /** A lost race, if the source's snapshot expired under a call that could not pin it. */
  private RuntimeException explained(Exception failure) {
    try {
      if (transaction.existing().isEmpty()
          && !(failure instanceof CommitStateUnknownException)
          && !call.dryRun()
          && !transfer.folder().hasFilesOf(next.uuid())) {
        writes.forget();
      }
      if (snapshot != null
          && Absence.caused(failure)
          && source.refresh().snapshot(snapshot.snapshotId()) == null) {
        return new CommitFailedException(failure, "A rival expired snapshots of %s", source.name());
      }
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
    return ExceptionUtils.<RuntimeException>rethrow(failure);
  }

  private String sourceSnapshotId() {
    return Long.toString(snapshot == null ? -1 : snapshot.snapshotId());
  }
}
