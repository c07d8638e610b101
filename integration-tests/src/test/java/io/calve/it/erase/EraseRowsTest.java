package io.calve.it.erase;

import static io.calve.it.erase.People.GONE;
import static io.calve.it.erase.People.WHERE;
import static io.calve.it.erase.People.counts;
import static io.calve.it.erase.People.remaining;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.ParquetFile;
import io.calve.work.Jobs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One table: where a value can hide, and what must read as before. */
class EraseRowsTest {
  private final Lake lake = Lake.fresh();
  private final People people = new People(lake);

  @EverySparkLine
  @ParameterizedTest
  @CsvSource({"REST, 2, parquet", "HADOOP, 1, orc", "JDBC, 3, avro"})
  void everyRefLosesTheRowAndKeepsTheRest(CatalogKind kind, int version, String format) {
    Lake lake = Lake.fresh(kind);
    People people = new People(lake);
    people
        .create(
            "TBLPROPERTIES ('format-version' = '%d', 'write.format.default' = '%s')"
                .formatted(version, format))
        .alter("t", "CREATE TAG audit RETAIN 7 DAYS", "CREATE BRANCH side")
        .insert("t.branch_side", "(5, 'e')")
        .insert("t", "(6, 'f')")
        .insert("t", "(7, '" + GONE + "')");

    List<Row> results = people.eraseWithoutTrace(WHERE + " AND id BETWEEN 0 AND 9");

    assertThat(counts(results)).containsExactly("t erased 2 1 4");
    assertThat(people.ids("t")).isEqualTo("1 3 4 6");
    assertThat(people.ids("t VERSION AS OF 'audit' WHERE email > 'b'")).isEqualTo("3 4");
    assertThat(people.ids("t VERSION AS OF 'side'")).isEqualTo("1 3 4 5");
    assertThat(lake.table("t").refs().get("audit").maxRefAgeMs())
        .isEqualTo(Duration.ofDays(7).toMillis());
    assertThat(lake.table("t").currentSnapshot().summary()).containsEntry("total-records", "4");
    assertThat(counts(people.erase("t", WHERE, ""))).containsExactly("t unchanged 0 0 0");
    assertThat(people.insert("t", "(8, 'g')").ids("t")).isEqualTo("1 3 4 6 8");
  }

  @ParameterizedTest
  @CsvSource({"2, parquet", "3, parquet", "3, orc"})
  void hiddenRowsGoAndOtherDeletesAndRowIdsStay(int version, String format) {
    people.create(
        "TBLPROPERTIES ('format-version' = '%d', 'write.format.default' = '%s', 'write.delete.mode' = 'merge-on-read', 'write.delete.granularity' = 'partition')"
            .formatted(version, format));
    people.insert("t", "(5, 'e'), (6, 'f')").alter("t", "CREATE TAG before");
    lake.sql("DELETE FROM ${ns}.t WHERE id IN (2, 3, 6)");
    String lineage =
        "SELECT id"
            + (version == 3 ? ", _row_id, _last_updated_sequence_number" : "")
            + " FROM ${ns}.t";
    List<String> before = lake.rows(lineage);

    people.eraseWithoutTrace("id = 2");

    assertThat(lake.rows(lineage)).isEqualTo(before).hasSize(3);
    assertThat(people.ids("t VERSION AS OF 'before'")).isEqualTo("1 3 4 5 6");
  }

  @Test
  void boundsOfAFileThatHasExpiredGoAndCleanHistoryStays() {
    people.create("");
    long first = lake.table("t").currentSnapshot().snapshotId();
    lake.sql("DELETE FROM ${ns}.t WHERE id = 2");
    lake.table("t").expireSnapshots().expireSnapshotId(first).commit();
    lake.refresh("t");
    people.insert("t", "(5, 'e')");
    assertThat(people.traces()).allMatch(file -> file.toString().endsWith(".avro"));

    people.eraseWithoutTrace(WHERE);

    List<Long> history = lake.table("t").history().stream().map(HistoryEntry::snapshotId).toList();
    assertThat(history.stream().map(id -> people.ids("t VERSION AS OF " + id)))
        .containsExactly("1 3 4", "1 3 4 5");
  }

  @Test
  void damagedFileThatIsOnlyRecordedAsRemovedDoesNotStopIt() throws IOException {
    people.create("");
    Path file = Lake.local(lake.one("SELECT file_path FROM ${ns}.t.files").getString(0));
    lake.sql("DELETE FROM ${ns}.t WHERE id = 3");
    lake.table("t")
        .expireSnapshots()
        .expireOlderThan(Long.MAX_VALUE)
        .deleteWith(
            path ->
                Optional.of(Lake.local(path))
                    .filter(other -> !other.equals(file))
                    .ifPresent(other -> other.toFile().delete()))
        .commit();
    lake.refresh("t");
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 9));

    assertThat(remaining(people.erase(WHERE))).isEmpty();

    assertThat(people.traces()).isEmpty();
    assertThat(people.ids("t")).isEqualTo("1 4");
    assertThat(file).doesNotExist();
  }

  @Test
  void aWritersPositionStaysWhenOnlyTheHistoryThatHasItGoes() {
    people.create("");
    lake.table("t")
        .newAppend()
        .set("spark.sql.streaming.queryId", "q")
        .set("spark.sql.streaming.epochId", "7")
        .commit();
    lake.refresh("t");
    lake.sql("DELETE FROM ${ns}.t WHERE id = 2");
    people.insert("t", "(5, 'e')");

    people.eraseWithoutTrace(WHERE);

    assertThat(people.ids("t")).isEqualTo("1 3 4 5");
    assertThat(SnapshotUtil.currentAncestors(lake.table("t")))
        .anyMatch(each -> "7".equals(each.summary().get("spark.sql.streaming.epochId")));
  }

  @Test
  void partitionValuesLeaveFoldersSummariesStatisticsAndOldMetadata() {
    people.create(
        "PARTITIONED BY (email) TBLPROPERTIES ('write.summary.partition-limit' = '10', 'format-version' = '3', 'write.delete.mode' = 'merge-on-read')");
    people.insert("t", "(5, 'b'), (6, 'b'), (7, '" + GONE + "'), (8, '" + GONE + "')");
    lake.run(
        "DELETE FROM ${ns}.t WHERE id IN (5, 7)",
        "CALL ${catalog}.system.compute_partition_stats('${ns}.t')");

    List<Row> results = people.eraseWithoutTrace(WHERE);

    assertThat(Lake.notes(results.get(0))).contains("Statistics");
    assertThat(people.ids("t")).isEqualTo("1 3 4 6");
  }

  @Test
  void eachTagKeepsItsOwnColumnsAndTypes() {
    people
        .create("")
        .alter("t", "CREATE TAG old", "RENAME COLUMN email TO mail", "ALTER COLUMN id TYPE bigint");
    people.alter("t", "ADD COLUMN s struct<a: int>").insert("t", "(5L, 'e', named_struct('a', 1))");
    people.alter("t", "DROP COLUMN mail", "ADD COLUMN mail string");

    assertThat(remaining(people.erase("mail = \"" + GONE + "\"")))
        .contains("call it mail_dropped_2");
    people.eraseWithoutTrace("mail_dropped_2 = \"" + GONE + "\"");

    assertThat(lake.rows("SELECT * FROM ${ns}.t VERSION AS OF 'old'"))
        .containsExactly("1|b", "3|c", "4|d");
    assertThat(lake.rows("SELECT id, s.a FROM ${ns}.t"))
        .containsExactly("1|null", "3|null", "4|null", "5|1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"id = 2", WHERE})
  void equalityDeletesLoseTheKeyAndStillHideTheOtherRows(String where) throws IOException {
    people.create("");
    deleteByEquality("email", GONE, "c");

    people.eraseWithoutTrace(where);

    assertThat(people.ids("t")).isEqualTo("1 4");
  }

  @Test
  void equalityDeletesStayWithTheRowsThatMatchOnlyForLackOfAColumn() throws IOException {
    people.create("");
    deleteByEquality("email", "c");
    people.alter("t", "CREATE TAG g", "ADD COLUMN country string");
    lake.sql("INSERT OVERWRITE ${ns}.t VALUES (1, 'b', NULL), (5, 'e', 'DE')");

    people.erase("country IS NULL");

    assertThat(people.ids("t")).isEqualTo("5");
    assertThat(people.ids("t VERSION AS OF 'g'")).isEqualTo("1 2 4");
  }

  @Test
  void equalityDeleteThatHidesAnotherRowKeepsItsKeyAndLosesTheRest() throws IOException {
    people.create("").insert("t", "(2, 'earlier')");
    Table table = lake.table("t");
    commitDeletes(
        table,
        table.schema(),
        1,
        List.of(GenericRecord.create(table.schema()).copy("id", 2, "email", GONE)));

    people.eraseWithoutTrace(WHERE);

    assertThat(people.ids("t")).isEqualTo("1 3 4");
  }

  @Test
  void registeredFileIsNamedUntilItsOwnerDeletesIt() throws IOException {
    Path file =
        ParquetFile.of("optional int32 id; optional binary email (STRING);")
            .rows(
                lake.dir().resolve("day=1/a.parquet"),
                ParquetFile.row(1, "b"),
                ParquetFile.row(2, GONE));
    lake.sql("CALL system.register_files('${ns}.t', '${dir}')");

    assertThat(counts(people.erase(WHERE))).containsExactly("t incomplete 1 1 1");
    assertThat(remaining(people.erase(WHERE + " AND day = 1")))
        .contains("a.parquet", "not this table's");
    lake.sql("CALL system.register_files('${ns}.t', '${dir}')");
    assertThat(lake.rows("SELECT * FROM ${ns}.t WHERE day = 1")).containsExactly("1|b|1");

    Files.delete(file);
    assertThat(counts(people.erase(WHERE))).containsExactly("t unchanged 0 0 0");
    assertThat(Lake.files(lake.folderOf("t").resolve("_calve/erasure"))).isEmpty();
  }

  @Test
  void filesStayWhileGcIsOffAndGoOnceItIsOn() {
    people.create("TBLPROPERTIES ('gc.enabled' = 'false')");

    assertThat(remaining(people.erase(WHERE))).contains("gc.enabled");
    assertThat(people.ids("t")).isEqualTo("1 3 4");
    assertThat(Lake.files(lake.folderOf("t").resolve("_calve/erasure")).keySet())
        .singleElement()
        .satisfies(record -> assertThat(record).content().startsWith("{\"version\":1,\"files\":["));

    people.alter("t", "SET TBLPROPERTIES ('gc.enabled' = 'true')");
    assertThat(counts(people.erase("t", WHERE, ""))).containsExactly("t erased 0 0 0");
    assertThat(people.traces()).isEmpty();
  }

  @Test
  void fileThatAnExpiryLeftBehindGoesToo() throws IOException {
    long first = people.create("").lake().table("t").currentSnapshot().snapshotId();
    lake.sql("DELETE FROM ${ns}.t WHERE id = 2");
    Table table = lake.table("t");
    table
        .expireSnapshots()
        .expireSnapshotId(first)
        .deleteWith(
            path -> {
              if (path.endsWith(".avro")) {
                table.io().deleteFile(path);
              }
            })
        .commit();

    people.eraseWithoutTrace(WHERE);

    assertThat(people.ids("t")).isEqualTo("1 3 4");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void valuesOfEveryTypeSurviveTheRewrite(String format) {
    lake.sql(
        """
    CREATE TABLE ${ns}.t USING iceberg PARTITIONED BY (part, bytes)
    TBLPROPERTIES ('write.format.default' = '%s') AS
    SELECT 1.5 AS part, X'00ff' AS bytes, id, DATE '1500-03-01' AS day, id / 3 AS ratio,
      TIMESTAMP '2026-01-01 10:00:00.123456' AS at, TIMESTAMP_NTZ '1969-01-01 10:00:00' AS wall,
      map('k', array(id, NULL)) AS lists, named_struct('email', IF(id = 1, '%s', NULL)) AS who
    FROM range(0, 3, 1, 1)"""
            .formatted(format, GONE));
    String others = "SELECT to_json(struct(*)) FROM ${ns}.t";
    List<String> before = lake.rows(others + " WHERE id <> 1");

    people.eraseWithoutTrace("lower(who." + WHERE.replace(" =", ") =") + " AND part = 1.5");

    assertThat(lake.rows(others)).isEqualTo(before).hasSize(2);
  }

  @Test
  void orphanWithTheRowIsNamedAndLeftAlone() throws IOException {
    Path data = Lake.files(people.create("").lake().folderOf("t").resolve("data")).firstKey();
    Path orphan = Files.copy(data, data.resolveSibling("orphan.parquet"));

    assertThat(remaining(people.erase(WHERE))).contains("orphan.parquet", "remove_orphans");
    assertThat(people.traces()).containsExactly(orphan);
  }

  @Test
  void badConditionHoldAndLostFileAreRefusedWithNothingChanged() throws IOException {
    people.create("");
    Object before = Lake.files(people.home());
    for (String where :
        List.of("rand() < 0.5", "nope = 1", "id IN (SELECT nothing)", " ", "id = 1; --")) {
      lake.refused("CALL system.erase_rows('${ns}.t', '" + where + "')", "CALVE_INVALID_ARGUMENT");
    }
    lake.refused("CALL system.erase_rows('${ns}.*', 'nope = 1')", "CALVE_INVALID_ARGUMENT");
    assertThat((Object) Lake.files(people.home())).isEqualTo(before);

    String call = "CALL system.erase_rows('${ns}.t', 'id = 2')";
    lake.table("t").updateProperties().set("retention.hold", "case 7").commit();
    lake.refused(call, "CALVE_TABLE_HELD", "case 7");
    lake.table("t").updateProperties().remove("retention.hold").commit();
    assertThat(people.ids("t")).isEqualTo("1 2 3 4");

    Files.delete(Lake.files(lake.folderOf("t").resolve("data")).firstKey());
    lake.refused(call, "CALVE_CANNOT_ERASE", "repair_table");
  }

  @Test
  void onlyFilesWhoseBoundsAllowTheRowAreOpenedAlsoInAJob() throws Exception {
    people.create("").insert("t", "(10, 'x'), (11, 'y')");
    Path other =
        Lake.local(
            lake.table("t")
                .currentSnapshot()
                .addedDataFiles(lake.table("t").io())
                .iterator()
                .next()
                .location());
    Files.write(other, new byte[] {1});

    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, 0);
    try {
      List<String> jobs =
          lake.jobsOf(
              () ->
                  CalveActions.get(lake.spark())
                      .eraseRows(lake.name("t"))
                      .where("id = 2")
                      .execute());
      assertThat(String.join("\n", jobs))
          .contains("search the files", "rewrite the files")
          .doesNotContain("id = 2");
    } finally {
      lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }
    assertThat(people.ids("t WHERE id < 10")).isEqualTo("1 3 4");
    assertThat(people.traces()).isEmpty();
  }

  @Test
  void conditionOnNoColumnErasesEveryRow() {
    people.create("").eraseWithoutTrace("true");

    assertThat(people.insert("t", "(5, 'e')").ids("t")).isEqualTo("5");
  }

  private void deleteByEquality(String column, Object... values) throws IOException {
    Table table = lake.table("t");
    Schema key = table.schema().select(column);
    List<Record> rows =
        Stream.of(values).map(value -> GenericRecord.create(key).copy(column, value)).toList();
    commitDeletes(table, key, key.columns().get(0).fieldId(), rows);
  }

  private void commitDeletes(Table table, Schema columns, int keyId, List<Record> rows)
      throws IOException {
    EqualityDeleteWriter<Record> writer =
        Parquet.writeDeletes(
                table.io().newOutputFile(table.locationProvider().newDataLocation("keys.parquet")))
            .forTable(table)
            .rowSchema(columns)
            .createWriterFunc(GenericParquetWriter::create)
            .equalityFieldIds(keyId)
            .buildEqualityWriter();
    try (writer) {
      writer.write(rows);
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
    lake.refresh("t");
  }
}
