package io.calve.spark;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.rows.RowPredicate;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import scala.Option;

/** Resolves the expression of a mask with Spark's analyzer. */
final class CatalystMasks {
  private CatalystMasks() {}

  static Column bind(String column, RowPredicate mask, DataType type, Dataset<Row> rows) {
    LogicalPlan plan;
    try {
      plan =
          rows.select(functions.expr(ConditionShape.shallow(mask.text())))
              .queryExecution()
              .analyzed();
    } catch (Exception | StackOverflowError e) {
      throw refusal(column, CatalystPredicates.why(e));
    }
    if (!(plan instanceof Project project)
        || project.projectList().size() != 1
        || !project.child().outputSet().equals(rows.queryExecution().analyzed().outputSet())
        || plan.expressions().apply(0).exists(part -> part instanceof PlanExpression<?>)) {
      throw refusal(
          column, "it must give one value for a row, with no subquery, aggregate or window.");
    }
    Expression named = plan.expressions().apply(0);
    Expression value = named instanceof Alias alias ? alias.child() : named;
    if (!Cast.canANSIStoreAssign(value.dataType(), type.asNullable())) {
      throw refusal(
          column,
          "it gives %s, and the column is %s.".formatted(value.dataType().sql(), type.sql()));
    }
    return ExpressionColumn.of(
        new Cast(
            CatalystPredicates.atFixedTime(value, mask),
            type.asNullable(),
            Option.apply(mask.zone().getId()),
            EvalMode.ANSI()));
  }

  private static CalveException refusal(String column, String why) {
    return ErrorCode.INVALID_MASK.exception(
        "Cannot use the mask of %s: %s Write a Spark expression on the table's columns that gives this column's type. Text in it needs quotes of its own.",
        column, why);
  }
}
