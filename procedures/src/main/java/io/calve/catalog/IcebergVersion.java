package io.calve.catalog;

import io.calve.error.ErrorCode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.IcebergBuild;

/** Refuses an Iceberg that is too old, before a missing method could stop a call half way. */
public final class IcebergVersion {
  private static final int OLDEST_MINOR = 10;
  private static final Pattern FIRST_MAJOR = Pattern.compile("^([01])\\.(\\d{1,3})\\.");

  private IcebergVersion() {}

  /** Checks Spark first, because it decides which of Iceberg's runtime jars is the right one. */
  public static void check() {
    SparkLine.check();
    try {
      check(IcebergBuild.version());
    } catch (NoClassDefFoundError e) {
      throw ErrorCode.UNSUPPORTED_ICEBERG_VERSION.exception(
          "Calve cannot find Iceberg. Add iceberg-spark-runtime-%s, 1.10 or newer, to Spark"
              + " in the same way as Calve's jar.",
          SparkLine.ofJar().suffix());
    }
  }

  /** Whether the running Iceberg is known to be at least version 1.{@code minor}. */
  public static boolean isAtLeast(int minor) {
    Matcher parts = FIRST_MAJOR.matcher(IcebergBuild.version());
    return parts.find() && parts.group(1).equals("1") && Integer.parseInt(parts.group(2)) >= minor;
  }

  // A vendor's build may not state its version; that is no reason to refuse it.
  static void check(String version) {
    Matcher parts = FIRST_MAJOR.matcher(version);
    if (parts.find()
        && (parts.group(1).equals("0") || Integer.parseInt(parts.group(2)) < OLDEST_MINOR)) {
      throw ErrorCode.UNSUPPORTED_ICEBERG_VERSION.exception(
          "Calve needs Iceberg 1.10 or newer, and this Spark has %s. Upgrade"
              + " iceberg-spark-runtime-%s.",
          version, SparkLine.ofJar().suffix());
    }
  }
}
