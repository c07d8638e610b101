package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.services.SoakLog.Fate;
import io.calve.it.support.ParquetFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * One process of {@link SoakTest}. It works until it is killed, and after a restart repeats the
 * step that it was in.
 */
public final class SoakWorker {
  static final String TABLE = "lake.soak.t";
  static final int MERGED_ROWS = 5;
  private static final long LOADED = 1_000_000;
  private static final long PUBLISHED = 2_000_000;
  private static final long UNDONE = 3_000_000;

  private final SparkSession spark = SparkSession.builder().getOrCreate();
  private final SoakLog log;

  private SoakWorker(SoakLog log) {
    this.log = log;
  }

  /** Takes its role and its log. Spark's settings are system properties. */
  public static void main(String[] args) throws InterruptedException {
    SoakWorker worker = new SoakWorker(new SoakLog(Path.of(args[1])));
    while (true) {
      long begun = System.currentTimeMillis();
      worker.step(args[0]);
      Thread.sleep(
          Math.max(
              0,
              begun
                  + (args[0].equals("merge") ? 5000 : args[0].equals("append") ? 1000 : 0)
                  - System.currentTimeMillis()));
    }
  }

  private void step(String role) {
    int done = log.lines("done").size();
    try {
      switch (role) {
        case "create" -> create();
        case "append" -> append(log.rows().size() + 1);
        case "merge" -> merge(log.lines("merging").size() + 1);
        case "read" -> read();
        default -> maintain(done);
      }
    } catch (Exception | AssertionError e) {
      log.add("failed", ExceptionUtils.getMessage(e), ExceptionUtils.getRootCauseMessage(e));
    }
    log.add("done", done);
    if (role.equals("create") || role.equals("read")) {
      System.exit(0);
    }
  }

  private void create() {
    sql("CREATE NAMESPACE lake.soak");
    sql(
        "CREATE TABLE $t USING iceberg TBLPROPERTIES ('write.merge.mode' = 'merge-on-read', 'write.merge.isolation-level' = 'snapshot',"
            + " 'retention.max-age' = '2 min') AS SELECT id, 0L AS version FROM range(-%d, 0, 1, 1)"
                .formatted(MERGED_ROWS));
  }

  private void append(long id) {
    log.changing(id, Fate.PRESENT, () -> sql("INSERT INTO $t VALUES (" + id + ", 0)"));
  }

  private void merge(long version) {
    log.add("merging", version);
    sql(
        "MERGE INTO $t t USING (SELECT id FROM range(-%d, 0, 1, 1)) s ON t.id < 0 AND t.id = s.id WHEN MATCHED THEN UPDATE SET version = %d"
            .formatted(MERGED_ROWS, version));
    log.add("merged", version);
  }

  private void read() {
    sql("SELECT id, version FROM $t")
        .forEach(row -> log.add("found", row.getLong(0), row.getLong(1)));
    verify();
  }

  private void maintain(int step) {
    List<LongConsumer> round =
        List.of(
            this::load,
            any -> copy(),
            this::publish,
            any -> backUp(),
            any -> verify(),
            this::erase,
            this::undoLoad,
            any -> expire(),
            any -> detach(),
            any -> release());
    round.get(step % round.size()).accept(step / round.size());
  }

  private void load(long round) {
    log.changing(
        LOADED + round,
        Fate.PRESENT,
        () -> call("register_files", "'$t', '" + land("in", LOADED + round) + "'"));
    call("list_registered_files", "'$t'");
  }

  private void undoLoad(long round) {
    String folder = land("bad" + round, UNDONE + round);
    log.changing(
        UNDONE + round, Fate.PRESENT, () -> call("register_files", "'$t', '" + folder + "'"));
    log.changing(
        UNDONE + round, Fate.ABSENT, () -> call("unregister_files", "'$t', '" + folder + "'"));
  }

  private void copy() {
    call("snapshot_table", "'$t', '$t_work', if_exists => 'replace'");
    call("list_snapshot_tables", "'$t'");
  }

  private void publish(long round) {
    long id = PUBLISHED + round;
    log.changing(
        id,
        Fate.PRESENT,
        () -> {
          if (sql("SELECT 1 FROM $t_work WHERE id = " + id).isEmpty()) {
            sql("INSERT INTO $t_work VALUES (" + id + ", 0)");
          }
          call("diff_snapshot_table", "'$t_work'");
          call("publish_snapshot_table", "'$t_work'");
        });
  }

  private void backUp() {
    call("backup_table", "'$t', '$t_vault'");
    call("restore_table", "'$t_vault', '$t_restored'");
    assertThat(sql("SELECT * FROM $t_restored ORDER BY id"))
        .isEqualTo(sql("SELECT * FROM $t_vault ORDER BY id"));
  }

  private void verify() {
    for (String table : List.of("$t", "$t_work", "$t_vault")) {
      assertThat(call("verify_table", "'" + table + "'").get(0).<Long>getAs("damaged_files_count"))
          .as(table)
          .isZero();
    }
    call("repair_table", "'$t', '$t_vault'");
  }

  private void erase(long round) {
    if (round % 2 == 0) {
      log.changing(
          PUBLISHED + round,
          Fate.ABSENT,
          () -> call("erase_rows", "'$t', 'id = " + (PUBLISHED + round) + "'"));
    }
  }

  private void expire() {
    call("expire_by_policy", "'$t', force => true, remove_orphans => true");
    List.of("explain_retention", "explain_storage", "explain_tables")
        .forEach(each -> call(each, "'$t'"));
  }

  private void detach() {
    String copy = "$t_own" + System.currentTimeMillis();
    call("snapshot_table", "'$t', '" + copy + "'");
    int rows = sql("SELECT id FROM " + copy).size();
    call("detach_snapshot_table", "'" + copy + "'");
    assertThat(sql("SELECT DISTINCT id FROM " + copy)).hasSize(rows);
    sql("DROP TABLE " + copy + " PURGE");
  }

  private void release() {
    String copy = "$t_brief" + System.currentTimeMillis();
    String pin = call("snapshot_table", "'$t', '" + copy + "'").get(0).getAs("pin");
    call("release_snapshot_pin", "'$t', '" + pin + "', force => true");
    call("drop_snapshot_table", "'" + copy + "'");
  }

  /** Puts a file of one row into a landing folder, and gives that. */
  private String land(String name, long id) {
    String folder = "s3://lake/landing/" + name;
    try {
      OutputFile file =
          Spark3Util.loadIcebergTable(spark, TABLE)
              .io()
              .newOutputFile(folder + "/" + id + ".parquet");
      if (!file.toInputFile().exists()) {
        Path local =
            ParquetFile.of("optional int64 id; optional int64 version;")
                .rows(log.file().resolveSibling(id + ".parquet"), ParquetFile.row(id, 0L));
        try (OutputStream out = file.create()) {
          Files.copy(local, out);
        }
      }
      return folder;
    } catch (IOException | AnalysisException e) {
      throw new IllegalStateException(e);
    }
  }

  private List<Row> call(String procedure, String arguments) {
    List<Row> rows = sql("CALL system." + procedure + "(" + arguments + ")");
    log.add("called", procedure);
    return rows;
  }

  private List<Row> sql(String statement) {
    return spark.sql(statement.replace("$t", TABLE)).collectAsList();
  }
}
