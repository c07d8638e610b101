package io.calve.ingest;

import io.calve.rows.FrozenOperations;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.GenericManifestFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * Writes the manifest list of a snapshot that adds or swaps files, and commits nothing.
 *
 * <p>Iceberg's own append retries blindly, and commits without the table's other changes. This one
 * leaves both to the caller, who adds the snapshot to the table's metadata.
 */
public final class StagedSnapshot {
  private final TableOperations operations;
  private final long snapshotId;
  private @Nullable FrozenOperations frozen;

  /** It stages one snapshot. */
  public StagedSnapshot(TableOperations operations, long snapshotId) {
    this.operations = operations;
    this.snapshotId = snapshotId;
  }

  /**
   * The snapshot that adds the manifests to a branch.
   *
   * @param manifests written with this snapshot's id
   * @param bytes the size of their data files, which a manifest's summary does not tell
   */
  public Snapshot append(
      TableMetadata table,
      String branch,
      List<ManifestFile> manifests,
      long bytes,
      Map<String, String> summary) {
    // The entries carry the snapshot id already. Told that they inherit it, Iceberg takes the
    // manifests as they are, where on format 1 it would copy each on the driver.
    TableMetadata inheriting =
        table.formatVersion() > 1
            ? table
            : TableMetadata.buildFrom(table)
                .setProperties(Map.of(TableProperties.SNAPSHOT_ID_INHERITANCE_ENABLED, "true"))
                .build();
    Table staging = frozen(inheriting);
    // A small batch merges manifests as the table's settings say. A large one would wait for that.
    boolean large =
        manifests.stream().mapToLong(ManifestFile::length).sum()
            > TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT;
    AppendFiles append = large ? staging.newFastAppend() : staging.newAppend();
    append.toBranch(branch);
    for (ManifestFile manifest : manifests) {
      append.appendManifest(GenericManifestFile.copyOf(manifest).withSnapshotId(null).build());
    }
    append.set(SnapshotSummary.ADDED_FILE_SIZE_PROP, String.valueOf(bytes));
    summary.forEach(append::set);
    return append.apply();
  }

  /**
   * The snapshot that removes files from a branch, and adds those of the manifests. Iceberg writes
   * their entries again, so they must fit in memory.
   */
  public Snapshot swap(
      TableMetadata table,
      String branch,
      List<ManifestFile> manifests,
      List<DataFile> removed,
      List<DeleteFile> removedDeletes,
      Map<String, String> summary) {
    OverwriteFiles swap = frozen(table).newOverwrite();
    swap.toBranch(branch);
    swap.deleteFiles(DataFileSet.of(removed), DeleteFileSet.of(removedDeletes));
    for (ManifestFile manifest : manifests) {
      try (CloseableIterable<DataFile> files =
          ManifestFiles.read(manifest, operations.io(), table.specsById())) {
        files.forEach(swap::addFile);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    summary.forEach(swap::set);
    return swap.apply();
  }

  /** The manifest list and merged manifests that staging wrote, or began to write. */
  public List<String> written() {
    return frozen == null ? List.of() : frozen.written();
  }

  /**
   * Those of the given and the written manifests that went into others, so that nothing names them.
   */
  public List<String> mergedAway(Snapshot staged, List<ManifestFile> manifests) {
    List<String> unused = new ArrayList<>();
    if (written().size() > 1) {
      unused.addAll(written());
      manifests.forEach(manifest -> unused.add(manifest.path()));
      unused.remove(staged.manifestListLocation());
      unused.removeAll(
          staged.allManifests(operations.io()).stream()
              .map(ManifestFile::path)
              .collect(Collectors.toSet()));
    }
    return unused;
  }

  private Table frozen(TableMetadata state) {
    frozen = new FrozenOperations(operations, state).staging(snapshotId);
    return new BaseTable(frozen, "staged");
  }
}
