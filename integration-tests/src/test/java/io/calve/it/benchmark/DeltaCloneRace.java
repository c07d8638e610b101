package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;

/** snapshot_table against Delta's SHALLOW CLONE. */
final class DeltaCloneRace {
  private static final int DAYS = 50;
  private static final int FILES_PER_DAY = 2000;

  /** The columns and statistics of a {@link SyntheticTable}'s file. */
  private static final String ADD =
      """
      {"add":{"path":"day=%1$d/%2$d-%3$x.parquet","partitionValues":{"day":"%1$d"},"size":1048576,\
      "modificationTime":0,"dataChange":true,"stats":"{\\"numRecords\\":1000,\
      \\"minValues\\":{\\"id\\":%2$d000,\\"amount\\":%2$d000},\
      \\"maxValues\\":{\\"id\\":%2$d999,\\"amount\\":%2$d999},\
      \\"nullCount\\":{\\"id\\":0,\\"amount\\":0}}"}}""";

  private final Lake lake = Lake.fresh();
  private final SparkSession delta =
      SharedSpark.withExtensions("io.delta.sql.DeltaSparkSessionExtension");
  private int turn;

  void run() throws IOException {
    new SyntheticTable(lake, Storage.LOCAL, "t").withOneSnapshot(DAYS, FILES_PER_DAY).publish();
    writeDeltaTable();
    new Race("Copy a table of 100,000 files, beside Delta", Storage.LOCAL, () -> turn++)
        .with(
            "snapshot_table",
            () -> lake.sql("CALL system.snapshot_table('${ns}.t', '${ns}.c" + turn + "')"),
            () -> lake.one("SELECT count(*) FROM ${ns}.c" + turn + ".files").getLong(0))
        .with(
            "SHALLOW CLONE",
            () -> delta.sql("CREATE TABLE " + name("c" + turn) + " SHALLOW CLONE " + name("d")),
            () -> delta.sql("DESCRIBE DETAIL " + name("c" + turn)).first().<Long>getAs("numFiles"))
        .run();
  }

  /** It ends with a checkpoint, so that Delta reads its source in the fastest form. */
  private void writeDeltaTable() throws IOException {
    delta
        .conf()
        .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    // Its default of 50 is meant for a cluster.
    delta.conf().set("spark.databricks.delta.snapshotPartitions", 2);
    delta.sql(
        "CREATE TABLE "
            + name("d")
            + " (id BIGINT, day INT, amount BIGINT) USING delta PARTITIONED BY (day)");
    List<String> actions = new ArrayList<>();
    for (long id = 1; id <= DAYS * FILES_PER_DAY; id++) {
      actions.add(ADD.formatted(id % DAYS, id, id * 0x9E3779B97F4A7C15L));
    }
    Path log = lake.dir().resolve("d/_delta_log");
    Files.write(log.resolve("%020d.json".formatted(1)), actions);
    delta.sql("ALTER TABLE " + name("d") + " SET TBLPROPERTIES (delta.checkpointInterval = 2)");
    if (Files.notExists(log.resolve("_last_checkpoint"))) {
      throw new IllegalStateException("Delta wrote no checkpoint");
    }
  }

  private String name(String folder) {
    return "delta.`" + lake.dir().resolve(folder) + "`";
  }
}
