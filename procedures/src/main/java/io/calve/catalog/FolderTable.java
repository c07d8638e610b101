package io.calve.catalog;

import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A Hive or Spark table, as the session catalog describes it. Internal.
 *
 * @param provider such as {@code parquet} or {@code hive}
 * @param options those of the data source, or the SerDe's properties
 * @param partitions asks the catalog for them
 */
public record FolderTable(
    String provider,
    StructType schema,
    List<String> partitionColumns,
    boolean bucketed,
    Storage storage,
    Map<String, String> properties,
    Map<String, String> options,
    Supplier<List<Partition>> partitions) {
  /** A folder and how Hive reads it. What the catalog does not say is empty. */
  public record Storage(String location, String serde, String inputFormat) {}

  /** One partition, with its values as unescaped text. */
  public record Partition(Map<String, @Nullable String> values, Storage storage) {}
}
