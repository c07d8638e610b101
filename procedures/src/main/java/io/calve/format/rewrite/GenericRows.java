package io.calve.format.rewrite;

import io.calve.format.Problem;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/** Turns Iceberg's internal values into its generic ones, the only kind its ORC writer takes. */
final class GenericRows {
  private GenericRows() {}

  static Record of(Record internal) {
    Record generic = internal.copy();
    List<Types.NestedField> fields = internal.struct().fields();
    for (int i = 0; i < fields.size(); i++) {
      generic.set(i, value(fields.get(i).type(), internal.get(i)));
    }
    return generic;
  }

  private static @Nullable Object value(Type type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.typeId()) {
      case STRUCT -> of((Record) value);
      case LIST -> list(type.asListType(), (List<?>) value);
      case MAP -> map(type.asMapType(), (Map<?, ?>) value);
      case DATE -> DateTimeUtil.dateFromDays((Integer) value);
      case TIMESTAMP -> timestamp((Types.TimestampType) type, (Long) value);
      case FIXED -> ByteBuffers.toByteArray((ByteBuffer) value);
      default -> value;
    };
  }

  private static Object timestamp(Types.TimestampType type, long micros) {
    if (micros < 0 && micros > -1_000_000) {
      throw new Problem.RefusalException(
          new Problem(
              Problem.Kind.VALUE_WOULD_CHANGE,
              null,
              "a timestamp lies in the last second of 1969, which ORC would move into 1970"));
    }
    return type.shouldAdjustToUTC()
        ? DateTimeUtil.timestamptzFromMicros(micros)
        : DateTimeUtil.timestampFromMicros(micros);
  }

  private static Object list(Types.ListType type, List<?> internal) {
    List<@Nullable Object> generic = new ArrayList<>();
    internal.forEach(element -> generic.add(value(type.elementType(), element)));
    return generic;
  }

  private static Object map(Types.MapType type, Map<?, ?> internal) {
    Map<@Nullable Object, @Nullable Object> generic = new LinkedHashMap<>();
    internal.forEach((k, v) -> generic.put(value(type.keyType(), k), value(type.valueType(), v)));
    return generic;
  }
}
