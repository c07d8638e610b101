package io.calve.spark;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.rows.RowPredicate;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Exists;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSubquery;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Runs the subqueries of a condition, and puts their values in their place. */
final class Subqueries {
  private static final int MOST_VALUES = 100_000;

  /** Rows of several columns become a chain of comparisons. */
  private static final int MOST_TUPLES = 1_000;

  private final SparkSession spark;

  private Subqueries(SparkSession spark) {
    this.spark = spark;
  }

  /** Null if it has none. */
  static @Nullable Column answered(SparkSession spark, RowPredicate predicate) {
    try {
      Expression parsed = spark.sessionState().sqlParser().parseExpression(predicate.text());
      return parsed.exists(part -> part instanceof PlanExpression<?>)
          ? ExpressionColumn.of(spark.withActive(() -> new Subqueries(spark).replace(parsed)))
          : null;
    } catch (CalveException e) {
      throw e;
    } catch (Exception | StackOverflowError e) {
      Failures.rethrowIfCancelled(e);
      throw CatalystPredicates.refusal(predicate, e);
    }
  }

  private Expression replace(Expression expression) {
    if (expression instanceof InSubquery in) {
      List<Expression> left = Seqs.toList(in.values()).stream().map(this::replace).toList();
      List<List<Expression>> rows =
          rowsOf(in.query().plan(), left.size(), left.size() == 1 ? MOST_VALUES : MOST_TUPLES);
      if (rows.isEmpty()) {
        return new Literal(false, DataTypes.BooleanType);
      }
      return left.size() == 1
          ? new In(left.get(0), Seqs.of(rows.stream().map(row -> row.get(0)).toList()))
          : ConditionShape.anyOf(rows.stream().map(row -> allEqual(left, row)).toList());
    } else if (expression instanceof ScalarSubquery scalar) {
      List<List<Expression>> rows = rowsOf(scalar.plan(), 1, 1);
      return rows.isEmpty() ? new Literal(null, DataTypes.NullType) : rows.get(0).get(0);
    } else if (expression instanceof Exists exists) {
      return new Literal(
          run(exists.plan()).executedPlan().executeTake(1).length > 0, DataTypes.BooleanType);
    }
    return expression.mapChildren(this::replace);
  }

  private List<List<Expression>> rowsOf(LogicalPlan query, int width, int most) {
    QueryExecution execution = run(query);
    List<Attribute> columns = Seqs.toList(execution.analyzed().output());
    InternalRow[] rows = execution.executedPlan().executeTake(most + 1);
    if (columns.size() != width || rows.length > most) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "A subquery of where must give %s and at most %s. Narrow it, and call for each part.",
          Sizes.count(width, "column"), Sizes.count(most, "row"));
    }
    List<List<Expression>> values = new ArrayList<>();
    for (InternalRow row : rows) {
      List<Expression> literals = new ArrayList<>();
      columns.forEach(
          column ->
              literals.add(
                  new Literal(row.get(literals.size(), column.dataType()), column.dataType())));
      values.add(literals);
    }
    return values;
  }

  /** By itself, so one that names a column of the outer row does not resolve. */
  private QueryExecution run(LogicalPlan query) {
    QueryExecution execution = spark.sessionState().executePlan(query, CommandExecutionMode.ALL());
    try {
      execution.assertAnalyzed();
    } catch (Exception e) { // Spark throws its checked exception undeclared.
      throw ErrorCode.INVALID_ARGUMENT.exception(
          e,
          "Cannot ask a subquery of where: %s It must run by itself, and may not depend on the row.",
          Failures.describe(e));
    }
    return execution;
  }

  private static Expression allEqual(List<Expression> left, List<Expression> row) {
    return IntStream.range(0, left.size())
        .<Expression>mapToObj(i -> new EqualTo(left.get(i), row.get(i)))
        .reduce(And::new)
        .orElseThrow();
  }
}
