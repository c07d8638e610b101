package io.calve.spark;

import io.calve.catalog.FolderTable;
import io.calve.catalog.FolderTable.Partition;
import io.calve.catalog.FolderTable.Storage;
import io.calve.catalog.TableName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchDatabaseException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogUtils;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.apache.spark.sql.connector.catalog.CatalogManager;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.JavaConverters;

/** Describes Hive and Spark tables from Spark's session catalog. */
final class SessionFolderTables {
  private static final String HIVE = "hive";

  private SessionFolderTables() {}

  static Optional<FolderTable> describe(SparkSession spark, TableName name) {
    List<String> levels = name.namespace().levels();
    if (!name.catalog().equalsIgnoreCase(CatalogManager.SESSION_CATALOG_NAME())
        || levels.size() != 1) {
      return Optional.empty();
    }
    CatalogTable table;
    try {
      table =
          spark
              .sessionState()
              .catalog()
              .getTableMetadata(new TableIdentifier(name.name(), Option.apply(levels.get(0))));
    } catch (NoSuchDatabaseException | NoSuchTableException e) {
      return Optional.empty();
    }
    Map<String, String> properties = new HashMap<>(JavaConverters.mapAsJavaMap(table.properties()));
    if (table.comment().isDefined()) {
      properties.put("comment", table.comment().get());
    }
    return Optional.of(
        new FolderTable(
            provider(table),
            table.schema(),
            Seqs.toList(table.partitionColumnNames()),
            table.bucketSpec().isDefined(),
            storage(table.storage()),
            properties,
            JavaConverters.mapAsJavaMap(table.storage().properties()),
            () -> spark.withActive(() -> partitions(spark, table))));
  }

  /** Spark reads a table whose partitions the catalog does not track by listing its folders. */
  private static List<Partition> partitions(SparkSession spark, CatalogTable table) {
    boolean tracked =
        table.tracksPartitionsInCatalog()
            && spark.sessionState().conf().manageFilesourcePartitions();
    if (!tracked && !provider(table).equalsIgnoreCase(HIVE)) {
      try {
        return discover(spark, table);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return Seqs.toList(
            spark.sessionState().catalog().listPartitions(table.identifier(), Option.empty()))
        .stream()
        .map(
            found ->
                new Partition(
                    values(JavaConverters.mapAsJavaMap(found.spec())), storage(found.storage())))
        .toList();
  }

  private static List<Partition> discover(SparkSession spark, CatalogTable table)
      throws IOException {
    Path root = new Path(table.location());
    FileSystem fileSystem = root.getFileSystem(spark.sessionState().newHadoopConf());
    Map<Path, Map<String, String>> level =
        fileSystem.exists(root) ? Map.of(root, Map.of()) : Map.of();
    for (String column : Seqs.toList(table.partitionColumnNames())) {
      String prefix = ExternalCatalogUtils.escapePathName(column) + "=";
      Map<Path, Map<String, String>> next = new HashMap<>();
      for (Map.Entry<Path, Map<String, String>> parent : level.entrySet()) {
        for (FileStatus child : fileSystem.listStatus(parent.getKey())) {
          String name = child.getPath().getName();
          if (child.isDirectory() && name.regionMatches(true, 0, prefix, 0, prefix.length())) {
            Map<String, String> values = new HashMap<>(parent.getValue());
            values.put(
                column, ExternalCatalogUtils.unescapePathName(name.substring(prefix.length())));
            next.put(child.getPath(), values);
          }
        }
      }
      level = next;
    }
    List<Partition> partitions = new ArrayList<>();
    level.forEach(
        (path, values) ->
            partitions.add(new Partition(values(values), new Storage(path.toString(), "", ""))));
    return partitions;
  }

  private static Map<String, @Nullable String> values(Map<String, String> spec) {
    Map<String, @Nullable String> values = new HashMap<>();
    spec.forEach(
        (column, text) ->
            values.put(
                column, ExternalCatalogUtils.DEFAULT_PARTITION_NAME().equals(text) ? null : text));
    return values;
  }

  private static String provider(CatalogTable table) {
    return table.provider().isDefined() ? table.provider().get() : HIVE;
  }

  private static Storage storage(CatalogStorageFormat storage) {
    return new Storage(
        storage.locationUri().isDefined()
            ? CatalogUtils.URIToString(storage.locationUri().get())
            : "",
        storage.serde().isDefined() ? storage.serde().get() : "",
        storage.inputFormat().isDefined() ? storage.inputFormat().get() : "");
  }
}
