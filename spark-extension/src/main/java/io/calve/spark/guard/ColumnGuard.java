package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.register.ColumnChange;
import io.calve.spark.Seqs;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;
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

  /** A table's catalog, for the length of one ALTER that {@link ColumnGuard} has claimed. */
  static final class ColumnCheckingCatalog extends DelegatingCatalogExtension {
    private final SparkSession spark;

    ColumnCheckingCatalog(SparkSession spark, TableCatalog catalog) {
      this.spark = spark;
      setDelegateCatalog(catalog);
    }

    @Override
    public Table alterTable(Identifier identifier, TableChange... changes)
        throws NoSuchTableException {
      TableName name =
          new NamespaceName(name(), List.of(identifier.namespace())).table(identifier.name());
      Catalogs catalogs = Catalogs.of(spark, null);
      Optional<TableHandle> table = catalogs.find(name);
      boolean committed =
          table.isPresent()
              && new ColumnChange(
                      table.get(),
                      update -> Spark3Util.applySchemaChanges(update, List.of(changes)),
                      StrictGuards.OVERRIDE)
                  .commitIfItMovesNames();
      return committed ? loadTable(identifier) : super.alterTable(identifier, changes);
    }
  }
}
