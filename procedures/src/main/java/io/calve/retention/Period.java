package io.calve.retention;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.temporal.IsoFields;
import java.util.Locale;
import java.util.OptionalLong;

/** A kind of calendar period. Periods of one kind are numbered consecutively. */
enum Period {
  DAILY(PolicyKey.KEEP_DAILY),
  WEEKLY(PolicyKey.KEEP_WEEKLY),
  MONTHLY(PolicyKey.KEEP_MONTHLY),
  YEARLY(PolicyKey.KEEP_YEARLY);

  /** Day 0 of the epoch is a Thursday, this many days into its ISO week. */
  private static final int EPOCH_WEEKDAY = 3;

  private final PolicyKey key;

  Period(PolicyKey key) {
    this.key = key;
  }

  PolicyKey key() {
    return key;
  }

  long numberAt(Instant instant, ZoneId zone) {
    return numberOf(LocalDate.ofInstant(instant, zone));
  }

  /** The first instant after the period, which is not midnight where the clocks skip that. */
  Instant end(long number, ZoneId zone) {
    return firstDay(number + 1).atStartOfDay(zone).toInstant();
  }

  String tag(long number) {
    LocalDate day = firstDay(number);
    return prefix()
        + switch (this) {
          case DAILY -> day.toString();
          case WEEKLY ->
              String.format(
                  Locale.ROOT,
                  "%d-W%02d",
                  day.get(IsoFields.WEEK_BASED_YEAR),
                  day.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR));
          case MONTHLY -> YearMonth.from(day).toString();
          case YEARLY -> Integer.toString(day.getYear());
        };
  }

  /** The period that a tag stands for, if it is spelled exactly as {@link #tag} spells it. */
  OptionalLong numberOfTag(String tag) {
    if (!tag.startsWith(prefix())) {
      return OptionalLong.empty();
    }
    String label = tag.substring(prefix().length());
    try {
      long number =
          numberOf(
              switch (this) {
                case DAILY -> LocalDate.parse(label);
                case WEEKLY -> LocalDate.parse(label + "-1", DateTimeFormatter.ISO_WEEK_DATE);
                case MONTHLY -> LocalDate.parse(label + "-01");
                case YEARLY -> LocalDate.parse(label + "-01-01");
              });
      return tag(number).equals(tag) ? OptionalLong.of(number) : OptionalLong.empty();
    } catch (DateTimeException notOurs) {
      return OptionalLong.empty();
    }
  }

  private String prefix() {
    return "calve-" + name().toLowerCase(Locale.ROOT) + "-";
  }

  private long numberOf(LocalDate day) {
    return switch (this) {
      case DAILY -> day.toEpochDay();
      case WEEKLY -> Math.floorDiv(day.toEpochDay() + EPOCH_WEEKDAY, 7);
      case MONTHLY -> day.getYear() * 12L + day.getMonthValue() - 1;
      case YEARLY -> day.getYear();
    };
  }

  private LocalDate firstDay(long number) {
    return switch (this) {
      case DAILY -> LocalDate.ofEpochDay(number);
      case WEEKLY -> LocalDate.ofEpochDay(number * 7 - EPOCH_WEEKDAY);
      case MONTHLY -> LocalDate.of(0, 1, 1).plusMonths(number);
      case YEARLY -> LocalDate.of(Math.toIntExact(number), 1, 1);
    };
  }
}
