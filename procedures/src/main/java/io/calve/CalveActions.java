package io.calve;

import io.calve.catalog.Catalogs;
import io.calve.expire.ExpireByPolicy;
import io.calve.expire.ExplainRetention;
import org.apache.spark.sql.SparkSession;

/**
 * Calve's procedures as fluent Java actions. They need no SQL extension. Table names resolve as in
 * {@code SELECT}, and every refusal or failure is a {@link io.calve.error.CalveException}.
 */
public final class CalveActions {
  private final Catalogs catalogs;

  private CalveActions(Catalogs catalogs) {
    this.catalogs = catalogs;
  }

  /** The actions for a session, on the catalogs that it has configured. */
  public static CalveActions get(SparkSession spark) {
    return new CalveActions(Catalogs.of(spark, null));
  }

  /** Applies a retention policy to a table, or to every table of {@code ns.*}. */
  public ExpireByPolicy expireByPolicy(String table) {
    return new ExpireByPolicy(catalogs, table);
  }

  /** Tells which snapshots of a table a retention policy keeps, and why. */
  public ExplainRetention explainRetention(String table) {
    return new ExplainRetention(catalogs, table);
  }
}
