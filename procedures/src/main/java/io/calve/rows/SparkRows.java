package io.calve.rows;

import io.calve.catalog.NamespaceName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.spark.FileRewriteCoordinator;
import org.apache.iceberg.spark.ScanTaskSetManager;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.spark.SparkTableCache;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Reads chosen files of a table as a Dataset, and writes a Dataset as uncommitted data files, both
 * with Iceberg's own Spark code, the way its compaction does. The Datasets can be used until this
 * is closed.
 */
public final class SparkRows implements AutoCloseable {
  /** The path of a row's file. */
  public static final String FILE = "_calve_file";

  /** A row's position in its file. */
  public static final String POSITION = "_calve_position";

  /** The columns that carry a row's identity through a rewrite, from format 3 on. */
  public static final List<String> LINEAGE =
      List.of(MetadataColumns.ROW_ID.name(), MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.name());

  // Iceberg for Spark 4.1 has dropped these options, and takes the table's key in their place.
  private static final String READ_SET = "scan-task-set-id";
  private static final String WRITTEN_SET = "rewritten-file-scan-task-set-id";

  private static final int VALUES_PER_BATCH = 250_000;
  private static final int FEWEST_ROWS_PER_BATCH = 16;

  private final SparkSession spark;
  private final List<Table> staged = new ArrayList<>();

  public SparkRows(SparkSession spark) {
    this.spark = spark;
  }

  /** No rows, to resolve an expression on. */
  public static Dataset<Row> none(SparkSession spark, Schema schema) {
    // Spark would evaluate a filter on an empty list away, but not one on an RDD.
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext()).<Row>emptyRDD(),
        SparkSchemaUtil.convert(schema));
  }

  /** A column by its exact name, whatever characters that has. */
  public static Column column(String name) {
    return functions.col(NamespaceName.backticked(name));
  }

  /**
   * The live rows of these files. The columns are those of the table's schema, {@link #FILE},
   * {@link #POSITION}, and from format 3 on {@link #LINEAGE}. Spark reads only those that are used.
   *
   * @param tasks from {@link FrozenTable#plan} of the same table and schema
   */
  public Dataset<Row> read(FrozenTable table, List<FileScanTask> tasks) {
    Table view = stage(table.forReading());
    if (tasks.isEmpty()) {
      return noRows(table.schema(), view);
    }
    ScanTaskSetManager.get().stageTasks(view, view.name(), tasks);
    Dataset<Row> rows =
        active(
            () ->
                spark
                    .read()
                    .format("iceberg")
                    .option(READ_SET, view.name())
                    .options(batchOptions(view))
                    .load(view.name()));
    return rows.select(
        Stream.of(rows.columns())
            .filter(name -> !FrozenTable.isHidden(name))
            .map(
                name ->
                    name.equals(MetadataColumns.ROW_POSITION.name())
                        ? column(name).as(POSITION)
                        : column(name))
            .toArray(Column[]::new));
  }

  /**
   * Writes data files as the table's partitioning, sort order and properties say, and commits
   * nothing. If the job fails, Iceberg deletes what it wrote.
   *
   * @param rows with the columns of the table's schema, by name. Rows keep the {@link #LINEAGE}
   *     that they have, and other columns are left out.
   */
  public List<DataFile> write(FrozenTable table, Dataset<Row> rows) {
    Table view = stage(table.forWriting());
    List<Column> columns = new ArrayList<>();
    table.schema().columns().forEach(each -> columns.add(column(each.name())));
    List<String> present = List.of(rows.columns());
    for (String name : lineageOf(view)) {
      columns.add(
          present.contains(name) ? column(name) : functions.lit(null).cast("long").as(name));
    }
    return active(
        () -> {
          rows.select(columns.toArray(Column[]::new))
              .write()
              .format("iceberg")
              .option(WRITTEN_SET, view.name())
              .option("check-nullability", false)
              // Sorted by partition, a task has one file open, and not one for each.
              .option("fanout-enabled", false)
              .mode("append")
              .save(view.name());
          return List.copyOf(FileRewriteCoordinator.get().fetchNewFiles(view, view.name()));
        });
  }

  @Override
  public void close() {
    release(staged);
  }

  /** Does what {@link #close} does, and does not keep the session from being collected. */
  public Runnable closer() {
    List<Table> views = staged;
    return () -> release(views);
  }

  private static void release(List<Table> staged) {
    for (Table view : staged) {
      SparkTableCache.get().remove(view.name());
      ScanTaskSetManager.get().removeTasks(view, view.name());
      FileRewriteCoordinator.get().clearRewrite(view, view.name());
    }
    staged.clear();
  }

  private Table stage(Table view) {
    staged.add(view);
    SparkTableCache.get().add(view.name(), view);
    return view;
  }

  private Dataset<Row> noRows(Schema schema, Table view) {
    StructType type =
        SparkSchemaUtil.convert(schema)
            .add(FILE, DataTypes.StringType)
            .add(POSITION, DataTypes.LongType);
    for (String name : lineageOf(view)) {
      type = type.add(name, DataTypes.LongType);
    }
    return spark.createDataFrame(List.<Row>of(), type);
  }

  /**
   * Iceberg reserves direct memory for a whole batch of each column, however few rows there are.
   */
  private static Map<String, String> batchOptions(Table view) {
    int rows = Math.max(FEWEST_ROWS_PER_BATCH, VALUES_PER_BATCH / view.schema().idToName().size());
    return rows < TableProperties.PARQUET_BATCH_SIZE_DEFAULT
        ? Map.of("batch-size", Integer.toString(rows))
        : Map.of();
  }

  private static List<String> lineageOf(Table view) {
    return ((BaseTable) view).operations().current().formatVersion() > 2 ? LINEAGE : List.of();
  }

  // Iceberg's data source looks its catalogs up in the session that is active on the thread.
  private <T> T active(Supplier<T> body) {
    SparkSession before = SparkSession.active();
    SparkSession.setActiveSession(spark);
    try {
      return body.get();
    } finally {
      SparkSession.setActiveSession(before);
    }
  }
}
