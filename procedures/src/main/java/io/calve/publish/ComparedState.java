package io.calve.publish;

import io.calve.rows.FrozenTable;
import io.calve.rows.RowPredicate;
import io.calve.rows.SparkRows;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * One side of a comparison: a snapshot under a projection, or the part of it that matches a
 * condition.
 */
record ComparedState(FrozenTable table, @Nullable Part part) {
  /** A condition, and the snapshot under the schema whose names it uses. */
  private record Part(RowPredicate condition, FrozenTable table, Set<String> possibleFiles) {}

  static ComparedState of(FrozenTable projected) {
    return new ComparedState(projected, null);
  }

  /** Only the rows that match a condition on the columns of {@code named}. */
  ComparedState where(SparkSession spark, RowPredicate condition, Schema named) {
    FrozenTable plain = table.under(named);
    Set<String> files = new HashSet<>();
    plain.plan(
        condition.filters(spark, named).possible(),
        Set.of(),
        task -> files.add(task.file().location()));
    return new ComparedState(table, new Part(condition, plain, files));
  }

  /** Whether every live row of its files belongs to it. */
  boolean isWhole() {
    return part == null;
  }

  void plan(Expression filter, Set<String> skippedManifests, Consumer<FileScanTask> each) {
    table.plan(
        filter,
        skippedManifests,
        task -> {
          if (part == null || part.possibleFiles.contains(task.file().location())) {
            each.accept(task);
          }
        });
  }

  /** As {@link SparkRows#read} gives them. */
  Dataset<Row> read(SparkRows spark, List<FileScanTask> tasks) {
    Dataset<Row> rows = spark.read(table, tasks);
    if (part == null || tasks.isEmpty()) {
      return rows;
    }
    Dataset<Row> named = spark.read(part.table, tasks);
    Dataset<Row> matching =
        named.where(part.condition.on(named)).select(SparkRows.FILE, SparkRows.POSITION);
    return rows.join(matching, new String[] {SparkRows.FILE, SparkRows.POSITION}, "left_semi");
  }
}
