package io.calve.it.publish;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@EverySparkLine
class PublishEnvironmentTest {
  private static final String PUBLISH = "CALL system.publish_snapshot_table('${ns}_e.**'%s)";

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST", "HADOOP"})
  void oneConflictChangesNothingAndThenAllGoesLive(CatalogKind kind) {
    Lake lake = environment(Lake.fresh(kind));
    lake.run("UPDATE ${ns}.b SET v = 'theirs'");
    Object before = Lake.files(lake.folderOf("a").getParent());
    lake.refused(PUBLISH.formatted(""), "CALVE_PUBLISH_CONFLICT", "_e.b");
    assertThat((Object) Lake.files(lake.folderOf("a").getParent())).isEqualTo(before);

    lake.sql("UPDATE ${ns}.b SET v = 'old'");
    assertThat(lake.sql("CALL system.diff_snapshot_table('${ns}_e.**')"))
        .extracting(row -> row.<Long>getAs("inserted_records_count"))
        .containsExactly(1L, 1L, 1L);
    assertThat(statuses(lake, ", dry_run => true"))
        .containsExactly("published", "published", "created");
    assertThat(lake.exists("n")).isFalse();
    assertThat(statuses(lake, "")).containsExactly("published", "published", "created");
    assertThat(statuses(lake, "")).containsOnly("unchanged");
    lake.sql("INSERT INTO ${ns}_e.n VALUES (3, 'later')");
    assertThat(statuses(lake, "")).containsExactly("unchanged", "unchanged", "published");

    Path home =
        Lake.local(lake.rows("SELECT _file FROM ${ns}_e.n WHERE id = 3").get(0))
            .getParent()
            .getParent()
            .getParent()
            .getParent();
    lake.sql("CALL system.drop_snapshot_table('${ns}_e.**')");
    assertThat(Lake.files(home)).isEmpty();
    assertThat(
            lake.rows(
                "SELECT v FROM ${ns}.a UNION ALL SELECT v FROM ${ns}.b UNION ALL SELECT v FROM ${ns}.n WHERE id > 0"))
        .containsExactly("fresh", "later", "ours", "ours");
    assertThat(lake.table("n").spec().isPartitioned()).isTrue();
    assertThat(lake.table("n").refs()).containsOnlyKeys("main");
  }

  @Test
  void aTakenNameIsAConflictAndEveryConflictIsNamed() {
    Lake lake = environment(Lake.fresh());
    lake.run("CREATE TABLE ${ns}.n USING iceberg AS SELECT 7 AS id", "DELETE FROM ${ns}.b");
    lake.refused(PUBLISH.formatted(""), "CALVE_PUBLISH_CONFLICT", "_e.b", "_e.n", "exists");
    assertThat(lake.rows("SELECT v FROM ${ns}.a")).containsExactly("old");
    assertThat(statuses(lake, ", exclude => array('${ns}_e.b', '${ns}_e.n')"))
        .containsExactly("published");
    assertThat(lake.rows("SELECT id FROM ${ns}.n")).containsExactly("7");
  }

  @Test
  void aNewNamespaceIsCreatedAndNotesNameWhatIsNotPublished() {
    Lake lake = environment(Lake.fresh());
    lake.run(
        "CREATE NAMESPACE ${ns}_e.more",
        "CREATE TABLE ${ns}_e.more.empty (id int) USING iceberg",
        "CREATE VIEW ${ns}_e.v AS SELECT 1 AS id",
        "CALL system.drop_snapshot_table('${ns}_e.b')");
    lake.refused(PUBLISH.formatted(", branch => 'audit'"), "CALVE_INVALID_ARGUMENT", "new table");
    assertThat(Lake.notes(lake.sql(PUBLISH.formatted("")).get(0)))
        .contains(lake.ns() + "_e.v", lake.name("b"));
    assertThat(lake.rows("SELECT * FROM ${ns}.more.empty")).isEmpty();
    lake.run("INSERT INTO ${ns}_e.more.empty VALUES (1)", PUBLISH.formatted(""));
    assertThat(lake.rows("SELECT * FROM ${ns}.more.empty")).containsExactly("1");
    lake.sql("CALL system.snapshot_table('${ns}.**', '${ns}_e.**', if_exists => 'replace')");
    assertThat(statuses(lake, "")).hasSize(4).containsOnly("unchanged");
  }

  @Test
  void twoCopiesOfOneSourceAreNotPublishedTogether() {
    Lake lake = environment(Lake.fresh());
    lake.run("CREATE TABLE ${ns}_e.a2 SHALLOW CLONE ${ns}.a", "DELETE FROM ${ns}_e.a2");
    lake.refused(PUBLISH.formatted(""), "CALVE_INVALID_ARGUMENT", "one after the other");
    assertThat(lake.rows("SELECT v FROM ${ns}.a")).containsExactly("old");
  }

  private static Lake environment(Lake lake) {
    lake.run(
        "CREATE TABLE ${ns}.a USING iceberg AS SELECT 1 AS id, 'old' AS v",
        "CREATE TABLE ${ns}.b USING iceberg AS SELECT 1 AS id, 'old' AS v",
        "CALL system.snapshot_table('${ns}.**', '${ns}_e.**')",
        "UPDATE ${ns}_e.a SET v = 'ours'",
        "UPDATE ${ns}_e.b SET v = 'ours'",
        "CREATE TABLE ${ns}_e.n (id int, v string) USING iceberg PARTITIONED BY (v) TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')",
        "INSERT INTO ${ns}_e.n VALUES (1, 'fresh'), (2, 'fresh')",
        "DELETE FROM ${ns}_e.n WHERE id = 2");
    return lake;
  }

  private static List<String> statuses(Lake lake, String more) {
    return lake.sql(PUBLISH.formatted(more)).stream()
        .map(row -> row.<String>getAs("status"))
        .toList();
  }

  @Test
  void aPatternThatTakesOnlyNewTablesPublishesThem() {
    Lake lake = environment(Lake.fresh());
    lake.sql("CREATE TABLE ${ns}_e.more.x USING iceberg AS SELECT 7 AS id");

    lake.sql("CALL system.publish_snapshot_table('${ns}_e.more.*')");

    assertThat(lake.rows("SELECT id FROM ${ns}.more.x")).containsExactly("7");
    assertThat(lake.rows("SELECT v FROM ${ns}.a")).containsExactly("old");
  }

  @Test
  void aRenamedCopyIsNotTakenForADroppedOne() {
    Lake lake = environment(Lake.fresh());
    lake.sql("ALTER TABLE ${ns}_e.a RENAME TO " + lake.ns().substring("lake.".length()) + "_e.a2");

    assertThat(Lake.notes(lake.sql(PUBLISH.formatted("")).get(0))).doesNotContain("without one");
    assertThat(lake.rows("SELECT v FROM ${ns}.a")).containsExactly("ours");
  }
}
