package io.calve.it.recover;

import static io.calve.it.recover.Backups.BACKUP;
import static io.calve.it.recover.Backups.MERGE_ON_READ;
import static io.calve.it.recover.Backups.RESTORE;
import static io.calve.it.recover.Backups.copied;
import static io.calve.it.recover.Backups.filesOf;
import static io.calve.it.recover.Backups.ids;
import static io.calve.it.recover.Backups.remove;
import static io.calve.it.recover.Backups.snapshotOf;
import static io.calve.it.recover.Backups.with;
import static io.calve.it.recover.Backups.withTable;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.purge;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import io.calve.recover.RestoreTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.SortedMap;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RestoreTest {

  @Test
  void botchedChangeIsUndoneByARollbackThatCopiesNothing() {
    Lake lake = withTable(Lake.fresh(CatalogKind.REST));
    long good = lake.table("t").currentSnapshot().snapshotId();
    lake.run(
        BACKUP,
        "ALTER TABLE ${ns}.t DROP COLUMN note",
        "ALTER TABLE ${ns}.t ADD COLUMN extra int",
        "ALTER TABLE ${ns}.t ADD PARTITION FIELD extra",
        "UPDATE ${ns}.t SET id = id * 100, extra = 1 WHERE p = 1");
    long botched = lake.table("t").currentSnapshot().snapshotId();

    Row result = lake.one(RESTORE);

    assertThat(copied(result)).isZero();
    assertThat(snapshotOf(lake.one(RESTORE))).isEqualTo(snapshotOf(result));
    assertThat(lake.table("t").currentSnapshot().snapshotId()).isEqualTo(good);
    assertThat(lake.table("t").refs()).containsOnlyKeys("main");

    assertThat(Lake.notes(result)).contains("`extra`", "metadata tables");
    purge(lake, "b");
    assertThat(lake.rows("SELECT * FROM ${ns}.t WHERE p = 1")).containsExactly("1|1|a", "3|1|a");
    assertThat(ids(lake, "t VERSION AS OF " + botched)).containsExactly("100", "2", "300", "4");
    lake.run(
        "INSERT INTO ${ns}.t VALUES (5, 1, 'b')",
        "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s'), force => true)");
    assertThat(ids(lake, "t WHERE note IS NOT NULL")).hasSize(5);
  }

  @Test
  void lostFilesComeBackToTheirOwnPathsAndLostManifestsAreDoneWithout() {
    Lake lake = withTable(Lake.fresh());
    lake.run(BACKUP, "CALL system.snapshot_table('${ns}.t', '${ns}.copy')");
    remove(filesOf(lake, "t", 0).get(0));

    assertThat(copied(lake.one(with(RESTORE, "dry_run => true")))).isOne();
    assertThat(copied(lake.one(RESTORE))).isOne();
    assertThat(ids(lake, "copy")).hasSize(4);
    assertThat(pins(lake, "t")).hasSize(1);

    files(lake.folderOf("t"), ".avro").forEach(Backups::remove);
    assertThat(copied(lake.one(RESTORE))).isEqualTo(2);
    assertThat(ids(lake, "t")).hasSize(4);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "HADOOP", "REST", "HIVE"})
  void tableWhoseFolderIsLostIsCreatedAnewAndItsBackupGoesOn(CatalogKind kind) {
    Lake lake = withTable(Lake.fresh(kind));
    lake.sql(BACKUP);
    remove(lake.folderOf("t"));

    assertThat(copied(lake.one(with(RESTORE, "dry_run => true")))).isEqualTo(2);
    assertThat(copied(lake.one(RESTORE))).isEqualTo(2);

    lake.sql("INSERT INTO ${ns}.t VALUES (5, 2, 'b')");
    assertThat(copied(lake.one(BACKUP))).isOne();
    assertThat(ids(lake, "b")).isEqualTo(ids(lake, "t")).hasSize(5);
  }

  @Test
  void registeredFilesKeepTheirNamesTheirVersionsAndTheirLedger() throws IOException {
    Lake lake = Lake.fresh();
    Path landing = Files.createDirectories(lake.dir().resolve("in"));
    String load = "CALL system.register_files('${ns}.t', '" + landing + "'";
    land(lake, landing.resolve("a.parquet"), "1");
    lake.run(load + ")", "ALTER TABLE ${ns}.t RENAME COLUMN id TO key");
    long first = snapshotOf(lake.one(BACKUP));
    land(lake, landing.resolve("a.parquet"), "2");
    lake.run("DELETE FROM ${ns}.t", load + ", force => true)");
    assertThat(copied(lake.one(BACKUP))).isOne();
    land(lake, landing.resolve("b.parquet"), "3");
    lake.run(load + ")", BACKUP, "DROP TABLE ${ns}.t", RESTORE);

    assertThat(lake.one(load + ")").<Long>getAs("added_files_count")).isZero();
    remove(landing);
    assertThat(lake.rows("SELECT key FROM ${ns}.t WHERE key > 0")).containsExactly("2", "3");
    assertThat(lake.rows("SELECT key FROM ${ns}.b VERSION AS OF " + first)).containsExactly("1");
  }

  @Test
  void earlierStatesAreChosenByTagTimeOrEitherId() {
    Lake lake = withTable(Lake.fresh());
    Row first = lake.one(BACKUP);
    Instant then = Instant.now();
    lake.run("ALTER TABLE ${ns}.b CREATE TAG monday", "DELETE FROM ${ns}.t WHERE p = 1", BACKUP);
    RestoreTable byTime =
        CalveActions.get(lake.spark()).restoreTable(lake.name("b"), lake.name("t"));

    assertThat(byTime.asOf(then).execute().get(0).copiedFilesCount()).isZero();
    assertThat(ids(lake, "t")).hasSize(4);
    for (String choice :
        List.of(
            "ref => 'monday'",
            "snapshot_id => " + first.get(1),
            "snapshot_id => " + first.get(2))) {
      assertThat(Lake.notes(lake.one(with(RESTORE, choice)))).contains("in that state already");
    }
    lake.refused(with(RESTORE, "ref => 'sunday'"), "CALVE_SNAPSHOT_NOT_FOUND");
  }

  @Test
  void copysOwnFilesAreCopiedAndAWidenedColumnStaysWideForOtherBranches() {
    Lake lake = withTable(Lake.fresh(), MERGE_ON_READ);
    lake.run(
        "CALL system.snapshot_table('${ns}.t', '${ns}.b')",
        "DELETE FROM ${ns}.b WHERE id = 1",
        "ALTER TABLE ${ns}.b ADD PARTITION FIELD note",
        "INSERT INTO ${ns}.b VALUES (5, 2, 'b')",
        "ALTER TABLE ${ns}.t ALTER COLUMN p TYPE bigint",
        "INSERT INTO ${ns}.t VALUES (6, 5000000000, 'c')",
        "ALTER TABLE ${ns}.t CREATE BRANCH side");

    Row result = lake.one(RESTORE);
    lake.sql("CALL system.drop_snapshot_table('${ns}.b')");

    assertThat(copied(result)).isEqualTo(2);
    assertThat(Lake.notes(result)).contains("stay wider");
    assertThat(ids(lake, "t WHERE p > 0")).containsExactly("3", "5");
    assertThat(ids(lake, "t.branch_side WHERE p > 9")).containsExactly("6");
  }

  @Test
  void holdClashingColumnsAndRemainingMetadataStopARestore() {
    Lake lake = withTable(Lake.fresh());
    lake.run(
        BACKUP,
        "CALL system.snapshot_table('${ns}.t', '${ns}.copy')",
        "ALTER TABLE ${ns}.copy ADD COLUMN x int",
        "ALTER TABLE ${ns}.t ADD COLUMN y int");
    lake.refused(
        "CALL system.restore_table('${ns}.copy', '${ns}.t')",
        "CALVE_LAYOUT_CONFLICT",
        "`x`",
        "`y`");
    lake.sql("ALTER TABLE ${ns}.t SET TBLPROPERTIES ('retention.hold' = 'case 7')");
    Path folder = lake.folderOf("t");
    SortedMap<Path, Long> before = Lake.files(folder);

    lake.refused(RESTORE, "CALVE_TABLE_HELD", "case 7");
    assertThat(Lake.files(folder)).isEqualTo(before);

    remove(Lake.local(lake.table("t").operations().current().metadataFileLocation()));
    lake.refused(RESTORE, "CALVE_METADATA_LOST", "register_table");
  }

  private static void land(Lake lake, Path file, String id) throws IOException {
    Path scratch = lake.dir().resolve("scratch");
    lake.spark()
        .sql("SELECT " + id + " AS id")
        .write()
        .mode("overwrite")
        .parquet(scratch.toString());
    Files.write(file, Files.readAllBytes(files(scratch, ".parquet").get(0)));
  }
}
