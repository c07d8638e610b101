package io.calve.job;

import java.math.BigDecimal;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.JavaConverters;

/** Turns Spark's values into JSON's kinds: maps, lists, text, numbers, booleans and null. */
record PlainValues(ZoneId zone) {
  /** A row by column name. Times are ISO 8601, in the session's zone. */
  Map<String, @Nullable Object> row(Row row, StructType schema) {
    Map<String, @Nullable Object> fields = new LinkedHashMap<>();
    for (int i = 0; i < schema.size(); i++) {
      String name = schema.apply(i).name();
      // A join can give two columns one name, and neither may be lost.
      for (int n = 2; fields.containsKey(name); n++) {
        name = schema.apply(i).name() + "_" + n;
      }
      fields.put(name, plain(row.get(i), schema.apply(i).dataType()));
    }
    return fields;
  }

  /** A value from {@link #row} on one line, with no character that would steer a terminal. */
  static String text(@Nullable Object value) {
    if (value instanceof List<?> list) {
      return list.stream().map(PlainValues::text).collect(Collectors.joining(", ", "[", "]"));
    } else if (value instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .map(entry -> text(entry.getKey()) + ": " + text(entry.getValue()))
          .collect(Collectors.joining(", ", "{", "}"));
    } else if (value instanceof BigDecimal decimal) {
      return decimal.toPlainString();
    }
    return value == null ? "NULL" : printable(value.toString());
  }

  private static String printable(String text) {
    StringBuilder shown = new StringBuilder();
    for (char c : text.toCharArray()) {
      switch (c) {
        case '\n' -> shown.append("\\n");
        case '\r' -> shown.append("\\r");
        case '\t' -> shown.append("\\t");
        default ->
            shown.append(Character.isISOControl(c) ? "\\u" + HexFormat.of().toHexDigits(c) : c);
      }
    }
    return shown.toString();
  }

  // A procedure gives Java's collections, and a query Scala's.
  private @Nullable Object plain(@Nullable Object value, DataType type) {
    if (value == null) {
      return null;
    } else if (value instanceof Row row && type instanceof StructType struct) {
      return row(row, struct);
    } else if (type instanceof ArrayType array) {
      Iterable<?> elements =
          value instanceof scala.collection.Seq<?> seq
              ? JavaConverters.seqAsJavaList(seq)
              : (Iterable<?>) value;
      List<@Nullable Object> list = new ArrayList<>();
      elements.forEach(element -> list.add(plain(element, array.elementType())));
      return list;
    } else if (type instanceof MapType map) {
      Map<?, ?> given =
          value instanceof scala.collection.Map<?, ?> scalas
              ? JavaConverters.mapAsJavaMap(scalas)
              : (Map<?, ?>) value;
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      given.forEach(
          (key, entry) ->
              entries.put(
                  String.valueOf(plain(key, map.keyType())), plain(entry, map.valueType())));
      return entries;
    }
    return scalar(value instanceof Timestamp old ? old.toInstant() : value);
  }

  private Object scalar(Object value) {
    if (value instanceof Instant instant) {
      return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(instant.atZone(zone));
    } else if (value instanceof LocalDateTime local) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(local);
    } else if (value instanceof byte[] bytes) {
      return "0x" + HexFormat.of().formatHex(bytes);
    }
    return value instanceof Number || value instanceof Boolean ? value : value.toString();
  }
}
