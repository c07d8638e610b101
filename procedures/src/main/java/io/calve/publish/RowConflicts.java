package io.calve.publish;

import io.calve.ownership.Ownership;
import io.calve.publish.Publishing.PublishTarget;
import io.calve.rows.SparkRows;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * Refuses where a source has made one of its copy's changes too. Nobody can tell whether that was
 * meant once or twice. It reads only the files in which two states of the source differ, and that
 * may hold such a row.
 *
 * @param key null if rows are told apart by all their columns
 * @param ranges keeps those of the added and of the removed rows, for a later attempt
 */
record RowConflicts(
    PublishTarget target,
    SparkRows spark,
    Schema schema,
    @Nullable RowIdentity key,
    RowChanges ours,
    RowChanges.Counts counts,
    Map<Boolean, Expression> ranges) {
  private static final String SAME = "same";

  void checkAdded(ComparedState earlier, ComparedState source) {
    if (counts.inserted() > 0) {
      check(
          earlier,
          source,
          key == null ? RowIdentity.ofWholeRows(schema) : key,
          true,
          key == null ? "both added equal rows" : "both added or updated rows with the same key");
    }
  }

  /** The source still has such a row, which publishing would take too. */
  void checkRemoved(ComparedState earlier, ComparedState source) {
    if (counts.deleted() > 0) {
      check(
          earlier,
          source,
          RowIdentity.ofWholeRows(schema),
          false,
          "both removed one of several equal rows");
    }
  }

  private void check(
      ComparedState earlier,
      ComparedState source,
      RowIdentity identity,
      boolean added,
      String why) {
    Function<RowChanges, Dataset<Row>> side = added ? RowChanges::added : RowChanges::removed;
    Ownership copy = Ownership.of(target.copy().metadata());
    Function<Expression, FileDifference> within =
        range -> FileDifference.inSource(earlier, source, range).lessPublished(copy);
    FileDifference files = within.apply(Expressions.alwaysTrue());
    if ((added ? files.onlyAfter() : files.onlyBefore()).isEmpty()) {
      return;
    }
    RowChanges theirs =
        new RowChanges(
            spark,
            schema,
            earlier,
            source,
            within.apply(ranges.computeIfAbsent(added, any -> identity.rangeOf(side.apply(ours)))));
    if ((added ? theirs.files().onlyAfter() : theirs.files().onlyBefore()).isEmpty()) {
      return;
    }
    Dataset<Row> both =
        side.apply(theirs)
            .withColumn(SAME, identity.value())
            .join(side.apply(ours).select(identity.value().as(SAME)), SAME, "left_semi");
    Optional<String> rows = theirs.sample(both);
    if (rows.isPresent()) {
      throw target.conflict(
          why
              + ". Take the change back in one of them, and call again. The source has:"
              + rows.get());
    }
  }
}
