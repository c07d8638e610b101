package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.DeletionRights;
import io.calve.editor.ManifestWriters;
import io.calve.records.BackupMark;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.actions.RewriteDataFiles;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.iceberg.util.Pair;
import org.apache.iceberg.util.PartitionMap;

/**
 * {@code compact-small-files}: has Iceberg's own actions merge small files, and small manifests.
 */
final class SmallFileCompaction {
  /** Iceberg's own least number for a partition, and its own share of the target size. */
  private static final int FEWEST_FILES = 5;

  private static final double SMALL = 0.75;
  private static final int FEWEST_MANIFESTS = 20;

  private final DeletionRights rights;
  private final TableHandle table;
  private final Consumer<String> notes;
  private final long smallBytes;
  private final Set<String> withBorrowed = ConcurrentHashMap.newKeySet();

  SmallFileCompaction(DeletionRights rights, Consumer<String> notes) {
    this.rights = rights;
    this.table = rights.table();
    this.notes = notes;
    this.smallBytes =
        (long)
            (SMALL
                * rights
                    .state()
                    .propertyAsLong(
                        TableProperties.WRITE_TARGET_FILE_SIZE_BYTES,
                        TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT));
  }

  static boolean mayBeDue(TableUnderPolicy state) {
    Snapshot current = state.metadata().currentSnapshot();
    // A backup mirrors its source file by file.
    return state.policy().compactsSmallFiles()
        && current != null
        && BackupMark.of(state.metadata()).isEmpty()
        && NumberUtils.toLong(
                Snapshots.text(current, SnapshotSummary.TOTAL_DATA_FILES_PROP), FEWEST_FILES)
            >= FEWEST_FILES;
  }

  /** Gives the number of its commits, or in a dry run of those that it would make. */
  int run(boolean dryRun) {
    long due = dueFiles();
    if (dryRun) {
      if (due > 0) {
        notes.accept(
            "Would compact %s. What that would free is not counted."
                .formatted(Sizes.count(due, "small file")));
      }
      return due > 0 ? 1 : 0;
    }
    int commits = 0;
    try {
      commits += due > 0 && compactFiles() ? 1 : 0;
      commits += withBorrowed.isEmpty() && compactManifests() ? 1 : 0;
    } catch (RuntimeException e) {
      if (ExceptionUtils.indexOfType(e, ValidationException.class) < 0
          && ExceptionUtils.indexOfType(e, CommitFailedException.class) < 0) {
        throw e;
      }
      notes.accept("The compaction gave way to another writer. The next run tries again.");
    } finally {
      table.catalogs().invalidate(table.name());
    }
    return commits;
  }

  /** The table's own small files, in the partitions that have enough of them. */
  long dueFiles() {
    TableMetadata metadata = rights.state();
    if (metadata.currentSnapshot() == null) {
      return 0;
    }
    PartitionMap<Long> small = PartitionMap.create(metadata.specsById());
    table
        .threads()
        .forProcessors()
        .forEach(
            metadata.currentSnapshot().dataManifests(table.io()),
            manifest -> {
              List<ContentFile<?>> own = new ArrayList<>();
              Manifests.forEach(
                  table.io(),
                  manifest,
                  metadata.specsById(),
                  file -> {
                    if (!rights.owns(file.location())) {
                      withBorrowed.add(manifest.path());
                    } else if (file.fileSizeInBytes() < smallBytes) {
                      own.add((ContentFile<?>) file.copyWithoutStats());
                    }
                  });
              synchronized (small) {
                own.stream()
                    .filter(any -> !withBorrowed.contains(manifest.path()))
                    .forEach(
                        file ->
                            small.merge(Pair.of(file.specId(), file.partition()), 1L, Long::sum));
              }
            });
    return small.values().stream()
        .filter(count -> count >= FEWEST_FILES)
        .mapToLong(Long::longValue)
        .sum();
  }

  private boolean compactFiles() {
    RewriteDataFiles.Result result =
        SparkActions.get(table.spark())
            .rewriteDataFiles(withoutBorrowed())
            .option("max-file-size-bytes", Long.toString(Long.MAX_VALUE / 4))
            .option("delete-ratio-threshold", "1")
            .execute();
    if (result.rewrittenDataFilesCount() > 0) {
      notes.accept(
          "Compacted %s into %d. The old ones go once their snapshots expire."
              .formatted(
                  Sizes.count(result.rewrittenDataFilesCount(), "small file"),
                  result.addedDataFilesCount()));
    }
    return result.rewrittenDataFilesCount() > 0;
  }

  /** It pays only where the small manifests would become far fewer. */
  private boolean compactManifests() {
    TableMetadata now = table.refresh();
    long small = ManifestWriters.targetBytes(now) / 4;
    Predicate<ManifestFile> isSmall =
        each ->
            each.content() == ManifestContent.DATA
                && each.partitionSpecId() == now.defaultSpecId()
                && each.length() < small;
    long count = now.currentSnapshot().dataManifests(table.io()).stream().filter(isSmall).count();
    if (count >= FEWEST_MANIFESTS) {
      SparkActions.get(table.spark()).rewriteManifests(table.table()).rewriteIf(isSmall).execute();
      notes.accept("Merged " + Sizes.count(count, "small manifest") + ".");
    }
    return count >= FEWEST_MANIFESTS;
  }

  /**
   * Iceberg's action cannot be told to spare files, so it plans on the snapshot that was looked at,
   * without the manifests that name a borrowed one. It commits to the table as it is.
   */
  private Table withoutBorrowed() {
    Snapshot planned =
        Manifests.without(table.io(), rights.state().currentSnapshot(), withBorrowed);
    return new BaseTable(table.operations(), table.table().name()) {
      @Override
      public Snapshot currentSnapshot() {
        return planned;
      }

      @Override
      public Snapshot snapshot(long id) {
        return id == planned.snapshotId() ? planned : super.snapshot(id);
      }
    };
  }
}
