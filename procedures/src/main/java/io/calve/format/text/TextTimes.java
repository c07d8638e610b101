package io.calve.format.text;

import io.calve.format.Problem.Kind;
import io.calve.format.text.TextValues.Misfit;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Reads dates and timestamps, in ISO's form or by a pattern, with no field left out or bent. */
final class TextTimes {
  private static final String SHAPE = "0000-00-00T00:00:00.000000";
  private static final int DAY = SHAPE.indexOf('T');
  private static final int SECOND = SHAPE.indexOf('.');
  private static final DateTimeFormatter ISO =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .appendPattern("[['T'][' ']")
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .appendPattern("[' '][XXX][XX][X][VV]]")
          .toFormatter(Locale.US)
          .withResolverStyle(ResolverStyle.STRICT);

  private final ZoneId zone;
  private final TextFormat format;
  private final DateTimeFormatter dates;
  private final DateTimeFormatter instants;
  private final DateTimeFormatter localTimes;

  TextTimes(TextFormat format, Locale locale) {
    Function<String, Optional<DateTimeFormatter>> option =
        name ->
            Optional.ofNullable(format.options().get(name))
                .map(pattern -> formatter(pattern, locale));
    this.zone = ZoneId.of(format.get("timeZone", format.sessionZone().getId()), ZoneId.SHORT_IDS);
    this.format = format;
    this.dates = option.apply("dateFormat").orElse(ISO);
    this.instants = option.apply("timestampFormat").orElse(ISO);
    this.localTimes = option.apply("timestampNTZFormat").orElse(instants);
  }

  static DateTimeFormatter formatter(String pattern, Locale locale) {
    return new DateTimeFormatterBuilder()
        .parseCaseInsensitive()
        .appendPattern(pattern)
        .parseDefaulting(ChronoField.ERA, 1)
        .toFormatter(locale)
        .withResolverStyle(ResolverStyle.STRICT);
  }

  /** Days since 1970, or a {@link Misfit}. */
  Object date(String text) {
    LocalDateTime usual = dates == ISO && text.length() == DAY ? usual(text) : null;
    if (usual != null) {
      return (int) usual.toLocalDate().toEpochDay();
    }
    TemporalAccessor parsed = parse(dates, text);
    if (parsed == null) {
      return new Misfit(
          Kind.DATE, "holds no date of the form " + format.get("dateFormat", "yyyy-MM-dd"));
    }
    LocalDateTime time = local(parsed);
    return time.toLocalTime().equals(LocalTime.MIDNIGHT)
        ? (Object) (int) time.toLocalDate().toEpochDay()
        : new Misfit(Kind.VALUE_WOULD_CHANGE, "holds a time of day, which a date would lose");
  }

  /** Microseconds since 1970, or a {@link Misfit}. */
  Object timestamp(String text, boolean isInstant) {
    DateTimeFormatter formatter = isInstant ? instants : localTimes;
    boolean inUtc = text.endsWith("Z") && text.length() > DAY + 1;
    LocalDateTime usual = formatter == ISO ? usual(inUtc ? StringUtils.chop(text) : text) : null;
    if (usual != null) {
      return micros(usual, inUtc ? ZoneOffset.UTC : null, isInstant);
    }
    TemporalAccessor parsed = parse(formatter, text);
    if (parsed == null) {
      String pattern = format.get("timestampFormat", "yyyy-MM-dd HH:mm:ss");
      return new Misfit(
          Kind.DATE,
          "holds no time of the form "
              + (isInstant ? pattern : format.get("timestampNTZFormat", pattern)));
    }
    ZoneId offset = parsed.query(TemporalQueries.offset());
    return micros(
        local(parsed), offset == null ? parsed.query(TemporalQueries.zone()) : offset, isInstant);
  }

  private Object micros(LocalDateTime time, @Nullable ZoneId named, boolean isInstant) {
    if (time.getNano() % 1000 != 0) {
      return new Misfit(
          Kind.VALUE_WOULD_CHANGE, "holds nanoseconds, and the table keeps only microseconds");
    } else if (!isInstant && named != null) {
      return new Misfit(
          Kind.VALUE_WOULD_CHANGE, "holds a time zone, which timestamp_ntz would lose");
    }
    List<ZoneOffset> offsets =
        isInstant
            ? (named == null ? zone : named).getRules().getValidOffsets(time)
            : List.of(ZoneOffset.UTC);
    return offsets.size() == 1
        ? (Object) (time.toEpochSecond(offsets.get(0)) * 1_000_000 + time.getNano() / 1000)
        : new Misfit(Kind.LOCAL_TIME, "holds a time that a change of the clocks skips or repeats");
  }

  /** Whether the text is a date and no more. */
  boolean isDay(String text) {
    TemporalAccessor parsed = parse(dates, text);
    return parsed != null && parsed.query(TemporalQueries.localTime()) == null;
  }

  /** Null unless it has the commonest of ISO's forms. A formatter is slow. */
  private static @Nullable LocalDateTime usual(String text) {
    int length = text.length();
    if (length != DAY && length != SECOND && (length < SECOND + 2 || length > SHAPE.length())) {
      return null;
    }
    int[] fields = new int[7];
    int field = 0;
    for (int i = 0; i < SHAPE.length(); i++) {
      char shape = SHAPE.charAt(i);
      char each = i < length ? text.charAt(i) : shape;
      if (shape == '0' && each >= '0' && each <= '9') {
        fields[field] = fields[field] * 10 + each - '0';
      } else if (each == shape || (shape == 'T' && each == ' ')) {
        field++;
      } else {
        return null;
      }
    }
    try {
      return LocalDateTime.of(
          fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6] * 1000);
    } catch (DateTimeException impossible) {
      return null;
    }
  }

  /** Null unless it has a whole date, and a whole time of day or none. A pattern may give less. */
  private static @Nullable TemporalAccessor parse(DateTimeFormatter formatter, String text) {
    try {
      TemporalAccessor parsed = formatter.parse(text);
      LocalDate date = parsed.query(TemporalQueries.localDate());
      boolean isWhole =
          parsed.query(TemporalQueries.localTime()) != null
              || !(parsed.isSupported(ChronoField.HOUR_OF_AMPM)
                  || parsed.isSupported(ChronoField.MINUTE_OF_HOUR)
                  || parsed.isSupported(ChronoField.SECOND_OF_MINUTE));
      return date != null && Math.abs(date.getYear()) <= 9999 && isWhole ? parsed : null;
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static LocalDateTime local(TemporalAccessor parsed) {
    return LocalDate.from(parsed)
        .atTime(
            Objects.requireNonNullElse(
                parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT));
  }
}
