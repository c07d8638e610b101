package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.actions.RewriteDataFiles;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.UnboundTerm;
import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.util.NaNUtil;
import org.apache.iceberg.util.PartitionMap;

/**
 * Merge-on-read deletes leave their rows in the data files, where no expiry can free them. This
 * reports them, and has Iceberg's own actions rewrite the partitions that hold too many.
 */
final class DeleteCompaction {
  private static final int PARTITIONS_NAMED = 20;

  private static final class Partition {
    private final PartitionSpec spec;
    private final StructLike values;
    private final Set<String> deleteFiles = new HashSet<>();
    private long rows;
    private long deletedRows;

    Partition(FileScanTask task) {
      spec = task.spec();
      values = task.partition();
    }

    void add(FileScanTask task) {
      rows += task.file().recordCount();
      for (DeleteFile deletes : task.deletes()) {
        if (mayHideRowsOf(task, deletes)
            && deleteFiles.add(deletes.location() + "@" + deletes.contentOffset())) {
          deletedRows += deletes.recordCount();
        }
      }
    }

    double share() {
      return rows == 0 ? 0 : Math.min(1, (double) deletedRows / rows);
    }

    @Override
    public String toString() {
      String name =
          spec.isUnpartitioned() ? "the unpartitioned files" : spec.partitionToPath(values);
      return String.format(Locale.ROOT, "%s (%.0f%%)", name, 100 * share());
    }
  }

  private DeleteCompaction() {}

  /** Compacts as the policy asks, and tells whether there was anything to compact. */
  static boolean run(TableUnderPolicy state, boolean dryRun, Consumer<String> notes) {
    OptionalDouble limit = state.policy().compactDeletesAbove();
    Snapshot current = state.metadata().currentSnapshot();
    if (limit.isEmpty() || current == null || hasNoDeleteFiles(current)) {
      return false;
    }
    List<Partition> due = partitionsAbove(state.table().table(), limit.getAsDouble());
    if (due.isEmpty()) {
      return false;
    }
    String named =
        Sizes.count(due.size(), "partition")
            + " above compact-deletes-above: "
            + Sizes.some(due, PARTITIONS_NAMED);

    if (dryRun) {
      notes.accept("Would compact " + named + ". What that would free is not counted.");
      return true;
    }
    compact(state.table(), anyOf(due));
    notes.accept("Compacted " + named + ". The old files go once their snapshots expire.");
    return true;
  }

  /**
   * What the current snapshot's delete files hold back. One that applies to no file holds nothing.
   */
  static Optional<String> backlogNote(TableUnderPolicy state) {
    Snapshot current = state.metadata().currentSnapshot();
    if (current == null
        || Snapshots.number(current, SnapshotSummary.TOTAL_DELETE_FILES_PROP) == 0) {
      return Optional.empty();
    }
    List<Partition> partitions = partitionsAbove(state.table().table(), 0);
    long files = partitions.stream().mapToLong(each -> each.deleteFiles.size()).sum();
    long deletes = partitions.stream().mapToLong(each -> each.deletedRows).sum();
    if (files == 0) {
      return Optional.empty();
    }
    long rows = Math.max(1, Snapshots.number(current, SnapshotSummary.TOTAL_RECORDS_PROP));
    double share = Math.min(1, (double) deletes / rows);
    long bytes = (long) (share * Snapshots.number(current, SnapshotSummary.TOTAL_FILE_SIZE_PROP));
    return Optional.of(
        ("Not freed: about %s, some %s, which stay in the data files while %s await compaction. %s"
                + " compact-deletes-above, or call rewrite_data_files.")
            .formatted(
                Sizes.count(deletes, "deleted row"),
                RetainingRefs.bytes(bytes),
                Sizes.count(files, "delete file"),
                state.policy().compactDeletesAbove().isEmpty() ? "Set" : "Lower"));
  }

  /**
   * A compaction's file has the sequence number of the deletes that it has applied, but came later.
   */
  private static boolean mayHideRowsOf(FileScanTask task, DeleteFile deletes) {
    Long file = task.file().fileSequenceNumber();
    return deletes.content() != FileContent.POSITION_DELETES
        || file == null
        || deletes.fileSequenceNumber() == null
        || file <= deletes.fileSequenceNumber();
  }

  static boolean hasNoDeleteFiles(Snapshot snapshot) {
    return snapshot.summary() == null
        || "0".equals(snapshot.summary().get(SnapshotSummary.TOTAL_DELETE_FILES_PROP));
  }

  private static List<Partition> partitionsAbove(Table table, double limit) {
    PartitionMap<Partition> partitions = PartitionMap.create(table.specs());
    Manifests.forEach(
        table.newScan(),
        task ->
            partitions
                .computeIfAbsent(task.spec().specId(), task.partition(), () -> new Partition(task))
                .add(task));
    List<Partition> due = new ArrayList<>(partitions.values());
    due.removeIf(partition -> partition.share() <= limit);
    due.sort(
        Comparator.comparingDouble(Partition::share).reversed().thenComparing(Partition::toString));
    return due;
  }

  private static void compact(TableHandle handle, Expression partitions) {
    SparkActions actions = SparkActions.get(handle.spark());
    Table table = handle.table();
    try {
      actions
          .rewriteDataFiles(table)
          .filter(partitions)
          .option("delete-file-threshold", "1")
          .option(RewriteDataFiles.REMOVE_DANGLING_DELETES, "true")
          .execute();
      table.refresh();
      // Position deletes that point at the rewritten files outlive them until they are rewritten.
      if (!hasNoDeleteFiles(table.currentSnapshot())) {
        actions
            .rewritePositionDeletes(table)
            .filter(partitions)
            .option("rewrite-all", "true")
            .execute();
      }
    } finally {
      handle.catalogs().invalidate(handle.name());
    }
  }

  /** A balanced tree, because Iceberg walks expressions by recursion. */
  private static Expression anyOf(List<Partition> partitions) {
    int half = partitions.size() / 2;
    return half == 0
        ? filter(partitions.get(0))
        : Expressions.or(
            anyOf(partitions.subList(0, half)), anyOf(partitions.subList(half, partitions.size())));
  }

  private static Expression filter(Partition partition) {
    Expression filter = Expressions.alwaysTrue();
    List<PartitionField> fields = partition.spec.fields();
    for (int index = 0; index < fields.size(); index++) {
      PartitionField field = fields.get(index);
      String column = partition.spec.schema().findColumnName(field.sourceId());
      if (column != null && !field.transform().isVoid()) {
        Object value = partition.values.get(index, Object.class);
        filter = Expressions.and(filter, equal(column, field.transform(), value));
      }
    }
    return filter;
  }

  private static <T> Expression equal(String column, Transform<?, T> transform, Object value) {
    if (value == null) {
      return Expressions.isNull(column);
    }
    if (NaNUtil.isNaN(value)) {
      return Expressions.isNaN(column);
    }
    UnboundTerm<T> term =
        transform.isIdentity() ? Expressions.ref(column) : Expressions.transform(column, transform);
    @SuppressWarnings("unchecked") // A partition's value is a result of its transform.
    T typed = (T) value;
    return Expressions.equal(term, typed);
  }
}
