package io.calve.publish;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import io.calve.columns.Projection;
import io.calve.rows.SparkRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * How two states differ, as multisets of rows. It is worked out by Spark jobs, and only counts and
 * a few samples reach the driver.
 */
final class RowChanges implements AutoCloseable {
  /** The column of {@link #net} that holds the whole row's {@link RowIdentity}. */
  static final String ROW = "identity";

  /** The column of {@link #net} that says how many more times the second state has the row. */
  static final String COUNT = "n";

  private static final int ROWS_SHOWN = 10;
  private static final int LONGEST_ROW = 300;
  // One array of all the repeats of a row might not fit in memory.
  private static final int REPEATS_AT_ONCE = 10_000;

  /** Updated rows are in neither of the other counts. */
  record Counts(long inserted, long deleted, long updated) {}

  private final SparkRows spark;
  private final Schema schema;
  private final ComparedState before;
  private final ComparedState after;
  private final FileDifference files;
  private @Nullable Dataset<Row> net;
  private boolean kept;

  /** Both states must be under projections of this schema. */
  RowChanges(
      SparkRows spark,
      Schema schema,
      ComparedState before,
      ComparedState after,
      FileDifference files) {
    this.spark = spark;
    this.schema = schema;
    this.before = before;
    this.after = after;
    this.files = files;
  }

  FileDifference files() {
    return files;
  }

  /** Has Spark cache the changes until this is closed, for a caller that uses them often. */
  RowChanges kept() {
    kept = true;
    return this;
  }

  /** Each row that differs, once: its projected columns, {@link #ROW} and {@link #COUNT}. */
  Dataset<Row> net() {
    if (net == null) {
      List<Column> carried = new ArrayList<>();
      List<Column> columns = new ArrayList<>();
      for (int at = 0; at < schema.columns().size(); at++) {
        String name = Projection.name(at);
        boolean exact = RowIdentity.isExact(schema.columns().get(at).type());
        columns.add(exact ? col(ROW).getField(name).as(name) : col(name));
        if (!exact) {
          carried.add(functions.first(name).as(name));
        }
      }
      columns.addAll(List.of(col(ROW), col(COUNT)));
      net =
          weighed(before.read(spark, files.onlyBefore()), -1)
              .union(weighed(after.read(spark, files.onlyAfter()), 1))
              .withColumn(ROW, RowIdentity.ofWholeRows(schema).value())
              // Before the shuffle hardly a row meets its twin, and Spark would only fill its
              // memory.
              .repartition(col(ROW))
              .groupBy(ROW)
              .agg(functions.sum(COUNT).as(COUNT), carried.toArray(Column[]::new))
              .where(col(COUNT).notEqual(0))
              .select(columns.toArray(Column[]::new));
      net = kept ? net.persist() : net;
    }
    return net;
  }

  /** Those of {@link #net} that the second state has more of. */
  Dataset<Row> added() {
    return net().where(col(COUNT).gt(0));
  }

  Dataset<Row> removed() {
    return net().where(col(COUNT).lt(0));
  }

  /** With a key, a delete and an insert that share it count as one update. */
  Counts count(@Nullable RowIdentity key) {
    List<FileScanTask> gone = files.onlyBefore();
    List<FileScanTask> come = files.onlyAfter();
    if ((gone.isEmpty() && haveNoDeletes(come))
        || (come.isEmpty() && haveNoDeletes(gone) && before.isWhole())) {
      return new Counts(records(come), records(gone), 0);
    }
    Column inserted = functions.sum(functions.greatest(col(COUNT), lit(0L))).as("inserted");
    Column deleted =
        functions.sum(functions.greatest(functions.negate(col(COUNT)), lit(0L))).as("deleted");
    Dataset<Row> sums =
        key == null
            ? net().agg(inserted, deleted, lit(0L))
            : net()
                .groupBy(key.value())
                .agg(inserted, deleted)
                .selectExpr("sum(inserted)", "sum(deleted)", "sum(least(inserted, deleted))");
    Row row = sums.collectAsList().get(0);
    return row.isNullAt(0)
        ? new Counts(0, 0, 0)
        : new Counts(
            row.getLong(0) - row.getLong(2), row.getLong(1) - row.getLong(2), row.getLong(2));
  }

  /** Each of these rows of {@link #net} as often as it differs. */
  static Dataset<Row> repeated(Dataset<Row> rows) {
    return rows.withColumn(
            "done",
            functions.expr(
                "explode(sequence(0L, abs(%s) - 1, %dL))".formatted(COUNT, REPEATS_AT_ONCE)))
        .withColumn(
            "repeat",
            functions.expr(
                "explode(sequence(1L, least(%dL, abs(%s) - done)))"
                    .formatted(REPEATS_AT_ONCE, COUNT)))
        .drop("done", "repeat");
  }

  /** The projected columns under their own names, and then the others given. */
  Dataset<Row> named(Dataset<Row> rows, Column... others) {
    return rows.select(Stream.concat(namedColumns(), Stream.of(others)).toArray(Column[]::new));
  }

  /** The first of some projected rows for a message, a line each. Empty if there is none. */
  Optional<String> sample(Dataset<Row> rows) {
    Column json =
        functions.to_json(
            functions.struct(namedColumns().toArray(Column[]::new)),
            Map.of("ignoreNullFields", "false"));
    List<Row> first =
        rows.select(functions.substring(json, 1, LONGEST_ROW + 1)).takeAsList(ROWS_SHOWN + 1);
    String lines =
        first.stream()
            .limit(ROWS_SHOWN)
            .map(row -> "\n- " + StringUtils.abbreviate(row.getString(0), LONGEST_ROW))
            .sorted()
            .collect(Collectors.joining());
    return first.isEmpty()
        ? Optional.empty()
        : Optional.of(first.size() > ROWS_SHOWN ? lines + "\n- and more" : lines);
  }

  @Override
  public void close() {
    if (kept && net != null) {
      net.unpersist();
    }
  }

  static boolean haveNoDeletes(List<FileScanTask> tasks) {
    return tasks.stream().allMatch(task -> task.deletes().isEmpty());
  }

  private Stream<Column> namedColumns() {
    return IntStream.range(0, schema.columns().size())
        .mapToObj(at -> col(Projection.name(at)).as(schema.columns().get(at).name()));
  }

  private Dataset<Row> weighed(Dataset<Row> rows, long weight) {
    return rows.select(
        Stream.concat(
                IntStream.range(0, schema.columns().size())
                    .mapToObj(at -> col(Projection.name(at))),
                Stream.of(lit(weight).as(COUNT)))
            .toArray(Column[]::new));
  }

  private static long records(List<FileScanTask> tasks) {
    return tasks.stream().mapToLong(task -> task.file().recordCount()).sum();
  }
}
