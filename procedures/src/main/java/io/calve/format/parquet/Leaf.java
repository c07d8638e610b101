package io.calve.format.parquet;

import io.calve.format.content.StoredValues;
import io.calve.format.content.ValueType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.iceberg.shaded.org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.iceberg.shaded.org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.iceberg.shaded.org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.iceberg.shaded.org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/**
 * A primitive Parquet column: what it means, and as which table types Iceberg reads it exactly.
 *
 * @param vectorized whether Spark's vectorized reader may be given it: it takes no nested column
 * @param decoder from the physical value (a boxed primitive or {@code byte[]}) to the natural one
 */
record Leaf(
    PrimitiveType stored, boolean vectorized, ValueType type, UnaryOperator<Object> decoder) {
  // The vectorized reader reserves the square of a fixed length for every row of a batch.
  private static final int MAX_FIXED_LENGTH = 64;
  private static final long JULIAN_DAY_OF_EPOCH = 2_440_588;
  private static final ValueType TOP_LEVEL_NULL =
      ValueType.ALWAYS_NULL.onlyByRewrite("at the top level");
  private static final UnaryOperator<Object> SAME = value -> value;
  private static final UnaryOperator<Object> TEXT = value -> StoredValues.text((byte[]) value);
  private static final UnaryOperator<Object> BYTES = value -> ByteBuffer.wrap((byte[]) value);

  static Leaf of(PrimitiveType stored, boolean vectorized) {
    Leaf leaf = new Leaf(stored, vectorized, ValueType.BINARY, SAME);
    LogicalTypeAnnotation annotation = stored.getLogicalTypeAnnotation();
    if (annotation == null) {
      return leaf.unannotated();
    } else if (annotation instanceof IntLogicalTypeAnnotation integer) {
      return integer.isSigned() ? leaf.signed() : leaf.unsigned(integer.getBitWidth());
    } else if (annotation instanceof DecimalLogicalTypeAnnotation decimal) {
      return leaf.decimal(decimal.getPrecision(), decimal.getScale());
    } else if (annotation instanceof TimestampLogicalTypeAnnotation timestamp) {
      return leaf.timestamp(timestamp);
    }
    return switch (annotation.toString()) {
      case "STRING" -> leaf.as(ValueType.STRING, TEXT);
      // Row group filters compare these as bytes with text, and fail.
      case "ENUM", "JSON" -> leaf.as(ValueType.STRING.onlyByRewrite("marked " + annotation), TEXT);
      case "BSON" -> leaf.as(ValueType.BINARY.onlyByRewrite("marked BSON"), BYTES);
      case "DATE" -> leaf.as(ValueType.DATE, SAME);
      case "UUID" -> leaf.as(ValueType.UUID, value -> StoredValues.uuid((byte[]) value));
      case "FLOAT16" -> leaf.as(ValueType.foreign("float16", Types.FloatType.get()), Leaf::half);
      case "UNKNOWN" -> leaf.as(vectorized ? TOP_LEVEL_NULL : ValueType.ALWAYS_NULL, SAME);
      default ->
          leaf.as(ValueType.unsupported(annotation.toString().replaceFirst("\\(.*", "")), SAME);
    };
  }

  PrimitiveTypeName physical() {
    return stored.getPrimitiveTypeName();
  }

  boolean isUnsigned() {
    return stored.getLogicalTypeAnnotation() instanceof IntLogicalTypeAnnotation integer
        && !integer.isSigned();
  }

  /** Iceberg's row reader fails on these even when no query asks for them. */
  boolean breaksRowReader() {
    return isUnsigned()
        || (type.kind() == ValueType.Kind.UNSUPPORTED
            && !(stored.getLogicalTypeAnnotation() instanceof DecimalLogicalTypeAnnotation));
  }

  private Leaf as(ValueType meaning, UnaryOperator<Object> decoding) {
    return new Leaf(stored, vectorized, meaning, decoding);
  }

  private Leaf unannotated() {
    int length = stored.getTypeLength();
    return switch (physical()) {
      case BOOLEAN -> as(ValueType.BOOLEAN, SAME);
      case INT32 -> as(ValueType.INT, SAME);
      case INT64 -> as(ValueType.LONG, SAME);
      case FLOAT -> as(ValueType.FLOAT, SAME);
      case DOUBLE -> as(ValueType.DOUBLE, SAME);
      case BINARY -> as(ValueType.BINARY, BYTES);
      case FIXED_LEN_BYTE_ARRAY ->
          length <= MAX_FIXED_LENGTH
              ? as(ValueType.exact(Types.FixedType.ofLength(length)), BYTES)
              : as(ValueType.BINARY.onlyByRewrite("of fixed length " + length), BYTES);
      case INT96 ->
          as(
              new ValueType(
                  ValueType.Kind.UNZONED_INSTANT,
                  "an INT96 timestamp",
                  Types.TimestampType.withZone(),
                  Set.of(TypeID.TIMESTAMP)),
              Leaf::int96);
    };
  }

  private Leaf signed() {
    if (physical() == PrimitiveTypeName.INT64) {
      return as(ValueType.LONG, SAME);
    }
    // Iceberg 1.10's vectorized reader widens only an int that has no annotation.
    return as(vectorized ? ValueType.exact(Types.IntegerType.get()) : ValueType.INT, SAME);
  }

  private Leaf unsigned(int bits) {
    String label = "an unsigned " + bits + "-bit integer";
    return switch (bits) {
      case Long.SIZE ->
          as(
              ValueType.foreign(label, Types.DecimalType.of(20, 0)),
              value -> new BigDecimal(Long.toUnsignedString((Long) value)));
      case Integer.SIZE ->
          as(
              ValueType.foreign(label, Types.LongType.get()),
              value -> Integer.toUnsignedLong((Integer) value));
      default -> as(ValueType.foreign(label, Types.IntegerType.get()), SAME);
    };
  }

  private Leaf decimal(int precision, int scale) {
    ValueType decimal = ValueType.decimal(precision, scale);
    return as(
        vectorized && physical() == PrimitiveTypeName.BINARY
            ? decimal.onlyByRewrite("in bytes of varying length")
            : decimal,
        value ->
            value instanceof byte[] bytes
                ? new BigDecimal(bytes.length == 0 ? BigInteger.ZERO : new BigInteger(bytes), scale)
                : BigDecimal.valueOf(((Number) value).longValue(), scale));
  }

  // Row groups are filtered on raw values, so only microseconds are safe in place.
  private Leaf timestamp(TimestampLogicalTypeAnnotation annotation) {
    ValueType micros = ValueType.timestamp(annotation.isAdjustedToUTC());
    return switch (annotation.getUnit()) {
      case MICROS -> as(micros, SAME);
      case MILLIS ->
          as(micros.onlyByRewrite("in milliseconds"), raw -> StoredValues.fromMillis((Long) raw));
      case NANOS ->
          as(micros.onlyByRewrite("in nanoseconds"), raw -> StoredValues.fromNanos((Long) raw));
    };
  }

  private static Object int96(Object value) {
    ByteBuffer bytes = ByteBuffer.wrap((byte[]) value).order(ByteOrder.LITTLE_ENDIAN);
    long nanosOfDay = bytes.getLong();
    return StoredValues.timestamp((bytes.getInt() - JULIAN_DAY_OF_EPOCH) * 86_400, nanosOfDay);
  }

  private static Object half(Object value) {
    int bits = ByteBuffer.wrap((byte[]) value).order(ByteOrder.LITTLE_ENDIAN).getShort();
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    float magnitude;
    if (exponent == 0x1F) {
      magnitude = fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
    } else if (exponent == 0) {
      magnitude = Math.scalb((float) fraction, -24);
    } else {
      magnitude = Math.scalb((float) (fraction + 0x400), exponent - 25);
    }
    return bits < 0 ? -magnitude : magnitude;
  }
}
