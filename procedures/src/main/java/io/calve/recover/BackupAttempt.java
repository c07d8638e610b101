package io.calve.recover;

import io.calve.catalog.SchemasAndSpecs;
import io.calve.catalog.TableHandle;
import io.calve.ownership.Ownership;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.SourcePin;
import io.calve.recover.BackupTable.Result;
import io.calve.storage.Absence;
import io.calve.storage.Summaries;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.SnapshotTotals;
import io.calve.transfer.StateChoice;
import io.calve.transfer.TransferCounts;
import io.calve.transfer.Transferred;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.commons.lang3.exception.ExceptionUtils;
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
 * <p>No entry of a backup is ADDED or DELETED. A path can come back after a rollback of the source,
 * and Iceberg's incremental clean-up deletes the file of an expired DELETED entry even then.
 */
public final class BackupAttempt {
  /** In the summary: whether each file has the path that follows from its source's. */
  private static final String USUAL_PATHS = "calve.usual-paths";

  private record Outcome(@Nullable Long snapshotId, long unchangedFiles) {}

  private final BackupArguments request;
  private final List<String> notes = new ArrayList<>();
  private final AtomicReference<TransferCounts> copied;
  private final TableHandle source;
  private final @Nullable Snapshot snapshot;
  private final List<ManifestFile> manifests;
  private final Receiver backup;
  private final TableMetadata next;
  private final StateTransfer transfer;
  private final SourceWrites writes;

  private BackupAttempt(
      BackupArguments request, ReceiverName target, AtomicReference<TransferCounts> copied) {
    this.request = request;
    this.copied = copied;
    this.source = request.catalogs().load(request.source());
    SourceChecks.requireSupported(source, request.what());
    BackupMetadata metadata = new BackupMetadata(request, source);
    Optional<TableHandle> existing = target.table();
    existing.ifPresent(metadata::requireOwnBackup);
    StateChoice.Found state = request.state().in(source.name(), source.metadata());
    this.snapshot = state.snapshot();
    this.manifests = SourceChecks.manifestsOf(source, snapshot);
    SchemasAndSpecs layout = SchemasAndSpecs.of(source.metadata()).under(state.schema(), manifests);
    this.backup =
        existing.isPresent()
            ? Receiver.existing(existing.get(), request.location(), notes)
            : target.staged(
                target.lostMetadataFolder() != null && metadata.isRecorded(),
                request.dryRun(),
                notes,
                name ->
                    Receiver.staged(
                        request.catalogs(),
                        name,
                        request.location(),
                        layout,
                        CarriedProperties.forBackup(
                            source.metadata(), Map.of(), request.properties()),
                        notes));
    this.next = metadata.next(backup, layout);
    this.transfer = new StateTransfer(source, snapshot, backup, next, notes);
    this.writes =
        new SourceWrites(
            source,
            new BackupRecord(request.table(), next.uuid(), next.location(), source.uuid()),
            notes);
  }

  /** An attempt that loses a race starts again, and finds the files that it had copied. */
  public static Result run(BackupArguments request) {
    AtomicReference<TransferCounts> copied = new AtomicReference<>(TransferCounts.NONE);
    return ReceiverName.retrying(
        request.catalogs(),
        request.table(),
        request.what(),
        target -> new BackupAttempt(request, target, copied).runAndDescribe());
  }

  /** Cleaning up may add notes, so they are taken last. */
  private Result runAndDescribe() {
    Outcome outcome = backUp();
    if (request.dryRun()) {
      notes.add("This was a dry run: nothing was changed.");
    }
    TransferCounts counts = Objects.requireNonNull(copied.get());
    return new Result(
        request.table().toString(),
        snapshot == null ? null : snapshot.snapshotId(),
        outcome.snapshotId(),
        counts.copiedFiles(),
        counts.copiedBytes(),
        outcome.unchangedFiles(),
        List.copyOf(notes));
  }

  private Outcome backUp() {
    List<String> sourceFolders = new ArrayList<>(Ownership.folders(source.metadata()));
    CopyMark.of(source.metadata()).ifPresent(mark -> sourceFolders.addAll(mark.ancestors()));
    SourceChecks.requireApart(source, backup, next, sourceFolders, manifests);
    Snapshot head = next.currentSnapshot();
    Optional<List<ManifestFile>> held = backup.manifestsOf(head);
    Increment increment =
        Increment.of(manifests, held.orElse(List.of()), transfer.files()::manifestPrefix);
    if (head != null && held.isPresent() && increment.isEmpty() && mirrors(head)) {
      if (!request.dryRun()) {
        writes.record();
        transfer.finishWithoutSnapshot();
      }
      notes.add("The source has not changed since the last backup, so no snapshot was added.");
      return new Outcome(head.snapshotId(), increment.keptFiles());
    }
    boolean usual = head == null || Summaries.text(head, USUAL_PATHS).equals("true");
    Increment whole = Increment.whole(manifests, held.orElse(List.of()));
    // A position delete finds its data file's new path by rule, unless both are looked at together.
    Increment work = usual || !Increment.hasDeletes(manifests) ? increment : whole;
    if (request.dryRun()) {
      return new Outcome(null, work.keptFiles() + unchanged(copy(work)));
    }
    String sourceUuid = Objects.requireNonNullElse(source.metadata().uuid(), "");
    SourcePin pin = new SourcePin(source.name(), sourceUuid, Pin.nameFor(transfer.paths().id()));
    try {
      return transfer.recorded(Optional.of(pin), () -> write(pin, work, whole, usual));
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      throw explained(e);
    }
  }

  private Outcome write(SourcePin pin, Increment planned, Increment whole, boolean wereUsual) {
    writes.record();
    if (snapshot != null && !planned.changed().isEmpty()) {
      writes.pin(pin, snapshot.snapshotId(), transfer.paths().metadataFolder());
    }
    boolean isNewest =
        transfer.followsInterruptedCall()
            && Objects.equals(source.refresh().currentSnapshot(), snapshot);
    Increment work = planned;
    Transferred files = copy(work);
    if (files.counts().unusualPaths() > 0 && Increment.hasDeletes(work.kept())) {
      transfer.discard(files);
      work = whole;
      files = copy(work);
    }
    boolean usual = files.counts().unusualPaths() == 0 && (wereUsual || work.kept().isEmpty());
    Map<String, String> summary = new HashMap<>(totals(work, files));
    summary.put(BackupMark.SOURCE_SNAPSHOT_ID, sourceSnapshotId());
    summary.put(USUAL_PATHS, Boolean.toString(usual));
    long id = transfer.commit(work.kept(), files, summary, isNewest);
    if (backup.isNew()) {
      transfer.quietly(() -> writes.forgetPredecessors(transfer::hasFilesOf));
    }
    return new Outcome(id, work.keptFiles() + unchanged(files));
  }

  private Transferred copy(Increment work) {
    FileTransfer copying = transfer.files();
    lastCommitOfOthers().ifPresent(copying::withPathsSince);
    Transferred files =
        copying
            .reusing(
                backup.metadata(),
                work.changed().isEmpty() ? List.of() : work.retired(),
                List.of(),
                Ownership.of(next)::owns)
            .dryRun(request.dryRun())
            .run("back up " + source.name(), work.changed());
    copied.accumulateAndGet(files.counts(), TransferCounts::plus);
    return files;
  }

  /** Someone else's commit may list DELETED entries, whose paths must not come back. */
  private Optional<Snapshot> lastCommitOfOthers() {
    return next.snapshots().stream()
        .filter(each -> Summaries.text(each, BackupMark.SOURCE_SNAPSHOT_ID).isEmpty())
        .reduce((earlier, later) -> later);
  }

  /** What an earlier attempt of this call copied is not unchanged. */
  private long unchanged(Transferred last) {
    TransferCounts counts = last.counts();
    long copiedBefore = Objects.requireNonNull(copied.get()).copiedFiles() - counts.copiedFiles();
    return counts.keptFiles() + Math.max(0, counts.foundFiles() - copiedBefore);
  }

  /** Manifests that are not read again are counted as the source's snapshot counts them. */
  private Map<String, String> totals(Increment work, Transferred files) {
    if (work.kept().isEmpty() || snapshot == null) {
      return files.totals().summary();
    }
    Map<String, String> totals = new HashMap<>(Summaries.of(snapshot));
    totals.keySet().retainAll(SnapshotTotals.NONE.summary().keySet());
    return totals;
  }

  private boolean mirrors(Snapshot head) {
    return Summaries.text(head, BackupMark.SOURCE_SNAPSHOT_ID).equals(sourceSnapshotId())
        && Objects.equals(head.schemaId(), next.currentSchemaId())
        && !transfer.mustCommit();
  }

  /** A lost race, if the source's snapshot expired under a call that could not pin it. */
  private RuntimeException explained(Exception failure) {
    try {
      if (backup.isNew()
          && !(failure instanceof CommitStateUnknownException)
          && !transfer.hasFilesOf(next.uuid())) {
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
