package io.calve.recover;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.columns.MergedNames;
import io.calve.columns.RestoredLayout;
import io.calve.editor.SnapshotTotals;
import io.calve.error.ErrorCode;
import io.calve.ledger.Ledger;
import io.calve.ownership.Family;
import io.calve.ownership.Ownership;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.Pin;
import io.calve.records.Publications;
import io.calve.records.RecordKind;
import io.calve.records.RestoreMark;
import io.calve.records.StateFacts;
import io.calve.records.StreamPositions;
import io.calve.recover.RestoreTable.Result;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import io.calve.transaction.Offshoots;
import io.calve.transaction.TableTransaction;
import io.calve.transfer.FileTransfer;
import io.calve.transfer.FileTransfer.Transferred;
import io.calve.transfer.StateChoice;
import io.calve.transfer.TransferCounts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The attempts at one restore. It creates the table, rolls it back to a snapshot that has the
 * state, or else begins a new history in it, as {@code REPLACE TABLE} does. The table's own files
 * serve wherever they are still whole, whichever of its snapshots has them.
 */
final class RestoreAttempt {
  /** In the new snapshot's summary: the snapshot of the backup or copy that it came from. */
  private static final String RESTORED_SNAPSHOT_ID = "calve.restored-snapshot-id";

  private final TableRunner.Pair pair;
  private final StateChoice wanted;
  private final boolean dryRun;
  private final String what;
  private final List<String> notes = new ArrayList<>();
  private TransferCounts copied = TransferCounts.NONE;

  private RestoreAttempt(TableRunner.Pair pair, StateChoice wanted, boolean dryRun) {
    this.pair = pair;
    this.wanted = wanted;
    this.dryRun = dryRun;
    this.what = "restore " + pair.table() + " from " + pair.source();
  }

  /** An attempt that loses a race starts again, and finds the files that it had copied. */
  static Result run(Catalogs catalogs, TableRunner.Pair pair, StateChoice state, boolean dryRun) {
    RestoreAttempt call = new RestoreAttempt(pair, state, dryRun);
    Optional<Long> snapshotId = Destination.retrying(catalogs, pair, call.what, call::attempt);
    if (dryRun) {
      call.notes.add(TableRunner.DRY_RUN);
    }
    return new Result(
        pair.table().toString(),
        snapshotId.orElse(null),
        call.copied.copiedFiles(),
        call.copied.copiedBytes(),
        call.notes.stream().distinct().toList());
  }

  private Optional<Long> attempt(Destination target) {
    TableHandle source = target.catalogs().load(pair.source());
    SourceState state = SourceState.of(source, choice(source.metadata()), what);
    Optional<TableHandle> existing = target.table();
    existing.ifPresent(table -> new RestoreChecks(what).requireAllowed(source, table));
    if (!formerLocation(source.metadata()).isEmpty()) {
      Mask.requireNone(source, what);
    }
    try (TableTransaction transaction =
        existing.isPresent()
            ? target.change(pair.location())
            : target.create(
                pair,
                state.layout(),
                CarriedProperties.forRestored(state.metadata(), pair.table(), state.schema()),
                formerLocation(state.metadata()),
                dryRun,
                notes)) {
      StateTransfer transfer =
          new StateTransfer(
              state,
              transaction,
              base -> {
                TableMetadata table =
                    existing.isPresent()
                        ? layoutOf(state, existing.get())
                        : withRecords(source, base);
                Map<String, String> properties = new HashMap<>(table.properties());
                properties.keySet().removeIf(key -> CarriedProperties.isStale(key, table.schema()));
                properties.putAll(MergedNames.of(state.metadata(), table));
                return CarriedProperties.replacedBy(properties, table);
              },
              notes);
      transfer.overtakingWriters();
      if (existing.isEmpty()) {
        transfer.requireApartFrom(Ownership.folders(state.metadata()));
        if (!dryRun) {
          List<TableHandle> line = ListUtils.union(List.of(source), Family.upstreamOf(source));
          Offshoots.tell(line, pair.table(), transfer.next(), notes);
        }
      }
      return restore(state, transaction, transfer);
    }
  }

  private Optional<Long> restore(
      SourceState state, TableTransaction transaction, StateTransfer transfer) {
    TableMetadata table = transaction.base();
    long original = originalOf(state);
    Snapshot likeliest = likeliest(table, state);
    Optional<List<ManifestFile>> held = Manifests.liveIfWhole(transaction.io(), likeliest);
    Transferred moved = move(state, transaction, transfer, likeliest, held.orElse(List.of()));
    StreamPositions positions = state.positions();
    boolean isHead = Objects.equals(likeliest, table.currentSnapshot());
    // The first backups stored no positions.
    boolean hasTheState =
        likeliest != null
            && isSame(moved, held, state)
            && !(isHead && transfer.folder().awaitsCommit())
            && (positions.isSameAs(StreamPositions.of(table, likeliest))
                || (likeliest.snapshotId() == original && positions.summaries().isEmpty()));
    if (hasTheState && moved.counts().copiedFiles() > 0) {
      notes.add(
          "The table gets %s back that it has lost."
              .formatted(Sizes.files(moved.counts().copiedFiles())));
    }
    if (dryRun) {
      notes.addAll(
          RestorePreview.of(
              state,
              transaction.existing().map(TableHandle::metadata),
              Snapshots.find(table, original),
              hasTheState ? likeliest : null));
      return Optional.empty();
    }
    if (likeliest != null && hasTheState) {
      transfer.discard(moved);
      transfer.commitAt(likeliest);
      notes.add(
          isHead
              ? "The table is in that state already, so no snapshot was added."
              : "The table still had that state, so it was rolled back to it.");
      transaction
          .existing()
          .filter(any -> !isHead)
          .ifPresent(existing -> noteLaterLoads(existing, table, state));
      return Optional.of(likeliest.snapshotId());
    }
    Snapshot snapshot = state.snapshot();
    transfer
        .editor()
        .puttingInForce(positions)
        .set(RESTORED_SNAPSHOT_ID, snapshot == null ? null : idOf(state))
        .set(
            Snapshots.RESTORED_STATE_MS,
            Long.toString(snapshot == null ? 0 : Snapshots.timeOf(snapshot)))
        .set(StateFacts.KEY, facts(state, transaction))
        .numberedFrom(state.metadata().lastSequenceNumber() + 1, state.metadata().nextRowId())
        .list(moved.manifests());
    transfer.commit(moved.counts(), true, added -> asPublication(state, transaction, added));
    transaction.existing().ifPresent(existing -> noteLaterLoads(existing, table, state));
    return Optional.of(transfer.editor().id());
  }

  /** Copies the files that the table lacks, or holds with other bytes. */
  private Transferred move(
      SourceState state,
      TableTransaction transaction,
      StateTransfer transfer,
      @Nullable Snapshot likeliest,
      List<ManifestFile> held) {
    FileTransfer files = transfer.files().adding().dryRun(dryRun);
    if (transaction.existing().isPresent()) {
      Ownership ofSource = Ownership.of(state.metadata());
      files
          .checkingReused()
          .reusing(
              held, otherManifests(transaction, likeliest, held), path -> !ofSource.owns(path));
    }
    if (!dryRun) {
      transfer.announce(List.of());
    }
    Transferred moved = files.run("restore " + pair.table(), state.manifests());
    copied = copied.plus(moved.counts());
    if (moved.counts().differingFiles() > 0) {
      new RestoreChecks(what).requireSound(state);
      notes.add(
          "The table held other bytes than the source in "
              + Sizes.files(moved.counts().differingFiles())
              + ", and gets the source's.");
    }
    return moved;
  }

  private static String idOf(SourceState state) {
    return Long.toString(state.snapshot() == null ? -1 : state.snapshot().snapshotId());
  }

  /** The id of the table's snapshot that the state was backed up or copied from. */
  private static long originalOf(SourceState state) {
    String backedUp =
        state.snapshot() == null
            ? ""
            : Snapshots.text(state.snapshot(), BackupMark.SOURCE_SNAPSHOT_ID);
    return NumberUtils.toLong(
        backedUp.isEmpty() ? state.metadata().property(CopyMark.SOURCE_SNAPSHOT_ID, "") : backedUp,
        -1);
  }

  private List<String> formerLocation(TableMetadata source) {
    return Family.originalName(source)
        .filter(pair.table().toString()::equals)
        .map(name -> BackupMark.of(source).map(BackupMark::sourceLocation).orElse(""))
        .stream()
        .toList();
  }

  private TableMetadata layoutOf(SourceState state, TableHandle table) {
    RestoredLayout layout = new RestoredLayout(table.metadata(), what);
    if (BackupMark.of(state.metadata()).filter(mark -> mark.isOf(table)).isEmpty()) {
      layout.requireSameIds(state.metadata(), state.schema());
    }
    MergedNames.clash(state.metadata(), table.metadata())
        .ifPresent(
            name -> {
              throw ErrorCode.LAYOUT_CONFLICT.exception(
                  "Cannot %s: `%s` is one column in the registered files of that state, and another in those of the"
                      + " table's later snapshots, which would be misread. Restore to a new name.",
                  what, name);
            });
    return layout.with(state.metadata(), state.schema(), state.manifests(), notes);
  }

  /** The manifests of the table's other snapshots, each once. */
  private static List<ManifestFile> otherManifests(
      TableTransaction transaction, @Nullable Snapshot known, List<ManifestFile> its) {
    List<Snapshot> others =
        ListUtils.removeAll(transaction.base().snapshots(), Collections.singleton(known));
    MetadataIndex index =
        new MetadataIndex(transaction.io(), transaction.paths().storage().threads());
    return ListUtils.removeAll(index.manifestsOf(others), Set.copyOf(its));
  }

  /**
   * The count shows the entries that only the table's snapshot has, also in a manifest that is
   * lost.
   */
  private static boolean isSame(
      Transferred moved, Optional<List<ManifestFile>> held, SourceState state) {
    SnapshotTotals totals = SnapshotTotals.of(moved.manifests());
    // A dry run writes no manifest.
    long files =
        moved.manifests().isEmpty()
            ? liveFiles(state.manifests())
            : totals.dataFiles() + totals.deleteFiles();
    return moved.counts().changedEntries() == 0
        && held.map(RestoreAttempt::liveFiles).equals(Optional.of(files));
  }

  private static long liveFiles(List<ManifestFile> manifests) {
    return manifests.stream().mapToLong(each -> ManifestIndex.Manifest.of(each).liveFiles()).sum();
  }

  /** The table knows best which publications its own snapshot had, and else the backup tells. */
  private static @Nullable String facts(SourceState state, TableTransaction transaction) {
    Snapshot original = Snapshots.find(transaction.base(), originalOf(state));
    Snapshot snapshot = state.snapshot();
    if (original != null) {
      return new StateFacts(transaction.existing().orElseThrow(), transaction.base())
          .carriedFrom(original);
    }
    return snapshot == null ? null : Snapshots.summary(snapshot).get(StateFacts.KEY);
  }

  /**
   * A source that gets a state of its copy has that copy's changes, and must not get them again.
   */
  private static Map<String, String> asPublication(
      SourceState state, TableTransaction transaction, Snapshot added) {
    Snapshot snapshot = state.snapshot();
    return CopyMark.of(state.metadata())
        .filter(mark -> Pin.find(transaction.base(), Pin.nameFor(mark.id())).isPresent())
        .map(
            mark ->
                Publications.of(transaction.base(), mark.id())
                    .plus(
                        new Publications.Publication(
                            StateFacts.Commit.of(SnapshotRef.MAIN_BRANCH, added),
                            snapshot == null ? null : snapshot.snapshotId(),
                            state.schema().schemaId(),
                            Map.of()))
                    .toProperties())
        .orElse(Map.of());
  }

  private void noteLaterLoads(TableHandle table, TableMetadata before, SourceState state) {
    Snapshot then =
        Optional.ofNullable(Snapshots.find(before, originalOf(state))).orElse(state.snapshot());
    try {
      Ledger.loadsAfter(table.io(), table.metadata(), then == null ? 0 : Snapshots.timeOf(then))
          .ifPresent(
              files ->
                  notes.add(
                      "The restored state lacks these loads: %s. They still count as loaded, and unregister_files lets them load again."
                          .formatted(files)));
    } catch (RuntimeException e) { // The commit has landed.
      notes.add("Later loads still count as loaded. list_registered_files names them.");
    }
  }

  /** A snapshot of the backup may also be named by the id that it had in the backup's source. */
  private StateChoice choice(TableMetadata source) {
    if (wanted instanceof StateChoice.Id id && Snapshots.find(source, id.snapshotId()) == null) {
      return source.snapshots().stream()
          .filter(each -> Snapshots.number(each, BackupMark.SOURCE_SNAPSHOT_ID) == id.snapshotId())
          .findFirst()
          .map(each -> new StateChoice.Id(each.snapshotId()))
          .orElse(id);
    }
    return wanted;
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
    if (mark.filter(found -> found.source().equals(pair.table())).isPresent()) {
      BackupRecord backup =
          new BackupRecord(source.name(), from.uuid(), from.location(), table.uuid(), true);
      records.put(backup.property(), backup.toJson());
    }
    return TableMetadata.buildFrom(table).setProperties(records).build();
  }

  /**
   * The table's snapshot that may have the state: its original, one restored from it, or the head.
   */
  private static @Nullable Snapshot likeliest(TableMetadata table, SourceState state) {
    long original = originalOf(state);
    return table.snapshots().stream()
        .filter(
            each ->
                Snapshots.idsOf(each).contains(original)
                    || Snapshots.text(each, RESTORED_SNAPSHOT_ID).equals(idOf(state)))
        .reduce((earlier, later) -> earlier.equals(table.currentSnapshot()) ? earlier : later)
        .orElse(table.currentSnapshot());
  }
}
