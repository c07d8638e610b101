package io.calve.it.recover;

import static io.calve.it.recover.Backups.BACKUP;
import static io.calve.it.recover.Backups.MERGE_ON_READ;
import static io.calve.it.recover.Backups.RESTORE;
import static io.calve.it.recover.Backups.ids;
import static io.calve.it.recover.Backups.withTable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.Lake;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs on a table that still has the restored state, and on one that has expired it. */
class RestoreBesideOtherClientsTest {
  private final Lake lake = Lake.fresh();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCompactionInFlightCannotUndoIt(boolean expired) {
    withTable(lake, MERGE_ON_READ).run(BACKUP, "DELETE FROM ${ns}.t WHERE id = 1");
    expireIf(expired);
    Table table = lake.table("t");
    List<DataFile> read = new ArrayList<>();
    table.newScan().planFiles().forEach(task -> read.add(task.file()));
    RewriteFiles compaction =
        table.newRewrite().validateFromSnapshot(table.currentSnapshot().snapshotId());
    read.forEach(compaction::deleteFile);

    lake.sql(RESTORE);

    assertThatThrownBy(compaction::commit).isInstanceOf(ValidationException.class);
    assertThat(ids(lake, "t")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void coresExpiryKeepsAFileThatCameBack() {
    withTable(lake)
        .run(
            BACKUP,
            "INSERT INTO ${ns}.t VALUES (6, 2, 'b')",
            "ALTER TABLE ${ns}.t CREATE TAG kept",
            "DELETE FROM ${ns}.t WHERE p = 1");
    lake.table("t")
        .expireSnapshots()
        .expireSnapshotId(lake.table("t").history().get(0).snapshotId())
        .commit();
    lake.run(
        RESTORE, "ALTER TABLE ${ns}.t DROP TAG kept", "INSERT INTO ${ns}.t VALUES (8, 2, 'c')");

    expireIf(true);

    assertThat(lake.rows("SELECT id, note FROM ${ns}.t WHERE p = 1")).containsExactly("1|a", "3|a");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rowsKeepTheirIdsAndNewRowsGetOthers(boolean expired) {
    withTable(lake, "'format-version' = '3'").sql(BACKUP);
    List<String> before = lake.rows("SELECT id, _row_id FROM ${ns}.t");
    lake.run("INSERT OVERWRITE ${ns}.t VALUES (9, 1, 'b')");
    expireIf(expired);

    lake.run(RESTORE, "INSERT INTO ${ns}.t VALUES (5, 1, 'c')");

    assertThat(lake.rows("SELECT id, _row_id FROM ${ns}.t WHERE id < 5")).isEqualTo(before);
    assertThat(lake.rows("SELECT _row_id FROM ${ns}.t")).hasSize(5).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachStreamingWriterFindsThePositionThatItHadInThatState(boolean expired) {
    withTable(lake);
    commitEpoch("one", 3);
    commitEpoch("two", 7);
    lake.sql(BACKUP);
    commitEpoch("one", 4);
    commitEpoch("three", 1);
    expireIf(expired);

    lake.run(RESTORE, "CALL system.restore_table('${ns}.b', '${ns}.anew')");

    for (String name : List.of("t", "anew")) {
      Map<String, String> found = new HashMap<>();
      for (Snapshot each : SnapshotUtil.currentAncestors(lake.table(name))) {
        found.putIfAbsent(
            each.summary().get("spark.sql.streaming.queryId"),
            each.summary().get("spark.sql.streaming.epochId"));
      }
      found.remove(null);
      assertThat(found).isEqualTo(Map.of("one", "3", "two", "7"));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNewStreamAndTheChangelogSeeTheRestoredRows(boolean expired) throws Exception {
    withTable(lake).run(BACKUP, "DELETE FROM ${ns}.t");
    expireIf(expired);

    lake.sql(RESTORE);

    assertThat(streamed("t")).containsExactly("1", "2", "3", "4");
    assertThat(lake.rows("SELECT id, _change_type FROM ${ns}.t.changes"))
        .containsExactly("1|INSERT", "2|INSERT", "3|INSERT", "4|INSERT");
  }

  @Test
  void aStreamOnACopyFailsInsteadOfSkippingTheCopiedRows() {
    withTable(lake)
        .run(
            "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
            "INSERT INTO ${ns}.c VALUES (5, 1, 'b')");

    assertThatThrownBy(() -> streamed("c"))
        .hasMessageContaining("Cannot process overwrite snapshot");
  }

  @Test
  void minSnapshotsCountsTheStatesFromBeforeARestore() {
    withTable(lake).run(BACKUP, "DELETE FROM ${ns}.t WHERE p = 1");
    expireIf(true);
    long before = lake.table("t").currentSnapshot().snapshotId();

    lake.run(
        RESTORE,
        "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s', 'min-snapshots', '2'), force => true)");

    assertThat(ids(lake, "t VERSION AS OF " + before)).containsExactly("2", "4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"spark.wap.id", "spark.wap.branch"})
  void anAuditSessionCannotRestoreMain(String setting) {
    withTable(lake, "'write.wap.enabled' = 'true'").run(BACKUP, "DELETE FROM ${ns}.t WHERE p = 1");

    lake.spark().conf().set(setting, "audit");
    try {
      lake.refused(RESTORE, "CALVE_INVALID_ARGUMENT", setting);
    } finally {
      lake.spark().conf().unset(setting);
    }

    assertThat(ids(lake, "t")).containsExactly("2", "4");
  }

  private void expireIf(boolean wanted) {
    if (wanted) {
      lake.table("t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
      lake.refresh("t");
    }
  }

  private void commitEpoch(String query, int epoch) {
    lake.table("t")
        .newAppend()
        .set("spark.sql.streaming.queryId", query)
        .set("spark.sql.streaming.epochId", Integer.toString(epoch))
        .commit();
    lake.refresh("t");
  }

  private List<String> streamed(String table) throws Exception {
    String name = "streamed_" + UUID.randomUUID().toString().replace("-", "");
    StreamingQuery query =
        lake.spark()
            .readStream()
            .table(lake.name(table))
            .writeStream()
            .format("memory")
            .queryName(name)
            .start();
    try {
      query.processAllAvailable();
    } finally {
      query.stop();
    }
    return lake.rows("SELECT id FROM " + name);
  }
}
