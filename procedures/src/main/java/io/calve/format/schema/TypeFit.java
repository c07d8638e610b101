package io.calve.format.schema;

import io.calve.format.FolderValue;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.content.StoredValues;
import io.calve.format.content.StoredValues.InexactValue;
import io.calve.format.content.ValueType;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.apache.iceberg.util.UUIDUtil;
import org.jspecify.annotations.Nullable;

/**
 * How a file's type fits a table's: in place, by a rewrite, or not at all.
 *
 * @param problem null if Iceberg reads it in place
 * @param conversion gives the table's value, or an {@code InexactValue} if that would differ
 */
record TypeFit(@Nullable Problem problem, UnaryOperator<Object> conversion) {
  private static final UnaryOperator<Object> SAME = value -> value;

  static TypeFit of(ValueType stored, Type wanted, String column, ZoneId jvmZone) {
    String found =
        "is " + stored.label() + " in the file and " + ValueType.label(wanted) + " in the table";
    UnaryOperator<Object> conversion = conversion(stored, wanted, jvmZone);
    if (conversion == null) {
      boolean zone = stored.is(TypeID.TIMESTAMP) && wanted.typeId() == TypeID.TIMESTAMP;
      return new TypeFit(
          new Problem(zone ? Kind.OTHER_ZONE : Kind.OTHER_TYPE, column, found), SAME);
    } else if (isReadInPlace(stored, wanted)) {
      return new TypeFit(null, conversion);
    }
    String why = found + ", which Iceberg would not read back exactly";
    return new TypeFit(new Problem(Kind.NEEDS_CONVERSION, column, why), conversion);
  }

  private static boolean isReadInPlace(ValueType stored, Type wanted) {
    Type natural = stored.natural();
    if (!stored.inPlace().contains(wanted.typeId()) || wanted.isNestedType()) {
      return false;
    } else if (natural instanceof Types.DecimalType from
        && wanted instanceof Types.DecimalType to) {
      return from.scale() == to.scale() && from.precision() <= to.precision();
    }
    boolean mustEqual =
        wanted.typeId() == TypeID.FIXED || stored.kind() == ValueType.Kind.WALL_CLOCK;
    return !mustEqual || natural == null || natural.equals(wanted);
  }

  private static @Nullable UnaryOperator<Object> conversion(
      ValueType stored, Type wanted, ZoneId jvmZone) {
    Type natural = stored.natural();
    if (natural == null) {
      return stored.kind() == ValueType.Kind.ALWAYS_NULL ? SAME : null;
    } else if (ExactNumbers.isNumber(natural) && ExactNumbers.isNumber(wanted)) {
      return ExactNumbers.conversion(natural, wanted);
    } else if (natural.equals(wanted)) {
      return SAME;
    } else if (natural.typeId() == TypeID.TIMESTAMP && wanted.typeId() == TypeID.TIMESTAMP) {
      return switch (stored.kind()) {
        case UNZONED_INSTANT -> SAME;
        case WALL_CLOCK -> micros -> instant((Long) micros, jvmZone);
        default -> null;
      };
    } else if (stored.kind() == ValueType.Kind.UUID) {
      return wanted.typeId() == TypeID.UUID ? TypeFit::uuid : null;
    }
    return switch (natural.typeId()) {
      case STRING -> fromText(wanted);
      case BINARY, FIXED -> fromBytes(wanted);
      default -> null;
    };
  }

  private static @Nullable UnaryOperator<Object> fromText(Type wanted) {
    return switch (wanted.typeId()) {
      case BINARY -> text -> ByteBuffer.wrap(((String) text).getBytes(StandardCharsets.UTF_8));
      case UUID -> TypeFit::uuid;
      default -> null;
    };
  }

  private static @Nullable UnaryOperator<Object> fromBytes(Type wanted) {
    return switch (wanted.typeId()) {
      case BINARY -> SAME;
      case STRING -> bytes -> StoredValues.text(ByteBuffers.toByteArray((ByteBuffer) bytes));
      case FIXED -> bytes -> ofLength(bytes, ((Types.FixedType) wanted).length());
      case UUID ->
          bytes ->
              ofLength(bytes, 2 * Long.BYTES) instanceof ByteBuffer fitting
                  ? UUIDUtil.convert(fitting.duplicate())
                  : new InexactValue("holds bytes that are not a UUID");
      default -> null;
    };
  }

  private static Object ofLength(Object bytes, int length) {
    return ((ByteBuffer) bytes).remaining() == length
        ? bytes
        : new InexactValue("holds a value that is not " + length + " bytes long");
  }

  /** Only text that Spark will show again as it was. */
  private static Object uuid(Object text) {
    Object uuid = FolderValue.parse(Types.UUIDType.get(), (String) text, ZoneOffset.UTC);
    return uuid != null && uuid.toString().equals(text)
        ? uuid
        : new InexactValue("holds text that is not a UUID in lower case");
  }

  private static Object instant(long localMicros, ZoneId zone) {
    return DateTimeUtil.microsFromInstant(
        DateTimeUtil.timestampFromMicros(localMicros).atZone(zone).toInstant());
  }
}
