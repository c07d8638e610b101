package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DETACH;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.deleteByEquality;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.purge;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static io.calve.it.support.CatalogKind.JDBC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class DetachTest {

  @ParameterizedTest
  @EnumSource
  void detachedCopyOutlivesThePurgeOfItsSource(CatalogKind kind) {
    Lake lake = withSource(kind);
    long size = lake.one(COPY).getAs("shared_bytes");

    Row result = lake.one(DETACH);

    assertThat(List.of(result.get(1), result.get(2))).containsExactly(1L, size);
    assertThat(pins(lake, "src")).isEmpty();
    assertThat(lake.table("copy").properties()).containsEntry("gc.enabled", "true");
    assertThat(files(lake.folderOf("copy"), ".avro")).hasSize(2);
    purge(lake, "src");
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
    lake.refused(DROP, "CALVE_NOT_A_COPY");
  }

  @Test
  void aDetachedCopySparesRegisteredFilesUntilItsOwnerTurnsGcOn() {
    Lake lake = withSource(JDBC);
    lake.run(COPY, DETACH);
    String load = "CALL system.register_files('${ns}.copy', '${dir}/%s')";
    for (String folder : List.of("a", "b")) {

      lake.spark()
          .sql("SELECT 6L AS id, 'b' AS note")
          .write()
          .parquet(lake.dir().resolve(folder).toString());
    }

    lake.sql(load.formatted("a"));
    assertThat(lake.table("copy").properties()).containsEntry("gc.enabled", "false");

    lake.run(
        "ALTER TABLE ${ns}.copy SET TBLPROPERTIES ('gc.enabled' = 'true')", load.formatted("b"));
    assertThat(lake.table("copy").properties()).containsEntry("gc.enabled", "true");
    assertThat(lake.rows("SELECT id FROM ${ns}.copy WHERE note = 'b'")).containsExactly("6", "6");
  }

  @Test
  void purgeOfADetachedCopyLeavesEvenTheFilesThatItHadDeleted() {
    Lake lake = withSource(JDBC);
    lake.run(
        "INSERT INTO ${ns}.src VALUES (6, 'b')",
        COPY,
        "DELETE FROM ${ns}.copy WHERE id = 6",
        DETACH);
    Path folder = lake.folderOf("copy");

    assertThat(lake.rows("SELECT data_file.file_path FROM ${ns}.copy.all_entries"))
        .singleElement()
        .asString()
        .contains(folder.toString());
    purge(lake, "copy");

    assertThat(Lake.files(folder)).isEmpty();
    assertThat(rows(lake, "src")).hasSize(6);
  }

  @ParameterizedTest
  @CsvSource({"2, parquet, file", "2, orc, partition", "2, avro, partition", "3, parquet, file"})
  void inheritedAndOwnDeletesOfEveryKindSurviveADetach(int format, String files, String granularity)
      throws IOException {
    Lake lake =
        withSource(
            JDBC,
            "'format-version' = '" + format + "'",
            "'write.format.default' = '" + files + "'",
            "'write.delete.granularity' = '" + granularity + "'",
            "'write.delete.mode' = 'merge-on-read'");
    lake.run(
        "INSERT INTO ${ns}.src SELECT id, 'b' FROM range(6, 10, 1, 1)",
        "DELETE FROM ${ns}.src WHERE id IN (2, 7)");
    deleteByEquality(lake, "src", 3);
    lake.run(
        COPY,
        "INSERT INTO ${ns}.copy SELECT id * 3, 'own' FROM range(1, 5, 3, 1)",
        "DELETE FROM ${ns}.copy WHERE id IN (4, 12)");
    String query =
        "SELECT *"
            + (format == 3 ? ", _row_id, _last_updated_sequence_number" : "")
            + " FROM ${ns}.copy";
    List<String> before = lake.rows(query);

    lake.sql(DETACH);
    purge(lake, "src");

    assertThat(lake.rows(query)).isEqualTo(before).hasSize(6);
    assertThat(lake.rows("SELECT * FROM ${ns}.copy WHERE id BETWEEN 2 AND 4"))
        .containsExactly("3|own");
    lake.sql("DELETE FROM ${ns}.copy WHERE id = 1");
    assertThat(rows(lake, "copy")).containsExactly("3|own", "5|a", "6|b", "8|b", "9|b");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void partitionsOfEverySpecSurviveADetach(int format) {
    Lake lake =
        withSource(
            JDBC,
            "'format-version' = '" + format + "'",
            "'write.delete.mode' = '" + (format == 1 ? "copy-on-write" : "merge-on-read") + "'");
    lake.run(
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD note",
        "INSERT INTO ${ns}.src VALUES (6, 'b'), (7, 'b'), (8, NULL)",
        "DELETE FROM ${ns}.src WHERE id = 7",
        "ALTER TABLE ${ns}.src DROP PARTITION FIELD note",
        "INSERT INTO ${ns}.src VALUES (9, 'b')",
        COPY,
        DETACH);
    purge(lake, "src");

    assertThat(lake.rows("SELECT id FROM ${ns}.copy WHERE note = 'b' OR note IS NULL"))
        .containsExactly("6", "8", "9");
  }

  @Test
  void tableThatWasUpgradedTwiceIsCopiedAndDetached() {
    Lake lake = withSource(JDBC, "'format-version' = '1'");
    lake.run(
        "ALTER TABLE ${ns}.src SET TBLPROPERTIES ('format-version' = '2', 'write.delete.mode' = 'merge-on-read')",
        "DELETE FROM ${ns}.src WHERE id = 2",
        "ALTER TABLE ${ns}.src SET TBLPROPERTIES ('format-version' = '3')",
        COPY,
        DETACH,
        "DELETE FROM ${ns}.copy WHERE id = 3",
        "INSERT INTO ${ns}.copy VALUES (6, 'b')");
    purge(lake, "src");

    assertThat(rows(lake, "copy")).containsExactly("1|a", "4|a", "5|a", "6|b");
    assertThat(lake.rows("SELECT DISTINCT _row_id FROM ${ns}.copy")).hasSize(4);
  }

  @Test
  void filesPartitionedByAColumnThatWasDroppedAreCopiedAndDetached() {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint, note string) USING iceberg PARTITIONED BY (note)",
        "INSERT INTO ${ns}.src VALUES (1, 'a')",
        "ALTER TABLE ${ns}.src DROP PARTITION FIELD note",
        "INSERT INTO ${ns}.src VALUES (2, 'b')",
        "ALTER TABLE ${ns}.src DROP COLUMN note",
        COPY);
    assertThat(rows(lake, "copy")).containsExactly("1", "2");

    lake.sql(DETACH);

    assertThat(rows(lake, "copy")).containsExactly("1", "2");
  }

  @Test
  void refsAndStagedWritesOfTheUserStopADetach() {
    Lake lake = withSource(JDBC);
    lake.run(COPY, "ALTER TABLE ${ns}.copy CREATE TAG audit");
    lake.table("copy").newAppend().set("wap.id", "load-7").stageOnly().commit();
    SortedMap<Path, Long> before = Lake.files(lake.folderOf("copy"));

    lake.refused(DETACH, "CALVE_HISTORY_IN_USE", "audit", "load-7");

    assertThat(Lake.files(lake.folderOf("copy"))).isEqualTo(before);
    assertThat(pins(lake, "src")).hasSize(1);
  }

  @Test
  void detachThatCannotReadAFileLeavesTheCopyAsItWas() throws IOException {
    Lake lake = withSource(JDBC);
    lake.run("INSERT INTO ${ns}.src VALUES (6, 'b')", COPY);
    Path file = files(lake.folderOf("src"), ".parquet").get(0);
    Path aside = Files.move(file, lake.dir().resolve("aside"));
    SortedMap<Path, Long> before = Lake.files(lake.folderOf("copy"));

    lake.refused(DETACH, "CALVE_CALL_FAILED", file.getFileName().toString());

    assertThat(Lake.files(lake.folderOf("copy"))).isEqualTo(before);
    assertThat(pins(lake, "src")).hasSize(1);
    Files.move(aside, file);
    assertThat(lake.one(DETACH).<Long>getAs("copied_files_count")).isEqualTo(2);
  }

  @Test
  void deleteThatWasPlannedBeforeADetachCannotCommitAfterIt() {
    Lake lake = withSource(JDBC);
    lake.sql(COPY);
    Table copy = lake.table("copy");
    String copied = Long.toString(copy.currentSnapshot().snapshotId());
    RowDelta planned =
        copy.newRowDelta()
            .validateFromSnapshot(copy.currentSnapshot().snapshotId())
            .validateDataFilesExist(
                List.of(files(lake.folderOf("src"), ".parquet").get(0).toString()));

    lake.sql(DETACH);

    assertThatThrownBy(planned::commit)
        .isInstanceOf(RuntimeException.class)
        .hasMessageContaining(copied);
  }
}
