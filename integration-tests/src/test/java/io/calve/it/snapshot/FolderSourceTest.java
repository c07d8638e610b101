package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DETACH;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.REPLACE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.support.CatalogKind.SESSION;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FolderSourceTest {

  @ParameterizedTest
  @ValueSource(
      strings = {
        "USING parquet",
        "USING orc",
        "USING avro",
        "STORED AS PARQUET",
        "STORED AS ORC",
        "STORED AS AVRO"
      })
  void partitionedTableIsSharedAndOutlivesItsCopy(String format) {
    Lake lake = Lake.fresh(SESSION);
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint, day date, note string) "
            + format
            + " PARTITIONED BY (day, note)",
        "INSERT INTO ${ns}.src SELECT /*+ COALESCE(1) */ * FROM VALUES (1, DATE '2026-01-02', 'a/b c%'), (2, NULL, '007')");

    Row result = lake.one(COPY);

    assertThat(result.<Long>getAs("imported_files_count")).isEqualTo(2);
    assertThat(result.<Object>getAs("pin")).isNull();
    assertThat(notes(result)).contains("cannot be pinned");
    assertThat(rows(lake, "copy")).containsExactly("1|2026-01-02|a/b c%", "2|null|007");
    assertThat(lake.rows("SELECT id FROM ${ns}.copy WHERE day IS NULL")).containsExactly("2");
    Path folder = lake.folderOf("copy");
    assertThat(Lake.files(folder).keySet())
        .allMatch(file -> file.startsWith(folder.resolve("metadata")));
    lake.sql(DROP);
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(rows(lake, "src")).hasSize(2);
  }

  @Test
  void onlyTheMetastoresPartitionsCountWhereverTheyAreAndWhateverTheirFormat() {
    Lake lake = Lake.fresh(SESSION);
    write(lake, "SELECT 1L AS id", "parquet", "table/day=1");
    write(lake, "SELECT 2L AS id", "orc", "elsewhere/day=99");
    write(lake, "SELECT 3L AS id", "parquet", "table/day=3");
    lake.run(
        "CREATE EXTERNAL TABLE ${ns}.src (id bigint) PARTITIONED BY (day int) STORED AS PARQUET LOCATION '${dir}/table'",
        "ALTER TABLE ${ns}.src ADD PARTITION (day = 1) PARTITION (day = 2) LOCATION '${dir}/elsewhere/day=99' PARTITION (day = 4)",
        "ALTER TABLE ${ns}.src PARTITION (day = 2) SET SERDE 'org.apache.hadoop.hive.ql.io.orc.OrcSerde'");

    lake.refused(copyWith("'${dir}/elsewhere'"), "CALVE_LOCATION_OVERLAP");
    lake.sql(COPY);

    assertThat(rows(lake, "copy")).containsExactly("1|1", "2|2");
  }

  @Test
  void orcColumnsThatHiveNamedByPositionAreRead() {
    Lake lake = Lake.fresh(SESSION);
    write(lake, "SELECT 1L AS _col0, 'a' AS _col1", "orc", "table");
    lake.sql(
        "CREATE EXTERNAL TABLE ${ns}.src (id bigint, note string) STORED AS ORC LOCATION '${dir}/table'");

    lake.run(COPY, REPLACE);

    assertThat(lake.rows("SELECT note FROM ${ns}.copy WHERE id = 1")).containsExactly("a");
    Path folder = lake.folderOf("copy");
    lake.sql(DROP);
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(files(lake.dir(), ".orc")).hasSize(1);
  }

  @Test
  void detachedCopyOutlivesTheSparkTableAndExecuteWithReadsItsFiles() {
    Lake lake = Lake.fresh();
    String source = sparkTable(lake);
    lake.sql(
        "CREATE TABLE "
            + source
            + " USING parquet AS SELECT id, 'a' AS note FROM range(1, 6, 1, 1)");
    ThreadPoolExecutor executor = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);

    CalveActions.get(lake.spark())
        .snapshotTable(source)
        .as(lake.name("copy"))
        .tableProperty("format-version", "3")
        .executeWith(executor)
        .execute();
    executor.shutdown();
    lake.run(DETACH, "DROP TABLE " + source);

    assertThat(executor.getTaskCount()).isPositive();
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
    assertThat(lake.rows("SELECT _row_id FROM ${ns}.copy"))
        .containsExactly("0", "1", "2", "3", "4");
  }

  @Test
  void partitionsThatTheCatalogDoesNotTrackAreFoundAsSparkFindsThem() {
    Lake lake = Lake.fresh();
    String source = sparkTable(lake);
    write(lake, "SELECT 1L AS id", "parquet", "table/note=a%2Fb");
    lake.spark().conf().set("spark.sql.hive.manageFilesourcePartitions", false);
    try {
      lake.sql(
          "CREATE TABLE "
              + source
              + " (id bigint, note string) USING parquet PARTITIONED BY (note) LOCATION '${dir}/table'");
    } finally {
      lake.spark().conf().unset("spark.sql.hive.manageFilesourcePartitions");
    }

    lake.sql("CALL system.snapshot_table('" + source + "', '${ns}.copy')");

    assertThat(rows(lake, "copy")).containsExactly("1|a/b");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          USING csv                                             |                        | csv
          USING parquet TBLPROPERTIES ('transactional' = 'true') |                       | transactional
          USING orc                                             | delta_0000001_0000001  | transactional
          USING parquet                                         | _delta_log             | Delta
          USING parquet                                         | .hoodie                | Hudi
          USING parquet                                         | _spark_metadata        | stream
          USING parquet OPTIONS (recursiveFileLookup true)      |                        | recursiveFileLookup
          """)
  void tableWhoseFolderIsNotItsContentIsRefusedByName(
      String definition, String subfolder, String word) throws IOException {
    Lake lake = Lake.fresh();
    Files.createDirectories(lake.dir().resolve(subfolder == null ? "" : subfolder));
    lake.sql(
        "CREATE TABLE " + sparkTable(lake) + " (id bigint) " + definition + " LOCATION '${dir}'");

    lake.refused(
        "CALL system.snapshot_table('" + sparkTable(lake) + "', '${ns}.copy', '${dir}_copy')",
        "CALVE_UNSUPPORTED_SOURCE",
        word);

    assertThat(lake.exists("copy")).isFalse();
    assertThat(Lake.files(Path.of(lake.dir() + "_copy"))).isEmpty();
  }

  @Test
  void fileThatWouldBeMisreadAndAnEarlierStateAreRefused() {
    Lake lake = Lake.fresh();
    write(lake, "SELECT 'x' AS id", "parquet", "table");
    lake.sql(
        "CREATE TABLE " + sparkTable(lake) + " (id bigint) USING parquet LOCATION '${dir}/table'");
    String call =
        "CALL system.snapshot_table('" + sparkTable(lake) + "', '${ns}.copy', '${dir}/copy'";

    lake.refused(call + ")", "CALVE_INCOMPATIBLE_FILES", "id");
    lake.refused(call + ", ref => 'main')", "CALVE_INVALID_ARGUMENT", "history");

    assertThat(Lake.files(lake.dir().resolve("copy"))).isEmpty();
  }

  private static String sparkTable(Lake lake) {
    return "spark_catalog.default." + lake.ns().replace('.', '_');
  }

  private static void write(Lake lake, String query, String format, String folder) {
    lake.spark().sql(query).write().format(format).save(lake.dir().resolve(folder).toString());
  }
}
