package io.calve.work;

import io.calve.error.ErrorCode;
import java.time.ZoneId;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.sql.SparkSession;

/** Reads the settings of a Spark session. */
public final class Settings {
  private Settings() {}

  /** The zone of a timestamp that names none. */
  public static ZoneId zone(SparkSession spark) {
    return ZoneId.of(spark.conf().get("spark.sql.session.timeZone"), ZoneId.SHORT_IDS);
  }

  static long number(SparkSession spark, String key, long least, long otherwise) {
    String text = spark.conf().get(key, Long.toString(otherwise));
    long value = NumberUtils.toLong(text.strip(), -1);
    if (value < least) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "The setting %s cannot be '%s'. Set it to a whole number, at least %d.",
          key, text, least);
    }
    return value;
  }
}
