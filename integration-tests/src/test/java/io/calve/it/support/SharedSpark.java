package io.calve.it.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import scala.Option;

/** The one Spark application of a test run, and the folder that holds all that it writes. */
public final class SharedSpark {
  public static final String ICEBERG =
      "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions";
  public static final String CALVE = "io.calve.spark.CalveExtensions";

  private static final String IMPLEMENTATION = "spark.sql.catalogImplementation";
  private static final String EXTENSIONS = "spark.sql.extensions";
  private static final Path ROOT = createRoot();
  private static SparkSession plain;
  private static SparkSession hive;

  private SharedSpark() {}

  public static Path root() {
    return ROOT;
  }

  /** The project's own folder. */
  public static Path project() {
    return Path.of(System.getProperty("calve.root"));
  }

  /** A session with Iceberg and Calve, whose {@code spark_catalog} is in memory. */
  public static synchronized SparkSession plain() {
    if (plain == null) {
      plain =
          SparkSession.builder()
              .master(System.getProperty("calve.master", "local[2,2]"))
              .config(EXTENSIONS, ICEBERG + "," + CALVE)
              .config("spark.ui.enabled", false)
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.sql.shuffle.partitions", 2)
              .config("spark.sql.session.timeZone", "UTC")
              .config("spark.sql.warehouse.dir", ROOT.resolve("spark_catalog").toString())
              .config("spark.hadoop.fs.file.impl", localDisk().getName())
              .config("spark.hadoop.fs.metered.impl", MeteredFileSystem.class.getName())
              .getOrCreate();
    }
    return plain;
  }

  /** A session whose {@code spark_catalog} is a SparkSessionCatalog over the Hive metastore. */
  public static synchronized SparkSession hive() {
    if (hive == null) {
      plain().sparkContext().hadoopConfiguration().set("hive.metastore.uris", HiveMetastore.uri());
      hive =
          build(
              IMPLEMENTATION,
              "hive",
              builder ->
                  builder
                      .config(IMPLEMENTATION, "hive")
                      .config("hive.exec.dynamic.partition.mode", "nonstrict")
                      .config("hive.exec.scratchdir", ROOT.resolve("hive-scratch").toString())
                      .config(
                          "spark.sql.catalog.spark_catalog",
                          "org.apache.iceberg.spark.SparkSessionCatalog")
                      .config("spark.sql.catalog.spark_catalog.type", "hive"));
    }
    return hive;
  }

  /** A new session with these extensions only, in this order. */
  public static synchronized SparkSession withExtensions(String... classNames) {
    return build(EXTENSIONS, String.join(",", classNames), builder -> {});
  }

  // Spark reads static settings from the context, and builds a session only if it knows of none.
  private static SparkSession build(String key, String value, Consumer<SparkSession.Builder> more) {
    SparkConf conf = plain().sparkContext().conf();
    Option<String> before = conf.getOption(key);
    SparkSession.clearActiveSession();
    SparkSession.clearDefaultSession();
    conf.set(key, value);
    try {
      SparkSession.Builder builder = SparkSession.builder();
      more.accept(builder);
      SparkSession session = builder.getOrCreate();
      session.sessionState();
      return session;
    } finally {
      if (before.isDefined()) {
        conf.set(key, before.get());
      } else {
        conf.remove(key);
      }
      SparkSession.setDefaultSession(plain);
      SparkSession.setActiveSession(plain);
    }
  }

  // A benchmark measures what users have.
  private static Class<?> localDisk() {
    return Boolean.getBoolean("calve.hadoopLocalDisk")
        ? LocalFileSystem.class
        : PlainFileSystem.class;
  }

  private static Path createRoot() {
    try {
      Path root = Files.createTempDirectory("calve-test").toRealPath();
      ShutdownHookManager.get().addShutdownHook(() -> FileUtils.deleteQuietly(root.toFile()), 0);
      return root;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
