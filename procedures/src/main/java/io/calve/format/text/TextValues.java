package io.calve.format.text;

import io.calve.format.Problem.Kind;
import io.calve.format.content.ValueType;
import io.calve.format.schema.ExactNumbers;
import io.calve.format.schema.TextType;
import io.calve.format.text.TextRecords.Literal;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.text.DecimalFormatSymbols;
import java.util.Base64;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads one value of a text file as a column's type, and only if it arrives exactly. */
final class TextValues {
  private static final String EXPONENT = "([eE][+-]?\\d{1,3})?";
  private static final Pattern PLAIN = Pattern.compile("[+-]?(\\d+\\.?\\d*|\\.\\d+)" + EXPONENT);
  private static final Pattern THOUSAND = Pattern.compile("[+-]?[1-9]\\d{0,2}\\.\\d{3}");

  /** A code such as 00501, +4930 or 12E3 is no number for a new table. */
  private static final Pattern CANONICAL =
      Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+([eE][+-]?\\d+)?|[eE][+-]\\d+)?");

  private static final int LONGEST_NUMBER = 1000;
  private static final int DIGITS_OF_DOUBLE = 15;
  private static final int DIGITS_OF_FLOAT = 6;
  private static final Misfit NO_NUMBER =
      new Misfit(Kind.NUMBER, "holds no number in the expected form");

  private static final Misfit NO_BOOLEAN = other(Types.BooleanType.get());

  /** Why a value cannot go into a column. */
  record Misfit(Kind kind, String finding) {}

  private final TextFormat format;
  private final TextTimes times;
  private final Map<String, Double> notFinite = new HashMap<>();
  private final @Nullable Pattern local;
  private final char decimalSign;

  /** Files with semicolons mostly come from where 1.234 is a whole number. */
  private final boolean doubtsDots;

  TextValues(TextFormat format) {
    this.format = format;
    Locale locale = locale(format.get("locale", "en-US"));
    this.times = new TextTimes(format, locale);
    DecimalFormatSymbols symbols = DecimalFormatSymbols.getInstance(locale);
    this.decimalSign = symbols.getDecimalSeparator();
    this.local = format.options().containsKey("locale") ? numbersWith(symbols) : null;
    this.doubtsDots = local == null && format.get("sep", ",").equals(";");
    Stream.of("NaN", format.get("nanValue", "nan"))
        .forEach(word -> notFinite.put(word, Double.NaN));
    Stream.of("Infinity", "+Infinity", "Inf", format.get("positiveInf", "inf"))
        .forEach(word -> notFinite.put(word, Double.POSITIVE_INFINITY));
    Stream.of("-Infinity", "-Inf", format.get("negativeInf", "-inf"))
        .forEach(word -> notFinite.put(word, Double.NEGATIVE_INFINITY));
  }

  static Locale locale(String tag) {
    return Locale.forLanguageTag(tag.replace('_', '-'));
  }

  /** Also of the spaces that do not break, which spreadsheets leave. */
  static String strip(String text) {
    return StringUtils.strip(text.strip(), " \u00a0");
  }

  /**
   * Iceberg's internal form of the value, null for a blank one, or a {@link Misfit}. A column of
   * text takes an object or an array as its JSON.
   */
  @Nullable Object parse(Type type, Object value) {
    boolean isNested = !(value instanceof String || value instanceof Literal);
    if (type.typeId() == TypeID.STRING) {
      return isNested ? JsonRecords.text(value) : value.toString();
    } else if (isNested) {
      return other(type);
    }
    String text = value.toString().strip();
    if (text.isEmpty() && type.typeId() != TypeID.BINARY) {
      return null;
    }
    return switch (type.typeId()) {
      case INTEGER, LONG, DECIMAL, FLOAT, DOUBLE -> number(type, text, value instanceof Literal);
      case BOOLEAN ->
          Objects.<Object>requireNonNullElse(BooleanUtils.toBooleanObject(text), NO_BOOLEAN);
      case DATE -> times.date(text);
      case TIMESTAMP -> times.timestamp(text, ((Types.TimestampType) type).shouldAdjustToUTC());
      case UUID ->
          text.matches("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}")
              ? UUID.fromString(text)
              : other(type);
      case BINARY, FIXED -> value instanceof String whole ? bytes(type, whole) : other(type);
      default -> other(type);
    };
  }

  /** The type that a value suggests for a new column. */
  TextType suggestedBy(Object value) {
    boolean isLiteral = value instanceof Literal;
    String text = value.toString().strip();
    if (!format.isOn("inferSchema", true) || format.isOn("primitivesAsString", false)) {
      return TextType.TEXT;
    } else if (text.isEmpty() && !format.isJson()) {
      return TextType.ONLY_NULLS;
    } else if (isLiteral || !format.isJson()) {
      String number = plain(text, isLiteral);
      if (number != null) {
        return isLiteral || CANONICAL.matcher(number).matches() ? ofNumber(number) : TextType.TEXT;
      } else if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
        return TextType.BOOLEAN;
      } else if (isLiteral) {
        return TextType.DOUBLE;
      }
    }
    if (infers("dateFormat") && times.isDay(text)) {
      return TextType.DATE;
    }
    return infers("timestampFormat") && times.timestamp(text, true) instanceof Long
        ? TextType.TIMESTAMP
        : TextType.TEXT;
  }

  static Misfit other(Type type) {
    return new Misfit(
        Kind.VALUE_WOULD_CHANGE, "holds a value that is not " + ValueType.label(type));
  }

  private boolean infers(String option) {
    return !format.isJson() || format.options().containsKey(option);
  }

  private static TextType ofNumber(String number) {
    if (StringUtils.containsAny(number, ".eE")) {
      return floating(number, false) == null ? TextType.TEXT : TextType.DOUBLE;
    } else if (number.length() <= DIGITS_OF_DOUBLE) {
      return TextType.SMALL;
    }
    return new BigInteger(number).bitLength() < Long.SIZE ? TextType.LONG : TextType.TEXT;
  }

  private Object number(Type type, String text, boolean isLiteral) {
    TypeID id = type.typeId();
    boolean isFloating = id == TypeID.FLOAT || id == TypeID.DOUBLE;
    String number = plain(text, isLiteral);
    if (number == null) {
      Double special = isFloating ? notFinite.get(text) : null;
      return special == null
          ? NO_NUMBER
          : id == TypeID.FLOAT ? (Object) special.floatValue() : special;
    }
    Object exact;
    if (isFloating) {
      exact = floating(number, id == TypeID.FLOAT);
    } else if (id == TypeID.LONG
        && number.length() <= DIGITS_OF_DOUBLE
        && StringUtils.isNumeric(number)) {
      exact = Long.valueOf(number);
    } else {
      BigDecimal decimal = new BigDecimal(number);
      // A spreadsheet shortens a long whole number to the likes of 1.23457E+15.
      boolean isShortened = decimal.scale() < 0 && decimal.precision() > 1 && !isLiteral;
      exact = isShortened ? null : ExactNumbers.convert(decimal, type);
    }
    return exact != null
        ? exact
        : new Misfit(
            Kind.VALUE_WOULD_CHANGE,
            "holds a value that " + ValueType.label(type) + " would change");
  }

  /** The number as Java spells it, or null if the text is none. */
  private @Nullable String plain(String text, boolean isLiteral) {
    int digits = 0;
    int dots = 0;
    for (int i = text.startsWith("-") ? 1 : 0; i < text.length() && dots < 2; i++) {
      char each = text.charAt(i);
      digits += each >= '0' && each <= '9' ? 1 : 0;
      dots += each == '.' ? 1 : each >= '0' && each <= '9' ? 0 : 2;
    }
    if (text.length() > LONGEST_NUMBER
        || (doubtsDots && dots > 0 && THOUSAND.matcher(text).matches())) {
      return null;
    } else if (local == null || isLiteral || dots == 0) {
      return (digits > 0 && dots < 2) || PLAIN.matcher(text).matches() ? text : null;
    }
    return local.matcher(text).matches()
        ? text.replaceAll("[^-+\\deE" + decimalSign + "]", "").replace(decimalSign, '.')
        : null;
  }

  /** Null unless it has the same digits, as far as the text gives any. */
  private static @Nullable Object floating(String number, boolean isFloat) {
    Number value = isFloat ? (Number) Float.valueOf(number) : (Number) Double.valueOf(number);
    if (number.length() <= (isFloat ? DIGITS_OF_FLOAT : DIGITS_OF_DOUBLE)
        && number.indexOf('e') < 0
        && number.indexOf('E') < 0) {
      return value;
    } else if (Double.isInfinite(value.doubleValue())) {
      return null;
    }
    BigDecimal written = new BigDecimal(number).stripTrailingZeros();
    return written.compareTo(new BigDecimal(value.toString())) == 0
            || written.compareTo(
                    new BigDecimal(value.doubleValue()).round(new MathContext(written.precision())))
                == 0
        ? value
        : null;
  }

  /** As in Spark, JSON has them in Base64. */
  private Object bytes(Type type, String text) {
    try {
      byte[] bytes =
          format.isJson()
              ? Base64.getDecoder().decode(text)
              : text.getBytes(StandardCharsets.UTF_8);
      return type instanceof Types.FixedType fixed && fixed.length() != bytes.length
          ? other(type)
          : ByteBuffer.wrap(bytes);
    } catch (IllegalArgumentException e) {
      return new Misfit(Kind.VALUE_WOULD_CHANGE, "holds text that is not Base64");
    }
  }

  /** Groups must be whole, so that 1.5 does not pass for 15 where a dot sets thousands apart. */
  private static Pattern numbersWith(DecimalFormatSymbols symbols) {
    char sign = symbols.getGroupingSeparator();
    String group =
        Character.isSpaceChar(sign)
            ? "\\h"
            : sign == '\u2019' ? "['\u2019]" : Pattern.quote(String.valueOf(sign));
    String point = Pattern.quote(String.valueOf(symbols.getDecimalSeparator()));
    return Pattern.compile(
        "[+-]?(?="
            + point
            + "?\\d)(\\d*|[1-9]\\d{0,2}("
            + group
            + "\\d{3})+)("
            + point
            + "\\d*)?"
            + EXPONENT);
  }
}
