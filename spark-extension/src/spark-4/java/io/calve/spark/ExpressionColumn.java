package io.calve.spark;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.classic.ExpressionUtils;

/** Wraps an analyzed expression, which each Spark line does in its own way. */
final class ExpressionColumn {
  private ExpressionColumn() {}

  static Column of(Expression expression) {
    return ExpressionUtils.column(expression);
  }
}
