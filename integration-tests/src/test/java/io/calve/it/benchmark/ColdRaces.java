package io.calve.it.benchmark;

import io.calve.it.job.Child;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.function.Failable;
import org.apache.spark.sql.SparkSession;

/**
 * The first call in a fresh JVM, which is the only call that a job under spark-submit makes, and
 * the second, on another table of the same kind. The stock procedure's JVM has no Calve extension.
 */
final class ColdRaces {
  private static final int ROUNDS = Math.min(3, Integer.getInteger("calve.rounds", 3));
  private static final String TIMES = "nanos ";

  /** In a call, this stands for the table's name. */
  private static final String TABLE = "${table}";

  private static final List<String> TABLES = List.of("orders", "events");

  private record Contender(String name, String call, Function<String, Object> result) {}

  private final Storage storage;
  private final Lake lake;

  ColdRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  /** One turn. Takes the extensions, a statement and further settings, each as KEY=VALUE. */
  public static void main(String[] args) {
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[*]")
            .config("spark.ui.enabled", false)
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.sql.shuffle.partitions", 2)
            .config("spark.hadoop.fs.metered.impl", MeteredFileSystem.class.getName())
            .config("spark.sql.extensions", args[0]);
    for (String option : List.of(args).subList(2, args.length)) {
      String[] pair = option.split("=", 2);
      builder.config(pair[0], pair[1]);
    }
    SparkSession spark = builder.getOrCreate();
    long first = time(spark, args[1], 0);
    long sinceStart = ManagementFactory.getRuntimeMXBean().getUptime() * 1_000_000;
    System.out.println(TIMES + first + " " + sinceStart + " " + time(spark, args[1], 1));
    System.exit(0);
  }

  private static long time(SparkSession spark, String call, int table) {
    Runnable run = () -> spark.sql(call.replace(TABLE, TABLES.get(table))).collectAsList();
    return Race.nanos(() -> MeteredFileSystem.record(Storage.SLOW.latencyMillis(), run));
  }

  void register() throws IOException {
    Landing landing = new Landing(lake, "parquet");
    int files = storage == Storage.LOCAL ? 4000 : 1000;
    TABLES.forEach(table -> storage.upload(landing.write(table, files, 0)));
    String folder = storage.location(lake.dir()) + "/${table}";
    race(
        "Register " + files + " Parquet files",
        table ->
            lake.run(
                "DROP TABLE IF EXISTS ${ns}." + table,
                "CREATE TABLE ${ns}." + table + " (" + Landing.SCHEMA + ") USING iceberg"),
        new Contender(
            "register_files",
            "CALL system.register_files('${ns}.${table}', '" + folder + "')",
            this::totals),
        new Contender(
            "add_files",
            "CALL ${catalog}.system.add_files(table => '${ns}.${table}', source_table => '`parquet`.`"
                + folder
                + "`', parallelism => "
                + (storage == Storage.LOCAL ? 2 : 16)
                + ")",
            this::totals));
  }

  void expire() throws IOException {
    Map<String, SyntheticTable> tables = publish(table -> table.withHistory(200, 270));
    Function<String, Object> deleted = table -> tables.get(table).deleted();
    race(
        "Expire 100 of 200 snapshots over 54,000 files",
        table -> tables.get(table).restore(),
        new Contender("expire_by_policy", ExpireRaces.keepLast(TABLE, 100), deleted),
        new Contender(
            "expire_snapshots",
            "CALL ${catalog}.system.expire_snapshots('${ns}.${table}', TIMESTAMP '2999-01-01', 100)",
            deleted));
  }

  void copy() throws IOException {
    Map<String, SyntheticTable> tables = publish(table -> table.withOneSnapshot(50, 1080));
    String folder = storage.location(lake.dir()) + "/${table}";
    race(
        "Copy a table of 54,000 files in 50 manifests",
        table -> {
          if (lake.exists(table + "_copy")) {
            lake.sql("CALL system.drop_snapshot_table('${ns}." + table + "_copy')");
          }
          tables.get(table).restore();
        },
        new Contender(
            "snapshot_table",
            "CALL system.snapshot_table('${ns}.${table}', '${ns}.${table}_copy')",
            table -> Long.valueOf(totals(table + "_copy").get(0))),
        new Contender(
            "rewrite_table_path",
            "CALL ${catalog}.system.rewrite_table_path(table => '${ns}.${table}', source_prefix => '%s', target_prefix => 'file:/target', staging_location => '%1$s/staging')"
                .formatted(folder),
            table ->
                lake.spark()
                    .read()
                    .text(folder.replace(TABLE, table) + "/staging/file-list")
                    .where("value LIKE '%.parquet'")
                    .count()));
  }

  private Map<String, SyntheticTable> publish(UnaryOperator<SyntheticTable> fill) {
    Map<String, SyntheticTable> tables = new HashMap<>();
    for (String name : TABLES) {
      tables.put(name, fill.apply(new SyntheticTable(lake, storage, name)).publish());
    }
    return tables;
  }

  private List<String> totals(String table) {
    Map<String, String> summary = lake.table(table).currentSnapshot().summary();
    return List.of(summary.get("total-data-files"), summary.get("total-records"));
  }

  private void race(String title, Consumer<String> reset, Contender calve, Contender stock)
      throws IOException {
    List<long[]> ours = new ArrayList<>();
    List<long[]> theirs = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      TABLES.forEach(reset);
      ours.add(turn(SharedSpark.ICEBERG + "," + SharedSpark.CALVE, calve));
      Object expected = TABLES.stream().map(calve.result()).toList();
      TABLES.forEach(reset);
      theirs.add(turn(SharedSpark.ICEBERG, stock));
      Object result = TABLES.stream().map(stock.result()).toList();
      if (!result.equals(expected)) {
        throw new IllegalStateException(
            title + ": " + stock.name() + " gave " + result + ", not " + expected);
      }
    }
    System.out.printf(Locale.ROOT, "%n%s (%s, in a fresh JVM)%n", title, storage.label());
    print(calve, ours, ours);
    print(stock, theirs, ours);
  }

  /** The nanoseconds of the first call, from the JVM's start to its end, and of the second. */
  private long[] turn(String extensions, Contender contender) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(
        List.of("-cp", System.getProperty("java.class.path"), ColdRaces.class.getName()));
    command.addAll(
        List.of(
            extensions,
            contender.call().replace("${ns}", lake.ns()).replace("${catalog}", lake.catalog())));
    String catalog = "spark.sql.catalog." + lake.catalog();
    command.add(catalog + "=org.apache.iceberg.spark.SparkCatalog");
    (storage == Storage.S3 ? DistantStore.get().catalog() : Lake.jdbc(lake.catalog()))
        .forEach((key, value) -> command.add(catalog + "." + key + "=" + value));
    if (storage == Storage.S3) {
      DistantStore.get()
          .hadoop()
          .forEach((key, value) -> command.add("spark.hadoop." + key + "=" + value));
    }
    StringBuilder out = new StringBuilder();
    storage.record(
        storage.latencyMillis(),
        () ->
            Failable.run(
                () ->
                    out.append(
                        Child.run(Path.of("").toAbsolutePath(), Map.of(), command)
                            .assertSucceeded()
                            .out())));
    String[] times = out.substring(out.lastIndexOf(TIMES)).split("\\s");
    TABLES.forEach(lake::refresh);
    return Arrays.stream(times, 1, 4).mapToLong(Long::parseLong).toArray();
  }

  private static void print(Contender contender, List<long[]> turns, List<long[]> first) {
    System.out.printf(
        Locale.ROOT,
        "  %-26s first %.2f s %.2fx, with the start of Spark %.1f s %.2fx; second %.3f s %.2fx%n",
        contender.name(),
        seconds(turns, 0),
        seconds(turns, 0) / seconds(first, 0),
        seconds(turns, 1),
        seconds(turns, 1) / seconds(first, 1),
        seconds(turns, 2),
        seconds(turns, 2) / seconds(first, 2));
  }

  private static double seconds(List<long[]> turns, int index) {
    return Race.median(turns.stream().map(turn -> turn[index]).toList()) / 1e9;
  }
}
