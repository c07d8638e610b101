package io.calve.it.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RunLogTest {
  private static final String EXPIRE =
      "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s'), force => true";

  @AfterEach
  void stopLogging() {
    SharedSpark.plain().conf().unset("spark.calve.log");
    Hooks.reset();
  }

  @EverySparkLine
  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST"})
  void itHasEachCallAndExactlyTheFilesThatWent(CatalogKind kind) {
    Lake lake = logging(Lake.fresh(kind));
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "INSERT OVERWRITE ${ns}.t VALUES (2)",
        EXPIRE + ", dry_run => true, view => 'doomed')");
    Map<Path, Long> gone = Lake.files(lake.folderOf("t"));

    lake.run(EXPIRE + ")", "CALL system.verify_table('${ns}.t')");
    lake.refused("CALL system.drop_snapshot_table('${ns}.t')", "CALVE_NOT_A_COPY");
    lake.refused(
        "CALL system.expire_by_policy('${ns}.t', force => 'perhaps')", "CALVE_INVALID_ARGUMENT");

    assertThat(
            lake.rows(
                "SELECT procedure, dry_run, outcome, error_code FROM ${ns}.log.runs WHERE `table` = '${ns}.t'"))
        .containsExactly(
            "drop_snapshot_table|false|failed|CALVE_NOT_A_COPY",
            "expire_by_policy|false|done|null",
            "expire_by_policy|false|failed|CALVE_INVALID_ARGUMENT",
            "expire_by_policy|true|done|null");
    gone.keySet().removeIf(Files::exists);
    List<String> expected =
        gone.entrySet().stream()
            .map(file -> file.getKey() + "|" + file.getValue())
            .sorted()
            .toList();
    assertThat(
            lake.rows(
                "SELECT path, size FROM ${ns}.log.runs_files JOIN ${ns}.log.runs USING (run_id)"
                    + " WHERE action = 'deleted' AND get_json_object(result, '$.policy.max-age') = '0s'"))
        .isNotEmpty()
        .isEqualTo(expected)
        .isEqualTo(lake.rows("SELECT path, size FROM doomed WHERE `table` = '${ns}.t'"));
  }

  @Test
  void itHoldsNoSecretNoConditionAndNoValue() {
    Lake lake = logging(Lake.fresh());
    lake.spark()
        .sql("SELECT 'hidden-cell' AS id, 'x' AS email")
        .write()
        .parquet(lake.dir() + "/in");
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg PARTITIONED BY (email) AS SELECT 1 AS id, 'hidden-person' AS email",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c', properties => map('anything', 'hidden-key'), copy_files => true, where => 'email < \"hidden-z\"')",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c', if_exists => 'replace')",
        "CALL system.register_files('${ns}.t', '${dir}/in', on_incompatible => 'skip')",
        "CALL system.erase_rows('${ns}.t', 'email = \"hidden-person\"')");
    lake.refused(
        "CALL system.erase_rows('${ns}.t', 'nothing = \"hidden-slip\"')", "CALVE_INVALID_ARGUMENT");
    CalveActions.get(lake.spark()).dropSnapshotTable(lake.name("c")).execute();

    assertThat(lake.rows("SELECT * FROM ${ns}.log.runs"))
        .hasSize(7)
        .noneMatch(row -> row.contains("hidden"));
    assertThat(lake.rows("SELECT * FROM ${ns}.log.runs_files"))
        .noneMatch(row -> row.contains("hidden"));
    assertThat(
            lake.rows(
                "SELECT DISTINCT procedure, substring_index(`table`, '.', -1), action FROM ${ns}.log.runs_files JOIN ${ns}.log.runs USING (run_id)"))
        .containsExactly(
            "drop_snapshot_table|c|deleted",
            "erase_rows|c|deleted",
            "erase_rows|t|deleted",
            "register_files|t|rejected",
            "snapshot_table|c|deleted");
  }

  @Test
  void manyTablesCostOneCommit() {
    Lake lake = logging(Lake.fresh());
    IntStream.range(0, 12)
        .forEach(n -> lake.sql("CREATE TABLE ${ns}.t" + n + " (id int) USING iceberg"));

    lake.sql("CALL system.expire_by_policy('${ns}.*')");

    assertThat(
            lake.rows("SELECT count(DISTINCT run_id), count(DISTINCT `table`) FROM ${ns}.log.runs"))
        .containsExactly("12|12");
    assertThat(lake.rows("SELECT * FROM ${ns}.log.runs.snapshots")).hasSize(1);
  }

  @Test
  void oneThatCannotBeUsedRefusesTheCallAndOneThatFailsLaterIsNoted() {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "INSERT OVERWRITE ${ns}.t VALUES (2)");
    for (String log : List.of("${ns}.t", "${ns}.*")) {
      lake.sql("SET spark.calve.log=" + log);
      lake.refused(EXPIRE + ")", "CALVE_LOG_UNREACHABLE", "Nothing was changed");
    }
    assertThat(lake.table("t").snapshots()).hasSize(2);
    logging(lake);
    Hooks.beforeWrite(
        ".parquet",
        2,
        () -> {
          throw new IllegalStateException("The disk is full");
        });

    Row result = lake.one(EXPIRE + ")");

    assertThat(result.getString(1)).isEqualTo("expired");
    assertThat(Lake.notes(result)).contains("The log lacks", "disk is full");
    lake.sql("SET spark.calve.guards=false");
    lake.run(
        "ALTER TABLE ${ns}.log.runs SET TBLPROPERTIES ('calve.run-log'='{\"version\":2}')",
        "RESET spark.calve.guards");
    lake.refused(EXPIRE + ")", "CALVE_LOG_UNREACHABLE", "Upgrade Calve");
  }

  private static Lake logging(Lake lake) {
    lake.sql("SET spark.calve.log=${ns}.log.runs");
    return lake;
  }
}
