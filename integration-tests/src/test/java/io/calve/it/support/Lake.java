package io.calve.it.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobStart;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * A fresh namespace and a scratch folder, for one test. In SQL, {@code ${ns}} is the namespace with
 * its catalog, {@code ${catalog}} the catalog, and {@code ${dir}} the scratch folder. Lakes of
 * every kind but SESSION share one Spark session, so a statement can name tables of several.
 */
public final class Lake {
  private static final AtomicInteger COUNT = new AtomicInteger();

  private final SparkSession spark;
  private final String catalog;
  private final String namespace = "n" + COUNT.incrementAndGet();
  private final Path dir = SharedSpark.root().resolve("scratch").resolve(namespace);

  private Lake(SparkSession spark, String catalog) {
    this.spark = spark;
    this.catalog = catalog;
    dir.toFile().mkdirs();
    sql("CREATE NAMESPACE ${ns}");
  }

  /** In the JDBC catalog {@code lake}. */
  public static Lake fresh() {
    return fresh(CatalogKind.JDBC);
  }

  public static Lake fresh(CatalogKind kind) {
    SparkSession plain = SharedSpark.plain();
    return switch (kind) {
      case JDBC -> in(plain, "lake", jdbc("lake"));
      case HADOOP -> in(plain, "hadoop", Map.of("type", "hadoop", "warehouse", folder("hadoop")));
      case REST -> in(plain, "rest", rest());
      case HIVE -> in(plain, "hive", Map.of("type", "hive", "uri", HiveMetastore.uri()));
      case SESSION -> new Lake(SharedSpark.hive(), "spark_catalog");
    };
  }

  /** In a JDBC catalog whose tables lie on the {@link MeteredFileSystem}. */
  public static Lake metered() {
    Map<String, String> options = jdbc("metered");
    options.put("warehouse", MeteredFileSystem.location(Path.of(folder("metered"))));
    return in(SharedSpark.plain(), "metered", options);
  }

  /** In a catalog with these options, which count only the first time that a session uses it. */
  public static Lake in(SparkSession spark, String catalog, Map<String, String> options) {
    String key = "spark.sql.catalog." + catalog;
    spark.conf().set(key, "org.apache.iceberg.spark.SparkCatalog");
    options.forEach((option, value) -> spark.conf().set(key + "." + option, value));
    return new Lake(spark, catalog);
  }

  /** The options of a JDBC catalog with a database and a warehouse of its own. May be changed. */
  public static Map<String, String> jdbc(String name) {
    return new HashMap<>(
        Map.of(
            "type",
            "jdbc",
            "uri",
            "jdbc:sqlite:"
                + folder(name)
                + ".db?journal_mode=WAL&busy_timeout=10000&synchronous=OFF",
            "jdbc.schema-version",
            "V1",
            "warehouse",
            folder(name)));
  }

  /** The options of a client of the one REST catalog. May be changed. */
  public static Map<String, String> rest() {
    return new HashMap<>(Map.of("type", "rest", "uri", RestCatalogServer.uri()));
  }

  public SparkSession spark() {
    return spark;
  }

  public String catalog() {
    return catalog;
  }

  /** Such as {@code lake.n12}. */
  public String ns() {
    return catalog + "." + namespace;
  }

  /** The full name of a table of this namespace. */
  public String name(String table) {
    return ns() + "." + table;
  }

  /** The same as Iceberg's catalog knows it. */
  public TableIdentifier identifier(String table) {
    return TableIdentifier.of(namespace, table);
  }

  /** A scratch folder outside every table. */
  public Path dir() {
    return dir;
  }

  /** Runs a statement. */
  public List<Row> sql(String statement) {
    String text =
        statement
            .replace("${ns}", ns())
            .replace("${catalog}", catalog)
            .replace("${dir}", dir.toString());
    return spark.sql(text).collectAsList();
  }

  /** Runs statements in order. */
  public void run(String... statements) {
    Stream.of(statements).forEach(this::sql);
  }

  /** The one row of a statement. */
  public Row one(String statement) {
    List<Row> rows = sql(statement);
    assertThat(rows).as(statement).hasSize(1);
    return rows.get(0);
  }

  /** The rows of a query as sorted texts, such as {@code 1|a}. */
  public List<String> rows(String query) {
    return sql(query).stream().map(row -> row.mkString("|")).sorted().toList();
  }

  /** Asserts that a statement fails with this code, and these words in any letter case. */
  public CalveException refused(String statement, String code, String... words) {
    Throwable thrown = catchThrowable(() -> sql(statement));
    assertThat(thrown)
        .as(statement)
        .isInstanceOf(CalveException.class)
        .hasMessageStartingWith("[" + code + "]");
    for (String word : words) {
      assertThat(thrown.getMessage().toLowerCase(Locale.ROOT))
          .contains(word.toLowerCase(Locale.ROOT));
    }
    return (CalveException) thrown;
  }

  /** The descriptions of the Spark jobs that some work starts. */
  public List<String> jobsOf(Runnable work) throws TimeoutException {
    SparkContext context = spark.sparkContext();
    List<String> descriptions = new CopyOnWriteArrayList<>();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onJobStart(SparkListenerJobStart job) {
            descriptions.add(job.properties().getProperty("spark.job.description", "none"));
          }
        };
    context.listenerBus().waitUntilEmpty();
    context.addSparkListener(listener);
    try {
      work.run();
      context.listenerBus().waitUntilEmpty();
    } finally {
      context.removeSparkListener(listener);
    }
    return descriptions;
  }

  /** The Iceberg catalog, without its cache. */
  public Catalog iceberg() {
    return catalogs().iceberg(catalog);
  }

  /** A table as it is now. After changing it, call {@link #refresh} before using SQL on it. */
  public BaseTable table(String table) {
    return catalogs().load(catalogs().resolve(name(table))).table();
  }

  public boolean exists(String table) {
    return catalogs().find(catalogs().resolve(name(table))).isPresent();
  }

  /** Makes SQL see what was committed past the catalog's cache. */
  public void refresh(String table) {
    catalogs().invalidate(catalogs().resolve(name(table)));
  }

  /** The local folder of a table. */
  public Path folderOf(String table) {
    return local(table(table).location());
  }

  /** The local path of a location, whatever its scheme. */
  public static Path local(String location) {
    return Path.of(location.replaceFirst("^\\w+:", ""));
  }

  /** Every file below a folder, with its length. Equal before and after means nothing changed. */
  public static SortedMap<Path, Long> files(Path folder) {
    SortedMap<Path, Long> files = new TreeMap<>();
    if (Files.exists(folder)) {
      try (Stream<Path> all = Files.walk(folder)) {
        all.filter(file -> Files.isRegularFile(file) && !file.toString().endsWith(".crc"))
            .forEach(file -> files.put(file, file.toFile().length()));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return files;
  }

  /** An array column of a result, such as {@code notes}. */
  public static List<String> texts(Row row, String column) {
    return row.getList(row.fieldIndex(column));
  }

  /** The notes of a result, a line each. */
  public static String notes(Row row) {
    return String.join("\n", texts(row, "notes"));
  }

  private Catalogs catalogs() {
    return Catalogs.of(spark, null);
  }

  private static String folder(String name) {
    return SharedSpark.root().resolve(name).toString();
  }
}
