package io.calve.spark;

import static org.apache.iceberg.expressions.Expressions.alwaysFalse;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.notNull;

import io.calve.rows.RowPredicate.FileFilters;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.BinaryExpression;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Turns an optimized condition into filters on files. Iceberg's own converter gives one filter,
 * which serves for pruning alone; taking a file whole also needs SQL's treatment of NULL.
 */
record IcebergFilters(Schema schema) {
  /** Not floating point, as bounds leave NaN out, and not UUID, which Iceberg orders otherwise. */
  private static final Set<TypeID> ORDERED_ALIKE =
      EnumSet.of(
          TypeID.BOOLEAN,
          TypeID.INTEGER,
          TypeID.LONG,
          TypeID.DECIMAL,
          TypeID.DATE,
          TypeID.TIMESTAMP,
          TypeID.STRING);

  /**
   * Iceberg asks a file's bounds about no longer list, so one of up to {@link #MOST_VALUES} is
   * split.
   */
  private static final int LONGEST_LIST = 200;

  private static final int MOST_VALUES = 10_000;

  private static final Map<Class<?>, Operation> COMPARISONS =
      Map.of(
          EqualTo.class, Operation.EQ,
          LessThan.class, Operation.LT,
          LessThanOrEqual.class, Operation.LT_EQ,
          GreaterThan.class, Operation.GT,
          GreaterThanOrEqual.class, Operation.GT_EQ,
          StartsWith.class, Operation.STARTS_WITH);

  /** The filters for the rows where the condition is {@code outcome}, and so is not NULL. */
  FileFilters where(Expression condition, boolean outcome) {
    if (condition instanceof Not not) {
      return where(not.child(), !outcome);
    }
    if (condition instanceof And || condition instanceof Or) {
      FileFilters left = where(((BinaryExpression) condition).left(), outcome);
      FileFilters right = where(((BinaryExpression) condition).right(), outcome);
      return (condition instanceof And) == outcome ? left.and(right) : left.or(right);
    }
    if (condition instanceof IsNull test) {
      return nullTest(test.child(), outcome);
    }
    if (condition instanceof IsNotNull test) {
      return nullTest(test.child(), !outcome);
    }
    if (condition instanceof InSet in) {
      List<@Nullable Object> values = new ArrayList<>();
      in.hset().foreach(values::add);
      return compare(in.child(), Operation.IN, values, outcome);
    }
    if (condition instanceof In in) {
      return compareWithLiterals(in.value(), Operation.IN, Seqs.toList(in.list()), outcome);
    }
    Operation operation = COMPARISONS.get(condition.getClass());
    if (operation != null && condition instanceof BinaryExpression sides) {
      return sides.left() instanceof Literal && operation != Operation.STARTS_WITH
          ? compareWithLiterals(sides.right(), operation.flipLR(), List.of(sides.left()), outcome)
          : compareWithLiterals(sides.left(), operation, List.of(sides.right()), outcome);
    }
    return compare(condition, Operation.EQ, List.of(outcome), true);
  }

  private FileFilters nullTest(Expression value, boolean wantsNull) {
    NestedField field = field(value);
    // The null counts of a nested field need not include the rows whose struct is null.
    if (field == null || !field.type().isPrimitiveType() || value instanceof GetStructField) {
      return FileFilters.UNKNOWN;
    }
    return FileFilters.exactly(wantsNull ? isNull(field.name()) : notNull(field.name()));
  }

  private FileFilters compareWithLiterals(
      Expression value, Operation operation, List<Expression> others, boolean outcome) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Expression other : others) {
      if (!(other instanceof Literal literal) || !literal.dataType().equals(value.dataType())) {
        return FileFilters.UNKNOWN;
      }
      values.add(literal.value());
    }
    return compare(value, operation, values, outcome);
  }

  private FileFilters compare(
      Expression value, Operation operation, List<@Nullable Object> values, boolean outcome) {
    NestedField field = field(value);
    if (field == null
        || !ORDERED_ALIKE.contains(field.type().typeId())
        || !SparkSchemaUtil.convert(field.type()).equals(value.dataType())) {
      return FileFilters.UNKNOWN;
    }
    List<Object> constants = new ArrayList<>();
    for (Object constant : values) {
      if (constant == null || (constant instanceof UTF8String text && !isValid(text))) {
        return FileFilters.UNKNOWN;
      }
      constants.add(toIceberg(constant));
    }
    String name = schema.findColumnName(field.fieldId());
    org.apache.iceberg.expressions.Expression filter =
        ListUtils.partition(
                constants,
                Math.max(LONGEST_LIST, constants.size() > MOST_VALUES ? constants.size() : 0))
            .stream()
            .<org.apache.iceberg.expressions.Expression>map(
                some -> Expressions.predicate(outcome ? operation : operation.negate(), name, some))
            .reduce(outcome ? Expressions::or : Expressions::and)
            .orElse(outcome ? alwaysFalse() : Expressions.alwaysTrue());
    return value instanceof GetStructField
        ? new FileFilters(filter, alwaysFalse())
        : FileFilters.exactly(Expressions.and(notNull(name), filter));
  }

  /** The column or nested field that an expression is, if Iceberg can name it. */
  private @Nullable NestedField field(Expression value) {
    NestedField field = null;
    if (value instanceof AttributeReference column) {
      field = schema.asStruct().field(column.name());
      field = field == null ? schema.asStruct().caseInsensitiveField(column.name()) : field;
    } else if (value instanceof GetStructField part) {
      NestedField parent = field(part.child());
      field = parent == null ? null : parent.type().asStructType().fields().get(part.ordinal());
    }
    return field != null && field.equals(schema.findField(schema.findColumnName(field.fieldId())))
        ? field
        : null;
  }

  private static boolean isValid(UTF8String text) {
    return UTF8String.fromString(text.toString()).equals(text);
  }

  private static Object toIceberg(Object constant) {
    if (constant instanceof Decimal decimal) {
      return decimal.toJavaBigDecimal();
    }
    return constant instanceof UTF8String ? constant.toString() : constant;
  }
}
