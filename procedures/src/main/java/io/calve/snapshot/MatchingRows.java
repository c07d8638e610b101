package io.calve.snapshot;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.count_if;

import io.calve.editor.ManifestWriters;
import io.calve.editor.SnapshotTotals;
import io.calve.rows.FrozenTable;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import io.calve.rows.SparkRows;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.expressions.StrictMetricsEvaluator;
import org.apache.iceberg.util.DeleteFileSet;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Sorts the files of a source by a condition. One that matches whole is shared, and the matching
 * rows of the others are written anew. A file is opened only if its partition and bounds cannot
 * tell.
 */
final class MatchingRows {
  private static final int FILES_PER_JOB = 10_000;

  private final SparkSession spark;
  private final FrozenTable source;
  private final RowPredicate where;
  private final FileFilters filters;
  private final StrictMetricsEvaluator boundsCover;
  private final Map<Integer, Evaluator> partitionCovers = new HashMap<>();
  private final DeleteFileSet sharedDeletes = DeleteFileSet.create();

  /** Refuses a condition that does not fit the source. */
  MatchingRows(SparkSession spark, FrozenTable source, RowPredicate where) {
    this.spark = spark;
    this.source = source;
    this.where = where;
    this.filters = where.filters(spark, source.schema());
    this.boundsCover = new StrictMetricsEvaluator(source.schema(), filters.certain());
  }

  RowPredicate where() {
    return where;
  }

  boolean areAllRows() {
    return filters.certain().op() == Operation.TRUE;
  }

  /**
   * Gives the totals of the files that it has written.
   *
   * @param sequence the sequence number of those
   * @param whole is given the source's files that the copy needs as they are
   */
  SnapshotTotals putInto(
      FrozenTable copy, ManifestWriters manifests, long sequence, Consumer<ContentFile<?>> whole) {
    List<DataFile> rewritten = new ArrayList<>();
    List<FileScanTask> unclear = new ArrayList<>();
    Consumer<FileScanTask> share =
        task -> {
          whole.accept(task.file());
          task.deletes().stream().filter(sharedDeletes::add).forEach(whole);
        };
    source.planWithStatistics(
        filters.possible(),
        task -> {
          if (matchesWhole(task)) {
            share.accept(task);
          } else if (unclear.add(task) && unclear.size() == FILES_PER_JOB) {
            read(unclear, copy, share, rewritten::add);
            unclear.clear();
          }
        });
    if (!unclear.isEmpty()) {
      read(unclear, copy, share, rewritten::add);
    }
    rewritten.forEach(file -> manifests.addAgain(file, sequence, sequence));
    return rewritten.stream()
        .map(SnapshotTotals::of)
        .reduce(SnapshotTotals.NONE, SnapshotTotals::plus);
  }

  Expression possible() {
    return filters.possible();
  }

  /** The condition as text, with the time that it reads in its place. */
  String describe() {
    return where.text()
        + where.zone()
        + where.on(SparkRows.none(spark, source.schema()))
        + source.schema();
  }

  boolean matchesWhole(FileScanTask task) {
    PartitionSpec spec = task.spec();
    return partitionCovers
            .computeIfAbsent(
                spec.specId(),
                id ->
                    new Evaluator(
                        spec.partitionType(), Projections.strict(spec).project(filters.certain())))
            .eval(task.partition())
        || boundsCover.eval(task.file());
  }

  private void read(
      List<FileScanTask> tasks,
      FrozenTable copy,
      Consumer<FileScanTask> shared,
      Consumer<DataFile> written) {
    Jobs jobs = Jobs.of(spark);
    try (SparkRows files = new SparkRows(spark)) {
      Map<String, Row> counts =
          jobs.described("count the matching rows", () -> countIn(files.read(source, tasks)));
      List<FileScanTask> mixed = new ArrayList<>();
      for (FileScanTask task : tasks) {
        Row found = counts.get(task.file().location());
        if (found == null || found.getLong(1) == 0) {
          continue;
        }
        // Planning may have left out a delete that hides only rows which do not match.
        if (found.getLong(1) == found.getLong(2) && found.getLong(1) == task.file().recordCount()) {
          shared.accept(task);
        } else {
          mixed.add(task);
        }
      }
      if (!mixed.isEmpty()) {
        Dataset<Row> rows = files.read(source, mixed);
        jobs.described(
                "write the matching rows", () -> files.write(copy, rows.filter(where.on(rows))))
            .forEach(written);
      }
    }
  }

  /** For each file its path, its matching rows and all its live rows. */
  private Map<String, Row> countIn(Dataset<Row> rows) {
    Map<String, Row> counts = new HashMap<>();
    rows.groupBy(SparkRows.FILE)
        .agg(count_if(where.on(rows)), count(SparkRows.FILE))
        .collectAsList()
        .forEach(row -> counts.put(row.getString(0), row));
    return counts;
  }
}
