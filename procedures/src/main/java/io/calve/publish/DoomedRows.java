package io.calve.publish;

import static org.apache.spark.sql.functions.col;

import io.calve.rows.SparkRows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * Finds the rows that a copy removed among its source's rows, whichever files hold them by now. It
 * looks first in the files that held them in the base, then in those that the source has written
 * since, and last in the rest, where an equal row will do as well.
 */
final class DoomedRows implements AutoCloseable {
  private static final String RANK = "rank";
  private static final String FOUND = "found";

  private final SparkRows spark;
  private final RowIdentity identity;
  private final RowChanges changes;
  private final ComparedState source;
  private final List<FileScanTask> searched = new ArrayList<>();
  private List<FileScanTask> files = List.of();
  private @Nullable Dataset<Row> matches;

  DoomedRows(SparkRows spark, Schema schema, RowChanges changes, ComparedState source) {
    this.spark = spark;
    this.identity = RowIdentity.ofWholeRows(schema);
    this.changes = changes;
    this.source = source;
  }

  /**
   * Refuses if the source lacks one of them.
   *
   * @param likely the source's entries for the files that the copy removed or deleted from
   */
  void find(
      Publishing.PublishTarget target, ComparedState base, List<FileScanTask> likely, long count) {
    if (searchAlso(likely) == count) {
      return;
    }
    Expression range = identity.rangeOf(missing());
    if (searchAlso(FileDifference.between(base, source, range).onlyAfter()) == count) {
      return;
    }
    List<FileScanTask> rest = new ArrayList<>();
    source.plan(range, Set.of(), rest::add);
    if (searchAlso(rest) != count) {
      throw target.conflict(
          "the copy updated or deleted rows that the source has updated or deleted too. Put them"
              + " back as they were in one of the two, and call again. They were:"
              + changes.sample(missing()).orElse(""));
    }
  }

  /** The source's files that hold them. */
  List<FileScanTask> files() {
    return files;
  }

  /** The other rows of those files, as {@link SparkRows#read} gives them. */
  Dataset<Row> survivors() {
    Dataset<Row> rows = source.read(spark, files);
    return matches == null
        ? rows
        : rows.join(
            matches.select(SparkRows.FILE, SparkRows.POSITION),
            new String[] {SparkRows.FILE, SparkRows.POSITION},
            "left_anti");
  }

  @Override
  public void close() {
    if (matches != null) {
      matches.unpersist();
    }
  }

  /** Gives the number of rows found in all the files searched, or -1 if none of these is new. */
  private long searchAlso(List<FileScanTask> more) {
    Set<String> known = FileDifference.pathsOf(searched);
    if (!searched.addAll(
        more.stream().filter(task -> !known.contains(task.file().location())).toList())) {
      return -1;
    }
    close();
    WindowSpec equalRows =
        Window.partitionBy(RowChanges.ROW).orderBy(SparkRows.FILE, SparkRows.POSITION);
    matches =
        source
            .read(spark, List.copyOf(searched))
            .select(
                identity.value().as(RowChanges.ROW), col(SparkRows.FILE), col(SparkRows.POSITION))
            .join(changes.removed().select(RowChanges.ROW, RowChanges.COUNT), RowChanges.ROW)
            .withColumn(RANK, functions.row_number().over(equalRows))
            .where(col(RANK).leq(functions.negate(col(RowChanges.COUNT))))
            .persist();
    Map<String, Long> byFile = new HashMap<>();
    matches
        .groupBy(SparkRows.FILE)
        .count()
        .collectAsList()
        .forEach(row -> byFile.put(row.getString(0), row.getLong(1)));
    files = searched.stream().filter(task -> byFile.containsKey(task.file().location())).toList();
    return byFile.values().stream().mapToLong(Long::longValue).sum();
  }

  private Dataset<Row> missing() {
    if (matches == null) {
      return changes.removed();
    }
    return changes
        .removed()
        .join(
            matches.groupBy(RowChanges.ROW).agg(functions.count("*").as(FOUND)),
            RowChanges.ROW,
            "left")
        .where(
            functions
                .coalesce(col(FOUND), functions.lit(0L))
                .lt(functions.negate(col(RowChanges.COUNT))));
  }
}
