package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.snapshot.Copies;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Earlier metadata files, small files, rows by a text, and tables with nothing due. */
class UpkeepTest {
  private static final String SHORT_LOG =
      "CREATE TABLE ${ns}.t (id int) USING iceberg TBLPROPERTIES ('write.metadata.previous-versions-max'='2')";
  private static final String ALL =
      "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s'), force => true";

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "HADOOP", "REST"})
  void onlyTheTablesOwnOldMetadataGoes(CatalogKind kind) throws IOException {
    Lake lake = Lake.fresh(kind);
    lake.sql(SHORT_LOG);
    insert(lake, "t", 5);
    Path folder = lake.folderOf("t").resolve("metadata");
    String current =
        Files.readString(Lake.local(lake.table("t").operations().current().metadataFileLocation()));
    Path anothers =
        Files.writeString(
            folder.resolve("00001-other.metadata.json"),
            current.replace(lake.table("t").uuid().toString(), UUID.randomUUID().toString()));
    Path underWay = Files.writeString(folder.resolve("00099-rival.metadata.json"), current);
    lake.run(
        "CALL system.expire_by_policy('${ns}.t')",
        "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s', 'hold', 'case'), force => true)");
    assertThat(Copies.files(folder, ".metadata.json")).hasSize(8);
    long counted = lake.one(ALL + ", dry_run => true)").getAs("deleted_metadata_files_count");

    assertThat(lake.one(ALL + ")").<Long>getAs("deleted_metadata_files_count")).isEqualTo(counted);

    assertThat(Copies.files(folder, ".metadata.json")).hasSize(5).contains(anothers, underWay);
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.t WHERE id >= 0")).containsExactly("5");
  }

  @EverySparkLine
  @Test
  void smallFilesAreMergedAndBorrowedOnesLeftAlone() {
    Lake lake = Lake.fresh();
    lake.sql("CREATE TABLE ${ns}.src (id int) USING iceberg");
    insert(lake, "src", 5);
    lake.sql(
        "CALL system.snapshot_table('${ns}.src', '${ns}.t', properties => map('retention.compact-small-files', 'true'))");
    List<String> borrowed = lake.rows("SELECT file_path FROM ${ns}.t.files");
    insert(lake, "t", 6);
    assertThat(Lake.notes(lake.one(ALL + ", dry_run => true)")))
        .contains("Would compact 6 small files");

    assertThat(Lake.notes(lake.one(ALL + ")"))).contains("Compacted 6 small files into 1");

    assertThat(lake.rows("SELECT file_path FROM ${ns}.t.files")).hasSize(6).containsAll(borrowed);
    lake.sql(ALL + ")");
    assertThat(Copies.files(lake.folderOf("t"), ".parquet")).hasSize(1);
    assertThat(lake.rows("SELECT count(*), count_if(id = 4) FROM ${ns}.t")).containsExactly("11|2");
    assertThat(lake.one(ALL + ")").getString(1)).isEqualTo("unchanged");
  }

  @Test
  void smallManifestsAreMergedWhereNoFilesCanBe() {
    Lake lake = Lake.fresh();
    lake.sql(
        "CREATE TABLE ${ns}.t (id int) USING iceberg PARTITIONED BY (id) TBLPROPERTIES ('retention.compact-small-files'='true')");
    insert(lake, "t", 20);

    lake.sql(ALL + ")");

    assertThat(lake.rows("SELECT path FROM ${ns}.t.manifests")).hasSize(1);
    assertThat(lake.rows("SELECT id FROM ${ns}.t WHERE id > 17")).containsExactly("18", "19");
  }

  @Test
  void aQuietTableCostsOnlyItsLoadUntilItOrItsPolicyChanges() {
    Lake lake = Lake.metered();
    lake.sql(SHORT_LOG);
    insert(lake, "t", 4);
    String nightly = ALL.replace("${ns}.t", "${ns}.**") + ")";
    assertThat(lake.one(nightly).getString(1)).isEqualTo("expired");
    int load = MeteredFileSystem.record(() -> lake.table("t")).size();

    assertThat(
            MeteredFileSystem.record(
                () -> assertThat(lake.one(nightly).getString(1)).isEqualTo("unchanged")))
        .hasSize(load);

    assertThat(Copies.files(lake.folderOf("t"), ".metadata.json")).hasSize(3);
    insert(lake, "t", 1);
    lake.run(
        nightly, "ALTER NAMESPACE ${ns} SET PROPERTIES ('retention.compact-small-files'='true')");
    assertThat(Lake.notes(lake.one(nightly))).contains("Compacted 5");
    assertThat(Copies.files(lake.folderOf("t"), ".metadata.json")).hasSize(3);
  }

  @EverySparkLine
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "string | ISO 8601 | '2020-01-01', '2020-06-14 10:00:00', '2020-06-15T01:00:00+02:00' | '2020-06-15', '2020-06-14T23:00:00-02:00', '2020-02-30', '2020', 'soon'",
        "string | dd/MM/yyyy | '14/06/2020', '31/12/2019' | '15/06/2020', '01/01/2021', '2019-01-01'",
        "string | yyyy-MM | '2020-05' | '2020-06', '2019-13'",
        "int | yyyyMMdd | 20200614 | 20200615, 20190230, 7",
        "int | ddMMyyyy | 1012020 | 1072020",
        "bigint | epoch-seconds | 1592179199 | 1592179200",
        "string | epoch-millis | '999999999999' | '1592179200000', 'x'"
      })
  void rowsGoByATextOrANumberAndWhatDoesNotParseStays(
      String type, String format, String old, String kept) {
    Lake lake = Lake.fresh();
    for (String partitioning : List.of("", "PARTITIONED BY (at)")) {
      lake.run(
          "CREATE OR REPLACE TABLE ${ns}.t (at %s) USING iceberg %s TBLPROPERTIES ('retention.row-max-age'='1d', 'retention.row-time-column'='at', 'retention.row-time-format'='%s')"
              .formatted(type, partitioning, format),
          "INSERT INTO ${ns}.t SELECT /*+ COALESCE(1) */ explode(array("
              + old
              + ", "
              + kept
              + ", NULL))");

      CalveActions.get(lake.spark())
          .expireByPolicy(lake.name("t"))
          .clock(Clock.fixed(Instant.parse("2020-06-16T00:00:00Z"), ZoneOffset.UTC))
          .execute();

      assertThat(lake.rows("SELECT at FROM ${ns}.t"))
          .isEqualTo(lake.rows("SELECT explode(array(" + kept + ", NULL))"));
    }
  }

  @EverySparkLine
  @Test
  void aBadPolicyIsRefusedAsItIsSet() {
    Lake lake = Lake.fresh();
    lake.sql(
        "CREATE TABLE ${ns}.t (id int) USING iceberg TBLPROPERTIES ('retention.row-max-age'='7d')");

    lake.refused(
        "ALTER TABLE ${ns}.t SET TBLPROPERTIES ('retention.max-agee'='7d')",
        "CALVE_UNKNOWN_POLICY_KEY",
        "retention.max-age?");
    lake.refused(
        "ALTER NAMESPACE ${ns} SET PROPERTIES ('retention.max-age'='banana')",
        "CALVE_INVALID_DURATION",
        "banana");
    lake.refused(
        "CREATE TABLE ${ns}.u USING iceberg TBLPROPERTIES ('retention.keep-daily'='-1') AS SELECT 1 AS id",
        "CALVE_INVALID_POLICY");
    lake.refused(
        "CALL system.snapshot_table('${ns}.t', '${ns}.u', properties => map('retention.keep-daily', 'x'))",
        "CALVE_INVALID_POLICY");
    for (String slip : List.of("yyyymmdd", "YYYYMMDD", "MM-dd", "yyyyMMdd hh", "seconds")) {
      lake.refused(
          "ALTER TABLE ${ns}.t SET TBLPROPERTIES ('retention.row-time-format'='" + slip + "')",
          "CALVE_INVALID_POLICY",
          slip);
    }

    assertThat(lake.exists("u")).isFalse();
    assertThat(lake.table("t").properties().keySet())
        .filteredOn(key -> key.startsWith("retention."))
        .hasSize(1);
  }

  private static void insert(Lake lake, String table, int commits) {
    IntStream.range(0, commits)
        .forEach(id -> lake.sql("INSERT INTO ${ns}." + table + " VALUES (" + id + ")"));
  }
}
