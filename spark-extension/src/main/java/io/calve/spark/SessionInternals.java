package io.calve.spark;

import io.calve.catalog.Catalogs;
import io.calve.catalog.FolderTable;
import io.calve.catalog.SparkInternals;
import io.calve.catalog.TableName;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser;
import org.apache.spark.sql.catalyst.plans.logical.CreateTable;
import org.apache.spark.sql.connector.expressions.Transform;
import org.jspecify.annotations.Nullable;

/** Spark's side of {@link SparkInternals}. Named in META-INF/services. */
public final class SessionInternals implements SparkInternals {
  @Override
  public Catalogs catalogs(SparkSession spark, @Nullable String callCatalog) {
    return new SessionCatalogs(spark, callCatalog);
  }

  @Override
  public Optional<FolderTable> describe(SparkSession spark, TableName name) {
    return SessionFolderTables.describe(spark, name);
  }

  @Override
  public void delete(Dataset<Row> query) {
    IsolatedDelete.run(query);
  }

  @Override
  public Optional<String> redirect(
      SparkSession spark, String query, Function<List<String>, Optional<String>> redirect) {
    return QueryRedirection.apply(spark, query, redirect);
  }

  @Override
  public Optional<List<Transform>> parseTransforms(String transforms) {
    try {
      return new CatalystSqlParser()
                  .parsePlan("CREATE TABLE t PARTITIONED BY (" + transforms + "\n)")
              instanceof CreateTable create
          ? Optional.of(Seqs.toList(create.partitioning()))
          : Optional.empty();
    } catch (Exception e) { // ParseException is checked, and thrown undeclared.
      return Optional.empty();
    }
  }
}
