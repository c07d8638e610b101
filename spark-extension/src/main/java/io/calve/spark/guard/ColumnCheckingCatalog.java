package io.calve.spark.guard;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.register.ColumnChange;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;

/** A table's catalog, for the length of one ALTER that {@link ColumnGuard} has claimed. */
final class ColumnCheckingCatalog extends DelegatingCatalogExtension {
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
