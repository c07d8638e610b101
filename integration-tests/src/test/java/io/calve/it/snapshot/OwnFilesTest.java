package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.REPLACE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.deleteByEquality;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Copies that are made with {@code copy_files}. */
class OwnFilesTest {
  private static final String OWN = copyWith("copy_files => true");
  private static final String DELETES = "'write.delete.mode'='merge-on-read'";

  @EverySparkLine
  @ParameterizedTest
  @CsvSource({"JDBC, 2", "HADOOP, 3", "REST, 3"})
  void aRefreshCopiesOnlyWhatIsNewAndTheCopyOutlivesItsSource(CatalogKind kind, int format)
      throws IOException {
    Lake lake = withSource(kind, DELETES, "'format-version'='" + format + "'");
    lake.sql("DELETE FROM ${ns}.src WHERE id = 1");
    deleteByEquality(lake, "src", 2);
    Row made = lake.one(OWN);
    List<String> first = paths(lake);
    assertThat(made.<Long>getAs("shared_bytes")).isZero();
    assertThat(made.<Long>getAs("imported_delete_files_count")).isEqualTo(2);
    lake.run("INSERT INTO ${ns}.src VALUES (6, 'b')", "INSERT INTO ${ns}.copy VALUES (7, 'gone')");

    assertThat(Lake.notes(lake.one(REPLACE))).contains("copied 1 file ", "kept 3");

    assertThat(paths(lake)).hasSize(4).containsAll(first);
    assertThat(files(lake.folderOf("copy").resolve("data"), "")).hasSize(4);
    FileUtils.deleteDirectory(lake.folderOf("src").resolve("data").toFile());
    assertThat(rows(lake, "copy")).containsExactly("3|a", "4|a", "5|a", "6|b");
    assertThat(lake.rows("SELECT id FROM ${ns}.copy WHERE id < 4")).containsExactly("3");
    Path folder = lake.folderOf("copy");
    lake.sql(DROP);
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void aRefreshChangesTheChoiceOnlyWhenToldAndBringsBackALostFile() throws IOException {
    Lake lake = withSource(Lake.fresh());
    lake.run(COPY, copyWith("if_exists => 'replace', copy_files => true"));
    Path data = lake.folderOf("copy").resolve("data");
    Files.delete(files(data, ".parquet").get(0));

    lake.sql(REPLACE);
    assertThat(files(data, ".parquet")).hasSize(1);
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);

    lake.run(copyWith("if_exists => 'replace', copy_files => false"), REPLACE);
    assertThat(files(data, ".parquet")).isEmpty();
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @ParameterizedTest
  @CsvSource({"2, 1000", "3, 0"})
  void aPartHasOnlyFilesOfItsOwn(int format, int jobThreshold) {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint, p int) USING iceberg PARTITIONED BY (p) TBLPROPERTIES ("
            + DELETES
            + ", 'format-version'='"
            + format
            + "')",
        "INSERT INTO ${ns}.src SELECT id, CAST(id DIV 3 AS int) FROM range(0, 9, 1, 1)",
        "DELETE FROM ${ns}.src WHERE id IN (0, 3, 6)");
    lake.spark().conf().set("spark.calve.job-threshold", jobThreshold);
    try {
      lake.run(copyWith("where => 'p = 0 OR id = 4', copy_files => true"), REPLACE);
    } finally {
      lake.spark().conf().unset("spark.calve.job-threshold");
    }

    assertThat(rows(lake, "copy")).containsExactly("1|0", "2|0", "4|1");
    assertThat(paths(lake))
        .hasSize(3)
        .allMatch(path -> Lake.local(path).startsWith(lake.folderOf("copy")));
    lake.run(
        "DELETE FROM ${ns}.copy WHERE id = 1", "CALL system.publish_snapshot_table('${ns}.copy')");
    assertThat(lake.rows("SELECT id FROM ${ns}.src")).containsExactly("2", "4", "5", "7", "8");
  }

  @Test
  void publishingOpensNoFileThatBothHaveUnchanged() throws IOException {
    Lake lake = withSource(Lake.fresh());
    Path unchanged = files(lake.folderOf("src"), ".parquet").get(0);
    lake.run(
        "INSERT INTO ${ns}.src VALUES (6, 'b')",
        OWN,
        "UPDATE ${ns}.copy SET note = 'c' WHERE id = 6");
    Path aside = Files.move(unchanged, lake.dir().resolve("aside"));

    lake.sql("CALL system.publish_snapshot_table('${ns}.copy')");

    Files.move(aside, unchanged);
    assertThat(rows(lake, "src")).containsExactly("1|a", "2|a", "3|a", "4|a", "5|a", "6|c");
  }

  @Test
  void itMendsItsSource() throws IOException {
    Lake lake = withSource(Lake.fresh());
    lake.sql(OWN);
    Files.delete(files(lake.folderOf("src"), ".parquet").get(0));
    assertThat(Lake.notes(lake.one("CALL system.verify_table('${ns}.src')")))
        .contains("files of their own")
        .doesNotContain("share the damage");

    Row repaired = lake.one("CALL system.repair_table('${ns}.src', backup => '${ns}.copy')");

    assertThat(repaired.<Long>getAs("restored_files_count")).isOne();
    assertThat(rows(lake, "src")).isEqualTo(FIVE);
  }

  @Test
  void aCopyOfASparkTableKnowsTheFilesThatItCameFrom() {
    Lake lake = Lake.fresh(CatalogKind.SESSION);
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint) USING parquet LOCATION '${dir}/src'",
        "INSERT INTO ${ns}.src VALUES (1)",
        OWN,
        REPLACE,
        "INSERT INTO ${ns}.src VALUES (2)");

    lake.sql("CALL system.register_files('${ns}.copy', '${dir}/src', copy_files => true)");

    assertThat(rows(lake, "copy")).containsExactly("1", "2");
    assertThat(Lake.texts(lake.one("CALL system.erase_rows('${ns}.copy', 'id = 1')"), "remaining"))
        .singleElement()
        .asString()
        .contains(lake.dir() + "/src/");
  }

  @Test
  void anErasureNamesOneThatHasNoPin() {
    Lake lake = withSource(Lake.fresh());
    lake.sql(copyWith("copy_files => true, pin => false"));

    Row erased = lake.one("CALL system.erase_rows('${ns}.src', 'id = 1')");

    assertThat(Lake.texts(erased, "remaining"))
        .singleElement()
        .asString()
        .contains(lake.name("copy"));
    lake.sql(DROP);
    assertThat(lake.one("CALL system.erase_rows('${ns}.src', 'id = 1')").getString(1))
        .isEqualTo("unchanged");
  }

  @Test
  void itKnowsTheFilesThatItsSourceRegistered() {
    Lake lake = withSource(Lake.fresh());
    lake.spark().sql("SELECT 9L AS id, 'landed' AS note").write().parquet(lake.dir() + "/in");
    lake.run("CALL system.register_files('${ns}.src', '${dir}/in')", OWN);

    assertThat(
            lake.one("CALL system.register_files('${ns}.copy', '${dir}/in')")
                .<Long>getAs("added_files_count"))
        .isZero();
    lake.sql("CALL system.unregister_files('${ns}.copy', '${dir}/in')");

    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
    assertThat(rows(lake, "src")).contains("9|landed");
  }

  @Test
  void aCopyOfAHiveTableSurvivesItsOverwriteAndKeepsWhatIsUnchanged() {
    Lake lake = Lake.fresh(CatalogKind.SESSION);
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint) PARTITIONED BY (day int) STORED AS PARQUET",
        "INSERT INTO ${ns}.src PARTITION (day = 1) VALUES (1)",
        "INSERT INTO ${ns}.src PARTITION (day = 2) VALUES (2)");
    assertThat(lake.one(OWN).<Long>getAs("shared_bytes")).isZero();
    List<String> first = paths(lake);

    lake.sql("INSERT OVERWRITE ${ns}.src PARTITION (day = 2) VALUES (3)");
    assertThat(rows(lake, "copy")).containsExactly("1|1", "2|2");
    lake.run(REPLACE, "DROP TABLE ${ns}.src");

    assertThat(rows(lake, "copy")).containsExactly("1|1", "3|2");
    assertThat(lake.rows("SELECT id FROM ${ns}.copy WHERE day = 2")).containsExactly("3");
    assertThat(paths(lake))
        .filteredOn(first::contains)
        .singleElement()
        .asString()
        .contains("day=1");
    assertThat(files(lake.folderOf("copy"), ".parquet")).hasSize(2);
  }

  private static List<String> paths(Lake lake) {
    return lake.rows("SELECT file_path FROM ${ns}.copy.files");
  }
}
