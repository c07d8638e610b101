package io.calve.retention;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.Durations;
import io.calve.text.Keywords;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import org.apache.commons.lang3.math.NumberUtils;

/**
 * One value of a policy as it was written, and the ways to read it.
 *
 * @param place such as {@code in the call} or {@code on table prod.orders}
 */
record Setting(String key, String text, String place) {
  Duration duration() {
    return Durations.parse(key + ", set " + place + ",", text);
  }

  /** Empty for a word that turns the key off. */
  Optional<Duration> durationOrNone() {
    return List.of("none", "never", "unset").contains(Keywords.normalize(text))
        ? Optional.empty()
        : Optional.of(duration());
  }

  Duration millis() {
    long millis = NumberUtils.toLong(text.strip(), -1);
    if (millis < 0) {
      throw refused("Give a number of milliseconds");
    }
    return Duration.ofMillis(millis);
  }

  int count(int least) {
    int count = NumberUtils.toInt(text.strip(), -1);
    if (count < least) {
      throw refused("Give a whole number, at least " + least);
    }
    return count;
  }

  boolean truth() {
    return switch (Keywords.normalize(text)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw refused("Give true or false");
    };
  }

  ZoneId zone() {
    String name = text.strip();
    try {
      return ZoneId.of(
          ZoneId.getAvailableZoneIds().stream()
              .filter(name::equalsIgnoreCase)
              .findFirst()
              .orElseGet(() -> name.toUpperCase(Locale.ROOT)));
    } catch (DateTimeException e) {
      throw refused("Give a time zone such as 'UTC', 'Europe/Berlin' or '+05:30'");
    }
  }

  /** A percentage as a fraction of one, or empty for "never". */
  OptionalDouble share() {
    String typed = Keywords.normalize(text);
    if (typed.equals("never")) {
      return OptionalDouble.empty();
    }
    if (typed.matches("\\d{1,3}(\\.\\d{1,9})?\\s*%")) {
      double share = new BigDecimal(typed.replace("%", "").strip()).movePointLeft(2).doubleValue();
      if (share <= 1) {
        return OptionalDouble.of(share);
      }
    }
    throw refused("Give a share from '0%' to '100%', with the percent sign, or 'never'");
  }

  List<String> folders() {
    return Keywords.normalize(text).equals("none")
        ? List.of()
        : Arrays.stream(text.split(",", -1)).map(String::strip).filter(f -> !f.isEmpty()).toList();
  }

  CalveException refused(String remedy) {
    return ErrorCode.INVALID_POLICY.exception(
        "%s, set %s, cannot be '%s'. %s.", key, place, text, remedy);
  }

  String overrules(Setting called) {
    return ("The stored policy stands: %s '%s', set %s, keeps more than the call's %s '%s'."
            + " Pass force => true to keep less.")
        .formatted(key, text, place, called.key, called.text);
  }
}
