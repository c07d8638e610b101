package io.calve.catalog;

import static java.util.stream.Collectors.joining;

import io.calve.error.ErrorCode;
import java.util.List;
import org.apache.spark.package$;

/**
 * A minor version of Spark and the Scala that it was built with. Calve has one jar for each.
 *
 * @param spark such as {@code 4.1}
 * @param scala such as {@code 2.13}
 */
public record SparkLine(String spark, String scala) {
  private static final List<SparkLine> SUPPORTED =
      List.of(
          new SparkLine("3.5", "2.12"), new SparkLine("4.0", "2.13"), new SparkLine("4.1", "2.13"));
  private static final SparkLine RUNNING = of(package$.MODULE$.SPARK_VERSION(), scalaVersion());

  /** The line of full versions, such as {@code 3.5.6-amzn-1} and {@code 2.12.18}. */
  static SparkLine of(String sparkVersion, String scalaVersion) {
    return new SparkLine(minor(sparkVersion), minor(scalaVersion));
  }

  /** The line that this jar is for. */
  public static SparkLine ofJar() {
    return BuiltFor.LINE;
  }

  /** Refuses another Spark than this jar's, before a missing method could stop a call. */
  public static void check() {
    ofJar().requireToBe(RUNNING);
  }

  void requireToBe(SparkLine running) {
    if (equals(running)) {
      return;
    }
    String remedy =
        SUPPORTED.contains(running)
            ? "Use calve-spark-" + running.suffix() + " instead."
            : "Calve has no jar for it, only for "
                + SUPPORTED.stream().map(SparkLine::toString).collect(joining(", "))
                + ".";
    throw ErrorCode.WRONG_SPARK_VERSION.exception(
        "This jar, calve-spark-%s, is for %s, but it was loaded into %s. %s",
        suffix(), this, running, remedy);
  }

  /** How the names of Calve's and Iceberg's jars for this line end, such as {@code 4.1_2.13}. */
  public String suffix() {
    return spark + "_" + scala;
  }

  @Override
  public String toString() {
    return "Spark " + spark + " (Scala " + scala + ")";
  }

  private static String minor(String version) {
    return version.replaceFirst("^(\\d+\\.\\d+).*", "$1");
  }

  // By reflection, so that this module links against no Scala class.
  private static String scalaVersion() {
    try {
      return (String)
          Class.forName("scala.util.Properties").getMethod("versionNumberString").invoke(null);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("Spark's Scala library is missing", e);
    }
  }
}
