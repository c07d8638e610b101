package io.calve.catalog;

import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.expressions.Transform;
import org.jspecify.annotations.Nullable;

/**
 * What needs Spark's catalog manager or its parser. The module for Spark implements it, as a
 * service.
 */
public interface SparkInternals {
  static SparkInternals get() {
    return ServiceLoader.load(SparkInternals.class, SparkInternals.class.getClassLoader())
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("Calve's jar for this Spark is missing"));
  }

  Catalogs catalogs(SparkSession spark, @Nullable String callCatalog);

  /** A Hive or Spark table. Empty if the table is not one of the session catalog. */
  Optional<FolderTable> describe(SparkSession spark, TableName name);

  /**
   * Runs Spark's DELETE for the rows of {@code SELECT * FROM table WHERE ...}. Rows that rivals
   * append meanwhile come after it, whatever isolation level the table sets.
   */
  void delete(Dataset<Row> query);

  /** The transforms of PARTITIONED BY without its brackets, or empty if they are not valid DDL. */
  Optional<List<Transform>> parseTransforms(String transforms);

  /**
   * The query with other names for its tables, and otherwise as typed.
   *
   * @param redirect is given the parts of each table's name, and gives the text to put in its place
   * @return empty if the query is not Spark's SQL, or computes the name of a table
   */
  Optional<String> redirect(
      SparkSession spark, String query, Function<List<String>, Optional<String>> redirect);
}
