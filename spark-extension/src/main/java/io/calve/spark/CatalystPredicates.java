package io.calve.spark;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.CurrentDate;
import org.apache.spark.sql.catalyst.expressions.CurrentTimeZone;
import org.apache.spark.sql.catalyst.expressions.CurrentTimestampLike;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.LocalTimestamp;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LocalRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;

/** Resolves a condition with Spark's analyzer, in the condition's own time and zone. */
final class CatalystPredicates {
  private static final int CHARACTERS_SHOWN = 200;

  private CatalystPredicates() {}

  static void requireShallow(RowPredicate predicate) {
    try {
      ConditionShape.shallow(predicate.text());
    } catch (IllegalArgumentException e) {
      throw refusal(predicate, e);
    }
  }

  static Column bind(RowPredicate predicate, Dataset<Row> rows) {
    return functions.coalesce(analyze(predicate, rows), functions.lit(false));
  }

  static FileFilters filters(RowPredicate predicate, Dataset<Row> noRows, Schema schema) {
    Column condition = analyze(predicate, noRows);
    LogicalPlan plan;
    try {
      // The optimizer folds constants, and takes casts off the columns where that is exact.
      plan = noRows.filter(condition).queryExecution().optimizedPlan();
    } catch (RuntimeException e) {
      throw refusal(predicate, e);
    }
    if (plan instanceof Filter filter && filter.child() instanceof LogicalRDD) {
      return new IcebergFilters(schema).where(filter.condition(), true);
    }
    if (plan instanceof LogicalRDD) {
      return FileFilters.exactly(Expressions.alwaysTrue());
    }
    return plan instanceof LocalRelation
        ? FileFilters.exactly(Expressions.alwaysFalse())
        : FileFilters.UNKNOWN;
  }

  private static Column analyze(RowPredicate predicate, Dataset<Row> rows) {
    SQLConf settings = rows.sparkSession().sessionState().conf().clone();
    settings.setConfString(SQLConf.SESSION_LOCAL_TIMEZONE().key(), predicate.zone().getId());
    if (predicate.isLenient()) {
      settings.setConfString(SQLConf.ANSI_ENABLED().key(), "false");
    }
    LogicalPlan plan;
    try {
      plan =
          SQLConf.withExistingConf(
              settings,
              () ->
                  rows.filter(
                          Objects.requireNonNullElseGet(
                              predicate.answered(), () -> functions.expr(predicate.text())))
                      .queryExecution()
                      .analyzed());
    } catch (Exception | StackOverflowError e) {
      throw refusal(predicate, e);
    }
    // Spark adds steps of its own for a column that the rows lack, and for some functions that
    // are not deterministic.
    if (!(plan instanceof Filter filter)
        || !filter.condition().deterministic()
        || filter.condition().exists(part -> part instanceof PlanExpression<?>)) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "The condition '%s' is not deterministic: it could choose other rows each time that it is"
              + " asked. Use only the table's columns and fixed values, with no subquery and no"
              + " function such as rand().",
          shown(predicate));
    }
    return ExpressionColumn.of(
        ConditionShape.withLists(atFixedTime(filter.condition(), predicate)));
  }

  static Expression atFixedTime(Expression expression, RowPredicate predicate) {
    if (expression instanceof CurrentTimestampLike) {
      return Literal$.MODULE$.apply(predicate.now());
    }
    if (expression instanceof CurrentDate) {
      return Literal$.MODULE$.apply(LocalDate.ofInstant(predicate.now(), predicate.zone()));
    }
    if (expression instanceof LocalTimestamp) {
      return Literal$.MODULE$.apply(LocalDateTime.ofInstant(predicate.now(), predicate.zone()));
    }
    if (expression instanceof CurrentTimeZone) {
      return Literal$.MODULE$.apply(predicate.zone().getId());
    }
    return expression.mapChildren(child -> atFixedTime(child, predicate));
  }

  static CalveException refusal(RowPredicate predicate, Throwable cause) {
    return ErrorCode.INVALID_ARGUMENT.exception(
        cause,
        "Cannot use '%s' as the argument where: %s Write a condition on the table's columns, as it"
            + " would stand after WHERE.",
        shown(predicate),
        why(cause));
  }

  static String why(Throwable cause) {
    if (ExceptionUtils.indexOfType(cause, StackOverflowError.class) >= 0) {
      return "it chains more operators than Spark can follow. Shorten it, as with IN.";
    }
    return cause instanceof SparkThrowable || cause instanceof IllegalArgumentException
        ? StringUtils.substringBefore(String.valueOf(cause.getMessage()).strip(), "\n")
        : cause.toString();
  }

  private static String shown(RowPredicate predicate) {
    return StringUtils.abbreviate(predicate.text(), CHARACTERS_SHOWN);
  }
}
