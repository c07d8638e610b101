package io.calve.text;

import io.calve.error.ErrorCode;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Period;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Durations as text: {@code 7d}, {@code 7 days}, {@code 1h 30m}, {@code P7D}. */
public final class Durations {
  /** Longer ones are refused, so that adding one to a time in milliseconds cannot overflow. */
  private static final Duration LONGEST = Duration.ofDays(3_650_000);

  private static final Pattern TERM =
      Pattern.compile("\\G\\s*+(\\d{1,18}(?:\\.\\d{1,9})?)\\s*+([a-z]++),?");

  /** Many tools read {@code 6M} as months. In ISO 8601 the place of an M says which it is. */
  private static final Pattern UPPER_CASE_M = Pattern.compile("(?<![A-Za-z])M(?![A-Za-z])");

  private Durations() {}

  /**
   * Parses a duration that is not negative.
   *
   * @param subject what the text was given for, such as "expires_in"
   */
  public static Duration parse(String subject, String text) {
    String typed =
        Keywords.normalize(text).replaceFirst("^interval\\s", "").replace("'", " ").strip();
    if (!typed.matches("(?s)-?p.*") && UPPER_CASE_M.matcher(text).find()) {
      throw ErrorCode.INVALID_DURATION.exception(
          "%s cannot be '%s': an upper-case M could mean months or minutes. Write minutes as '6m'"
              + " or '6 min', and months in days, as '180d' or '180 days'.",
          subject, text);
    }
    Duration duration = typed.startsWith("p") ? parseIso(typed) : parseTerms(typed);
    if (duration == null || duration.isNegative() || duration.compareTo(LONGEST) > 0) {
      throw ErrorCode.INVALID_DURATION.exception(
          "%s cannot be '%s': %s. Write a duration such as '7d', '36h', '90 min' or 'P7D'.",
          subject, text, fault(typed));
    }
    return duration;
  }

  /** A short text that {@link #parse} reads back, to the millisecond. */
  public static String format(Duration duration) {
    long rest = duration.toMillis();
    StringBuilder text = new StringBuilder();
    for (String unit : new String[] {"d", "h", "m", "s", "ms"}) {
      long count = rest / millisIn(unit);
      rest %= millisIn(unit);
      if (count != 0) {
        text.append(count).append(unit).append(' ');
      }
    }
    return text.isEmpty() ? "0s" : text.toString().strip();
  }

  private static String fault(String typed) {
    if (typed.matches("[0-9.]+")) {
      return "a bare number has no unit";
    }
    if (typed.startsWith("-") || typed.startsWith("p-") || typed.startsWith("pt-")) {
      return "it is negative";
    }
    return typed.matches("(?s).*\\d\\s*(mo|mons?|months?|y|yrs?|years?)|p\\d+[my]")
        ? "months and years have no fixed length, so give days"
        : "it is not a duration of at most 10,000 years";
  }

  private static @Nullable Duration parseIso(String typed) {
    try {
      return typed.matches("p\\d+w")
          ? Duration.ofDays(Period.parse(typed).getDays())
          : Duration.parse(typed);
    } catch (DateTimeParseException | ArithmeticException e) {
      return null;
    }
  }

  private static @Nullable Duration parseTerms(String typed) {
    Matcher term = TERM.matcher(typed);
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    while (term.find() && millisIn(term.group(2)) > 0) {
      BigDecimal unit = BigDecimal.valueOf(millisIn(term.group(2)));
      millis = millis.add(new BigDecimal(term.group(1)).multiply(unit));
      end = term.end();
    }
    boolean whole = end > 0 && end == typed.length();
    return whole && millis.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) < 0
        ? Duration.ofMillis(millis.longValue())
        : null;
  }

  private static long millisIn(String unit) {
    return switch (unit) {
      case "ms", "milli", "millis", "millisecond", "milliseconds" -> 1;
      case "s", "sec", "secs", "second", "seconds" -> 1_000;
      case "m", "min", "mins", "minute", "minutes" -> 60_000;
      case "h", "hr", "hrs", "hour", "hours" -> 3_600_000;
      case "d", "day", "days" -> 86_400_000;
      case "w", "wk", "wks", "week", "weeks" -> 604_800_000;
      default -> 0;
    };
  }
}
