package io.calve.it.benchmark;

import static org.apache.iceberg.expressions.Expressions.lessThan;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.Row;

/** Every procedure in turn on one table of many real files, each of which holds one row. */
final class TableLife {
  private static final int FOLDERS = 100;
  private static final int MOST_FILES = Integer.getInteger("calve.files", 1_000_000);

  private final Lake lake = Lake.fresh();
  private final Path landing = lake.dir().resolve("landing");
  private final Map<String, Double> seconds = new LinkedHashMap<>();
  private final int files;
  private boolean isBusy;

  private TableLife(int files) {
    this.files = files;
  }

  /** A tenth of the files, and then all, after a small life that warms the JVM. */
  static void tenfold() throws IOException {
    new TableLife(FOLDERS * 20).live();
    Map<String, Double> tenth = new TableLife(MOST_FILES / 10).live();
    Map<String, Double> all = new TableLife(MOST_FILES).live();
    printGrowth("%,d and %,d files".formatted(MOST_FILES / 10, MOST_FILES), tenth, all);
  }

  static void printGrowth(String title, Map<String, Double> tenth, Map<String, Double> all) {
    System.out.println("\n" + title);
    tenth.forEach(
        (step, few) ->
            System.out.printf(
                Locale.ROOT,
                "  %-40s %7.2f s %7.2f s %6.1fx%n",
                step,
                few,
                all.get(step),
                all.get(step) / few));
  }

  /** A tenth of the files, for a master whose executors are other processes. */
  static void once() throws IOException {
    new TableLife(MOST_FILES / 10).live();
  }

  /** Beside a writer that appends once a second to the table that each call changes. */
  static void busy() throws IOException {
    TableLife life = new TableLife(Integer.getInteger("calve.files", 300_000));
    life.isBusy = true;
    life.live();
  }

  private Map<String, Double> live() throws IOException {
    writeFiles();
    System.out.printf(
        Locale.ROOT,
        "%n%,d files on %s, heap of %d MiB%n",
        files,
        lake.spark().sparkContext().master(),
        Runtime.getRuntime().maxMemory() >> 20);
    load();
    copy();
    recover();
    shrink();
    return seconds;
  }

  private void load() {
    String register = "register_files('${ns}.t', '" + landing + "')";
    if (isBusy) {
      lake.sql("CREATE TABLE ${ns}.t (id bigint, part int) USING iceberg PARTITIONED BY (part)");
    }
    step("register_files", register, "added_files_count", files);
    step("register_files, again", register, "already_registered_count", files);
    step("verify_table", "verify_table('${ns}.t')", "damaged_files_count", 0);
    step("explain_retention", "explain_retention('${ns}.t')", 1);
    step("explain_storage", "explain_storage('${ns}.t')", 1);
    step(
        "list_registered_files",
        "list_registered_files('${ns}.t', '" + folder(1) + "')",
        files / FOLDERS);
  }

  private void copy() {
    step("snapshot_table", "snapshot_table('${ns}.t', '${ns}.c')", "imported_files_count", files);
    step("list_snapshot_tables", "list_snapshot_tables('${ns}.t')", 1);
    lake.sql("INSERT INTO ${ns}.c VALUES (-1, 0), (-2, 0)");
    step("diff_snapshot_table", "diff_snapshot_table('${ns}.c')", "inserted_records_count", 2);
    step(
        "publish_snapshot_table", "publish_snapshot_table('${ns}.c')", "inserted_records_count", 2);
    if (isBusy) {
      lake.sql("DELETE FROM ${ns}.c WHERE id = -2");
      step(
          "publish_snapshot_table, of a delete",
          "publish_snapshot_table('${ns}.c')",
          "deleted_records_count",
          1);
    }
    String pin = lake.one("CALL system.snapshot_table('${ns}.t', '${ns}.d')").getAs("pin");
    step("release_snapshot_pin", "release_snapshot_pin('${ns}.t', '" + pin + "', true)", 1);
    step("drop_snapshot_table", "drop_snapshot_table('${ns}.d')", 1);
    step("detach_snapshot_table", "detach_snapshot_table('${ns}.c')", "copied_files_count", files);
  }

  private void recover() throws IOException {
    String backUp = "backup_table('${ns}.t', '${ns}.b')";
    step("backup_table", backUp, "copied_files_count", files + 1);
    step("backup_table, again", backUp, "unchanged_files_count", files + 1);
    Files.delete(folder(2).resolve("0.parquet"));
    step(
        "repair_table",
        "repair_table('${ns}.t', '${ns}.b', deep => false)",
        "restored_files_count",
        1);
    lake.sql("INSERT INTO ${ns}.t VALUES (-3, 0)");
    step("restore_table", "restore_table('${ns}.b', '${ns}.t')", 1);
  }

  private void shrink() {
    step(
        "unregister_files",
        "unregister_files('${ns}.t', '" + folder(1) + "')",
        "removed_files_count",
        files / FOLDERS);
    step("erase_rows", "erase_rows('${ns}.t', 'id = -1')", "erased_records_count", 1);
    lake.table("c").newDelete().deleteFromRowFilter(lessThan("part", FOLDERS / 5)).commit();
    String expire = "expire_by_policy('${ns}.c', map('max-age', '0s'), force => true";
    step("expire_by_policy", expire + ")", "deleted_data_files_count", files / 5 + 1);
    step(
        "expire_by_policy, orphans",
        expire + ", remove_orphans => true)",
        "deleted_orphan_files_count",
        0);
  }

  private void step(String name, String call, int rows) {
    require(name, rows, timed(name, call).size());
  }

  private void step(String name, String call, String column, long count) {
    require(name, count, timed(name, call).get(0).<Long>getAs(column));
  }

  private List<Row> timed(String name, String call) {
    List<Row> rows = new ArrayList<>();
    Runnable run = () -> rows.addAll(lake.sql("CALL system." + call));
    String written = name.startsWith("detach") || name.startsWith("expire") ? "c" : "t";
    try (Appender writer =
        isBusy && lake.exists(written)
            ? new Appender(lake.table(written), folder(0).resolve("0.parquet"))
            : null) {
      seconds.put(name, Profile.once(name, isBusy || files == MOST_FILES, run) / 1e9);
    }
    System.out.printf(Locale.ROOT, "  %-40s %7.2f s%n", name, seconds.get(name));
    return rows;
  }

  private void require(String name, long expected, long found) {
    if (isBusy ? found < expected : found != expected) {
      throw new IllegalStateException(name + " gave " + found + ", not " + expected);
    }
  }

  /** Those of one folder are links to one file, which spares the disk. */
  private void writeFiles() throws IOException {
    Path sample = lake.dir().resolve("sample");
    lake.spark().range(0, 1, 1, 1).write().parquet(sample.toString());
    Path original =
        Landing.files(sample).stream()
            .filter(file -> file.toString().endsWith(".parquet"))
            .findAny()
            .orElseThrow();
    for (int part = 0; part < FOLDERS; part++) {
      Path first = Files.copy(original, Files.createDirectories(folder(part)).resolve("0.parquet"));
      for (int file = 1; file < files / FOLDERS; file++) {
        Files.createLink(folder(part).resolve(file + ".parquet"), first);
      }
    }
  }

  private Path folder(int part) {
    return landing.resolve("part=" + part);
  }
}
