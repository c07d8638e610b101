package io.calve.format.content;

import java.util.EnumSet;
import java.util.Set;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The type of a column as its file stores it.
 *
 * @param label how a message names it
 * @param natural for a primitive, the narrowest Iceberg type that holds its values; rows and bounds
 *     come in Iceberg's internal form of this type
 * @param inPlace the table types as which both of Spark's Iceberg readers decode it exactly
 */
public record ValueType(
    Kind kind, String label, Type.@Nullable PrimitiveType natural, Set<TypeID> inPlace) {
  /** What sets a type apart, beyond its natural type. */
  public enum Kind {
    PRIMITIVE,
    /** A timestamp that does not say whether it is an instant or a local time. */
    UNZONED_INSTANT,
    /** A local time that Spark reads as an instant in the JVM's zone. */
    WALL_CLOCK,
    /** A UUID, whose values come as canonical text. */
    UUID,
    ALWAYS_NULL,
    STRUCT,
    LIST,
    MAP,
    UNSUPPORTED
  }

  public static final ValueType STRUCT = other(Kind.STRUCT, "a struct");
  public static final ValueType LIST = other(Kind.LIST, "an array");
  public static final ValueType MAP = other(Kind.MAP, "a map");
  public static final ValueType VARIANT = unsupported("a variant");
  public static final ValueType ALWAYS_NULL =
      new ValueType(Kind.ALWAYS_NULL, "of the null type", null, EnumSet.allOf(TypeID.class));
  public static final ValueType BOOLEAN = exact(Types.BooleanType.get());
  public static final ValueType INT = exact(Types.IntegerType.get()).alsoAs(TypeID.LONG);
  public static final ValueType LONG = exact(Types.LongType.get());
  public static final ValueType FLOAT = exact(Types.FloatType.get()).alsoAs(TypeID.DOUBLE);
  public static final ValueType DOUBLE = exact(Types.DoubleType.get());
  public static final ValueType STRING = exact(Types.StringType.get());
  public static final ValueType BINARY = exact(Types.BinaryType.get());
  public static final ValueType DATE = exact(Types.DateType.get());
  public static final ValueType UUID =
      new ValueType(Kind.UUID, "uuid", Types.StringType.get(), Set.of(TypeID.UUID));

  private static final int MAX_PRECISION = 38;

  /** A type that is read in place as its natural type. */
  public static ValueType exact(Type.PrimitiveType natural) {
    return new ValueType(Kind.PRIMITIVE, label(natural), natural, Set.of(natural.typeId()));
  }

  /** A type that only a rewrite can bring into a table. */
  public static ValueType foreign(String label, Type.PrimitiveType natural) {
    return new ValueType(Kind.PRIMITIVE, label, natural, Set.of());
  }

  public static ValueType unsupported(String label) {
    return other(Kind.UNSUPPORTED, label);
  }

  public static ValueType decimal(int precision, int scale) {
    if (precision < 1 || precision > MAX_PRECISION || scale < 0 || scale > precision) {
      return unsupported("decimal(" + precision + ", " + scale + ")");
    }
    return exact(Types.DecimalType.of(precision, scale));
  }

  public static ValueType timestamp(boolean instant) {
    return exact(instant ? Types.TimestampType.withZone() : Types.TimestampType.withoutZone());
  }

  /** Names a table's type as Spark SQL does. */
  public static String label(Type type) {
    return switch (type.typeId()) {
      case LONG -> "bigint";
      case TIMESTAMP ->
          ((Types.TimestampType) type).shouldAdjustToUTC()
              ? "timestamp (with time zone)"
              : "timestamp_ntz (without time zone)";
      case STRUCT -> STRUCT.label;
      case LIST -> LIST.label;
      case MAP -> MAP.label;
      default -> type.toString();
    };
  }

  private static ValueType other(Kind kind, String label) {
    return new ValueType(kind, label, null, Set.of());
  }

  /** The same values, stored in a way that Iceberg does not read back exactly. */
  public ValueType onlyByRewrite(String how) {
    return new ValueType(kind, label + " " + how, natural, Set.of());
  }

  public ValueType alsoAs(TypeID wider) {
    Set<TypeID> all = EnumSet.of(wider);
    all.addAll(inPlace);
    return new ValueType(kind, label, natural, all);
  }

  public boolean is(TypeID id) {
    return natural != null && natural.typeId() == id;
  }
}
