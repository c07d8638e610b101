package io.calve.rows;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.StoredRecord;
import io.calve.work.Settings;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * A {@code where} argument: a Spark expression, which is parsed alone and never joined to SQL text.
 * It carries its time and zone, so that {@code current_date()} chooses the same rows at every use.
 *
 * @param isLenient whether a value that cannot be cast is NULL, whatever the session's ANSI mode
 * @param answered the condition with values in place of its subqueries; null to go by the text
 */
public record RowPredicate(
    String text, Instant now, ZoneId zone, boolean isLenient, @Nullable Column answered) {
  private static final int VERSION = 1;
  private static final int MOST_CHARACTERS = 1_000_000;

  public RowPredicate(String text, Instant now, ZoneId zone) {
    this(text, now, zone, false, null);
  }

  /** For columns of other types than those that it was written for. */
  public RowPredicate lenient() {
    return new RowPredicate(text, now, zone, true, answered);
  }

  /** Asks its subqueries now, once. Refuses one that depends on the row. */
  public RowPredicate withSubqueriesAsked(SparkSession spark) {
    return new RowPredicate(text, now, zone, isLenient, RowFiles.get().askSubqueries(spark, this));
  }

  /** The condition as of now, in the session's time zone. */
  public static RowPredicate of(SparkSession spark, String text) {
    if (text.isBlank() || text.length() > MOST_CHARACTERS) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "where must be a condition of 1 to %,d characters, such as 'id = 7'.", MOST_CHARACTERS);
    }
    RowPredicate predicate =
        new RowPredicate(text, Instant.now().truncatedTo(ChronoUnit.MILLIS), Settings.zone(spark));
    RowFiles.get().requireShallow(predicate);
    return predicate;
  }

  /**
   * A column of these rows, and of no others, that is true for the matching ones and never NULL.
   * Refuses a condition that does not fit them, or could give another answer when asked again.
   */
  public Column on(Dataset<Row> rows) {
    return RowFiles.get().bind(this, rows);
  }

  /** Checks the condition against a schema as {@link #on} does, and reads no file. */
  public FileFilters filters(SparkSession spark, Schema schema) {
    return RowFiles.get().filters(this, SparkRows.none(spark, schema), schema);
  }

  /** Whether the schema has the columns that the condition names. Any other fault is refused. */
  public boolean fits(SparkSession spark, Schema schema) {
    return fits(() -> filters(spark, schema));
  }

  /** Whether it names none of these fields. */
  public boolean fitsWithout(SparkSession spark, Schema schema, Set<Integer> fields) {
    return fits(spark, TypeUtil.selectNot(schema, withParts(schema, fields)));
  }

  private static Set<Integer> withParts(Schema schema, Set<Integer> fields) {
    Set<Integer> all = new HashSet<>(fields);
    fields.forEach(id -> all.addAll(TypeUtil.getProjectedIds(schema.findType(id))));
    return all;
  }

  /** The same for any rows. */
  public boolean fits(Dataset<Row> rows) {
    return fits(() -> on(rows));
  }

  private static boolean fits(Runnable binding) {
    try {
      binding.run();
      return true;
    } catch (CalveException e) {
      if (e.getCause() instanceof SparkThrowable cause
          && StringUtils.startsWithAny(
              cause.getErrorClass(), "UNRESOLVED_COLUMN", "FIELD_NOT_FOUND")) {
        return false;
      }
      throw e;
    }
  }

  public String toJson() {
    return StoredRecord.create(VERSION)
        .put("where", text)
        .put("now-ms", now.toEpochMilli())
        .put("time-zone", zone.getId())
        .toString();
  }

  public static RowPredicate parse(StoredRecord stored) {
    try {
      return new RowPredicate(
          stored.text("where"),
          Instant.ofEpochMilli(stored.number("now-ms")),
          ZoneId.of(stored.text("time-zone")));
    } catch (DateTimeException e) {
      throw stored.damaged("its time zone is unknown");
    }
  }

  /**
   * What Iceberg's partitions and bounds can tell about a condition. Both filters are unbound, and
   * spell columns exactly as the schema does.
   *
   * @param possible holds for every matching row, so a file that it rules out has none
   * @param certain holds for matching rows only, so a file that it covers whole matches whole
   */
  public record FileFilters(Expression possible, Expression certain) {
    /** For a condition that only the rows themselves can answer. */
    public static final FileFilters UNKNOWN =
        new FileFilters(Expressions.alwaysTrue(), Expressions.alwaysFalse());

    public static FileFilters exactly(Expression filter) {
      return new FileFilters(filter, filter);
    }

    public FileFilters and(FileFilters other) {
      return new FileFilters(
          Expressions.and(possible, other.possible), Expressions.and(certain, other.certain));
    }

    public FileFilters or(FileFilters other) {
      return new FileFilters(
          Expressions.or(possible, other.possible), Expressions.or(certain, other.certain));
    }
  }
}
