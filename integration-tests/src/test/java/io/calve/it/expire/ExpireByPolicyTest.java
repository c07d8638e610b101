package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.CalveActions;
import io.calve.expire.ExpireByPolicy.Result;
import io.calve.expire.ExpireByPolicy.Status;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.MeteredFileSystem.Verb;
import java.io.IOException;
import java.nio.file.Files;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ImmutableGenericPartitionStatisticsFile;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ExpireByPolicyTest {
  private static final String EXPIRE = "CALL system.expire_by_policy('${ns}.t')";

  private final Lake lake = Lake.fresh();

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "HADOOP", "REST"})
  void timeTravelWorksToEveryInstantOfTheWindow(CatalogKind kind) {
    Lake on = Lake.fresh(kind);
    Orders orders = Orders.create(on, "t").versions(30, 20, 8, 2);

    Row result = on.one(EXPIRE);

    assertThat(result.mkString("|")).startsWith(on.name("t") + "|expired|2|2|2|0|5|0|0|");
    assertThat(
            on.rows(
                "SELECT id FROM ${ns}.t TIMESTAMP AS OF current_timestamp() - INTERVAL 167 HOURS"))
        .containsExactly("3");
    assertThat(on.rows("SELECT id FROM ${ns}.t WHERE shop = 0")).containsExactly("4");
    assertThat(on.rows("SELECT count(*) FROM ${ns}.t.snapshots")).containsExactly("2");
    assertThat(orders.leftovers()).isEmpty();
  }

  @Test
  void withNothingDueNoManifestIsOpenedAndNothingIsCommitted() {
    Orders orders = Orders.create(Lake.metered(), "t").versions(30, 20, 8, 2);
    orders.table().manageSnapshots().createTag("audit", orders.snapshotIds().get(0)).commit();
    orders.expiry().execute();

    List<Request> requests =
        MeteredFileSystem.record(
            () ->
                assertThat(orders.expiry().execute().notes())
                    .singleElement()
                    .asString()
                    .contains("tag audit", "bytes"));

    assertThat(requests)
        .allMatch(r -> r.verb() == Verb.OPEN || r.verb() == Verb.STAT)
        .noneMatch(r -> r.path().endsWith(".avro"));
  }

  @Test
  void eachListAndManifestIsOpenedAtMostOnceAndNothingIsListed() {
    Orders orders = Orders.create(Lake.metered(), "t").versions(30, 20, 8, 2);

    List<Request> requests = MeteredFileSystem.record(() -> orders.expiry().execute());

    assertThat(requests).noneMatch(request -> request.verb() == Verb.LIST);
    assertThat(requests)
        .filteredOn(r -> r.verb() != Verb.DELETE && r.path().endsWith(".avro"))
        .hasSize(8)
        .doesNotHaveDuplicates();
  }

  @Test
  void appendsLeaveNoCandidatesSoOnlyListsAreOpened() {
    Orders orders = Orders.create(Lake.metered(), "t");
    BaseTable table = orders.table();
    for (int id = 0; id < 3; id++) {
      table.newAppend().appendFile(Orders.file(table, 0, id)).commit();
    }
    orders.backdate(30, 20, 10);

    List<Request> requests = MeteredFileSystem.record(() -> orders.expiry().execute());

    assertThat(requests)
        .filteredOn(r -> r.path().endsWith(".avro"))
        .isNotEmpty()
        .allMatch(r -> r.path().contains("/snap-"));
    assertThat(orders.ids()).containsExactly("0", "1", "2");
  }

  @Test
  void aNamespacesPolicyStandsAgainstACallThatKeepsLessUnlessForced() {
    Orders.create(lake, "t").versions(90, 50, 20, 10);
    lake.sql("ALTER NAMESPACE ${ns} SET PROPERTIES ('retention.max-age' = '30 Days')");
    String call = "CALL system.expire_by_policy('${ns}.t', map('max-age', INTERVAL 7 DAYS)";

    Row overruled = lake.one(call + ")");
    assertThat(overruled.<Long>getAs("expired_snapshots_count")).isEqualTo(1);
    assertThat(Lake.texts(overruled, "notes"))
        .singleElement()
        .asString()
        .contains("30 Days", lake.ns());
    assertThat(lake.one(call + ", force => true)").<Long>getAs("expired_snapshots_count"))
        .isEqualTo(2);
  }

  @Test
  void aBadPolicyIsRefusedBeforeAnyChange() {
    Orders orders = Orders.create(lake, "t").versions(30, 20);
    var before = orders.files();

    lake.refused(
        "CALL system.expire_by_policy('${ns}.t', map('max-age', '1h'))",
        "CALVE_MAX_AGE_TOO_SHORT",
        "force");
    lake.refused(
        "CALL system.expire_by_policy('${ns}.*', map('keep-montly', 3))",
        "CALVE_UNKNOWN_POLICY_KEY",
        "keep-monthly");
    ((SupportsNamespaces) lake.iceberg())
        .setProperties(lake.identifier("t").namespace(), Map.of("retention.keep-daily", "lots"));
    lake.refused(EXPIRE, "CALVE_INVALID_POLICY", "keep-daily", "lots", "namespace " + lake.ns());

    assertThat(orders.files()).isEqualTo(before);
  }

  @Test
  void aNamespaceRunsEveryTablePassesOverViewsAndNamesTheFailures() {
    Orders good = Orders.create(lake, "good").versions(30, 20);
    Orders.create(lake, "held", "retention.hold", "case 12").versions(30, 20);
    Orders.create(lake, "shared", "gc.enabled", "false").versions(30, 20);
    Orders.create(lake, "empty");
    lake.sql("CREATE VIEW ${ns}.v AS SELECT 1 AS one");
    Orders bad = Orders.create(lake, "a_bad", "retention.max-age", "soon").versions(30, 20);

    lake.refused("CALL system.expire_by_policy('${ns}.*')", "CALVE_TABLES_FAILED", "a_bad", "soon");
    assertThat(good.snapshotIds()).hasSize(1);
    assertThat(bad.snapshotIds()).hasSize(2);

    bad.table().updateProperties().remove("retention.max-age").commit();
    var all = CalveActions.get(lake.spark()).expireByPolicy(lake.name("*")).force(true);
    assertThatThrownBy(all::execute).hasMessageContaining("executeAll");
    List<Result> results = all.executeAll();
    assertThat(results)
        .extracting(Result::status)
        .containsExactly(
            Status.EXPIRED, Status.UNCHANGED, Status.UNCHANGED, Status.HELD, Status.SKIPPED);
    assertThat(results.get(3).notes().get(0)).contains("case 12", "Other engines");
    assertThat(results.get(4).notes().get(0)).contains("gc.enabled");
    assertThat(results.subList(3, 5)).allMatch(result -> result.retainedSnapshotsCount() == 2);
  }

  @Test
  void aMetastoresOtherTablesArePassedOver() {
    Lake hive = Lake.fresh(CatalogKind.SESSION);
    Orders orders = Orders.create(hive, "t").versions(30, 20);
    hive.run(
        "CREATE TABLE ${ns}.plain (id int) USING parquet",
        "CREATE VIEW ${ns}.v AS SELECT 1 AS one");

    assertThat(hive.one("CALL system.expire_by_policy('${ns}.*')").getString(1))
        .isEqualTo("expired");
    assertThat(orders.ids()).containsExactly("2");
    hive.refused("CALL system.expire_by_policy('${ns}.plain')", "CALVE_NOT_AN_ICEBERG_TABLE");
  }

  @Test
  void outsideFilesAreSparedUnlessTheTableSaysOtherwise() {
    for (boolean external : new boolean[] {false, true}) {
      Orders orders =
          Orders.create(
              lake,
              "t_" + external,
              "retention.delete-external-files",
              "" + external,
              "gc.enabled",
              "false",
              "calve.gc-disabled-by",
              "register_files");
      BaseTable table = orders.table();
      DataFile original = Orders.fileIn(table.location() + "_in", table, 0, 1);
      table.newAppend().appendFile(original).commit();
      table.newReplacePartitions().addFile(Orders.file(table, 0, 2)).commit();

      Result result = orders.backdate(30, 20).expiry().execute();

      assertThat(result.sparedFilesCount()).isEqualTo(external ? 0 : 1);
      assertThat(Files.exists(Lake.local(original.location()))).isEqualTo(!external);
    }
  }

  @Test
  void filesUnderTheTablesWritePathAndItsStatisticsGo() throws IOException {
    Orders orders = Orders.create(lake, "t", "write.data.path", lake.dir().toString());
    BaseTable table = orders.table();
    table.newAppend().appendFile(Orders.fileIn(lake.dir().toString(), table, 0, 1)).commit();
    String stats = Files.writeString(lake.dir().resolve("stats"), "12345").toString();
    table
        .updatePartitionStatistics()
        .setPartitionStatistics(
            ImmutableGenericPartitionStatisticsFile.builder()
                .snapshotId(table.currentSnapshot().snapshotId())
                .path(stats)
                .fileSizeInBytes(5)
                .build())
        .commit();
    table.newReplacePartitions().addFile(Orders.file(table, 0, 2)).commit();

    orders.backdate(30, 20).expiry().execute();

    assertThat(Lake.files(lake.dir())).isEmpty();
  }

  @Test
  void monthEndsStayReadableByTagAlsoAfterStockExpiry() {
    Orders orders =
        Orders.create(lake, "t", "history.expire.max-ref-age-ms", "1000")
            .versions(400, 300, 200, 0);

    Result result =
        orders.expiry().policy("keep-monthly", "2").policy("max-age", "0s").force(true).execute();
    orders.table().expireSnapshots().commit();

    String tag = "calve-monthly-" + YearMonth.now(ZoneOffset.UTC).minusMonths(2);
    assertThat(result.notes()).anyMatch(note -> note.startsWith("New tags") && note.contains(tag));
    assertThat(result.expiredSnapshotsCount()).isEqualTo(2);
    assertThat(orders.table().refs()).containsKey(tag);
    assertThat(lake.rows("SELECT id FROM ${ns}.t VERSION AS OF '" + tag + "'"))
        .containsExactly("3");
  }

  @Test
  void aStagedOverwriteCanStillBePublished() {
    Orders orders = Orders.create(lake, "t");
    BaseTable table = orders.table();
    table.newAppend().appendFile(Orders.file(table, 0, 1)).commit();
    table.newAppend().appendFile(Orders.file(table, 0, 2)).commit();
    table
        .newReplacePartitions()
        .addFile(Orders.file(table, 0, 3))
        .set("wap.id", "review")
        .stageOnly()
        .commit();
    table.newAppend().appendFile(Orders.file(table, 1, 4)).commit();
    table.newAppend().appendFile(Orders.file(table, 1, 5)).commit();

    assertThat(orders.backdate(25, 24, 20, 15, 10).expiry().execute().expiredSnapshotsCount())
        .isEqualTo(1);
    lake.sql("CALL ${catalog}.system.publish_changes('${ns}.t', 'review')");

    assertThat(orders.ids()).containsExactly("3", "4", "5");
  }

  @Test
  void explanationAndNotesTellWhatATagKeepsToTheByte() {
    Orders orders = Orders.create(lake, "t").versions(40, 30, 20);
    orders.table().manageSnapshots().createTag("audit", orders.snapshotIds().get(0)).commit();
    var before = orders.files();

    List<Row> rows = lake.sql("CALL system.explain_retention('${ns}.t', map('max-age', '1h'))");

    assertThat(orders.files()).isEqualTo(before);
    assertThat(rows).extracting(row -> row.getString(2)).containsExactly("keep", "expire", "keep");
    assertThat(Lake.texts(rows.get(0), "reasons")).containsExactly("tag: audit");
    assertThat(Lake.texts(rows.get(0), "notes")).singleElement().asString().contains("force");
    long tagged = rows.get(0).getLong(4);
    Result first = orders.expiry().execute();
    assertThat(first.freedBytes()).isEqualTo(rows.get(1).getLong(4));
    assertThat(first.notes())
        .singleElement()
        .asString()
        .contains("tag audit", "%,d bytes".formatted(tagged));
    orders.table().manageSnapshots().removeTag("audit").commit();
    assertThat(orders.expiry().execute().freedBytes()).isEqualTo(tagged);
  }
}
