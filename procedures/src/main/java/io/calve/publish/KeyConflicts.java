package io.calve.publish;

import io.calve.rows.SparkRows;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Refuses if the source has added a row with a key that the copy has added too. */
final class KeyConflicts {
  private static final String KEY = "key";

  private final PublishTarget target;
  private final SparkRows spark;
  private final Schema schema;
  private final RowIdentity key;
  private final RowChanges ours;
  private @Nullable Expression range;

  KeyConflicts(
      PublishTarget target, SparkRows spark, Schema schema, RowIdentity key, RowChanges ours) {
    this.target = target;
    this.spark = spark;
    this.schema = schema;
    this.key = key;
    this.ours = ours;
  }

  /** Reads only the files in which the two states differ, and that may hold such a key. */
  void check(ComparedState earlier, ComparedState source) {
    if (range == null) {
      range = key.rangeOf(ours.added());
    }
    FileDifference files = FileDifference.between(earlier, source, range);
    if (!files.onlyAfter().isEmpty()) {
      RowChanges theirs = new RowChanges(spark, schema, earlier, source, files);
      Dataset<Row> both =
          theirs
              .added()
              .withColumn(KEY, key.value())
              .join(ours.added().select(key.value().as(KEY)), KEY, "left_semi");
      Optional<String> rows = theirs.sample(both);
      if (rows.isPresent()) {
        throw target.conflict(
            "both added or updated rows with the same key. Take the change back in one of them, and"
                + " call again. The source has:"
                + rows.get());
      }
    }
  }
}
