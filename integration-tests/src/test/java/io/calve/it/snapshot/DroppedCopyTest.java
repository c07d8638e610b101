package io.calve.it.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.records.Pin;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DroppedCopyTest {
  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST", "HIVE"})
  void theSourcesExpiryReleasesThePinAfterMaxAge(CatalogKind kind) {
    Lake lake = copied(Lake.fresh(kind));
    lake.run("INSERT OVERWRITE ${ns}.t VALUES (2)", "DROP TABLE ${ns}.c");
    assertThat(status(lake)).containsExactly("dropped");
    assertThat(expireIn(lake, 10)).contains("was dropped");
    expireIn(lake, 11);
    assertThat(lake.table("t").snapshots()).hasSize(2);

    assertThat(expireIn(lake, 20)).contains("Released");
    assertThat(status(lake)).isEmpty();
    assertThat(lake.table("t").snapshots()).hasSize(1);
  }

  @Test
  void aCopyThatIsRenamedOrRegisteredAgainKeepsItsPin() {
    Lake lake = copied(Lake.fresh());
    String file = lake.table("c").operations().current().metadataFileLocation();
    lake.run("INSERT OVERWRITE ${ns}.t VALUES (2)", "DROP TABLE ${ns}.c");
    expireIn(lake, 0);
    lake.iceberg().registerTable(lake.identifier("again"), file);
    expireIn(lake, 10);
    expireIn(lake, 20);
    assertThat(status(lake)).containsExactly("missing");
    assertThat(lake.rows("SELECT id FROM ${ns}.again")).containsExactly("1");

    lake.sql("DROP TABLE ${ns}.again");
    assertThat(expireIn(lake, 30)).contains("was dropped");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCopyInTheMakingIsNotTakenForADroppedOne(boolean metadataElsewhere) {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg TBLPROPERTIES ('retention.max-age'='0s') AS SELECT 1 AS id");
    List<String> notes = new ArrayList<>();
    Hooks.beforeWrite(
        ".metadata.json",
        2,
        () -> {
          if (!Pin.all(lake.table("t").operations().current()).isEmpty()) {
            notes.add(expireIn(lake, 0));
          }
        });
    try {
      lake.sql(
          "CALL system.snapshot_table('${ns}.t', '${ns}.c'"
              + (metadataElsewhere
                  ? ", properties => map('write.metadata.path', '${dir}/m'))"
                  : ")"));
    } finally {
      Hooks.reset();
    }

    assertThat(notes).singleElement().asString().doesNotContain("dropped");
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("1");
  }

  @Test
  void thePinStaysForACopyOfTheDroppedCopy() {
    Lake lake = copied(Lake.fresh());
    lake.run(
        "CALL system.snapshot_table('${ns}.c', '${ns}.d')", "INSERT OVERWRITE ${ns}.t VALUES (2)");
    lake.iceberg().dropTable(lake.identifier("c"), false);
    expireIn(lake, 10);
    expireIn(lake, 20);
    assertThat(lake.rows("SELECT id FROM ${ns}.d")).containsExactly("1");
  }

  @Test
  void anErasureStillNamesTheFilesThatItWrote() {
    Lake lake = copied(Lake.fresh());
    lake.run("UPDATE ${ns}.c SET id = id", "DROP TABLE ${ns}.c");
    expireIn(lake, 1);
    expireIn(lake, 20);
    assertThat(status(lake)).isEmpty();
    assertThat(Lake.texts(lake.one("CALL system.erase_rows('${ns}.t', 'id = 1')"), "remaining"))
        .anyMatch(line -> line.contains(lake.name("c")));
  }

  @Test
  void copiedViewsGoWithTheCopiesThatTheyRead() {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE NAMESPACE ${ns}.p",
        "CREATE TABLE ${ns}.p.t USING iceberg AS SELECT 1 AS id",
        "CREATE TABLE ${ns}.p.u USING iceberg AS SELECT 1 AS id",
        "CREATE VIEW ${ns}.p.v AS SELECT * FROM ${ns}.p.t",
        "CREATE VIEW ${ns}.p.above AS SELECT * FROM ${ns}.p.v",
        "CREATE VIEW ${ns}.p.stays AS WITH w AS (SELECT * FROM ${ns}.p.u) SELECT * FROM w",
        "CALL system.snapshot_table('${ns}.p.**', '${ns}.e.**', views => true, expires_in => '1ms')",
        "CALL system.snapshot_table('${ns}.p.u', '${ns}.e.u', if_exists => 'replace')");
    assertThat(
            Lake.notes(
                lake.sql("CALL system.expire_by_policy('${ns}.e.*', dry_run => true)").get(0)))
        .contains("Would drop the copied views v, above");
    lake.sql("CALL system.expire_by_policy('${ns}.e.*')");
    assertThat(
            lake.sql("SHOW VIEWS IN ${ns}.e").stream()
                .filter(row -> !row.getBoolean(2))
                .map(row -> row.getString(1)))
        .containsExactly("stays");
  }

  private static Lake copied(Lake lake) {
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    return lake;
  }

  private static List<String> status(Lake lake) {
    return lake.sql("CALL system.list_snapshot_tables('${ns}.t')").stream()
        .map(row -> row.<String>getAs("status"))
        .toList();
  }

  private static String expireIn(Lake lake, int days) {
    return CalveActions.get(lake.spark())
        .expireByPolicy(lake.name("t"))
        .clock(Clock.offset(Clock.systemUTC(), Duration.ofDays(days)))
        .execute()
        .notes()
        .toString();
  }
}
