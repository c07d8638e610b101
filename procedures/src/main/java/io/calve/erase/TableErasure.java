package io.calve.erase;

import io.calve.call.TableRunner;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.DeletionCounts;
import io.calve.cleanup.DeletionRights;
import io.calve.editor.SnapshotEditor;
import io.calve.erase.EraseRows.Result;
import io.calve.erase.EraseRows.Status;
import io.calve.erase.HistorySearch.Findings;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.ownership.Lenders;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.TableFile;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.SparedFiles;
import io.calve.retention.PolicyKey;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.jspecify.annotations.Nullable;

/**
 * The erasure of one table. Its copies go first, each with files of its own in place of the shared
 * ones, so that every table is readable at every moment. One commit then swaps each snapshot that
 * held a matching row for one without it, and the journal deletes their files.
 */
final class TableErasure {
  static final String VERB = "erase rows from";

  /** Files, and a state of the table that reaches none of them. */
  private record LetGo(Set<String> paths, ReachableFiles state) {}

  private final TableFamily family;
  private final TableHandle table;
  private final Condition condition;
  private final boolean dryRun;
  private final Cleanup cleanup;
  private final HistorySearch search;
  private final DataFileRewrite dataFiles;
  private final Set<String> inherited = new HashSet<>();
  private final List<String> notes = new ArrayList<>();
  private final List<String> obstacles = new ArrayList<>();
  private final Set<String> deletedByDryRun = new HashSet<>();
  private final Set<Long> snapshotsWithRows = new HashSet<>();
  private @Nullable TableManifests lastRead;
  private @Nullable HistoryRewrite lastWritten;
  private @Nullable LetGo letGo;
  private boolean begun;
  private long records;
  private long rewrittenFiles;
  private long removedSnapshots;

  TableErasure(TableFamily family, TableHandle table, Condition condition, boolean dryRun) {
    Lenders.reach(table);
    this.family = family;
    this.table = table;
    this.condition = condition;
    this.dryRun = dryRun;
    this.cleanup = new Cleanup(table, VERB, dryRun, TableErasure::withExternalFilesIfAllowed);
    this.search = new HistorySearch(table, condition);
    this.dataFiles = new DataFileRewrite(table);
  }

  TableHandle table() {
    return table;
  }

  Condition condition() {
    return condition;
  }

  /**
   * Does nothing if it has already run for these files.
   *
   * @param doomedBySources files that go whatever this table finds in them
   */
  void run(Set<String> doomedBySources) {
    if (inherited.addAll(doomedBySources) || !begun) {
      begun = true;
      try {
        cleanup.retrying(this::attemptDespiteRivals);
      } finally {
        closeRewrite();
        lastRead = null;
        dataFiles.discardUnused();
      }
    }
  }

  /**
   * Whether a copy was made of a snapshot that the table still has, and that has no matching row.
   */
  boolean wasCleanWhenCopiedTo(TableMetadata copy) {
    long copied = NumberUtils.toLong(copy.property(CopyMark.SOURCE_SNAPSHOT_ID, ""), -1);
    return table.metadata().snapshot(copied) != null && !snapshotsWithRows.contains(copied);
  }

  /** Whether no snapshot of the table reads one of these files any more. */
  boolean hasLetGoOf(Set<String> paths) {
    if (dryRun) {
      return paths.isEmpty() || obstacles.isEmpty();
    }
    List<TableFile> files =
        paths.stream().map(path -> new TableFile(TableFile.Kind.DATA, path, 0)).toList();
    long distinct = files.stream().map(TableFile::key).distinct().count();
    TableMetadata now = table.refresh();
    ReachableFiles known = letGo != null && letGo.paths.equals(paths) ? letGo.state : null;
    ReachableFiles reached = known == null ? Reachability.of(table).from(now) : known.addedBy(now);
    boolean isFree = reached.unreached(files).size() == distinct;
    if (isFree && known == null) {
      letGo = new LetGo(Set.copyOf(paths), reached);
    }
    return isFree;
  }

  /** The files that a dry run would have deleted, as {@link Location#key keys}. */
  Set<String> deletedByDryRun() {
    return deletedByDryRun;
  }

  /** Looks at storage, once every table of the family has had its turn. */
  Result finish(Set<String> deletedByAnyDryRun) {
    List<String> remaining = ListUtils.union(obstacles, search.unsearched());

    long blind = search.snapshotsWithoutTheColumns();
    if (blind > 0) {
      notes.add(
          "The condition's columns are missing from %s. If the rows are there under other columns, erase by those too."
              .formatted(Sizes.count(blind, "snapshot")));
    }
    if (!search.withBoundsInDoubt().isEmpty()) {
      notes.add(
          "No row was found. Files that have expired may have had one, and their lowest and highest values are still in %s, such as %s. Those go with their snapshots."
              .formatted(
                  Sizes.count(search.withBoundsInDoubt().size(), "manifest"),
                  search.withBoundsInDoubt().iterator().next()));
    }
    try {
      remaining.addAll(
          new StorageSweep(cleanup, search, dryRun)
              .remaining(deletedByAnyDryRun, family.originalsSeen(), notes::add));
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      Failures.rethrowIfCancelled(e);
      remaining.add("Storage could not be checked (" + Failures.describe(e) + "). Call again.");
    }
    // After the sweep, which has ruled out by their bounds the loaded files that they would open.
    remaining.addAll(family.offshootsWithRows(this));
    DeletionCounts counts = cleanup.counts();
    if (counts.failedFiles() > 0) {
      remaining.add(Sizes.files(counts.failedFiles()) + " could not be deleted. Call again.");
    }
    notes.addAll(counts.notes());
    if (dryRun) {
      notes.add(TableRunner.DRY_RUN);
    }
    boolean changed = records + removedSnapshots + counts.handled() > 0;
    return new Result(
        table.name().toString(),
        !remaining.isEmpty() ? Status.INCOMPLETE : changed ? Status.ERASED : Status.UNCHANGED,
        records,
        rewrittenFiles,
        removedSnapshots,
        remaining.stream().map(Secrets::redact).toList(),
        notes.stream().map(Secrets::redact).toList());
  }

  /** A file that is gone may have gone with a snapshot that a rival has just expired. */
  private Findings attemptDespiteRivals(DeletionRights rights) {
    try {
      return attempt(rights);
    } catch (RuntimeException e) {
      boolean lostFile =
          Absence.caused(e)
              || (e instanceof CalveException coded && ErrorCode.CANNOT_ERASE.isCodeOf(coded));
      if (lostFile && table.hasLostSnapshotsOf(rights.state())) {
        throw new CommitFailedException(e, "A rival expired snapshots of %s", table.name());
      }
      throw e;
    }
  }

  private Findings attempt(DeletionRights rights) {
    TableMetadata state = rights.state();
    TableFormat.requirePlain(
        table.name(), state, VERB + " " + table.name(), ErrorCode.CANNOT_ERASE);
    rights.requirePinsIntact(VERB);
    cleanup.requireNoUnpinnedReader();
    cleanup.finishPending(rights);
    obstacles.clear();

    TableManifests manifests = new TableManifests(table, state, lastRead);
    lastRead = manifests;
    Findings found = search.run(manifests, inherited);
    snapshotsWithRows.addAll(found.snapshots());
    Set<String> doomed = new HashSet<>(inherited);
    doomed.addAll(found.files());
    Set<Pin> keptPins = family.eraseDependents(this, state, doomed);
    keptPins.removeIf(pin -> !found.snapshots().contains(pin.taggedSnapshotId()));
    if (rights.hold().isEmpty()) {
      keptPins.forEach(pin -> obstacles.add(stillPinned(pin)));
      replace(
          rights,
          manifests,
          found,
          new HistorySwap(state, found.snapshots(), keptPins, table.swapsWholeMetadata()));
    } else if (!found.snapshots().isEmpty()) {
      obstacles.add(table.name() + " is under " + rights.hold().get().describe() + ".");
    }
    return found;
  }

  private void replace(
      DeletionRights rights, TableManifests manifests, Findings found, HistorySwap moves) {
    TableMetadata state = rights.state();
    StaleStatistics statistics = StaleStatistics.of(state, condition, !moves.removed().isEmpty());
    if (moves.originals().isEmpty() && statistics.files().isEmpty()) {
      return;
    }
    if (lastWritten == null || !lastWritten.catchUp(state, manifests, found, moves.originals())) {
      closeRewrite();
      lastWritten =
          new HistoryRewrite(table, state, manifests, found, moves.originals(), dataFiles);
    }
    HistoryRewrite rewrite = lastWritten;
    if (dryRun) {
      found.files().stream()
          .filter(path -> obstacles.isEmpty() && !rights.gcIsOff() && rights.mayDelete(path))
          .forEach(path -> deletedByDryRun.add(Location.key(path)));
    } else {
      recordSparedFiles(rights, found, moves.removed());
      commit(rights, rewrite, moves, statistics);
    }
    records += found.records();
    rewrittenFiles += rewrite.rewrittenFiles();
    removedSnapshots += moves.removed().size();
    notes.addAll(moves.notes(dryRun));
    statistics.note().ifPresent(notes::add);
  }

  private void commit(
      DeletionRights rights,
      HistoryRewrite rewrite,
      HistorySwap moves,
      StaleStatistics statistics) {
    List<SnapshotEditor> replacements = rewrite.write();
    Consumer<TableMetadata.Builder> changes =
        builder -> {
          moves.apply(builder, rewrite.standIns(), replacements);
          statistics.remove(builder);
        };
    cleanup
        .removing(rights, moves.removed())
        .adding(replacements.size(), rewrite.written(), rewrite.replaced())
        .finishingWith(
            table.swapsWholeMetadata() ? rewrite.standIns()::backdated : commit -> commit)
        .alsoDeleting(statistics.files())
        .run(present -> Optional.of(changes).filter(any -> moves.fits(present.state())));
  }

  private void closeRewrite() {
    if (lastWritten != null) {
      lastWritten.close();
    }
    lastWritten = null;
  }

  private static String stillPinned(Pin pin) {
    return "Snapshot %d: the pin %s keeps it for %s, which still has the rows."
        .formatted(pin.taggedSnapshotId(), pin.name(), pin.copyLabel());
  }

  private static DeletionRights withExternalFilesIfAllowed(DeletionRights rights) {
    String allowed = rights.state().property(PolicyKey.DELETE_EXTERNAL_FILES.property(), "");
    return Boolean.parseBoolean(allowed.strip()) && CopyMark.of(rights.state()).isEmpty()
        ? rights.withExternalFiles()
        : rights;
  }

  private void recordSparedFiles(
      DeletionRights rights, Findings found, Set<Long> removedSnapshots) {
    Set<String> paths = new HashSet<>(found.files());
    paths.addAll(found.manifests());
    removedSnapshots.stream()
        .map(id -> rights.state().snapshot(id).manifestListLocation())
        .filter(Objects::nonNull)
        .forEach(paths::add);
    paths.removeIf(path -> !rights.gcIsOff() && rights.mayDelete(path));
    SparedFiles.record(table.storage(), rights.state(), paths);
  }

  /**
   * The statistics files that go with an erasure. Engines compute each from the one before, so even
   * those of a snapshot without the rows can hold their partitions or their hashes.
   */
  record StaleStatistics(
      List<StatisticsFile> ofColumns, List<PartitionStatisticsFile> ofPartitions) {
    /**
     * @param found whether any snapshot holds something to erase
     */
    static StaleStatistics of(TableMetadata table, Condition condition, boolean found) {
      // A partition stays in the statistics, with no rows, long after its last file has gone.
      boolean namesPartitions =
          table.specs().stream()
              .flatMap(spec -> spec.fields().stream())
              .anyMatch(field -> condition.columns().findField(field.sourceId()) != null);
      return new StaleStatistics(
          found ? table.statisticsFiles() : List.of(),
          found || namesPartitions ? table.partitionStatisticsFiles() : List.of());
    }

    List<TableFile> files() {
      return Stream.concat(
              ofColumns.stream().map(file -> metadata(file.path(), file.fileSizeInBytes())),
              ofPartitions.stream().map(file -> metadata(file.path(), file.fileSizeInBytes())))
          .toList();
    }

    void remove(TableMetadata.Builder builder) {
      ofColumns.forEach(file -> builder.removeStatistics(file.snapshotId()));
      ofPartitions.forEach(file -> builder.removePartitionStatistics(file.snapshotId()));
    }

    Optional<String> note() {
      return files().isEmpty()
          ? Optional.empty()
          : Optional.of(
              "Statistics files can hold erased values, so they go too. Compute them again.");
    }

    private static TableFile metadata(String path, long size) {
      return new TableFile(TableFile.Kind.METADATA, path, size);
    }
  }
}
