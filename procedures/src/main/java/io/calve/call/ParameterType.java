package io.calve.call;

import io.calve.text.Keywords;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;

/**
 * The type of a parameter, and how a given value is checked against it. Values arrive as plain Java
 * ones, and every type also takes text, which is all that a command line has.
 *
 * @param label how the reference names it
 */
public record ParameterType<T>(String label, Shape shape, Reader<T> reader) {
  /** How many values a flag for it takes. */
  public enum Shape {
    SINGLE,
    SWITCH,
    LIST,
    MAP
  }

  /** Converts the value of the named argument, or refuses it. */
  public interface Reader<T> {
    T read(String argument, Object value, ZoneId zone);
  }

  public static final ParameterType<String> TEXT =
      single("STRING", (name, v, zone) -> Values.text(name, v));

  /** Text that may be empty. */
  public static final ParameterType<String> ANY_TEXT =
      single("STRING", (name, v, zone) -> v instanceof String text ? text : Values.text(name, v));

  public static final ParameterType<Long> BIGINT =
      single("BIGINT", (name, v, zone) -> Values.whole(name, v));
  public static final ParameterType<Integer> COUNT =
      single("INT", (name, v, zone) -> Values.count(name, v));
  public static final ParameterType<Instant> TIMESTAMP = single("TIMESTAMP", Values::instant);
  public static final ParameterType<Duration> DURATION =
      single("INTERVAL or STRING", (name, v, zone) -> Values.duration(name, v));
  public static final ParameterType<Boolean> BOOLEAN =
      new ParameterType<>("BOOLEAN", Shape.SWITCH, (name, v, zone) -> Values.truth(name, v));

  /** One text or an array of them. A comma is part of a text, as paths and globs have them. */
  public static final ParameterType<List<String>> TEXTS =
      new ParameterType<>(
          "STRING or ARRAY<STRING>", Shape.LIST, (name, v, zone) -> Values.texts(name, v));

  /** The same, with at least one. */
  static final ParameterType<List<String>> NAMES =
      new ParameterType<>(TEXTS.label(), Shape.LIST, (name, v, zone) -> Values.names(name, v));

  /** Names of columns: an array of them, or one text with commas between them. */
  public static final ParameterType<List<String>> COLUMNS =
      new ParameterType<>(TEXTS.label(), Shape.LIST, (name, v, zone) -> Values.columns(name, v));

  /** Keys and values become text. A NULL value is refused. */
  public static final ParameterType<Map<String, String>> TEXT_MAP =
      new ParameterType<>(
          "MAP<STRING, STRING>", Shape.MAP, (name, v, zone) -> Values.map(name, v, null));

  /** A map in which a NULL value stands for {@code nullText}. */
  public static ParameterType<Map<String, String>> textMap(String nullText) {
    return new ParameterType<>(
        TEXT_MAP.label(), Shape.MAP, (name, v, zone) -> Values.map(name, v, nullText));
  }

  /** One of an enum's constants, in any letter case. */
  public static <E extends Enum<E>> ParameterType<E> keyword(Class<E> type) {
    return single(
        "'" + String.join("', '", Keywords.of(type)) + "'",
        (name, v, zone) -> Keywords.parse(type, name, Values.text(name, v)));
  }

  private static <T> ParameterType<T> single(String label, Reader<T> reader) {
    return new ParameterType<>(label, Shape.SINGLE, reader);
  }

  /** The same, for an action that takes the word. */
  public static <E extends Enum<E>> ParameterType<String> word(Class<E> type) {
    return single(
        keyword(type).label, (name, v, zone) -> keyword(type).reader.read(name, v, zone).name());
  }
}
