package io.calve.spark.guard;

import io.calve.spark.Seqs;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Sends each ALTER that names or changes a column of an Iceberg table through {@link
 * io.calve.register.ColumnChange}. It is an optimizer rule, so Spark has checked the statement, and
 * an EXPLAIN of it runs nothing. Writes that may add columns go to {@link MergeSchemaGuard}.
 */
public final class ColumnGuard extends Rule<LogicalPlan> {
  private static final Set<String> CHANGES =
      Set.of("AddColumns", "RenameColumn", "ReplaceColumns", "AlterColumn", "AlterColumns");

  private final SparkSession spark;

  public ColumnGuard(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan instanceof V2WriteCommand write
        && write.table() instanceof DataSourceV2Relation written
        && written.skipSchemaResolution()
        && Guard.hasIceberg()) {
      new MergeSchemaGuard(spark).check(write, written);
    }
    // By name, so that Iceberg's classes are not needed where Iceberg is not installed.
    if (CHANGES.contains(plan.nodeName())
        && plan.children().head() instanceof ResolvedTable target
        && target.table().getClass().getName().startsWith("org.apache.iceberg.")
        && !(target.catalog() instanceof ColumnCheckingCatalog)
        && Guard.hasIceberg()
        && StrictGuards.areOn(spark)) {
      ResolvedTable guarded =
          new ResolvedTable(
              new ColumnCheckingCatalog(spark, target.catalog()),
              target.identifier(),
              target.table(),
              target.outputAttributes());
      return plan.withNewChildren(Seqs.of(List.<LogicalPlan>of(guarded)));
    }
    return plan;
  }
}
