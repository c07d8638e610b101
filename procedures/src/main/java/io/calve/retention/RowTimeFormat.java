package io.calve.retention;

import io.calve.text.Keywords;
import java.io.Serializable;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Year;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * {@code row-time-format}: how a text or a number stands for a time. One that names a whole hour,
 * day, month or year is old only once all of that is.
 *
 * @param pattern empty for ISO 8601
 */
public record RowTimeFormat(String pattern) implements Serializable {
  static final RowTimeFormat ISO = new RowTimeFormat("");

  private static final Map<String, ChronoUnit> EPOCHS =
      Map.of("epoch-seconds", ChronoUnit.SECONDS, "epoch-millis", ChronoUnit.MILLIS);
  private static final Pattern STARTS_WITH_DATE =
      Pattern.compile("(?:yyyy|uuuu)[-/._]?MM[-/._]?dd(?![dD])");
  private static final Map<String, DateTimeFormatter> PARSERS = new ConcurrentHashMap<>();
  private static final LocalDateTime SAMPLE = LocalDateTime.of(2001, 11, 22, 13, 44, 55);

  /** Refuses a pattern that does not give a time back. */
  static RowTimeFormat of(Setting setting) {
    String word = Keywords.normalize(setting.text());
    if (EPOCHS.containsKey(word) || word.matches("iso([ -]?8601)?")) {
      return EPOCHS.containsKey(word) ? new RowTimeFormat(word) : ISO;
    }
    RowTimeFormat format = new RowTimeFormat(setting.text().strip());
    try {
      String sample = format.parser().format(SAMPLE.atZone(ZoneOffset.UTC));
      TemporalAccessor parsed = format.parser().parse(sample);
      // Such slips as yyyymmdd or YYYYMMDD leave fields that add up to no time.
      boolean hasHoles =
          parsed.query(TemporalQueries.localTime()) == null
              && (parsed.isSupported(ChronoField.MINUTE_OF_HOUR)
                  || parsed.isSupported(ChronoField.HOUR_OF_AMPM)
                  || (parsed.query(TemporalQueries.localDate()) == null
                      && parsed.isSupported(ChronoField.DAY_OF_MONTH)));
      if (!hasHoles && format.isBefore(sample, Instant.MAX, SAMPLE.plusYears(1))) {
        return format;
      }
    } catch (IllegalArgumentException | DateTimeException notAPattern) {
      // Refused below.
    }
    throw setting.refused(
        "Give a pattern such as yyyyMMdd or yyyy-MM-dd HH:mm:ss, or epoch-seconds, or epoch-millis");
  }

  /**
   * @param local the same limit, for a value that names no zone
   * @return false for a value that does not parse
   */
  public boolean isBefore(@Nullable Object value, Instant limit, LocalDateTime local) {
    String text = String.valueOf(value).strip();
    if (value instanceof Number && pattern.matches("[yuMdHms]+")) {
      text =
          text.length() == pattern.length() - 1 && !pattern.matches("[yu].*")
              ? "0" + text
              : text; // It has lost its first zero.
    }
    try {
      if (EPOCHS.containsKey(pattern)) {
        return Long.parseLong(text) < countAt(limit);
      }
      TemporalAccessor parsed =
          parser().parse(pattern.isEmpty() ? text.replaceFirst(" ", "T") : text);
      LocalDate date = parsed.query(TemporalQueries.localDate());
      LocalTime time = parsed.query(TemporalQueries.localTime());
      if (date == null) {
        LocalDate end =
            parsed.isSupported(ChronoField.MONTH_OF_YEAR)
                ? YearMonth.from(parsed).plusMonths(1).atDay(1)
                : Year.from(parsed).plusYears(1).atDay(1);
        return !end.isAfter(local.toLocalDate());
      } else if (time == null) {
        return date.isBefore(local.toLocalDate());
      }
      long rest =
          pattern.isEmpty() || pattern.contains("s") ? 0 : pattern.contains("m") ? 59 : 3599;
      return parsed.isSupported(ChronoField.INSTANT_SECONDS)
          ? Instant.from(parsed).plusSeconds(rest).isBefore(limit)
          : date.atTime(time).plusSeconds(rest).isBefore(local);
    } catch (DateTimeException | NumberFormatException e) {
      return false;
    }
  }

  /** The number that an instant is, if this is a count from 1970. */
  Optional<Long> asNumber(Instant limit) {
    return EPOCHS.containsKey(pattern) ? Optional.of(countAt(limit)) : Optional.empty();
  }

  /** A text that sorts after every value before a day, in any zone, if the values sort by date. */
  Optional<String> textAbove(LocalDate day) {
    Matcher date = STARTS_WITH_DATE.matcher(pattern.isEmpty() ? "uuuu-MM-dd" : pattern);
    return date.lookingAt()
        ? Optional.of(
            DateTimeFormatter.ofPattern(date.group(), Locale.ROOT).format(day.plusDays(3)))
        : Optional.empty();
  }

  private long countAt(Instant limit) {
    return Objects.requireNonNull(EPOCHS.get(pattern)).between(Instant.EPOCH, limit);
  }

  private DateTimeFormatter parser() {
    return PARSERS.computeIfAbsent(
        pattern,
        key -> {
          DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
          if (key.isEmpty()) {
            builder
                .append(DateTimeFormatter.ISO_LOCAL_DATE)
                .optionalStart()
                .appendLiteral('T')
                .append(DateTimeFormatter.ISO_LOCAL_TIME)
                .optionalStart()
                .parseLenient()
                .appendOffset("+HH", "Z");
          } else {
            builder.appendPattern(key).parseDefaulting(ChronoField.ERA, 1);
          }
          return builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
        });
  }
}
