package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.SchemasAndSpecs;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ledger.Ledger;
import io.calve.ownership.Family;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.MergedNames;
import io.calve.records.RecordKind;
import io.calve.records.RestoreMark;
import io.calve.recover.RestoreTable.Result;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Summaries;
import io.calve.text.Sizes;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.StateChoice;
import io.calve.transfer.TransferCounts;
import io.calve.transfer.Transferred;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a restore: creates the table, or adds one snapshot to it. The table's own files
 * serve wherever they are still whole, whichever of its snapshots has them.
 */
public final class RestoreAttempt {
  /** In the new snapshot's summary: the snapshot of the backup or copy that it came from. */
  private static final String RESTORED_SNAPSHOT_ID = "calve.restored-snapshot-id";

  private final RestoreArguments request;
  private final Catalogs catalogs;
  private final List<String> notes = new ArrayList<>();
  private TransferCounts copied = TransferCounts.NONE;

  private RestoreAttempt(RestoreArguments request) {
    this.request = request;
    this.catalogs = request.catalogs();
  }

  /** An attempt that loses a race starts again, and finds the files that it had copied. */
  public static Result run(RestoreArguments request) {
    RestoreAttempt call = new RestoreAttempt(request);
    Optional<Long> snapshotId =
        ReceiverName.retrying(request.catalogs(), request.table(), request.what(), call::attempt);
    if (request.dryRun()) {
      call.notes.add("This was a dry run: nothing was changed.");
    }
    return new Result(
        request.table().toString(),
        snapshotId.orElse(null),
        call.copied.copiedFiles(),
        call.copied.copiedBytes(),
        call.notes.stream().distinct().toList());
  }

  private Optional<Long> attempt(ReceiverName target) {
    Optional<TableHandle> existing = target.table();
    TableHandle source = catalogs.load(request.source());
    SourceChecks.requireSupported(source, request.what());
    StateChoice.Found state = choice(source.metadata()).in(source.name(), source.metadata());
    Snapshot snapshot = state.snapshot();
    List<ManifestFile> manifests = SourceChecks.manifestsOf(source, snapshot);
    existing.ifPresent(table -> check(source, table));
    Receiver receiver =
        existing.isPresent()
            ? Receiver.existing(existing.get(), request.location(), notes)
            : staged(target, source, state.schema(), manifests);
    TableMetadata layout =
        existing.isPresent()
            ? layoutOf(source, existing.get(), state.schema(), manifests)
            : withRecords(source, receiver.metadata());
    TableMetadata next =
        TableMetadata.buildFrom(layout)
            .setProperties(MergedNames.of(source.metadata(), layout))
            .build();

    StateTransfer transfer = new StateTransfer(source, snapshot, receiver, next, notes);
    FileTransfer files = transfer.files().dryRun(request.dryRun());
    Optional<List<ManifestFile>> current = receiver.manifestsOf(next.currentSnapshot());
    if (receiver.isNew()) {
      SourceChecks.requireApart(
          source, receiver, next, Ownership.folders(source.metadata()), manifests);
    } else {
      Ownership ofSource = Ownership.of(source.metadata());
      List<ManifestFile> head = current.orElse(List.of());
      files
          .replacing()
          .reusing(
              receiver.metadata(),
              head,
              history(receiver, next, head),
              path -> !ofSource.owns(path));
    }
    if (request.dryRun()) {
      copy(files, manifests);
      return Optional.empty();
    }
    return Optional.of(
        transfer.recorded(
            Optional.empty(),
            () -> commit(transfer, next, snapshot, copy(files, manifests), current)));
  }

  private long commit(
      StateTransfer transfer,
      TableMetadata next,
      @Nullable Snapshot snapshot,
      Transferred moved,
      Optional<List<ManifestFile>> current) {
    Snapshot head = next.currentSnapshot();
    if (head != null
        && next.changes().isEmpty()
        && isSame(moved, current)
        && !transfer.mustCommit()) {
      transfer.discard(moved);
      transfer.finishWithoutSnapshot();
      notes.add("The table is in that state already, so no snapshot was added.");
      return head.snapshotId();
    }
    Map<String, String> summary = new HashMap<>(moved.totals().summary());
    if (snapshot != null) {
      summary.put(RESTORED_SNAPSHOT_ID, Long.toString(snapshot.snapshotId()));
    }
    long id = transfer.commit(List.of(), moved, summary, true);
    describe(next, moved.counts());
    return id;
  }

  private Transferred copy(FileTransfer files, List<ManifestFile> manifests) {
    Transferred moved = files.run("restore " + request.table(), manifests);
    copied = copied.plus(moved.counts());
    return moved;
  }

  /** A snapshot of the backup may also be named by the id that it had in the backup's source. */
  private StateChoice choice(TableMetadata source) {
    if (request.state() instanceof StateChoice.Id id && source.snapshot(id.snapshotId()) == null) {
      return source.snapshots().stream()
          .filter(each -> Summaries.number(each, BackupMark.SOURCE_SNAPSHOT_ID) == id.snapshotId())
          .findFirst()
          .map(each -> new StateChoice.Id(each.snapshotId()))
          .orElse(id);
    }
    return request.state();
  }

  private void check(TableHandle source, TableHandle table) {
    requireRelated(source, table);
    SourceChecks.requireSupported(table, request.what());
    PinsAndHolds.hold(table, table.metadata())
        .ifPresent(
            hold -> {
              throw ErrorCode.TABLE_HELD.exception(
                  "Cannot %s: that would replace its rows, and it is under %s. Restore to a new"
                      + " name, or unset that once the hold has ended.",
                  request.what(), hold.describe());
            });
    if (CopyMark.of(table.metadata()).filter(CopyMark::dropping).isPresent()) {
      throw ErrorCode.COMMIT_CONFLICT.exception(
          "Cannot %s: it is being dropped. Finish that with drop_snapshot_table, and call again.",
          request.what());
    }
  }

  private TableMetadata layoutOf(
      TableHandle source, TableHandle table, Schema schema, List<ManifestFile> manifests) {
    RestoredLayout layout = new RestoredLayout(table.metadata(), request.what());
    if (BackupMark.of(source.metadata()).filter(mark -> mark.isOf(table)).isEmpty()) {
      layout.requireSameIds(source.metadata(), schema);
    }
    return layout.with(source.metadata(), schema, manifests, notes);
  }

  private Receiver staged(
      ReceiverName target, TableHandle source, Schema schema, List<ManifestFile> manifests) {
    SchemasAndSpecs layout = SchemasAndSpecs.of(source.metadata()).under(schema, manifests);
    boolean isOriginal =
        Family.originalName(source.metadata()).equals(Optional.of(request.table().toString()));
    return target.staged(
        isOriginal,
        request.dryRun(),
        notes,
        name ->
            Receiver.staged(
                catalogs,
                name,
                request.location(),
                layout,
                CarriedProperties.forRestored(source.metadata(), request.table(), schema),
                notes));
  }

  /** A table that takes its original's name also takes over its backups, for erase_rows. */
  private TableMetadata withRecords(TableHandle source, TableMetadata table) {
    TableMetadata from = source.metadata();
    Optional<BackupMark> mark = BackupMark.of(from);
    Map<String, String> records = RecordKind.madeOutTo(table.uuid(), table.properties());
    records.put(
        RecordKind.RESTORED.key(),
        new RestoreMark(
                table.uuid(),
                Objects.requireNonNullElse(from.uuid(), ""),
                mark.map(BackupMark::sourceUuid).orElse(""))
            .toJson());
    if (mark.filter(found -> found.source().equals(request.table())).isPresent()) {
      BackupRecord backup =
          new BackupRecord(source.name(), from.uuid(), from.location(), table.uuid());
      records.put(backup.property(), backup.toJson());
    }
    return TableMetadata.buildFrom(table).setProperties(records).build();
  }

  /** The manifests of the table's other snapshots, each once. */
  private List<ManifestFile> history(
      Receiver receiver, TableMetadata table, List<ManifestFile> head) {
    Set<String> seen = ConcurrentHashMap.newKeySet();
    head.forEach(manifest -> seen.add(manifest.path()));
    List<Snapshot> others = new ArrayList<>(table.snapshots());
    others.remove(table.currentSnapshot());
    return Threads.of(catalogs.spark())
        .map(
            others,
            each ->
                receiver.manifestsOf(each).orElse(List.of()).stream()
                    .filter(manifest -> seen.add(manifest.path()))
                    .toList())
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  /** The count shows the entries of a manifest that is lost, which no one could compare. */
  private static boolean isSame(Transferred moved, Optional<List<ManifestFile>> current) {
    long entries = moved.totals().dataFiles() + moved.totals().deleteFiles();
    return moved.counts().changedEntries() + moved.counts().copiedFiles() == 0
        && current
            .map(
                all ->
                    all.stream()
                        .mapToLong(each -> ManifestIndex.Manifest.of(each).liveFiles())
                        .sum())
            .equals(Optional.of(entries));
  }

  private void describe(TableMetadata before, TransferCounts counts) {
    if (counts.returnedFiles() > 0) {
      notes.add(
          "The table uses %s of its history again. Expire it with expire_by_policy or Spark's"
                  .formatted(Sizes.files(counts.returnedFiles()))
              + " expire_snapshots: the clean-up of Table.expireSnapshots() in Iceberg's Java API"
              + " can delete a file that came back.");
    }
    if (before.properties().containsKey(Ledger.PROPERTY)) {
      notes.add(
          "Files that were registered after the restored state still count as loaded."
              + " unregister_files lets them load again.");
    }
  }

  /**
   * Refuses a table whose rows have nothing to do with the source's, or are more than it can stand
   * for.
   */
  private void requireRelated(TableHandle source, TableHandle table) {
    if (Family.isBackupOf(source, table)
        || RestoreMark.links(table.metadata(), source.metadata())) {
      return;
    }
    List<TableHandle> copies = Family.copiesBetween(source, table);
    if (copies.isEmpty()) {
      throw ErrorCode.UNRELATED_TABLE.exception(
          "Cannot %s: %s is not a backup or a copy of that table%s. An unrelated table is never"
              + " overwritten. Restore to a new name, or drop the table first.",
          request.what(),
          source.name(),
          Family.originalName(source.metadata())
              .map(name -> ", but of another that was named " + name)
              .orElse(""));
    }
    for (TableHandle copy : copies) {
      if (CopyMark.conditionOf(copy.metadata()).isPresent()) {
        throw ErrorCode.UNRELATED_TABLE.exception(
            "Cannot %s: %s was copied with where, so it has only some of the table's rows, and the others"
                + " would be lost. Restore to a new name and MERGE from there, or publish the copy.",
            request.what(), copy.name());
      }
    }
  }
}
