package io.calve.it.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.error.CalveException;
import io.calve.expire.ExpireByPolicy;
import io.calve.it.job.Outcome;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Patterns, lists and exclusions. */
class ManyTablesTest {
  @EverySparkLine
  @ParameterizedTest
  @EnumSource(names = {"JDBC", "HADOOP", "REST"})
  void aTreeIsMadeAgainInADestinationThatIsNotCopiedItself(CatalogKind kind) {
    Lake lake = estate(Lake.fresh(kind));
    lake.refused(
        "CALL system.backup_table('${ns}.*', '${ns}.safe.*')",
        "CALVE_INVALID_ARGUMENT",
        lake.ns() + ".**");
    String backup = "CALL system.backup_table('${ns}.**', '${ns}.safe.**'";
    assertThat(lake.sql(backup + ", dry_run => true)")).hasSize(3);
    assertThat(lake.rows("SHOW NAMESPACES IN ${ns}")).hasSize(2);

    lake.sql(backup + ")");

    assertThat(tables(lake, backup + ")"))
        .containsExactly("safe.hr.visits", "safe.hr.pay.slips", "safe.sales.orders");
    assertThat(lake.rows("SELECT * FROM ${ns}.safe.hr.pay.slips WHERE id > 0"))
        .containsExactly("2");
  }

  @Test
  void aWholeHadoopCatalogIsChosen() {
    Map<String, String> options =
        Map.of("type", "hadoop", "warehouse", SharedSpark.root().resolve("whole").toString());
    Lake lake = estate(Lake.in(SharedSpark.plain(), "whole", options));

    assertThat(tables(lake, "CALL system.expire_by_policy('whole.**')"))
        .containsExactly("hr.visits", "hr.pay.slips", "sales.orders");
  }

  @Test
  void aTableCountsOnceAndAnExclusionMustNameSomething() {
    Lake lake = estate(Lake.fresh());

    assertThat(
            tables(
                lake,
                "CALL system.verify_table(array('${ns}.sales.*', '${ns}.hr.pay.slips', '${ns}.sales.orders'))"))
        .containsExactly("sales.orders", "hr.pay.slips");
    assertThat(tables(lake, "CALL system.expire_by_policy('${ns}.**', exclude => '${ns}.hr.**')"))
        .containsExactly("sales.orders");
    assertThat(
            tables(
                lake,
                "CALL system.explain_storage('${ns}.**', exclude => array('${ns}.hr.*', '${ns}.sales.orders'))"))
        .containsExactly("hr.pay.slips");
    assertThat(Lake.notes(lake.one("CALL system.verify_table('${ns}.hr.*')")))
        .contains("Left out", "hr.pay");
    for (String slip : List.of("hr", "sales.order", "sale.*")) {
      lake.refused(
          "CALL system.expire_by_policy('${ns}.**', exclude => '${ns}." + slip + "')",
          "CALVE_INVALID_ARGUMENT",
          slip);
    }
    lake.refused(
        "CALL system.verify_table(array('${ns}.sales.*', '${ns}.gone'))", "CALVE_TABLE_NOT_FOUND");
    lake.refused("CALL system.verify_table(array())", "CALVE_INVALID_ARGUMENT");
  }

  @Test
  void theResultsOfTheOtherTablesOutliveAFailure() {
    Lake lake = estate(Lake.fresh());
    lake.iceberg()
        .loadTable(TableIdentifier.parse(lake.ns().substring(5) + ".hr.visits"))
        .updateProperties()
        .set("retention.max-agee", "7d")
        .commit();

    CalveException failure =
        lake.refused("CALL system.expire_by_policy('${ns}.**')", "CALVE_TABLES_FAILED", "max-agee");
    Outcome job = Outcome.of("expire_by_policy", "--table", lake.ns() + ".**", "--json");
    Outcome sql =
        Outcome.of("sql", "-e", "CALL system.expire_by_policy('" + lake.ns() + ".**')", "--json");

    assertThat(failure.results(ExpireByPolicy.Result.class))
        .extracting(ExpireByPolicy.Result::table)
        .containsExactly(lake.name("hr.pay.slips"), lake.name("sales.orders"));
    assertThat(List.of(job, sql))
        .allSatisfy(
            each -> {
              assertThat(each.status()).isOne();
              assertThat(each.out().lines()).hasSize(2);
            });
  }

  @Test
  void copiesOfATreeAreComparedPublishedAndDroppedTogether() {
    Lake lake = estate(Lake.fresh());
    Lake test = Lake.fresh();
    String copies = "('" + test.ns() + ".**')";
    lake.run(
        "CALL system.snapshot_table('${ns}.**', '" + test.ns() + ".**')",
        "UPDATE ${ns}.sales.orders SET email = 'theirs' WHERE customer = 1");
    test.run(
        "INSERT INTO ${ns}.hr.pay.slips VALUES (5)",
        "UPDATE ${ns}.sales.orders SET email = 'ours' WHERE customer = 1",
        "CALL system.snapshot_table('${ns}.sales.orders', '${ns}.sales.second')");
    assertThat(lake.sql("CALL system.diff_snapshot_table" + copies))
        .extracting(row -> row.getLong(1))
        .containsExactly(0L, 1L, 1L, 0L);

    lake.refused("CALL system.publish_snapshot_table" + copies, "CALVE_PUBLISH_CONFLICT");
    assertThat(lake.rows("SELECT * FROM ${ns}.hr.pay.slips")).containsExactly("2");
    test.sql("CALL system.publish_snapshot_table('${ns}.**', exclude => '${ns}.sales.*')");

    assertThat(lake.sql("CALL system.drop_snapshot_table" + copies)).hasSize(4);
    assertThat(lake.rows("SELECT * FROM ${ns}.hr.pay.slips")).containsExactly("2", "5");
  }

  @EverySparkLine
  @Test
  void aListOfPeopleIsErasedEverywhere() {
    Lake lake = estate(Lake.fresh());
    lake.run(
        "CREATE TABLE ${ns}.asked USING iceberg AS SELECT id AS customer FROM range(-500, 2)",
        "CALL system.snapshot_table('${ns}.sales.orders', '${ns}.a_copy')",
        "CALL system.backup_table('${ns}.sales.orders', '${ns}.a_backup')",
        "CALL system.restore_table('${ns}.a_backup', '${ns}.sales.restored')");
    String erase = "CALL system.erase_rows('${ns}.**', ";
    lake.refused(erase + "'custmer = 1')", "CALVE_INVALID_ARGUMENT", "none of the");
    lake.refused(
        erase + "'customer IN (SELECT customer FROM ${ns}.hr.pay.slips)')",
        "CALVE_INVALID_ARGUMENT");

    List<Row> results = lake.sql(erase + "'customer IN (SELECT customer FROM ${ns}.asked)')");

    assertThat(results)
        .extracting(
            row -> row.getString(0).substring(lake.ns().length() + 1) + " " + row.getString(1))
        .containsExactlyInAnyOrder(
            "asked erased",
            "a_copy erased",
            "a_backup erased",
            "hr.visits erased",
            "hr.pay.slips skipped",
            "sales.orders erased",
            "sales.restored erased");
    for (String table :
        List.of("a_copy", "a_backup", "hr.visits", "sales.orders", "sales.restored")) {
      assertThat(lake.rows("SELECT customer FROM ${ns}." + table)).containsExactly("3");
    }
  }

  @Test
  void subqueriesOfEveryKindAreAskedAndAHeldOrForeignTableIsIncomplete() {
    Lake lake = Lake.fresh(CatalogKind.SESSION);
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, id % 2 AS odd FROM range(6)",
        "CREATE TABLE ${ns}.held USING iceberg TBLPROPERTIES ('retention.hold'='case') AS SELECT 5L AS id, 1L AS odd",
        "CREATE TABLE ${ns}.plain USING parquet AS SELECT 5L AS id, 1L AS odd",
        "CREATE TABLE ${ns}.other USING parquet AS SELECT 1 AS x",
        "CREATE TABLE ${ns}.renamed USING iceberg AS SELECT 5L AS id, 1L AS odd",
        "ALTER TABLE ${ns}.renamed RENAME COLUMN odd TO uneven");
    String where =
        "(id, odd) IN (SELECT 1, 1 UNION SELECT 2, 1) OR id = (SELECT max(id) FROM ${ns}.t)"
            + " OR id IN (SELECT id FROM range(0)) OR EXISTS (SELECT * FROM range(0))";

    assertThat(lake.sql("CALL system.erase_rows('${ns}.*', '" + where + "')"))
        .extracting(row -> row.getString(1))
        .containsExactly("incomplete", "skipped", "incomplete", "incomplete", "erased");

    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("0", "2", "3", "4");
    assertThat(lake.rows("SELECT id FROM ${ns}.held")).containsExactly("5");
  }

  private static Lake estate(Lake lake) {
    lake.run(
        "CREATE NAMESPACE ${ns}.sales",
        "CREATE NAMESPACE ${ns}.hr",
        "CREATE NAMESPACE ${ns}.hr.pay",
        "CREATE TABLE ${ns}.sales.orders USING iceberg AS SELECT * FROM VALUES (1, 'a'), (3, 'c') v(customer, email)",
        "CREATE TABLE ${ns}.hr.visits USING iceberg AS SELECT * FROM VALUES (1L), (3L) v(customer)",
        "CREATE TABLE ${ns}.hr.pay.slips USING iceberg AS SELECT 2 AS id");
    return lake;
  }

  private static List<String> tables(Lake lake, String call) {
    return lake.sql(call).stream()
        .map(row -> row.getString(0).substring(lake.ns().length() + 1))
        .toList();
  }
}
