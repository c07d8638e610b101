package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.calve.it.job.Outcome;
import io.calve.it.support.Backdating;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.job.Main;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ExplainTablesTest {
  @EverySparkLine
  @Test
  void itTellsEachKindAndHowADroppedTableComesBack() throws IOException {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "INSERT OVERWRITE ${ns}.t VALUES (2)");
    Backdating.toDaysAgo(lake.spark(), lake.name("t"), 30, 20);
    lake.run(
        "CREATE TABLE ${ns}.kept USING iceberg TBLPROPERTIES ('retention.hold'='case 7') AS SELECT 1 AS id",
        "CALL system.snapshot_table('${ns}.kept', '${ns}.c')",
        "CALL system.backup_table('${ns}.kept', '${ns}.b')",
        "CREATE TABLE ${ns}.gone USING iceberg AS SELECT 5 AS id",
        "INSERT INTO ${ns}.gone VALUES (6)",
        "DROP TABLE ${ns}.gone",
        "CREATE TABLE ${ns}.again USING iceberg AS SELECT 7 AS id",
        "DROP TABLE ${ns}.again",
        "CREATE TABLE ${ns}.again (x int) USING iceberg",
        "CREATE TABLE ${ns}.moved (x int) USING iceberg",
        "CREATE VIEW ${ns}.v AS SELECT 1");
    Lake other = Lake.fresh();
    other.sql("CREATE TABLE ${ns}.broken (x int) USING iceberg");
    Path lost = Lake.local(other.table("broken").operations().current().metadataFileLocation());
    Path aside = Files.move(lost, other.dir().resolve("aside"));
    lake.iceberg().renameTable(lake.identifier("moved"), Lake.fresh().identifier("elsewhere"));

    lake.spark()
        .sql("CALL system.explain_tables('" + lake.ns() + ".**')")
        .createOrReplaceTempView("estate");
    Files.move(aside, lost);

    assertThat(
            lake.rows(
                "SELECT substring_index(`table`, '.', -1), kind, hold, policy['max-age'], overdue_snapshots_count,"
                    + " reclaimable_bytes > 0, copies_count, last_backup_at IS NOT NULL FROM estate"))
        .containsExactly(
            "again|dropped|null|null|0|false|0|false",
            "again|table|null|7d|0|false|0|false",
            "b|backup|null|7d|0|false|0|false",
            "c|copy|null|7d|0|false|0|false",
            "gone|dropped|null|null|0|false|0|false",
            "kept|table|case 7|7d|0|false|1|true",
            "t|table|null|7d|1|true|0|false");
    lake.rows("SELECT substring_index(notes[0], 'back: ', -1) FROM estate WHERE kind = 'dropped'")
        .forEach(lake::sql);
    assertThat(lake.rows("SELECT id FROM ${ns}.gone UNION ALL SELECT id FROM ${ns}.again_dropped"))
        .containsExactly("5", "6", "7");
  }

  @Test
  void thePageKeepsNamesAsTextAndPutsTroubleFirst() throws IOException {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.`<b>%s` USING iceberg TBLPROPERTIES ('retention.hold'='<script>') AS SELECT 1 AS id",
        "CREATE TABLE ${ns}.z (id int) USING iceberg");
    lake.table("z").updateProperties().set("retention.max-age", "banana").commit();
    Path page = lake.dir().resolve("tables.html");

    Outcome.of("explain_tables", "--table", lake.ns() + ".**", "--html", page.toString())
        .assertSucceeded();

    assertThat(Files.readString(page))
        .doesNotContain("<script", "http:", "https:", "<b>%")
        .containsSubsequence(
            "Storage by cause",
            "Need attention",
            "expiry fails",
            "banana",
            "The other tables",
            "&lt;b&gt;%s",
            "held: &lt;script&gt;");
  }

  @Test
  void aLongJobTellsHowFarItHasCome() {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.run(
        "CREATE TABLE ${ns}.a (id int) USING iceberg",
        "CREATE TABLE ${ns}.b USING iceberg AS SELECT 1 AS id");
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    CountDownLatch told = new CountDownLatch(1);
    PrintStream lines =
        new PrintStream(err, true, StandardCharsets.UTF_8) {
          @Override
          public void println(String line) {
            super.println(line);
            if (line.contains("1 of 2")) {
              told.countDown();
            }
          }
        };
    Hooks.beforeWrite(
        ".parquet",
        1,
        () -> assertThatCode(() -> told.await(2, TimeUnit.MINUTES)).doesNotThrowAnyException());

    Main.run(
        List.of(
            "backup_table", "--source-table", lake.ns() + ".**", "--table", lake.ns() + "_safe.**"),
        lake::spark,
        InputStream.nullInputStream(),
        lines,
        lines);

    assertThat(err.toString(StandardCharsets.UTF_8))
        .containsPattern("Working: back up .*; 1 of 2 tables done");
  }
}
