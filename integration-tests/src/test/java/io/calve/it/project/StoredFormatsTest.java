package io.calve.it.project;

import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.expire.ExpireByPolicy;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** What the first release stored must open in every later one. Never write its sample again. */
@EverySparkLine
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StoredFormatsTest {
  private static Lake lake;

  @BeforeAll
  static void unpack() throws IOException {
    Path folder = SharedSpark.root().resolve("sample");
    try (InputStream zip = SampleLake.class.getResourceAsStream("/stored/version-1.zip")) {
      FileUtil.unZip(zip, folder.toFile());
    }
    lake = SampleLake.open(folder);
  }

  @Test
  void ledgersKnowAFileThatTheirTablesNoLongerHold() {
    for (String table : List.of("sample.prod.t", "sample.test.copy")) {
      Row result =
          lake.one("CALL system.register_files('" + table + "', '" + SampleLake.LANDING + "')");

      assertThat(result.<Long>getAs("already_registered_count")).isEqualTo(2);
      assertThat(lake.rows("SELECT id FROM " + table)).containsExactly("2");
    }
  }

  @Test
  void theLoadHistoryHasWhatALedgerOfVersion1Recorded() {
    List<Row> loads = lake.sql("CALL system.list_registered_files('sample.prod.t')");

    assertThat(loads).hasSize(2).allMatch(row -> !row.isNullAt(2) && !row.isNullAt(3));
    assertThat(loads)
        .extracting(row -> row.<String>getAs("status"))
        .containsExactly(null, "in_place");
  }

  @Test
  void theJournalIsFinishedUnderTheStoredPolicyAndThePeriodTagStays() {
    CalveActions actions = CalveActions.get(lake.spark());

    ExpireByPolicy.Result result =
        actions.expireByPolicy("sample.prod.t").clock(SampleLake.LATER).execute();

    assertThat(result.deletedDataFilesCount()).isOne();
    assertThat(result.expiredSnapshotsCount()).isZero();
    assertThat(
            actions
                .explainRetention("sample.prod.t")
                .clock(SampleLake.LATER)
                .execute()
                .get(0)
                .reasons())
        .contains("keep-yearly: tag calve-yearly-2026")
        .anyMatch(reason -> reason.contains("30d"));
    assertThat(lake.rows("SELECT id FROM sample.prod.t VERSION AS OF 'calve-yearly-2026'"))
        .containsExactly("2");
  }

  @Test
  void anInterruptedDropAndRefreshAreFinishedAndLeaveTheLiveCopysPin() {
    String list = "CALL system.list_snapshot_tables('sample.prod.t')";
    assertThat(lake.sql(list))
        .extracting(row -> row.<String>getAs("status"))
        .containsExactlyInAnyOrder("live", "live", "dropped");

    Row drop = lake.one("CALL system.drop_snapshot_table('sample.test.gone')");
    Row skip =
        lake.one(
            "CALL system.snapshot_table('sample.prod.t', 'sample.test.copy', if_exists => 'skip')");

    assertThat(notes(drop)).contains("interrupted");
    assertThat(lake.one(list).<String>getAs("pin")).isEqualTo(skip.getAs("pin"));
    assertThat(Lake.files(SharedSpark.root().resolve("sample/test")).keySet())
        .noneMatch(
            file -> file.toString().matches(".*(\\.parquet|/_calve/copy/.*|/_calve_drop_.*)"));
    assertThat(lake.rows("SELECT id FROM sample.test.copy")).containsExactly("2");
  }

  @Test
  @Order(Integer.MAX_VALUE) // The others expect the rows as they were stored.
  void aCopyIsComparedAndPublished() {
    lake.sql("INSERT OVERWRITE sample.test.copy VALUES (7)");

    Row diff = lake.one("CALL system.diff_snapshot_table('sample.test.copy')");
    lake.sql("CALL system.publish_snapshot_table('sample.test.copy')");

    assertThat(diff.<Long>getAs("deleted_records_count")).isOne();
    assertThat(lake.rows("SELECT id FROM sample.prod.t")).containsExactly("7");
  }
}
