package io.calve.it.safety;

import io.calve.catalog.Catalogs;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import io.calve.work.Threads;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.GenericRowWithSchema;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.command.RunnableCommand;
import scala.collection.JavaConverters;

/**
 * A catalog with the namespaces {@code prod} and {@code test}, its warehouse and a landing folder,
 * all on faulty storage. Its whole state can be saved and restored, which is far cheaper than
 * building it again. In SQL, {@code ${landing}} and {@code ${warehouse}} are the two folders.
 */
final class World {
  enum Kind {
    JDBC,
    /** With a FileIO like an object store's. The others have a plain HadoopFileIO. */
    REST,
    HADOOP
  }

  /** A saved state. */
  record Image(Map<Path, Disk.Content> files, Map<String, List<List<String>>> rows) {}

  static final Configuration HADOOP_CONF = hadoopConf();

  private static final Pattern HADOOP_VERSION =
      Pattern.compile("([^/]+)/([^/]+)/metadata/v(\\d+)\\.metadata\\.json");
  private static final Map<Kind, World> SHARED = new EnumMap<>(Kind.class);

  private final Kind kind;
  private final Disk disk;
  private final SparkSession spark = SharedSpark.plain().newSession();
  private final Catalog catalog;
  private final CatalogRows database;
  private final Image empty;
  private Reader reader = new Reader();

  /** Opens what the folder holds, as a second process does. */
  World(Kind kind, Path folder) {
    this.kind = kind;
    this.disk = new Disk(folder.resolve("files"));
    folder.toFile().mkdirs();
    String name = "faulty_" + kind.name().toLowerCase(Locale.ROOT);
    String uri =
        "jdbc:sqlite:%s?journal_mode=WAL&busy_timeout=10000&synchronous=OFF"
            .formatted(folder.resolve("catalog.db"));
    String key = "spark.sql.catalog." + name;
    spark.conf().set(key, "org.apache.iceberg.spark.SparkCatalog");
    options(uri).forEach((option, value) -> spark.conf().set(key + "." + option, value));
    spark.conf().set("spark.sql.defaultCatalog", name);
    spark.conf().set(FaultyFileSystem.SETTING, FaultyFileSystem.class.getName());
    // On one thread the steps of a call come in the same order every time.
    spark.conf().set(Threads.SETTING, Integer.getInteger("calve.safety.threads", 1));
    this.catalog = Catalogs.of(spark, null).iceberg(name);
    createNamespace("prod");
    createNamespace("test");
    this.database = kind == Kind.HADOOP ? null : new CatalogRows(uri);
    this.empty = save();
  }

  /** The one world of this kind, emptied. */
  static synchronized World fresh(Kind kind) {
    World world =
        SHARED.computeIfAbsent(kind, k -> new World(k, SharedSpark.root().resolve("safety/" + k)));
    world.restore(world.empty);
    world.reader = new Reader();
    return world;
  }

  Kind kind() {
    return kind;
  }

  SparkSession spark() {
    return spark;
  }

  Catalog catalog() {
    return catalog;
  }

  Disk disk() {
    return disk;
  }

  Reader reader() {
    return reader;
  }

  Path warehouse() {
    return disk.root().resolve("warehouse");
  }

  Path landing() {
    return disk.root().resolve("landing");
  }

  BaseTable table(String name) {
    return (BaseTable) catalog.loadTable(TableIdentifier.parse(name));
  }

  List<Row> sql(String statement) {
    return sql(statement, Map.of());
  }

  List<Row> sql(String statement, Map<String, Object> markers) {
    return spark.sql(expand(statement), markers).collectAsList();
  }

  /**
   * Calls one of Calve's procedures, given as {@code name(arguments)}. It is parsed, analyzed and
   * run, but Spark generates no code for its result, which would take longer than all the rest.
   */
  Outcome call(String call) {
    return Outcome.of(() -> spark.withActive(() -> execute(expand("CALL system." + call))));
  }

  /** The same through {@code spark.sql}. */
  Outcome call(String call, Map<String, Object> markers) {
    return Outcome.of(() -> sql("CALL system." + call, markers));
  }

  /** Calls procedures that must succeed. */
  void run(String... calls) {
    for (String call : calls) {
      call(call).assertSucceeded();
    }
  }

  /** The current metadata file of each table, found without asking the catalog. */
  SortedMap<String, Path> metadataFiles() {
    SortedMap<String, Path> files = new TreeMap<>();
    if (database != null) {
      database.metadataLocations().forEach((name, file) -> files.put(name, Lake.local(file)));
      return files;
    }
    Map<String, Integer> newest = new HashMap<>();
    for (Path file : disk.files()) {
      Matcher match = HADOOP_VERSION.matcher(warehouse().relativize(file).toString());
      if (match.matches()) {
        String name = match.group(1) + "." + match.group(2);
        int version = Integer.parseInt(match.group(3));
        if (newest.merge(name, version, Math::max) == version) {
          files.put(name, file);
        }
      }
    }
    return files;
  }

  Image save() {
    return new Image(disk.save(), database == null ? Map.of() : database.save());
  }

  void restore(Image image) {
    disk.restore(image.files);
    if (database != null) {
      database.restore(image.rows);
    }
    warehouse().resolve("prod").toFile().mkdirs();
    warehouse().resolve("test").toFile().mkdirs();
  }

  private List<Row> execute(String statement) {
    LogicalPlan plan;
    try {
      plan = spark.sessionState().sqlParser().parsePlan(statement);
    } catch (ParseException e) {
      throw new IllegalArgumentException(e);
    }
    LogicalPlan command = spark.sessionState().analyzer().execute(plan);
    return JavaConverters.seqAsJavaList(((RunnableCommand) command).run(spark)).stream()
        .map(row -> JavaConverters.seqAsJavaList(row.toSeq()).toArray())
        .<Row>map(values -> new GenericRowWithSchema(values, command.schema()))
        .toList();
  }

  private String expand(String statement) {
    return statement
        .replace("${landing}", FaultyFileSystem.location(landing()))
        .replace("${warehouse}", FaultyFileSystem.location(warehouse()));
  }

  private void createNamespace(String name) {
    SupportsNamespaces namespaces = (SupportsNamespaces) catalog;
    if (!namespaces.namespaceExists(Namespace.of(name))) {
      namespaces.createNamespace(Namespace.of(name));
    }
  }

  private Map<String, String> options(String uri) {
    Map<String, String> options = new HashMap<>();
    options.put("warehouse", FaultyFileSystem.location(warehouse()));
    options.put("cache-enabled", "false");
    options.put("jdbc.password", Fault.SECRET);
    options.put("s3.secret-access-key", Fault.SECRET);
    options.putAll(
        switch (kind) {
          case JDBC ->
              Map.of(
                  "catalog-impl",
                  FaultyJdbcCatalog.class.getName(),
                  "uri",
                  uri,
                  "jdbc.schema-version",
                  "V1");
          case REST ->
              Map.of(
                  "catalog-impl",
                  FaultyRestCatalog.class.getName(),
                  "database",
                  uri,
                  "io-impl",
                  PrefixFileIO.class.getName(),
                  "rest-metrics-reporting-enabled",
                  "false");
          case HADOOP -> Map.of("type", "hadoop");
        });
    return options;
  }

  private static Configuration hadoopConf() {
    Configuration conf = new Configuration(false);
    conf.set(FaultyFileSystem.SETTING, FaultyFileSystem.class.getName());
    return conf;
  }
}
