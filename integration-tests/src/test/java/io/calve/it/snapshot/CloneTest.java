package io.calve.it.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EverySparkLine
class CloneTest {
  private static final String DELTA = "io.delta.sql.DeltaSparkSessionExtension";

  @Test
  void aShallowCloneSharesFilesAndADeepOneHasItsOwn() {
    Lake lake = source(Lake.fresh());
    lake.run(
        "/* dbt */ create table ${ns}.`a b` shallow clone ${ns}.t;",
        "CREATE TABLE ${ns}.d DEEP CLONE ${ns}.t LOCATION '${dir}/d' TBLPROPERTIES (a.b = 1, 'c' = 'x y', d = true)");
    assertThat(
            lake.rows("SELECT count(*) FROM ${ns}.`a b`.files WHERE file_path LIKE '%/t/data/%'"))
        .containsExactly("2");
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.d.files WHERE file_path LIKE '%${dir}/d/%'"))
        .containsExactly("2");
    assertThat(lake.table("d").properties())
        .containsAllEntriesOf(Map.of("a.b", "1", "c", "x y", "d", "true"));
    assertThat(lake.rows("SELECT id FROM ${ns}.d WHERE id > 1")).containsExactly("2");

    lake.refused("CREATE TABLE ${ns}.d SHALLOW CLONE ${ns}.t", "CALVE_TABLE_EXISTS");
    lake.run(
        "INSERT INTO ${ns}.d VALUES (9)",
        "CREATE TABLE IF NOT EXISTS ${ns}.d SHALLOW CLONE ${ns}.t");
    assertThat(lake.rows("SELECT id FROM ${ns}.d")).containsExactly("1", "2", "9");
    lake.refused("CREATE OR REPLACE TABLE ${ns}.t SHALLOW CLONE ${ns}.d", "CALVE_NOT_A_COPY");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2");
  }

  @Test
  void itTravelsInTime() {
    Lake lake = source(Lake.fresh());
    Snapshot first = lake.table("t").snapshot("first");
    for (String clause :
        List.of(
            "VERSION AS OF 'first'",
            "VERSION AS OF " + first.snapshotId(),
            "FOR VERSION AS OF '" + first.snapshotId() + "' TBLPROPERTIES ('a' = 'b')",
            "TIMESTAMP AS OF timestamp_millis(" + first.timestampMillis() + ")")) {
      lake.sql("CREATE OR REPLACE TABLE ${ns}.c SHALLOW CLONE ${ns}.t " + clause);
      assertThat(lake.rows("SELECT id FROM ${ns}.c")).as(clause).containsExactly("1");
    }
  }

  @Test
  void aSlipIsNamedAndOtherStatementsAreLeftAlone() {
    Lake lake = source(Lake.fresh());
    for (String rest :
        List.of("", "${ns}.t VERSION AS OF", "${ns}.t USING delta", "${ns}.t TBLPROPERTIES (a)")) {
      lake.refused(
          "CREATE TABLE ${ns}.c SHALLOW CLONE " + rest, "CALVE_SYNTAX_ERROR", "CLONE", "column");
    }
    lake.refused(
        "CREATE OR REPLACE TABLE IF NOT EXISTS ${ns}.c DEEP CLONE ${ns}.t", "CALVE_SYNTAX_ERROR");
    assertThat(lake.exists("c")).isFalse();
    lake.sql("CREATE TABLE ${ns}.clone USING iceberg AS SELECT 'shallow clone' AS deep");
    assertThat(lake.rows("SELECT deep FROM ${ns}.clone")).containsExactly("shallow clone");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void besideDeltaEachClonesItsOwnTables(boolean deltaFirst) {
    SparkSession spark =
        SharedSpark.withExtensions(
            SharedSpark.ICEBERG,
            deltaFirst ? DELTA : SharedSpark.CALVE,
            deltaFirst ? SharedSpark.CALVE : DELTA);
    spark
        .conf()
        .set("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
    spark.conf().set("spark.databricks.delta.snapshotPartitions", 1);
    Lake lake = source(Lake.in(spark, "lake", Lake.jdbc("lake")));
    lake.run(
        "CREATE TABLE ${ns}.c SHALLOW CLONE ${ns}.t",
        "CREATE OR REPLACE TABLE ${ns}.c SHALLOW CLONE ${ns}.t VERSION AS OF "
            + lake.table("t").snapshot("first").snapshotId()
            + " TBLPROPERTIES ('a' = 'b')",
        "CREATE TABLE IF NOT EXISTS ${ns}.c SHALLOW CLONE ${ns}.t",
        "CREATE TABLE ${ns}.d DEEP CLONE ${ns}.t",
        "CREATE TABLE delta.`${dir}/s` (id int) USING delta",
        "CREATE TABLE delta.`${dir}/c` SHALLOW CLONE delta.`${dir}/s`");
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("1");
    assertThat(lake.table("c").properties()).containsEntry("a", "b");
    assertThat(lake.sql("CALL system.list_snapshot_tables('${ns}.t')")).hasSize(2);
    assertThat(lake.dir().resolve("c/_delta_log")).isDirectory();
  }

  @Test
  void whatDbtSendsTakesAPullRequestFromCloneToTeardown() throws IOException {
    Lake lake = Lake.fresh();
    String sent = IOUtils.resourceToString("/dbt/sent.sql", StandardCharsets.UTF_8);
    List<List<String>> published = new ArrayList<>();
    for (String command : sent.split("\n-- dbt ")) {
      command
          .lines()
          .skip(1)
          .filter(line -> !line.startsWith("--"))
          .forEach(line -> lake.sql(line.replaceAll("\\b(prod|pr_1)\\b", lake.ns() + "_$1")));
      if (command.startsWith("run --target pr")) {
        assertThat(lake.sql("CALL system.publish_snapshot_table('${ns}_pr_1.*')"))
            .extracting(row -> row.<String>getAs("status"))
            .containsExactly("published", "published");
        published.add(
            lake.rows(
                "SELECT total, count(*) FROM ${ns}_prod.revenue, ${ns}_prod.orders GROUP BY total"));
      }
    }
    assertThat(published).containsExactly(List.of("60|3"), List.of("100|4"));
    assertThat(lake.sql("CALL system.list_snapshot_tables('${ns}_prod.*')")).isEmpty();
    assertThat(lake.sql("SHOW TABLES IN ${ns}_pr_1")).noneMatch(row -> !row.getBoolean(2));
  }

  private static Lake source(Lake lake) {
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "ALTER TABLE ${ns}.t CREATE TAG first",
        "INSERT INTO ${ns}.t VALUES (2)");
    return lake;
  }
}
