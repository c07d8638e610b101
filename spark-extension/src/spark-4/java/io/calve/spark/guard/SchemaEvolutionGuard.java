package io.calve.spark.guard;

import io.calve.format.names.NamesInFiles;
import io.calve.spark.Seqs;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MergeIntoTable;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import scala.Option;

/**
 * Guards the columns that MERGE WITH SCHEMA EVOLUTION adds. Spark alters the table in the middle of
 * resolving the statement, where no rule can step in. So this earlier rule resolves a copy of the
 * statement first, against a {@link ColumnGuard.ColumnCheckingCatalog}, and Spark then finds
 * nothing to add.
 */
public final class SchemaEvolutionGuard extends Rule<LogicalPlan> {
  private final SparkSession spark;

  public SchemaEvolutionGuard(SparkSession spark) {
    this.spark = spark;
  }

  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    if (plan.exists(SchemaEvolutionGuard::mayEvolve)
        && Guard.hasIceberg()
        && StrictGuards.areOn(spark)) {
      LogicalPlan checked = withCheckedTargets(plan);
      if (!checked.fastEquals(plan)) {
        resolve(checked);
      }
    }
    return plan;
  }

  private static boolean mayEvolve(LogicalPlan plan) {
    return plan instanceof MergeIntoTable merge
        && merge.withSchemaEvolution()
        && !merge.targetTable().resolved();
  }

  private LogicalPlan withCheckedTargets(LogicalPlan plan) {
    if (!(mayEvolve(plan) && plan instanceof MergeIntoTable merge)) {
      return plan.mapChildren(this::withCheckedTargets);
    }
    LogicalPlan target = resolve(merge.targetTable());
    LogicalPlan checked = withCheckingCatalog(target);
    return checked.fastEquals(target)
        ? plan
        : plan.withNewChildren(Seqs.of(List.of(checked, merge.sourceTable())));
  }

  private LogicalPlan withCheckingCatalog(LogicalPlan target) {
    if (target instanceof SubqueryAlias) {
      return target.mapChildren(this::withCheckingCatalog);
    } else if (target instanceof DataSourceV2Relation relation
        && MergeSchemaGuard.tableOf(spark, relation)
            .filter(table -> NamesInFiles.concern(table.metadata()))
            .isPresent()) {
      TableCatalog catalog =
          new ColumnGuard.ColumnCheckingCatalog(spark, (TableCatalog) relation.catalog().get());
      return DataSourceV2Relation.create(
          relation.table(), Option.apply(catalog), relation.identifier());
    }
    return target;
  }

  private LogicalPlan resolve(LogicalPlan plan) {
    return spark.sessionState().analyzer().execute(plan);
  }
}
