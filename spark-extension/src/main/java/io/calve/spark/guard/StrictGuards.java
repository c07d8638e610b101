package io.calve.spark.guard;

import io.calve.error.ErrorCode;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.spark.sql.SparkSession;

/**
 * The setting that turns off every guard but those on purges, cascades and a pin's tag, for a
 * program that relies on the other statements. It never changes what Calve's own calls delete.
 */
final class StrictGuards {
  static final String SETTING = "spark.calve.guards";

  /** The last sentence of each refusal that the setting lifts. */
  static final String OVERRIDE = "To run the statement anyway, SET " + SETTING + "=false.";

  private StrictGuards() {}

  static boolean areOn(SparkSession spark) {
    String text = spark.conf().get(SETTING, "true");
    Boolean on = BooleanUtils.toBooleanObject(text.strip());
    if (on == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "The setting %s cannot be '%s'. Set it to true or false.", SETTING, text);
    }
    return on;
  }
}
