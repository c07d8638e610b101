package io.calve.snapshot;

import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.columns.SchemasAndSpecs;
import io.calve.editor.ListedManifest;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.error.ErrorCode;
import io.calve.format.names.NameReview;
import io.calve.ledger.LedgerOfCopy;
import io.calve.ledger.LedgerRaces;
import io.calve.ownership.Family;
import io.calve.ownership.Lenders;
import io.calve.ownership.Ownership;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.records.StreamPositions;
import io.calve.rows.FrozenTable;
import io.calve.rows.RowPredicate;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.storage.Absence;
import io.calve.storage.FileSystems;
import io.calve.storage.InputFiles;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Manifests;
import io.calve.storage.OutputFiles;
import io.calve.storage.Snapshots;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.Offshoots;
import io.calve.transfer.ByteCopy;
import io.calve.transfer.StateChoice;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot of an Iceberg table, whose manifests are copied byte for byte unless its files are.
 */
final class IcebergSource implements CopySource {
  private final SnapshotArguments request;
  private final TableHandle table;
  private final TableMetadata metadata;
  private final @Nullable Snapshot snapshot;
  private final SchemasAndSpecs layout;
  private boolean copiesFiles;
  private @Nullable ColumnMask mask;
  private @Nullable List<ManifestFile> manifests;
  private @Nullable MatchingRows part;

  IcebergSource(SnapshotArguments request, TableHandle table, boolean copiesFiles) {
    this.copiesFiles = copiesFiles;
    this.request = request;
    this.table = table;
    this.metadata = table.metadata();
    StateChoice.Found state = request.state().in(table.name(), metadata);
    this.snapshot = state.snapshot();
    TableFormat.requireKnown(
        table.name(), metadata, "copy " + table.name(), ErrorCode.UNSUPPORTED_SOURCE);
    TableFormat.requirePlain(
        table.name(), metadata, "copy " + table.name(), ErrorCode.ENCRYPTED_SOURCE);

    this.layout =
        SchemasAndSpecs.of(metadata)
            .under(state.schema(), this::manifests)
            .withFormatVersion(
                CopyProperties.formatVersion(
                    request, metadata.formatVersion(), metadata.formatVersion()));
  }

  @Override
  public SchemasAndSpecs layout() {
    return layout;
  }

  @Override
  public Map<String, String> properties() {
    return metadata.properties();
  }

  @Override
  public List<String> folders() {
    return Ownership.foldersWithAncestors(metadata);
  }

  @Override
  public @Nullable Long snapshotId() {
    return snapshot == null ? null : snapshot.snapshotId();
  }

  @Override
  public Optional<TableHandle> pinnable() {
    return snapshot == null ? Optional.empty() : Optional.of(table);
  }

  @Override
  public Optional<String> findFile(Predicate<String> matches) {
    return table.storage().findFile(manifests(), matches);
  }

  @Override
  public void keepOnly(RowPredicate where) {
    Lenders.reach(table);
    MatchingRows matching = new MatchingRows(table.spark(), rows(), where);
    part = matching.areAllRows() ? null : matching;
  }

  @Override
  public void mask(ColumnMask columns) {
    if (part != null) {
      columns.requireNotReadBy(part.where());
    }
    mask = columns;
    copiesFiles = true;
  }

  private FrozenTable rows() {
    return FrozenTable.of(table, metadata).at(snapshot).under(layout.schema());
  }

  @Override
  public boolean mayRewrite() {
    return part != null || copiesFiles;
  }

  @Override
  public boolean copiesFiles() {
    return copiesFiles;
  }

  @Override
  public void prepare(CopyDestination destination, List<String> notes) {
    TableFormat.requirePlain(
        table.name(), manifests(), "copy " + table.name(), ErrorCode.ENCRYPTED_SOURCE);
    if (copiesFiles) {
      Lenders.reach(table);
    } else if (snapshot != null && !manifests().isEmpty()) {
      SharedFiles.requireReadable(table, snapshot, manifests(), destination);
    }
  }

  @Override
  public Content write(CopyDestination destination, SnapshotEditor editor, List<String> notes) {
    TableMetadata copy = destination.empty();
    NewFilePaths paths = destination.transaction().paths();
    notes.addAll(NameReview.notes(metadata, table.io()));
    editor
        .numberedFrom(metadata.lastSequenceNumber() + 1, metadata.nextRowId())
        .storing(StreamPositions.of(metadata, snapshot));
    if (!mayRewrite()) {
      return whole(copy, paths, editor, notes);
    }
    describe(true, notes);
    CopiedFiles files = new CopiedFiles(table, manifests(), destination, editor, notes);
    Map<String, String> properties = new HashMap<>();
    if (mask != null) {
      files.list(
          new MaskedFiles(table.spark(), rows(), mask, part, destination).write(editor, notes));
    } else if (part == null) {
      files.copyAll();
    } else {
      files.take(part, copiesFiles);
    }
    if (part != null) {
      properties.put(RecordKind.CONDITION.key(), part.where().toJson());
    }
    if (copiesFiles && !request.pin() && snapshot != null) {
      // No pin leads an erasure to this copy.
      Offshoots.tell(
          ListUtils.union(List.of(table), Family.upstreamOf(table)), request.table(), copy, notes);
    }
    if (mask == null) { // A loaded path may have a partition's value in it.
      properties.putAll(duplicateLedger(copy, paths.storage().io()));
    }
    return files.content(properties);
  }

  private Content whole(
      TableMetadata copy, NewFilePaths paths, SnapshotEditor editor, List<String> notes) {
    Map<String, String> totals = totals();
    editor.countingFrom(totals).list(imported(paths));
    String size = totals.get(SnapshotSummary.TOTAL_FILE_SIZE_PROP);
    describe(size != null, notes);
    return new Content(
        duplicateLedger(copy, paths.storage().io()),
        count(ManifestContent.DATA, totals.get(SnapshotSummary.TOTAL_DATA_FILES_PROP)),
        count(ManifestContent.DELETES, totals.get(SnapshotSummary.TOTAL_DELETE_FILES_PROP)),
        size == null ? null : NumberUtils.toLong(size));
  }

  /** A catalog's purge deletes manifests even with GC off, so a copy must not share them. */
  private List<ListedManifest> imported(NewFilePaths paths) {
    List<ListedManifest> rows = new ArrayList<>();
    manifests()
        .forEach(each -> rows.add(ListedManifest.of(each).at(paths.importedManifest(rows.size()))));
    return rows;
  }

  @Override
  public void copyManifests(NewFilePaths paths) {
    FileSystems.threadsFor(table.io(), metadata.location(), table.threads())
        .on(request.executor())
        .requests(
            mayRewrite() ? List.of() : imported(paths),
            row -> {
              ByteCopy.copy(
                  InputFiles.of(table.io(), row.file().path()),
                  row.length(),
                  OutputFiles.of(paths.storage().io(), row.path()));
              return row;
            });
  }

  private void describe(boolean sized, List<String> notes) {
    if (snapshot == null) {
      notes.add("The source has no snapshot, so the copy is empty and needs no pin.");
      return;
    }
    if (!copiesFiles && !request.pin()) {
      notes.add("There is no pin: expiry on " + table.name() + " can delete files of the copy.");
    } else if (!copiesFiles
        && CopyMark.of(metadata)
            .filter(mark -> mark.pins().isEmpty() && !mark.ownFiles())
            .isPresent()) {
      notes.add(
          table.name() + " is a copy with no pin, so the files that it shares are unprotected.");
    }
    if (metadata.properties().containsKey(TableProperties.WRITE_LOCATION_PROVIDER_IMPL)
        && !request.properties().containsKey(TableProperties.WRITE_LOCATION_PROVIDER_IMPL)) {
      notes.add(
          "write.location-provider.impl is not inherited: it might write among the source's files.");
    }
    if (!sized) {
      notes.add("shared_bytes is unknown: the source's snapshots do not record every file's size.");
    }
  }

  private Map<String, String> totals() {
    if (snapshot == null) {
      return SnapshotTotals.NONE.summary();
    }
    Map<String, String> totals = new HashMap<>(Snapshots.summary(snapshot));
    // Appending whole manifests, as add_files does, counts their files but not their bytes.
    boolean undercounted =
        !manifests().isEmpty() && "0".equals(totals.get(SnapshotSummary.TOTAL_FILE_SIZE_PROP));
    for (Snapshot ancestor : SnapshotUtil.ancestorsOf(snapshot.snapshotId(), metadata::snapshot)) {
      undercounted |=
          Snapshots.number(ancestor, SnapshotSummary.ADDED_FILES_PROP) > 0
              && !Snapshots.summary(ancestor).containsKey(SnapshotSummary.ADDED_FILE_SIZE_PROP);
    }
    if (undercounted) {
      totals.remove(SnapshotSummary.TOTAL_FILE_SIZE_PROP);
    }
    return totals;
  }

  private long count(ManifestContent content, @Nullable String bySummary) {
    long count = 0;
    for (ManifestFile manifest : manifests()) {
      long live = ManifestIndex.Manifest.of(manifest).liveFiles();
      if (live < 0) {
        return NumberUtils.toLong(bySummary);
      }
      if (manifest.content() == content) {
        count += live;
      }
    }
    return count;
  }

  private Map<String, String> duplicateLedger(TableMetadata copy, FileIO io) {
    return LedgerRaces.following(
        table,
        state ->
            LedgerOfCopy.duplicate(table.io(), state, snapshot, io, copy.uuid(), copy.location()));
  }

  /** Read when first needed, so that the request can go beside others. */
  private synchronized List<ManifestFile> manifests() {
    if (manifests == null) {
      manifests = snapshot == null ? List.of() : liveManifests(table, snapshot);
    }
    return manifests;
  }

  private static List<ManifestFile> liveManifests(TableHandle table, Snapshot snapshot) {
    return Absence.ifPresent(() -> Manifests.liveIn(table.io(), snapshot))
        .orElseThrow(
            () ->
                ErrorCode.SNAPSHOT_NOT_FOUND.exception(
                    "Cannot copy %s: the manifest list of its snapshot %d is gone, as after an expiry"
                        + " during the call. Call again, for a state that it still has.",
                    table.name(), snapshot.snapshotId()));
  }
}
