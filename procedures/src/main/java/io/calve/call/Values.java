package io.calve.call;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.Durations;
import io.calve.text.Keywords;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts a given value to what its parameter needs, never by a guess. */
final class Values {
  private Values() {}

  static String text(String argument, @Nullable Object value) {
    if (value instanceof String text && !text.isBlank()) {
      return text;
    }
    throw wrong(argument, value, "text that is not empty");
  }

  static List<String> texts(String argument, Object value) {
    return value instanceof List<?> list
        ? list.stream().map(element -> text(argument, element)).toList()
        : List.of(text(argument, value));
  }

  static List<String> names(String argument, Object value) {
    List<String> names = texts(argument, value);
    if (names.isEmpty()) {
      throw wrong(argument, value, "at least one name or pattern");
    }
    return names;
  }

  /** Backticks keep a comma inside a name, and are left for whoever resolves the name. */
  static List<String> columns(String argument, Object value) {
    List<String> names = new ArrayList<>();
    for (String text : texts(argument, value)) {
      boolean quoted = false;
      int start = 0;
      for (int at = 0; at <= text.length(); at++) {
        if (at == text.length() || (text.charAt(at) == ',' && !quoted)) {
          names.add(text.substring(start, at).strip());
          start = at + 1;
        } else if (text.charAt(at) == '`') {
          quoted = !quoted;
        }
      }
    }
    if (names.isEmpty() || names.contains("")) {
      throw wrong(argument, value, "names of columns, such as 'id' or array('region', 'id')");
    }
    return List.copyOf(names);
  }

  static long whole(
      String argument,
      Object value) { // This also refuses a double, which cannot hold a snapshot id exactly.
    try {
      return Long.parseLong(value.toString().strip());
    } catch (NumberFormatException e) {
      throw wrong(argument, value, "a whole number");
    }
  }

  static int count(String argument, Object value) {
    long count = whole(argument, value);
    if (count < 0 || count > Integer.MAX_VALUE) {
      throw wrong(argument, value, "a whole number from 0 to " + Integer.MAX_VALUE);
    }
    return (int) count;
  }

  static boolean truth(String argument, Object value) {
    return switch (Keywords.normalize(value.toString())) {
      case "true" -> true;
      case "false" -> false;
      default -> throw wrong(argument, value, "true or false");
    };
  }

  static Duration duration(String argument, Object value) {
    return Durations.parse(argument, value.toString());
  }

  static Instant instant(String argument, Object value, ZoneId zone) {
    Object time = value instanceof String text ? parseTime(text.strip()) : value;
    if (time instanceof Instant instant) {
      return instant;
    } else if (time instanceof ZonedDateTime zoned) {
      return zoned.toInstant();
    } else if (time instanceof LocalDateTime local) {
      return local.atZone(zone).toInstant();
    } else if (time instanceof LocalDate date) {
      return date.atStartOfDay(zone).toInstant();
    }
    throw wrong(argument, value, "a timestamp, such as TIMESTAMP '2026-12-24 18:00:00'");
  }

  static Map<String, String> map(String argument, Object value, @Nullable String nullText) {
    if (!(value instanceof Map<?, ?> given)) {
      throw wrong(argument, value, "a map, such as map('key', 'value')");
    }
    Map<String, String> map = new LinkedHashMap<>();
    given.forEach(
        (key, entry) -> {
          Object content = entry == null ? nullText : entry;
          if (content == null || content instanceof Map || content instanceof List) {
            throw wrong("The value of '" + key + "' in " + argument, entry, "text");
          }
          map.put(text("A key of " + argument, key), plain(content));
        });
    return map;
  }

  private static String plain(Object value) {
    if (value instanceof Duration duration) {
      return Durations.format(duration);
    }
    return value instanceof BigDecimal decimal ? decimal.toPlainString() : value.toString();
  }

  private static @Nullable Object parseTime(String text) {
    try {
      return text.contains(":")
          ? DateTimeFormatter.ISO_DATE_TIME.parseBest(
              text.replaceFirst(" ", "T").replace(" UTC", "Z").replace(" ", ""),
              ZonedDateTime::from,
              LocalDateTime::from)
          : LocalDate.parse(text);
    } catch (DateTimeException e) {
      return null;
    }
  }

  // The content of a map or an array is not shown: properties may hold credentials.
  private static CalveException wrong(String argument, @Nullable Object value, String expected) {
    String shown = value instanceof String ? "'" + value + "'" : String.valueOf(value);
    if (value instanceof Map || value instanceof List) {
      shown = value instanceof Map ? "a map" : "an array";
    }
    return ErrorCode.INVALID_ARGUMENT.exception(
        "%s cannot be %s. Pass %s.", argument, value == null ? "NULL" : shown, expected);
  }
}
