package io.calve.it.erase;

import static io.calve.it.erase.People.GONE;
import static io.calve.it.erase.People.WHERE;
import static io.calve.it.erase.People.counts;
import static io.calve.it.erase.People.remaining;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** A table with its copies, their copies and its backups. */
class EraseFamilyTest {
  private final Lake lake = Lake.fresh();
  private final People people =
      new People(lake).create("TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')");

  @Test
  void copiesAndTheirCopiesLoseTheRowWhateverTheyCallTheColumn() {
    people.insert("t", "(5, 'e')");
    lake.sql("DELETE FROM ${ns}.t WHERE id = 3");
    copy("t", "c");
    people.alter("c", "RENAME COLUMN email TO mail").insert("c", "(6, 'f'), (7, '" + GONE + "')");
    copy("c", "cc");
    lake.iceberg().renameTable(identifier("c"), identifier("renamed"));
    lake.sql("INSERT OVERWRITE ${ns}.t VALUES (9, 'z')");

    List<Row> results = people.eraseWithoutTrace(WHERE);

    assertThat(results)
        .extracting(row -> row.getString(1))
        .containsExactly("erased", "erased", "erased");
    lake.table("t").expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    assertThat(people.ids("t")).isEqualTo("9");
    assertThat(people.ids("renamed")).isEqualTo("1 4 5 6");
    assertThat(people.ids("cc")).isEqualTo("1 4 5 6");
    lake.run(
        "CALL system.drop_snapshot_table('${ns}.cc')",
        "CALL system.drop_snapshot_table('${ns}.renamed')");
    assertThat(lake.table("t").refs()).containsOnlyKeys("main");
    assertThat(Lake.files(people.home()).keySet())
        .allMatch(file -> file.startsWith(lake.folderOf("t")));
  }

  @Test
  void backupLosesTheRowAndGoesOnWorking() {
    String backup = "CALL system.backup_table('${ns}.t', '${ns}.b')";
    lake.run("DELETE FROM ${ns}.t WHERE id = 3", backup);
    people.alter("b", "CREATE TAG monday").insert("t", "(5, 'e')");
    lake.sql(backup);

    assertThat(counts(people.eraseWithoutTrace(WHERE)))
        .containsExactly("t erased 1 1 3", "b erased 1 1 2");

    assertThat(people.ids("b VERSION AS OF 'monday'")).isEqualTo("1 4");
    lake.run(backup, "CALL system.restore_table('${ns}.b', '${ns}.back', ref => 'monday')");
    assertThat(people.ids("b")).isEqualTo("1 4 5");
    assertThat(people.ids("back")).isEqualTo("1 4");
    assertThat(people.traces()).isEmpty();
  }

  @Test
  void droppedBackupCountsUntilItsFilesAreGone() throws IOException {
    lake.sql("CALL system.backup_table('${ns}.t', '${ns}.b')");
    Path folder = lake.folderOf("b");
    lake.iceberg().dropTable(identifier("b"), false);

    assertThat(remaining(people.erase(WHERE))).contains("backup was not found", folder.toString());

    FileUtils.deleteDirectory(folder.toFile());
    assertThat(counts(people.erase(WHERE))).containsExactly("t unchanged 0 0 0");
  }

  @Test
  void copyStillPublishesItsOwnChangesAndNoErasedRow() {
    copy("t", "c");
    people.insert("c", "(5, 'e')");
    lake.run("CALL system.publish_snapshot_table('${ns}.c')", "DELETE FROM ${ns}.c WHERE id = 3");
    people.insert("c", "(6, 'f')").insert("t", "(7, 'g')");

    people.eraseWithoutTrace(WHERE);
    Row published = lake.one("CALL system.publish_snapshot_table('${ns}.c')");

    assertThat(published.<Long>getAs("inserted_records_count")).isEqualTo(1);
    assertThat(published.<Long>getAs("deleted_records_count")).isEqualTo(1);
    assertThat(people.ids("t")).isEqualTo("1 4 5 6 7");
    assertThat(people.traces()).isEmpty();
  }

  @Test
  void columnsAddedOnBothSidesPairByName() {
    copy("t", "c");
    people.alter("t", "ADD COLUMN phone string").insert("t", "(5, 'e', 'x')");
    people.alter("c", "ADD COLUMNS (other string, phone string)");
    people.insert("c", "(6, 'f', 'x', 'y'), (7, 'g', 'y', 'x')");

    assertThat(counts(people.erase("phone = \"x\"")))
        .containsExactly("t erased 1 0 1", "c erased 1 1 1");
    assertThat(people.ids("c")).isEqualTo("1 2 3 4 6");
  }

  @Test
  void heldCopyKeepsItsRowsAndItsPinUntilTheHoldEnds() {
    copy("t", "c");
    lake.table("c").updateProperties().set("retention.hold", "case 7").commit();

    List<Row> results = people.erase(WHERE);

    assertThat(counts(results)).containsExactly("t incomplete 1 1 0", "c incomplete 0 0 0");
    assertThat(remaining(results)).contains("case 7", "calve-pin-");
    assertThat(people.ids("t")).isEqualTo("1 3 4");
    assertThat(people.ids("c")).isEqualTo("1 2 3 4");

    lake.table("c").updateProperties().remove("retention.hold").commit();
    people.eraseWithoutTrace(WHERE);
    assertThat(people.ids("c")).isEqualTo("1 3 4");
  }

  @Test
  void copyThatIsNotFoundKeepsItsFilesAndFailsTheJob() {
    copy("t", "c");
    String metadata = lake.table("c").operations().current().metadataFileLocation();
    TableIdentifier name = identifier("c");
    lake.iceberg().dropTable(name, false);

    List<Row> results = people.erase(WHERE);

    assertThat(remaining(results)).contains("release_snapshot_pin");
    Procedure procedure = Procedures.find("erase_rows").orElseThrow();
    assertThat(procedure.needsAttention(results)).isTrue();
    lake.iceberg().registerTable(name, metadata);
    assertThat(people.ids("c")).isEqualTo("1 2 3 4");
  }

  @Test
  void copyAloneCannotEraseItsSourcesFile() {
    copy("t", "c");

    List<Row> results = people.erase("c", WHERE, "");

    assertThat(counts(results)).containsExactly("c incomplete 1 1 1");
    assertThat(people.ids("c")).isEqualTo("1 3 4");
    assertThat(people.ids("t")).isEqualTo("1 2 3 4");
    assertThat(counts(people.erase("c", WHERE, ""))).containsExactly("c incomplete 0 0 0");
    people.eraseWithoutTrace(WHERE);
  }

  private TableIdentifier identifier(String table) {
    return TableIdentifier.parse(lake.name(table).replaceFirst("\\w+\\.", ""));
  }

  private void copy(String source, String copy) {
    lake.sql("CALL system.snapshot_table('${ns}." + source + "', '${ns}." + copy + "')");
  }
}
