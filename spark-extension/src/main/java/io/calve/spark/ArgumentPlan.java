package io.calve.spark;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.time.Period;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.catalyst.util.IntervalUtils;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import org.apache.spark.unsafe.types.CalendarInterval;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

/** A call's arguments as a query of one row, and that row as plain Java values. */
final class ArgumentPlan {
  /** Keeps Spark from reading a bare word as the name of an earlier argument. */
  private static final String COLUMN_PREFIX = "=> ";

  private ArgumentPlan() {}

  static LogicalPlan select(List<String> names, List<Expression> values) {
    List<NamedExpression> columns = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      columns.add(
          new Alias(
              values.get(i),
              COLUMN_PREFIX + names.get(i),
              NamedExpression.newExprId(),
              Seqs.of(List.of()),
              Option.empty(),
              Seqs.of(List.of())));
    }
    return new Project(Seqs.of(columns), new OneRowRelation());
  }

  /** Evaluates on the driver, so that a call starts no job. NULLs are left out. */
  static Map<String, Object> evaluate(SparkSession spark, LogicalPlan analyzed) {
    Map<String, Object> values = new LinkedHashMap<>();
    if (analyzed.output().isEmpty()) {
      return values;
    }
    LogicalPlan folded =
        isFolded(analyzed) ? analyzed : spark.sessionState().optimizer().execute(analyzed);
    if (!(folded instanceof Project project && project.child() instanceof OneRowRelation)) {
      throw notConstant("An argument");
    }
    for (NamedExpression column : Seqs.toList(project.projectList())) {
      Expression expression = (Expression) column;
      if (!expression.deterministic() || SubqueryExpression.hasSubquery(expression)) {
        throw notConstant(nameOf(column));
      }
      Object value = plain(expression.eval(InternalRow.empty()), expression.dataType());
      if (value != null) {
        values.put(nameOf(column), value);
      }
    }
    return values;
  }

  /** Spark has usually optimized the command, and with it its child, before it runs it. */
  private static boolean isFolded(LogicalPlan plan) {
    return Seqs.toList(plan.expressions()).stream()
        .allMatch(column -> column instanceof Alias alias && alias.child() instanceof Literal);
  }

  private static String nameOf(NamedExpression column) {
    return column.name().substring(COLUMN_PREFIX.length());
  }

  /**
   * Refuses the two usual slips, for which Spark would only say that a column cannot be resolved.
   * It runs after resolution, since a bare word may be a variable or {@code current_date}.
   */
  static void refuseColumns(LogicalPlan resolved) {
    for (Expression column : Seqs.toList(resolved.expressions())) {
      if (column instanceof Alias alias && alias.name().startsWith(COLUMN_PREFIX)) {
        refuseColumn(nameOf(alias), alias.child());
      }
    }
  }

  private static void refuseColumn(String name, Expression value) {
    if (value instanceof UnresolvedAttribute word) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "%s cannot be the bare word %s. Put text in single quotes: '%s'.",
          name, word.name(), word.name());
    }
    if (value instanceof EqualTo equal && equal.left() instanceof UnresolvedAttribute word) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "'%s = ...' is a comparison, not a named argument. Write %s => value.",
          word.name(), word.name());
    }
  }

  private static CalveException notConstant(String name) {
    return ErrorCode.INVALID_ARGUMENT.exception(
        "%s is not a constant: it has a subquery, an aggregate or a random value. Compute it first,"
            + " and pass it with a :name marker.",
        name);
  }

  private static @Nullable Object plain(@Nullable Object value, DataType type) {
    if (value == null) {
      return null;
    } else if (type instanceof ArrayType array) {
      return elements((ArrayData) value, array.elementType());
    } else if (type instanceof MapType map) {
      List<@Nullable Object> keys = elements(((MapData) value).keyArray(), map.keyType());
      List<@Nullable Object> entries = elements(((MapData) value).valueArray(), map.valueType());
      Map<@Nullable Object, @Nullable Object> plain = new LinkedHashMap<>();
      for (int i = 0; i < keys.size(); i++) {
        plain.put(keys.get(i), entries.get(i));
      }
      return plain;
    } else if (type instanceof TimestampType) {
      return DateTimeUtils.microsToInstant((Long) value);
    } else if (type instanceof TimestampNTZType) {
      return DateTimeUtils.microsToLocalDateTime((Long) value);
    } else if (type instanceof DateType) {
      return DateTimeUtils.daysToLocalDate((Integer) value);
    } else if (type instanceof DayTimeIntervalType) {
      return IntervalUtils.microsToDuration((Long) value);
    } else if (type instanceof YearMonthIntervalType) {
      return Period.ofMonths((Integer) value);
    } else if (value instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal();
    }
    return value instanceof UTF8String || value instanceof CalendarInterval
        ? value.toString()
        : value;
  }

  private static List<@Nullable Object> elements(ArrayData array, DataType type) {
    List<@Nullable Object> elements = new ArrayList<>();
    for (int i = 0; i < array.numElements(); i++) {
      elements.add(array.isNullAt(i) ? null : plain(array.get(i, type), type));
    }
    return elements;
  }
}
