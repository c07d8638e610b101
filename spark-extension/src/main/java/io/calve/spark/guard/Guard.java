package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.IcebergVersion;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** The check rule. It reads the catalog only for the few statements that could do harm. */
public final class Guard extends AbstractFunction1<LogicalPlan, BoxedUnit> {
  // By name, so that Iceberg's classes are not needed where Iceberg is not installed.
  private static final Set<String> DROPS =
      Set.of(
          "DropTable", "DropTableCommand", "DropNamespace", "DropDatabaseCommand", "RenameTable");
  private static final Set<String> PROPERTY_CHANGES =
      Set.of(
          "SetTableProperties",
          "UnsetTableProperties",
          "SetTableLocation",
          "ReplaceTable",
          "ReplaceTableAsSelect");
  private static final Set<String> TAG_CHANGES = Set.of("DropTag", "CreateOrReplaceTag");

  private final SparkSession spark;

  public Guard(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public BoxedUnit apply(LogicalPlan plan) {
    if (DROPS.contains(plan.nodeName()) && hasIceberg()) {
      new DropGuard(Catalogs.of(spark, null)).check(plan);
    } else if (TAG_CHANGES.contains(plan.nodeName()) && hasIceberg()) {
      new TagGuard(Catalogs.of(spark, null)).check(plan);
    }
    if (PROPERTY_CHANGES.contains(plan.nodeName()) && hasIceberg()) {
      new PropertyGuard(Catalogs.of(spark, null)).check(plan);
    }
    if (PolicyGuard.STATEMENTS.contains(plan.nodeName()) && hasIceberg()) {
      new PolicyGuard(Catalogs.of(spark, null)).check(plan);
    }
    return BoxedUnit.UNIT;
  }

  static TableName nameOf(CatalogPlugin catalog, Identifier table) {
    return new NamespaceName(catalog.name(), List.of(table.namespace())).table(table.name());
  }

  static boolean hasIceberg() {
    try {
      IcebergVersion.check();
      return true;
    } catch (CalveException e) {
      return false;
    }
  }
}
