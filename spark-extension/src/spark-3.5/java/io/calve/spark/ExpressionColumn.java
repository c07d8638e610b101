package io.calve.spark;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Wraps an analyzed expression, which each Spark line does in its own way. */
final class ExpressionColumn {
  private ExpressionColumn() {}

  static Column of(Expression expression) {
    return new Column(expression);
  }
}
