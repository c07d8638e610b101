package io.calve.job;

import io.calve.error.ErrorCode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Model.OptionSpec;

/** What {@code scripts/calve} starts: the job on a local Spark, with a catalog in a folder. */
record Embedded(SparkStarter sessions, Path checkout) {
  private static final String WAREHOUSE = "--warehouse";
  private static final String CONF = "--conf";
  private static final String LAKE = "spark.sql.catalog.lake";

  public static void main(String[] arguments) {
    Terminal terminal = Terminal.takeOver();
    int status;
    try (SparkStarter sessions = new SparkStarter()) {
      Path checkout = Path.of(System.getProperty("calve.root", ""));
      status = new Embedded(sessions, checkout).run(List.of(arguments), terminal);
    }
    System.exit(status);
  }

  private int run(List<String> arguments, Terminal terminal) {
    List<OptionSpec> options =
        List.of(
            Flags.single(
                    WAREHOUSE,
                    "FOLDER",
                    "Where the catalog `lake` keeps its tables. Default: $CALVE_WAREHOUSE, else"
                        + " warehouse/ in the checkout.")
                .build(),
            Flags.pairs(CONF, "A Spark setting, such as another catalog.").build());
    Command demo = new DemoCommand(checkout.resolve("examples").resolve("demo"), this::start);
    return new CommandTree("scripts/calve", List.of(demo), options)
        .run(arguments, flags -> start(flags, warehouse(flags)), terminal);
  }

  private Path warehouse(Flags flags) {
    String variable = System.getenv().getOrDefault("CALVE_WAREHOUSE", "");
    String folder = flags.value(WAREHOUSE).orElse(variable);
    return folder.isEmpty() ? checkout.resolve("warehouse") : Path.of(folder);
  }

  private SparkSession start(Flags flags, Path warehouse) {
    Map<String, String> settings = flags.map(CONF);
    Path folder = create(warehouse);
    // Without write-ahead logging and a timeout, SQLite refuses a second writer at once.
    String database = folder.resolve("catalog.db").toUri() + "?journal_mode=WAL&busy_timeout=30000";
    SparkConf conf =
        new SparkConf()
            .set("spark.ui.enabled", "false")
            .set("spark.driver.host", "127.0.0.1")
            .set("spark.sql.shuffle.partitions", "" + Runtime.getRuntime().availableProcessors())
            .set("spark.sql.datetime.java8API.enabled", "true")
            .set("spark.sql.warehouse.dir", folder.resolve("spark_catalog").toString())
            .set("spark.sql.defaultCatalog", "lake")
            .set("spark.calve.log", "lake.calve.runs")
            .set(LAKE, "org.apache.iceberg.spark.SparkCatalog")
            .set(LAKE + ".type", "jdbc")
            .set(LAKE + ".uri", "jdbc:sqlite:" + database)
            .set(LAKE + ".jdbc.schema-version", "V1")
            .set(LAKE + ".default-namespace", "default")
            // A shell stays open while a watcher in another process commits.
            .set(LAKE + ".cache-enabled", "false")
            .set(LAKE + ".warehouse", folder.toString());
    settings.forEach(conf::set);
    SparkSession spark = sessions.start(conf, flags.command());
    spark.sql("CREATE NAMESPACE IF NOT EXISTS lake.default");
    return spark;
  }

  private static Path create(Path warehouse) {
    try {
      return (Files.isDirectory(warehouse) ? warehouse : Files.createDirectories(warehouse))
          .toRealPath();
    } catch (IOException e) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          e,
          "Cannot use %s as the warehouse: it is a file, or cannot be created. Pass %s FOLDER.",
          warehouse,
          WAREHOUSE);
    }
  }
}
