package io.calve.publish;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.when;

import io.calve.call.ViewName;
import io.calve.error.ErrorCode;
import io.calve.rows.SparkRows;
import java.lang.ref.Cleaner;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.WeakHashMap;
import org.apache.iceberg.Schema;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** The temporary view of a diff. It reads the two states' files each time that it is queried. */
final class ChangesView {
  private static final String CHANGE_TYPE = "_change_type";

  // What Iceberg has staged for a view must stay until the view is replaced, or its session ends.
  private static final Map<SparkSession, Map<String, Runnable>> STAGED = new WeakHashMap<>();
  private static final Cleaner SESSIONS = Cleaner.create();

  private ChangesView() {}

  /** Gives the name in the form that Spark parses, or refuses it or the table's columns. */
  static String check(String name, Schema schema) {
    if (schema.columns().stream().anyMatch(column -> column.name().equalsIgnoreCase(CHANGE_TYPE))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "view cannot be made: the table has a column %s of its own. Rename that, or leave view out.",
          CHANGE_TYPE);
    }
    return ViewName.of(name);
  }

  /** Takes over the staged files, which the caller must then leave open. */
  static void create(
      SparkSession spark,
      String name,
      RowChanges changes,
      @Nullable RowIdentity key,
      SparkRows staged) {
    Dataset<Row> rows = RowChanges.repeated(changes.net());
    Column isAdded = col(RowChanges.COUNT).gt(0);
    Column type = when(isAdded, "INSERT").otherwise("DELETE");
    if (key != null) {
      rows = rows.withColumn("key", key.value()).withColumn("added", isAdded);
      WindowSpec sameKey = Window.partitionBy("key");
      Column added = functions.count(when(isAdded, 1)).over(sameKey);
      Column removed = functions.count(when(functions.not(isAdded), 1)).over(sameKey);
      // The removed rows of a key come first, so each side's first rows are those that pair up.
      Column rank = functions.row_number().over(sameKey.orderBy("added", RowChanges.ROW));
      type =
          when(isAdded.and(rank.minus(removed).leq(removed)), "UPDATE_AFTER")
              .when(functions.not(isAdded).and(rank.leq(added)), "UPDATE_BEFORE")
              .otherwise(type);
    }
    changes.named(rows, type.as(CHANGE_TYPE)).createOrReplaceTempView(name);
    synchronized (STAGED) {
      Runnable earlier =
          STAGED
              .computeIfAbsent(spark, session -> new HashMap<>())
              .put(name.toLowerCase(Locale.ROOT), SESSIONS.register(spark, staged.closer())::clean);
      if (earlier != null) {
        earlier.run();
      }
    }
  }
}
