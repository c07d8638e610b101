package io.calve.transaction;

import io.calve.error.ErrorCode;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.SparkSQLProperties;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Where a session's write-audit-publish settings send its writes, by the rules of Spark's own
 * INSERT.
 */
public final class AuditSession {
  private AuditSession() {}

  /**
   * The branch that new rows go to: the given one, the session's, or main. Refuses a session that
   * stages its writes.
   *
   * @param what completes "Cannot ..."
   */
  public static String branch(
      SparkSession spark, TableMetadata table, @Nullable String given, String what) {
    if (given != null) {
      return given;
    }
    refuse(
        spark,
        table,
        SparkSQLProperties.WAP_ID,
        what,
        "Use spark.wap.branch or the argument branch, or unset it");
    return setting(spark, table, SparkSQLProperties.WAP_BRANCH).orElse(SnapshotRef.MAIN_BRANCH);
  }

  /** Refuses a session whose writes stay off main, for a change that can only go there. */
  public static void requireMain(SparkSession spark, TableMetadata table, String what) {
    for (String key : List.of(SparkSQLProperties.WAP_ID, SparkSQLProperties.WAP_BRANCH)) {
      refuse(spark, table, key, what, "Unset it");
    }
  }

  private static void refuse(
      SparkSession spark, TableMetadata table, String key, String what, String wayOut) {
    if (setting(spark, table, key).isPresent()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot %s while the session has %s: the change would reach main without an audit. %s"
              + " for this call.",
          what, key, wayOut);
    }
  }

  private static Optional<String> setting(SparkSession spark, TableMetadata table, String key) {
    return Optional.ofNullable(spark.conf().get(key, null))
        .filter(
            unused -> table.propertyAsBoolean(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, false));
  }
}
