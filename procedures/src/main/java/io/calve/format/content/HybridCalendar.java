package io.calve.format.content;

import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.TimeZone;
import java.util.function.Function;
import org.apache.iceberg.util.DateTimeUtil;
import org.jspecify.annotations.Nullable;

/**
 * The calendar of Hive and of Spark 2: Julian before 1582, and without local mean time before 1900.
 * Iceberg reads every value as proleptic Gregorian, so the oldest ones would shift.
 */
public final class HybridCalendar {
  public static final int FIRST_COMMON_DAY = (int) LocalDate.of(1582, 10, 15).toEpochDay();
  static final long FIRST_COMMON_MICROS =
      DateTimeUtil.microsFromInstant(Instant.parse("1900-01-01T00:00:00Z"));

  private static final long MICROS_PER_DAY = 86_400_000_000L;

  private HybridCalendar() {}

  /** The writer's zone, if the metadata says that Spark wrote these values in this calendar. */
  public static @Nullable ZoneId ofSpark(
      Function<String, @Nullable String> metadata, boolean int96) {
    String version = metadata.apply("org.apache.spark.version");
    String flag = int96 ? "org.apache.spark.legacyINT96" : "org.apache.spark.legacyDateTime";
    if (version == null
        || (version.compareTo(int96 ? "3.1.0" : "3.0.0") >= 0 && metadata.apply(flag) == null)) {
      return null;
    }
    String zone = metadata.apply("org.apache.spark.timeZone");
    return (zone == null ? TimeZone.getDefault() : TimeZone.getTimeZone(zone)).toZoneId();
  }

  /** Whether a date or timestamp, and every later one, means the same in both calendars. */
  public static boolean isModern(@Nullable Object value) {
    return (value instanceof Integer day && day >= FIRST_COMMON_DAY)
        || (value instanceof Long micros && micros >= FIRST_COMMON_MICROS);
  }

  /** The Gregorian date or timestamp that reads the same as this one does on a hybrid calendar. */
  public static Object toGregorian(Object value, ZoneId zone) {
    if (isModern(value)) {
      return value;
    } else if (value instanceof Integer day) {
      return (int) (rebase(day * MICROS_PER_DAY, ZoneOffset.UTC) / MICROS_PER_DAY);
    }
    return value instanceof Long micros ? (Object) rebase(micros, zone) : value;
  }

  private static long rebase(long micros, ZoneId zone) {
    Calendar hybrid = new GregorianCalendar(TimeZone.getTimeZone(zone));
    hybrid.setTimeInMillis(Math.floorDiv(micros, 1000));
    int year = hybrid.get(Calendar.YEAR);
    LocalDateTime local =
        LocalDateTime.of(
                hybrid.get(Calendar.ERA) == GregorianCalendar.BC ? 1 - year : year,
                hybrid.get(Calendar.MONTH) + 1,
                1,
                hybrid.get(Calendar.HOUR_OF_DAY),
                hybrid.get(Calendar.MINUTE),
                hybrid.get(Calendar.SECOND),
                Math.floorMod(micros, 1_000_000) * 1000)
            // Some Julian leap days do not exist in the Gregorian calendar: they roll over.
            .plusDays(hybrid.get(Calendar.DAY_OF_MONTH) - 1L);
    return DateTimeUtil.microsFromInstant(ZonedDateTime.of(local, zone).toInstant());
  }
}
