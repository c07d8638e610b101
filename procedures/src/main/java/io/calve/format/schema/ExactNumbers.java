package io.calve.format.schema;

import io.calve.format.content.StoredValues.InexactValue;
import io.calve.format.content.ValueType;
import java.math.BigDecimal;
import java.util.function.UnaryOperator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Converts between numeric types, value by value, and only where the value stays the same. */
public final class ExactNumbers {
  private ExactNumbers() {}

  static boolean isNumber(Type type) {
    return switch (type.typeId()) {
      case INTEGER, LONG, FLOAT, DOUBLE, DECIMAL -> true;
      default -> false;
    };
  }

  static UnaryOperator<Object> conversion(Type from, Type to) {
    if (from.equals(to) && to.typeId() != TypeID.DECIMAL) {
      return value -> value;
    } else if (from.typeId() == TypeID.INTEGER && to.typeId() == TypeID.LONG) {
      return value -> ((Integer) value).longValue();
    }
    InexactValue changed =
        new InexactValue("holds a value that " + ValueType.label(to) + " would change");
    return value -> {
      Object converted = convert((Number) value, to);
      return converted == null ? changed : converted;
    };
  }

  /** Returns null if the type cannot hold the number. */
  public static @Nullable Object convert(Number value, Type to) {
    try {
      return switch (to.typeId()) {
        case INTEGER -> exact(value).intValueExact();
        case LONG -> exact(value).longValueExact();
        case FLOAT -> ifSame(value, value.floatValue());
        case DOUBLE -> ifSame(value, value.doubleValue());
        default -> decimal(written(value), (Types.DecimalType) to);
      };
    } catch (ArithmeticException | NumberFormatException e) {
      return null;
    }
  }

  private static @Nullable Object decimal(BigDecimal value, Types.DecimalType type) {
    BigDecimal scaled = value.setScale(type.scale());
    return scaled.precision() <= type.precision() ? scaled : null;
  }

  private static @Nullable Object ifSame(Number value, Number floating) {
    boolean same;
    if (isFloating(value)) {
      same = Double.compare(value.doubleValue(), floating.doubleValue()) == 0;
    } else {
      BigDecimal back = value instanceof BigDecimal ? written(floating) : exact(floating);
      same = back.compareTo(exact(value)) == 0;
    }
    return same ? floating : null;
  }

  /** The double 12.34 and the decimal 12.34 count as one value: each converts back to the other. */
  private static BigDecimal written(Number value) {
    return isFloating(value) ? new BigDecimal(value.toString()) : exact(value);
  }

  private static BigDecimal exact(Number value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    }
    return isFloating(value)
        ? new BigDecimal(value.doubleValue())
        : BigDecimal.valueOf(value.longValue());
  }

  private static boolean isFloating(Number value) {
    return value instanceof Double || value instanceof Float;
  }
}
