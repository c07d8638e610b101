package io.calve.it.recover;

import static io.calve.it.recover.Harm.counts;
import static io.calve.it.recover.Harm.ids;
import static io.calve.it.recover.Harm.repair;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.snapshot.Copies;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.work.Jobs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RepairFromBackupTest {
  private static final String BACK_UP = "CALL system.backup_table('${ns}.t', '${ns}.b')";
  private static final String FROM_BACKUP = "backup => '${ns}.b'";

  @Test
  @EverySparkLine
  void filesGoBackInPlaceWithNoCommitAndMendACopyToo() {
    Lake lake = Harm.withTable(Lake.fresh(), 1);
    lake.run(BACK_UP, "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    lake.table("t").updateProperties().set("retention.hold", "audit").commit();
    String metadata = lake.table("t").operations().current().metadataFileLocation();
    Harm.remove(Harm.dataFile(lake, 1));
    Harm.cut(Harm.dataFile(lake, 2));
    Harm.flip(Harm.dataFile(lake, 3), 30);
    Harm.assertRefused(
        lake, repair("backup => '${ns}.c'"), "CALVE_UNRELATED_BACKUP", lake.name("b"));

    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, 0);
    Row result;
    try {
      result = Harm.repaired(lake, FROM_BACKUP);
    } finally {
      lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }

    assertThat(counts(result)).isEqualTo("repaired|3|0|0|0");
    assertThat(Lake.notes(result)).contains("mended too: " + lake.name("c"));
    assertThat(lake.table("t").operations().current().metadataFileLocation()).isEqualTo(metadata);
    assertThat(ids(lake, "c")).isEqualTo("1 2 3 4 5 6");
    Harm.assertSound(lake, "t");
  }

  @ParameterizedTest
  @CsvSource({"2,deletes", "3,deletes", "2,manifest", "3,manifest", "2,list", "3,everything"})
  void deletesManifestsAndListsComeBackAndStillApply(int version, String lost) {
    Lake lake =
        Harm.withTable(Lake.fresh(version == 3 ? CatalogKind.REST : CatalogKind.JDBC), version);
    lake.run("DELETE FROM ${ns}.t WHERE id = 3", BACK_UP);
    String rows = "SELECT id" + (version == 3 ? ", _row_id" : "") + " FROM ${ns}.t WHERE id > 1";
    List<String> before = lake.rows(rows);
    String data = Harm.dataFile(lake, 2);
    String manifest = Harm.manifestOf(lake, data);
    switch (lost) {
      case "deletes" -> Harm.remove(Harm.deleteFile(lake));
      case "manifest" -> List.of(data, manifest).forEach(Harm::remove);
      case "list" -> Harm.remove(lake.table("t").currentSnapshot().manifestListLocation());
      default ->
          Lake.files(lake.folderOf("t")).keySet().stream()
              .map(Path::toString)
              .filter(file -> !file.endsWith(".json"))
              .forEach(Harm::remove);
    }

    // The lists of the earlier snapshots are in no backup.
    Row result = Harm.repaired(lake, FROM_BACKUP + ", drop_lost => " + lost.equals("everything"));

    assertThat(counts(result)).matches("repaired\\|[1-4]\\|0\\|0\\|[1-3]");
    Lake.files(lake.folderOf("b")).keySet().forEach(file -> Harm.remove(file.toString()));
    assertThat(lake.rows(rows)).isEqualTo(before).hasSize(4);
    if (!lost.equals("everything")) {
      assertThat(Lake.local(Harm.dataFile(lake, 2))).isEqualTo(Lake.local(data));
    }
    Harm.assertSound(lake, "t");
  }

  @Test
  void whatTheBackupLacksOrHasDamagedIsNeverPutBack() {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    lake.run(BACK_UP, "INSERT INTO ${ns}.t VALUES (7, 4)");
    Harm.live(lake, "b").stream()
        .filter(file -> file.partition().get(0, Integer.class) == 2)
        .forEach(file -> Harm.flip(file.location(), 30));
    List.of(1, 2, 4).forEach(partition -> Harm.remove(Harm.dataFile(lake, partition)));

    Harm.assertRefused(lake, repair(FROM_BACKUP), "CALVE_FILES_LOST", "2 files", "3 rows");
    Row result = Harm.repaired(lake, FROM_BACKUP + ", drop_lost => true");

    assertThat(counts(result)).isEqualTo("repaired|1|2|3|2");
    assertThat(Lake.notes(result)).contains("damaged too");
    assertThat(ids(lake, "t")).isEqualTo("1 2 5 6");
  }

  @Test
  void aRegisteredFileIsCompletedOrPutBackButNeverOverwritten() {
    Lake lake = Lake.fresh();
    lake.spark().range(0, 4, 1, 1).write().parquet(lake.dir() + "/in");
    lake.run("CALL system.register_files('${ns}.t', '${dir}/in')", BACK_UP);
    String landed = Harm.live(lake, "t").get(0).location();

    Harm.cut(landed);
    assertThat(counts(lake.one(repair(FROM_BACKUP)))).isEqualTo("repaired|1|0|0|0");

    Harm.change(landed, old -> new byte[9]);
    Harm.assertRefused(
        lake, repair(FROM_BACKUP + ", drop_lost => true"), "CALVE_CANNOT_REPAIR", "move that file");
    assertThat(Lake.local(landed)).hasSize(9);

    Harm.remove(landed);
    assertThat(Lake.notes(lake.one(repair(FROM_BACKUP))))
        .contains("outside the table's own folders");
    assertThat(ids(lake, "t")).isEqualTo("0 1 2 3");
  }

  @Test
  void oldContentIsNeverPutBackWhereAFileWasCorrected() throws IOException {
    Lake lake = Lake.fresh();
    lake.sql("CREATE TABLE ${ns}.t (id bigint) USING iceberg");
    Path landing = lake.folderOf("t").resolve("landing");
    String load =
        "CALL system.register_files('${ns}.t', '" + landing + "', on_changed => 'replace')";
    lake.spark().range(0, 2, 1, 1).write().parquet(landing.toString());
    lake.spark().range(5, 8, 1, 1).write().parquet(lake.dir() + "/mended");
    lake.run(load, BACK_UP);
    Path landed = Lake.local(Harm.live(lake, "t").get(0).location());
    byte[] mended =
        Files.readAllBytes(Copies.files(lake.dir().resolve("mended"), ".parquet").get(0));
    Harm.change(landed.toString(), old -> mended);
    lake.sql(load);

    Harm.assertRefused(lake, repair(FROM_BACKUP), "CALVE_FILES_LOST");
    assertThat(landed).hasBinaryContent(mended);
    Harm.remove(landed.toString());
    Harm.assertRefused(lake, repair(FROM_BACKUP), "CALVE_FILES_LOST");

    lake.run(repair(FROM_BACKUP + ", drop_lost => true"), load);
    assertThat(ids(lake, "t")).isEqualTo("5 6 7");
  }
}
