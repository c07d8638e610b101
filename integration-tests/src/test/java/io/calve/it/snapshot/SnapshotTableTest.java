package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.REPLACE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.deleteByEquality;
import static io.calve.it.snapshot.Copies.expire;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.purge;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static io.calve.it.support.CatalogKind.JDBC;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.CalveActions;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Function;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.actions.SnapshotTable;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.spark.actions.SparkActions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotTableTest {
  private static final String LINEAGE =
      "SELECT id, _row_id, _last_updated_sequence_number FROM ${ns}.";

  @ParameterizedTest
  @EnumSource
  void copyReadsAsItsSourceDidAndNeitherSeesTheOthersWrites(CatalogKind kind) {
    Lake lake = withSource(kind);
    Snapshot copied = lake.table("src").currentSnapshot();

    Row result = lake.one(COPY);

    assertThat(result.getString(0)).isEqualTo(lake.name("copy"));
    assertThat(result.getLong(1)).isEqualTo(copied.snapshotId());
    assertThat(List.of(result.getLong(2), result.getLong(3))).containsExactly(1L, 0L);
    assertThat(result.getLong(4))
        .isEqualTo(files(lake.folderOf("src"), ".parquet").get(0).toFile().length());
    assertThat(pins(lake, "src")).containsExactly(result.getString(5));
    assertThat(files(lake.folderOf("copy"), ".parquet")).isEmpty();
    assertThat(files(lake.folderOf("copy"), ".json")).hasSize(1);
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);

    lake.run(
        "INSERT INTO ${ns}.copy VALUES (6, 'copy')",
        "INSERT OVERWRITE ${ns}.src VALUES (9, 'src')");
    expire(lake, "src");
    assertThat(lake.rows("SELECT * FROM ${ns}.copy WHERE id > 4")).containsExactly("5|a", "6|copy");

    purge(lake, "copy");
    assertThat(rows(lake, "src")).containsExactly("9|src");
    assertThat(rows(lake, "src VERSION AS OF " + copied.snapshotId())).isEqualTo(FIVE);
  }

  @Test
  void copySurvivesStockCompactionExpiryAndOrphanRemovalOfItsSource() {
    Lake lake = withSource(JDBC, "'history.expire.max-ref-age-ms' = '1'");
    lake.run(
        "INSERT INTO ${ns}.src VALUES (6, 'b')",
        COPY,
        "CALL ${catalog}.system.rewrite_data_files(table => '${ns}.src', options => map('rewrite-all', 'true'))",
        "CALL ${catalog}.system.expire_snapshots('${ns}.src', TIMESTAMP '2100-01-01')");
    SparkActions.get(lake.spark())
        .deleteOrphanFiles(lake.table("src"))
        .olderThan(Long.MAX_VALUE)
        .execute();

    assertThat(lake.table("src").snapshots()).hasSize(2);
    assertThat(rows(lake, "copy")).hasSize(6).containsAll(FIVE);
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void everyKindOfDeleteStillAppliesToTheRowsItAppliedTo(int format) throws IOException {
    Lake lake =
        withSource(
            JDBC, "'format-version' = '" + format + "'", "'write.delete.mode' = 'merge-on-read'");
    lake.sql("DELETE FROM ${ns}.src WHERE id = 2");
    deleteByEquality(lake, "src", 3);

    assertThat(lake.one(COPY).<Long>getAs("imported_delete_files_count")).isEqualTo(2);
    lake.run("DELETE FROM ${ns}.copy WHERE id = 4", "INSERT INTO ${ns}.copy VALUES (3, 'again')");

    assertThat(rows(lake, "copy")).containsExactly("1|a", "3|again", "5|a");
    assertThat(rows(lake, "src")).containsExactly("1|a", "4|a", "5|a");
  }

  @Test
  void rowIdsAreKeptAndNewRowsGetUnusedOnes() {
    Lake lake = withSource(JDBC, "'format-version' = '3'");
    lake.run("INSERT INTO ${ns}.src VALUES (6, 'b')", COPY);

    assertThat(lake.rows(LINEAGE + "copy")).isEqualTo(lake.rows(LINEAGE + "src"));
    lake.sql("INSERT INTO ${ns}.copy VALUES (7, 'c')");
    assertThat(lake.rows("SELECT DISTINCT _row_id FROM ${ns}.copy")).hasSize(7);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void evolvedSchemasSpecsAndSortOrdersKeepTheirIds(int format) {
    Lake lake = withSource(JDBC, "'format-version' = '" + format + "'");
    lake.run(
        "ALTER TABLE ${ns}.src DROP COLUMN note",
        "ALTER TABLE ${ns}.src ADD COLUMN note string",
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD bucket(2, id)",
        "ALTER TABLE ${ns}.src WRITE ORDERED BY note",
        "INSERT INTO ${ns}.src VALUES (6, 'new')",
        COPY,
        "INSERT INTO ${ns}.copy VALUES (7, 'own')");

    Table source = lake.table("src");
    BaseTable copy = lake.table("copy");
    assertThat(copy.schema().sameSchema(source.schema())).isTrue();
    assertThat(copy.specs()).isEqualTo(source.specs());
    assertThat(copy.sortOrder()).isEqualTo(source.sortOrder());
    assertThat(copy.operations().current().formatVersion()).isEqualTo(format);
    assertThat(lake.rows("SELECT * FROM ${ns}.copy WHERE id >= 5"))
        .containsExactly("5|null", "6|new", "7|own");
  }

  @Test
  void identifierFieldsDefaultsAndTheNameMappingAreKept() {
    Lake lake = Lake.fresh();
    String folder = lake.dir() + "/files";
    lake.spark().sql("SELECT 1L AS id").write().parquet(folder);
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint NOT NULL) USING iceberg TBLPROPERTIES ('format-version' = '3')",
        "CALL system.register_files('${ns}.src', '" + folder + "')",
        "ALTER TABLE ${ns}.src RENAME COLUMN id TO key",
        "ALTER TABLE ${ns}.src SET IDENTIFIER FIELDS key");
    lake.table("src")
        .updateSchema()
        .addColumn("level", Types.IntegerType.get(), Literal.of(7))
        .commit();

    lake.sql(COPY);

    assertThat(lake.table("copy").schema().identifierFieldNames()).containsExactly("key");
    assertThat(rows(lake, "copy")).containsExactly("1|7");
  }

  @Test
  void copyHasItsOwnLedgerOfWhatItsSourceRegistered() {
    Lake lake = Lake.fresh();
    lake.spark().range(0, 3, 1, 1).write().parquet(lake.dir() + "/files");
    lake.run(
        "CALL system.register_files('${ns}.src', '${dir}/files')", COPY, "DELETE FROM ${ns}.copy");
    Path folder = lake.folderOf("copy");

    Row again = lake.one("CALL system.register_files('${ns}.copy', '${dir}/files')");
    lake.run(REPLACE, DROP);

    assertThat(again.<Long>getAs("already_registered_count")).isOne();
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(rows(lake, "src")).hasSize(3);
  }

  @Test
  void emptyTableIsCopiedWithNoPin() {
    Lake lake = Lake.fresh();
    lake.sql("CREATE TABLE ${ns}.src (id bigint) USING iceberg");

    Row result = lake.one(COPY);
    lake.sql("INSERT INTO ${ns}.copy VALUES (1)");

    assertThat(result.<Object>getAs("pin")).isNull();
    assertThat(result.<Object>getAs("source_snapshot_id")).isNull();
    assertThat(rows(lake, "copy")).containsExactly("1");
    assertThat(rows(lake, "src")).isEmpty();
  }

  @Test
  void earlierStateIsCopiedWithTheSchemaThatItHad() {
    Lake lake = withSource(JDBC);
    Snapshot first = lake.table("src").currentSnapshot();
    lake.run(
        "ALTER TABLE ${ns}.src CREATE TAG old",
        "ALTER TABLE ${ns}.src CREATE BRANCH side",
        "ALTER TABLE ${ns}.src ADD COLUMN region string",
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD region",
        "ALTER TABLE ${ns}.src WRITE ORDERED BY region",
        "ALTER TABLE ${ns}.src SET TBLPROPERTIES ('write.metadata.metrics.column.region' = 'full')",
        "INSERT INTO ${ns}.src VALUES (6, 'b', 'eu')");

    for (String state :
        List.of(
            "snapshot_id => " + first.snapshotId(),
            "ref => 'old'",
            "as_of => timestamp_millis(" + first.timestampMillis() + ")")) {
      Row result = lake.one(copyWith("if_exists => 'replace', " + state));
      assertThat(result.<Long>getAs("source_snapshot_id")).isEqualTo(first.snapshotId());
      assertThat(rows(lake, "copy")).as(state).isEqualTo(FIVE);
    }
    lake.run(
        "INSERT INTO ${ns}.copy VALUES (6, 'c')",
        "ALTER TABLE ${ns}.copy SET TBLPROPERTIES ('a' = 'b')");
    assertThat(lake.rows("SELECT record_count FROM ${ns}.copy.files")).containsExactly("1", "5");

    lake.sql(copyWith("if_exists => 'replace', ref => 'side'"));
    assertThat(rows(lake, "copy")).hasSize(5).contains("1|a|null");
  }

  @Test
  void copyInheritsPropertiesButNoWritePathStagingOrRetention() {
    Lake lake = Lake.fresh();
    withSource(
        lake,
        "'write.data.path' = '${dir}/source-data'",
        "'write.wap.enabled' = 'true'",
        "'retention.max-age' = '90d'",
        "'team' = 'sales'",
        "'tier' = 'gold'");
    lake.sql("CALL system.snapshot_table('${ns}.src', '${ns}.first')");

    lake.sql(copyWith("'${dir}/here/', map('tier', 'test', 'format-version', '3')"));
    lake.sql("INSERT INTO ${ns}.copy VALUES (6, 'b')");

    BaseTable copy = lake.table("copy");
    assertThat(copy.properties())
        .containsEntry("gc.enabled", "false")
        .containsEntry("team", "sales")
        .containsEntry("tier", "test")
        .containsEntry("snapshot.source-table", lake.name("src"))
        .containsKeys("snapshot.source-snapshot-id", "snapshot.created-at")
        .doesNotContainKeys("write.data.path", "write.wap.enabled", "retention.max-age");
    assertThat(pins(lake, "copy")).isEmpty();
    assertThat(copy.operations().current().formatVersion()).isEqualTo(3);
    assertThat(files(lake.dir().resolve("here"), ".parquet")).hasSize(1);
    assertThat(rows(lake, "copy")).hasSize(6);
  }

  @Test
  void copyStartsWithOneSnapshotDatedAtItsCreation() {
    Lake lake = withSource(JDBC);
    lake.sql("INSERT INTO ${ns}.src VALUES (6, 'b')");
    long before = System.currentTimeMillis();

    Row result = lake.one(COPY);

    assertThat(lake.table("copy").snapshots()).hasSize(1);
    assertThat(lake.table("copy").currentSnapshot().timestampMillis())
        .isGreaterThanOrEqualTo(before);
    assertThat(lake.table("copy").currentSnapshot().summary()).containsEntry("total-records", "6");
    assertThat(notes(result)).isEmpty();
  }

  @Test
  void streamOfACopySkipsTheCopiedRowsOnlyIfItIsToldTo() throws Exception {
    Lake lake = withSource(JDBC);
    lake.run(COPY, "INSERT INTO ${ns}.copy VALUES (6, 'b')");
    Function<Boolean, DataStreamWriter<Row>> stream =
        skips ->
            lake.spark()
                .readStream()
                .option("streaming-skip-overwrite-snapshots", skips)
                .table(lake.name("copy"))
                .writeStream()
                .format("memory")
                .queryName("rows_of_a_copy")
                .trigger(Trigger.AvailableNow());

    assertThatThrownBy(() -> stream.apply(false).start().awaitTermination())
        .hasMessageContaining("overwrite");
    stream.apply(true).start().awaitTermination();

    assertThat(lake.rows("SELECT * FROM rows_of_a_copy")).containsExactly("6|b");
  }

  @Test
  void copyWithNoPinLeavesItsSourceUntouched() {
    Lake lake = withSource(JDBC);
    SortedMap<Path, Long> before = Lake.files(lake.folderOf("src"));

    Row result = lake.one(copyWith("pin => false"));

    assertThat(result.<Object>getAs("pin")).isNull();
    assertThat(notes(result)).contains("no pin");
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
    lake.sql(DROP);
    assertThat(Lake.files(lake.folderOf("src"))).isEqualTo(before);
  }

  @Test
  void copyOpensEachManifestOnceAndNoDataFile() {
    Lake lake = withSource(Lake.metered());
    lake.run("INSERT INTO ${ns}.src VALUES (6, 'b')", "INSERT INTO ${ns}.src VALUES (7, 'c')");

    List<MeteredFileSystem.Request> requests = MeteredFileSystem.record(() -> lake.sql(COPY));

    assertThat(requests)
        .noneMatch(request -> request.path().endsWith(".parquet"))
        .noneMatch(request -> request.verb() == MeteredFileSystem.Verb.STAT)
        .hasSizeLessThan(20);
    assertThat(requests).filteredOn(request -> request.path().endsWith("-m0.avro")).hasSize(3);
    assertThat(lake.table("copy").currentSnapshot().allManifests(lake.table("copy").io()))
        .allMatch(manifest -> Lake.local(manifest.path()).startsWith(lake.folderOf("copy")));
  }

  @Test
  void sharedBytesAreUnknownRatherThanWrongAfterAddFiles() {
    Lake lake = withSource(JDBC);
    lake.spark().sql("SELECT 6L AS id, 'b' AS note").write().parquet(lake.dir() + "/files");
    lake.sql("CALL ${catalog}.system.add_files('${ns}.src', '`parquet`.`${dir}/files`')");

    Row result = lake.one(COPY);

    assertThat(result.<Object>getAs("shared_bytes")).isNull();
    assertThat(notes(result)).contains("shared_bytes");
    assertThat(rows(lake, "copy")).hasSize(6);
  }

  @Test
  void javaActionUsesTheCallersExecutorAndLeavesItRunning() {
    Lake lake = withSource(JDBC);
    ThreadPoolExecutor executor = (ThreadPoolExecutor) Executors.newFixedThreadPool(1);
    SnapshotTable action = CalveActions.get(lake.spark()).snapshotTable(lake.name("src"));

    SnapshotTable.Result result =
        action
            .as(lake.name("copy"))
            .tableLocation(lake.dir() + "/here")
            .tableProperties(Map.of("a", "1", "b", "1"))
            .tableProperty("a", "2")
            .executeWith(executor)
            .execute();

    assertThat(result.importedDataFilesCount()).isOne();
    assertThat(executor.getTaskCount()).isPositive();
    assertThat(executor.isShutdown()).isFalse();
    executor.shutdown();
    assertThat(lake.table("copy").properties()).containsEntry("a", "2").containsEntry("b", "1");
    assertThat(lake.folderOf("copy")).isEqualTo(lake.dir().resolve("here"));
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }
}
