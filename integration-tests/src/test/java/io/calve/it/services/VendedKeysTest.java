package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.it.services.Vended.NotingFileIO;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import io.calve.ownership.Lenders;
import io.calve.rows.FrozenTable;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.SerializerInstance;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;

/** The procedures where each table's keys reach only its own folder. */
@Tag("clouds")
class VendedKeysTest {
  private static final String OWN_COPY =
      "CALL system.snapshot_table('${ns}.t', '${ns}.c', copy_files => true)";
  private static final String REFRESH =
      "CALL system.snapshot_table('${ns}.t', '${ns}.c', if_exists => 'replace')";

  @AfterEach
  void backOnThreads() {
    SharedSpark.plain().conf().unset("spark.calve.job-threshold");
  }

  @ParameterizedTest
  @CsvSource({"polaris, false", "polaris, true", "lakekeeper, false", "lakekeeper, true"})
  void aCopyWithItsOwnFilesLivesAsAnyCopy(String rules, boolean asJobs) throws IOException {
    Lake lake = table(asJobs, "rules=" + rules);
    lake.refused(
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')", "CALVE_FILES_UNREADABLE", "copy_files");
    assertThat(lake.rows("SHOW TABLES IN ${ns}")).hasSize(1);
    assertThat(lake.table("t").refs()).containsOnlyKeys("main");

    lake.run(OWN_COPY, "INSERT INTO ${ns}.t VALUES (4, 'd')");
    assertThat(Lake.notes(lake.one(REFRESH))).contains("copied 1 file ", "kept 2");
    lake.run("UPDATE ${ns}.c SET v = 'x' WHERE id = 1");
    assertThat(
            lake.one("CALL system.diff_snapshot_table('${ns}.c', key => 'id')")
                .<Long>getAs("updated_records_count"))
        .isOne();
    lake.run(
        "CALL system.publish_snapshot_table('${ns}.c')",
        "CALL system.backup_table('${ns}.t', '${ns}.b')");
    assertThat(rows(lake, "t")).containsExactly("1|x", "2|forget-me", "4|d");

    assertThat(lake.sql("CALL system.erase_rows('${ns}.t', 'id = 2')"))
        .extracting(row -> row.getString(1))
        .containsExactly("erased", "erased", "erased");
    for (String table : List.of("t", "c", "b")) {
      assertThat(rows(lake, table)).containsExactly("1|x", "4|d");
      assertThat(Vended.holds(lake.table(table).location(), "forget-me")).isFalse();
    }
    lake.run("CALL system.restore_table('${ns}.c', '${ns}.r')");
    assertThat(lake.rows("SELECT v FROM ${ns}.r WHERE id > 1")).containsExactly("d");

    String folder = lake.table("c").location();
    lake.run("CALL system.drop_snapshot_table('${ns}.c')");
    assertThat(Vended.files(folder)).isEmpty();
    assertThat(lake.table("t").refs()).containsOnlyKeys("main");
    lake.refused("CALL system.drop_snapshot_table('${ns}.c')", "CALVE_TABLE_NOT_FOUND");
  }

  @ParameterizedTest
  @CsvSource({"polaris, false", "polaris, true", "lakekeeper, false", "lakekeeper, true"})
  void aLandingFolderIsReadAsTheJobAndOnlyToBeCopied(String rules, boolean asJobs)
      throws IOException {
    Lake lake = table(asJobs, "rules=" + rules);
    String landing = Vended.land(lake, "a", "SELECT 7 AS id, 'landed' AS v");
    for (String table : List.of("t", "fresh")) {
      String call = "CALL system.register_files('${ns}." + table + "', '" + landing + "/*.parquet'";
      assertThat(lake.refused(call + ")", "CALVE_STORAGE_FAILURE", "denied", "copy_files"))
          .hasMessageNotContaining("attempts");
      assertThat(lake.exists("fresh")).isFalse();

      lake.run(call + ", copy_files => true)");

      assertThat(lake.one(call + ", copy_files => true)").<Long>getAs("already_registered_count"))
          .isOne();
      assertThat(lake.rows("SELECT v FROM ${ns}." + table + " WHERE id = 7"))
          .containsExactly("landed");
    }
    assertThat(Lake.texts(lake.one("CALL system.erase_rows('${ns}.t', 'id = 7')"), "remaining"))
        .singleElement()
        .asString()
        .contains(landing + "/a.parquet", "has rows that match");
  }

  @Test
  void keysThatCoverTheSourceShareItsFilesForOneRequest() {
    Lake lake = table(false, "keys=wide");
    String source = lake.table("t").location();
    NotingFileIO.OPENED.clear();

    Row copy = lake.one("CALL system.snapshot_table('${ns}.t', '${ns}.c')");

    assertThat(NotingFileIO.OPENED)
        .filteredOn(
            read -> !read.getKey().equals(source) && read.getValue().startsWith(source + "/"))
        .hasSize(1);
    assertThat(copy.<Long>getAs("shared_bytes")).isPositive();
    assertThat(rows(lake, "c")).containsExactly("1|a", "2|forget-me");
    assertThat(Lake.notes(lake.one("CALL system.verify_table('${ns}.c')"))).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aCopyThatCannotReadItsFilesIsServedWithItsSourcesKeys(boolean asJobs) throws IOException {
    Lake lake = table(asJobs, "keys=wide");
    lake.run(
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "CALL system.snapshot_table('${ns}.t', '${ns}.d')",
        "CALL system.snapshot_table('${ns}.d', '${ns}.e')",
        "UPDATE ${ns}.c SET v = 'x' WHERE id = 1");
    Vended.set(lake, "keys=narrow");
    assertThatThrownBy(() -> rows(lake, "e")).hasStackTraceContaining("403");

    Row verified = lake.one("CALL system.verify_table('${ns}.e', deep => true)");
    assertThat(verified.<String>getAs("status")).isEqualTo("ok");
    assertThat(Lake.notes(verified)).contains("own credentials cannot read");
    assertThat(
            lake.one("CALL system.diff_snapshot_table('${ns}.c')")
                .<Long>getAs("deleted_records_count"))
        .isOne();
    lake.run(
        "CALL system.publish_snapshot_table('${ns}.c')",
        "CALL system.restore_table('${ns}.e', '${ns}.r')",
        "CALL system.snapshot_table('${ns}.e', '${ns}.f', copy_files => true)");
    assertThat(rows(lake, "t")).containsExactly("1|x", "2|forget-me");
    assertThat(rows(lake, "r")).containsExactly("1|a", "2|forget-me").isEqualTo(rows(lake, "f"));

    lake.run(
        "DROP TABLE ${ns}.r",
        "CALL system.drop_snapshot_table('${ns}.f')",
        "CALL system.detach_snapshot_table('${ns}.e')");
    assertThat(rows(lake, "e")).containsExactly("1|a", "2|forget-me");
    lake.run(
        "CALL system.erase_rows('${ns}.t', 'id = 2')",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c', if_exists => 'replace', copy_files => true)",
        "CALL system.detach_snapshot_table('${ns}.d')");
    assertThat(rows(lake, "c")).containsExactly("1|x");
    assertThat(rows(lake, "d")).containsExactly("1|a");
    assertThat(Vended.holds(lake.table("t").location(), "forget-me")).isFalse();
  }

  @Test
  void aTaskGetsBothKindsOfKeysUnderKryo() {
    Lake lake = table(false, "keys=wide");
    lake.run("CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    Vended.set(lake, "keys=narrow", "endpoint=none");
    Catalogs catalogs = Catalogs.of(lake.spark(), null);
    TableHandle copy = catalogs.load(catalogs.resolve(lake.name("c")));
    Lenders.reach(copy);
    Table table =
        SerializableTable.copyOf(
            new BaseTable(FrozenTable.of(copy, copy.metadata()).operations(), "c"));
    SerializerInstance kryo = new KryoSerializer(new SparkConf()).newInstance();
    ClassTag<Table> type = ClassTag$.MODULE$.apply(Table.class);

    FileIO io = kryo.deserialize(kryo.serialize(table, type), type).io();

    for (String name : List.of("t", "c")) {
      assertThat(
              io.newInputFile(lake.table(name).operations().current().metadataFileLocation())
                  .getLength())
          .isPositive();
    }
  }

  /** The pin's commit waits until all keys so far have ended, and the files are copied after it. */
  @ParameterizedTest
  @CsvSource({"endpoint=none, false", "endpoint=named, true"})
  void aCallGoesOnWithNewKeys(String endpoint, boolean asJobs) {
    Lake lake = table(asJobs, endpoint, "key-seconds=6");
    FileIO first = lake.table("t").io();
    String file = lake.table("t").operations().current().metadataFileLocation();

    lake.run(OWN_COPY);

    if (endpoint.endsWith("none")) {
      assertThatThrownBy(() -> first.newInputFile(file).getLength()).hasMessageContaining("403");
    }
    lake.run("ALTER NAMESPACE ${ns} SET PROPERTIES ('key-seconds'='')");
    assertThat(rows(lake, "c")).containsExactly("1|a", "2|forget-me");
  }

  @Test
  void aUserWhoMayOnlyReadTheSourceIsTold() {
    Lake source = table(false, "keys=narrow");
    Vended.set(source, "keys=read-only");
    Lake own = Vended.lake();
    String pair = "('" + source.name("t") + "', '${ns}.";

    own.refused(
        "CALL system.snapshot_table" + pair + "c', copy_files => true)",
        "CALVE_CANNOT_PIN",
        "pin => false");
    assertThat(Vended.files("s3://warehouse/" + own.identifier("c").namespace())).isEmpty();
    Row copy =
        own.one("CALL system.snapshot_table" + pair + "c', copy_files => true, pin => false)");
    Row backup = own.one("CALL system.backup_table" + pair + "b')");

    assertThat(List.of(copy, backup))
        .allSatisfy(row -> assertThat(Lake.notes(row)).contains("could not be written to"));
    assertThat(rows(own, "c")).containsExactly("1|a", "2|forget-me").isEqualTo(rows(own, "b"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"polaris", "lakekeeper"})
  void aRefreshThatNeedsANewTableTakesAnotherFolder(String rules) {
    Lake lake = table(false, "rules=" + rules);
    lake.run(OWN_COPY);
    for (int round = 0; round < 2; round++) {
      String before = lake.table("c").location();
      lake.run(
          "ALTER TABLE ${ns}.c ADD PARTITION FIELD bucket(" + (7 + round) + ", id)",
          "ALTER TABLE ${ns}.t ADD PARTITION FIELD truncate(" + (2 + round) + ", v)");

      assertThat(Lake.notes(lake.one(REFRESH))).contains("new UUID");

      assertThat(rows(lake, "c")).containsExactly("1|a", "2|forget-me");
      assertThat(Vended.files(before)).isEmpty();
      assertThat(lake.rows("SHOW TABLES IN ${ns}")).hasSize(2);
      assertThat(lake.table("t").refs()).hasSize(2);
    }
  }

  @Test
  void aRefreshMovesTheCopyToAFolderThatItsKeysDoNotReach() {
    Lake lake = table(false, "rules=lakekeeper");
    lake.run(OWN_COPY);
    String before = lake.table("c").location();

    lake.run(REFRESH.replace(")", ", location => '" + before + "_new')"));

    assertThat(lake.table("c").location()).isEqualTo(before + "_new");
    assertThat(rows(lake, "c")).containsExactly("1|a", "2|forget-me");
    assertThat(Vended.files(before)).isEmpty();
  }

  @Test
  void tablesAreCreatedWhereNoneCanBeStaged() throws IOException {
    Lake source = table(false, "rules=lakekeeper");
    source.run(
        "ALTER TABLE ${ns}.t DROP COLUMN v",
        "ALTER TABLE ${ns}.t ADD COLUMN w string",
        "ALTER TABLE ${ns}.t ADD PARTITION FIELD w",
        "INSERT INTO ${ns}.t VALUES (5, 'e')");
    Lake lake = Vended.lake("rules=lakekeeper", "staging=none");
    String landing = Vended.land(lake, "a", "SELECT 7 AS id, 'landed' AS v");
    String from = "('" + source.name("t") + "', '${ns}.";
    List<String> before = Vended.files("s3://warehouse");

    lake.refused("CALL system.snapshot_table" + from + "c')", "CALVE_FILES_UNREADABLE");
    lake.run(
        "CALL system.register_files('${ns}.l', '"
            + landing
            + "', copy_files => true, dry_run => true)",
        "CALL system.backup_table" + from + "b', dry_run => true)");
    assertThat(lake.rows("SHOW TABLES IN ${ns}")).isEmpty();
    assertThat(Vended.files("s3://warehouse")).isEqualTo(before);

    lake.run(
        "CREATE TABLE ${ns}.b__calve_0123456789abcdef (left_by_a_crash int) USING iceberg",
        "CALL system.snapshot_table" + from + "c', copy_files => true)",
        "CALL system.snapshot_table" + from + "c', if_exists => 'replace')",
        "CALL system.backup_table" + from + "b')",
        "CALL system.restore_table('${ns}.b', '${ns}.r')",
        "CALL system.register_files('${ns}.l', '" + landing + "', copy_files => true)");
    assertThat(lake.sql("SHOW TABLES IN ${ns}"))
        .extracting(row -> row.getString(1))
        .containsExactlyInAnyOrder("b", "c", "l", "r");
    for (String table : List.of("b", "c", "r")) {
      assertThat(rows(lake, table)).containsExactly("1|null", "2|null", "5|e");
    }
    assertThat(lake.rows("SELECT v FROM ${ns}.l WHERE id = 7")).containsExactly("landed");

    lake.run("CALL system.drop_snapshot_table('${ns}.c')");
    assertThat(lake.exists("c")).isFalse();
    assertThat(source.table("t").refs()).containsOnlyKeys("main");
    assertThat(source.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2", "5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"polaris", "lakekeeper"})
  void anErasureNamesADroppedBackupUntilItsFolderIsEmpty(String rules) {
    Lake lake = table(false, "rules=" + rules);
    lake.run("CALL system.backup_table('${ns}.t', '${ns}.b')");
    String folder = lake.table("b").location();
    lake.run("DROP TABLE ${ns}.b");
    String erase = "CALL system.erase_rows('${ns}.t', 'id = 2')";
    assertThat(lake.sql(erase))
        .extracting(row -> row.getString(1))
        .containsExactly("erased", "incomplete");

    Vended.files(folder).forEach(Vended.administrator()::deleteFile);

    assertThat(lake.one(erase).getString(1)).isEqualTo("unchanged");
  }

  @Test
  void aFirstBackupThatCannotGoOnInItsFolderNamesIt() {
    Lake lake = table(false, "rules=lakekeeper");
    String backup = "CALL system.backup_table('${ns}.t', '${ns}.b')";
    NotingFileIO.failsToWrite = path -> path.contains("/snap-");
    try {
      lake.refused(backup, "CALVE_CALL_FAILED");
    } finally {
      NotingFileIO.failsToWrite = path -> false;
    }

    String note = Lake.notes(lake.one(backup));

    assertThat(Vended.files(note.replaceAll("(?s).*(s3://[^,]*),.*", "$1")))
        .anyMatch(file -> file.endsWith(".parquet"));
    assertThat(rows(lake, "b")).containsExactly("1|a", "2|forget-me");
    assertThat(lake.table("t").refs()).containsOnlyKeys("main");
  }

  /** The table t, with a data file and a file of deletes. */
  private static Lake table(boolean asJobs, String... settings) {
    Lake lake = Vended.lake(settings[0]);
    lake.run(
        "CREATE TABLE ${ns}.t (id int, v string) USING iceberg TBLPROPERTIES ('write.delete.mode'='merge-on-read',"
            + " 'write.parquet.compression-codec'='uncompressed')",
        "INSERT INTO ${ns}.t SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a'), (2, 'forget-me'), (3, 'c')",
        "DELETE FROM ${ns}.t WHERE id = 3");
    Vended.set(lake, settings);
    if (asJobs) {
      lake.spark().conf().set("spark.calve.job-threshold", 0);
    }
    return lake;
  }

  private static List<String> rows(Lake lake, String table) {
    return lake.rows("SELECT * FROM ${ns}." + table);
  }
}
