package io.calve.editor;

import io.calve.rows.FrozenOperations;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Manifests;
import io.calve.transaction.UncommittedFiles;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.GenericManifestFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.CommitMetadata;
import org.apache.iceberg.util.DataFileSet;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Has Iceberg write one ordinary snapshot that adds or removes files, and commits nothing.
 * Iceberg's own commit would retry blindly, and without the table's other changes.
 */
public final class StagedSnapshot {
  private final FrozenOperations operations;
  private final String branch;
  private final UncommittedFiles written;
  private final Map<String, String> summary = new HashMap<>();
  private final Set<String> unused = new HashSet<>();
  private TableMetadata table;
  private long id;
  private @Nullable SnapshotUpdate<?> reusable;
  private boolean isFirstTry = true;

  /**
   * @param table with the schema that the commit gives it
   * @param written learns of each file that staging writes
   */
  public StagedSnapshot(
      TableOperations operations, TableMetadata table, String branch, UncommittedFiles written) {
    this.operations = new FrozenOperations(operations, table);
    this.table = table;
    this.branch = branch;
    this.written = written;
    this.id = operations.newSnapshotId();
  }

  /** Gives it the id with which its manifests were written. */
  public StagedSnapshot withId(long snapshotId) {
    id = snapshotId;
    return this;
  }

  /**
   * Prepares to stage the very same change on a later state. The manifests that it has written
   * serve again, so that costs only what the rivals added.
   */
  public StagedSnapshot on(TableMetadata later) {
    table = later;
    return this;
  }

  /** What Spark's own writes of this thread put into a summary. */
  public static Map<String, String> summaryOf(SparkSession spark) {
    Map<String, String> keys = new HashMap<>(CommitMetadata.commitProperties());
    keys.put("spark.app.id", spark.sparkContext().applicationId());
    return keys;
  }

  public StagedSnapshot withSummary(Map<String, String> more) {
    summary.putAll(more);
    return this;
  }

  /** Adds whole manifests, which need not fit in memory. */
  public Snapshot append(List<ListedManifest> manifests) {
    // A small batch merges manifests as the table's settings say. A large one would wait for that.
    boolean large =
        manifests.stream().mapToLong(ListedManifest::length).sum()
            > TableProperties.MANIFEST_TARGET_SIZE_BYTES_DEFAULT;
    summary.put(
        SnapshotSummary.ADDED_FILE_SIZE_PROP, String.valueOf(SnapshotTotals.of(manifests).bytes()));
    return stage(
        !large,
        manifests,
        staging -> {
          AppendFiles append = staging.newAppend();
          manifests.forEach(
              each ->
                  append.appendManifest(
                      GenericManifestFile.copyOf(each.file()).withSnapshotId(null).build()));
          return append;
        });
  }

  /**
   * Removes files, and adds those of the manifests. Iceberg writes their entries again, so they
   * must fit in memory.
   */
  public Snapshot swap(
      List<DataFile> removed, List<DeleteFile> removedDeletes, List<ListedManifest> manifests) {
    return stage(
        false,
        manifests,
        staging -> {
          OverwriteFiles swap =
              staging
                  .newOverwrite()
                  .deleteFiles(DataFileSet.of(removed), DeleteFileSet.of(removedDeletes));
          manifests.forEach(
              each ->
                  Manifests.forEach(
                      operations.io(),
                      each.file(),
                      table.specsById(),
                      file -> swap.addFile((DataFile) file)));
          return swap;
        });
  }

  /** The same for single files. With none to remove, it is an append. */
  public Snapshot swap(List<DataFile> removed, List<DataFile> added) {
    return stage(
        removed.isEmpty(),
        List.of(),
        staging -> {
          if (removed.isEmpty()) {
            AppendFiles append = staging.newAppend();
            added.forEach(append::appendFile);
            return append;
          }
          OverwriteFiles swap = staging.newOverwrite();
          removed.forEach(swap::deleteFile);
          added.forEach(swap::addFile);
          return swap;
        });
  }

  /** Removes files that must all be there. */
  public Snapshot delete(List<DataFile> removed) {
    return stage(
        false,
        List.of(),
        staging -> {
          DeleteFiles delete = staging.newDelete().validateFilesExist();
          removed.forEach(delete::deleteFile);
          return delete;
        });
  }

  /**
   * After the commit: deletes the manifests that went into others, so that nothing names them. It
   * never fails.
   */
  public void tidy() {
    UncommittedFiles.delete(operations.io(), unused);
  }

  /** Only a first try merges manifests: each rival's commit would have that done again. */
  private Snapshot stage(
      boolean mayMerge, List<ListedManifest> given, Function<Table, SnapshotUpdate<?>> change) {
    boolean merges = mayMerge && isFirstTry;
    isFirstTry = false;
    // The entries carry the snapshot id already. Told that they inherit it, Iceberg takes the
    // manifests as they are, where on format 1 it would copy each on the driver.
    Map<String, String> settings =
        new HashMap<>(merges ? Map.of() : Map.of(TableProperties.MANIFEST_MERGE_ENABLED, "false"));
    if (table.formatVersion() == 1) {
      settings.put(TableProperties.SNAPSHOT_ID_INHERITANCE_ENABLED, "true");
    }
    operations
        .staging(id)
        .at(
            settings.isEmpty()
                ? table
                : TableMetadata.buildFrom(table).setProperties(settings).build());
    try {
      SnapshotUpdate<?> update =
          reusable == null ? change.apply(new BaseTable(operations, "staged")) : reusable;
      reusable = null;
      update.toBranch(branch);
      summary.forEach(update::set);
      Snapshot staged = update.apply();
      reusable = merges ? null : update;
      if (operations.written().size() > 1) {
        unused.addAll(operations.written());
        given.forEach(each -> unused.add(each.path()));
        unused.remove(staged.manifestListLocation());
        ManifestIndex.manifests(operations.io(), staged, listed -> unused.remove(listed.path()));
      }
      return staged;
    } finally {
      written.addAll(operations.written());
    }
  }
}
