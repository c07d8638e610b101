package io.calve.it.recover;

import static io.calve.it.recover.Harm.VERIFY;
import static io.calve.it.recover.Harm.counts;
import static io.calve.it.recover.Harm.ids;
import static io.calve.it.recover.Harm.repair;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.util.List;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** With no backup. */
class RepairTableTest {
  private static final String DROP_LOST = "drop_lost => true";

  @ParameterizedTest
  @CsvSource({"JDBC,1", "HADOOP,2", "REST,3", "HIVE,2"})
  @EverySparkLine
  void aLostFileIsGivenUpOnlyWhenAskedAndEveryRefKeepsItsOtherRows(CatalogKind kind, int version) {
    Lake lake = Harm.withTable(Lake.fresh(kind), version);
    Table table = lake.table("t");
    table.manageSnapshots().createTag("audit", table.currentSnapshot().snapshotId()).commit();
    table.updateSchema().addColumn("note", Types.StringType.get()).commit();
    table
        .newAppend()
        .set("spark.sql.streaming.queryId", "q")
        .set("spark.sql.streaming.epochId", "7")
        .commit();
    lake.refresh("t");
    String rows = "SELECT id" + (version == 3 ? ", _row_id" : "") + " FROM ${ns}.t WHERE p <> 2";
    List<String> before = lake.rows(rows);
    String cut = Harm.dataFile(lake, 2);
    Harm.cut(cut);

    Harm.assertRefused(lake, repair(""), "CALVE_FILES_LOST", "drop_lost", "2 rows", cut);
    Row result = Harm.repaired(lake, DROP_LOST);

    assertThat(counts(result)).isEqualTo("repaired|0|1|2|2");
    assertThat(Lake.notes(result)).contains("main gives up 2 rows", "audit gives up 2 rows");
    assertThat(lake.rows(rows)).isEqualTo(before);
    assertThat(ids(lake, "t")).isEqualTo("1 2 5 6");
    assertThat(lake.rows("SELECT * FROM ${ns}.t VERSION AS OF 'audit' WHERE id > 2"))
        .containsExactly("5|3", "6|3");
    assertThat(lake.table("t").currentSnapshot().summary())
        .containsEntry("total-records", "4")
        .containsEntry("spark.sql.streaming.epochId", "7");
    assertThat(Lake.local(cut)).exists();
    Harm.assertSound(lake, "t");
    assertThat(counts(lake.one(repair("")))).isEqualTo("unchanged|0|0|0|0");
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void lostDeletesNeedForceUnlessTheirDataIsLostToo(int version) {
    Lake lake = Harm.withTable(Lake.fresh(), version);
    lake.run("DELETE FROM ${ns}.t WHERE id = 3");
    Harm.remove(Harm.deleteFile(lake));

    Harm.assertRefused(lake, repair(DROP_LOST), "CALVE_ROWS_WOULD_RETURN", "force", "1 delete");
    assertThat(counts(Harm.repaired(lake, DROP_LOST + ", force => true")))
        .isEqualTo("repaired|0|1|0|1");
    assertThat(ids(lake, "t")).isEqualTo("1 2 3 4 5 6");

    lake.run("DELETE FROM ${ns}.t WHERE id = 5");
    Harm.remove(Harm.deleteFile(lake));
    lake.run("DELETE FROM ${ns}.t WHERE id = 1 AND p = 1");
    Harm.remove(Harm.dataFile(lake, 3));
    assertThat(counts(lake.one(repair(DROP_LOST)))).startsWith("repaired|0|2|2|");
    assertThat(ids(lake, "t")).isEqualTo("2 3 4");
  }

  @Test
  void aLostListGoesBackToItsParentAndALostManifestTakesItsRows() {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    lake.run("INSERT INTO ${ns}.t VALUES (7, 4)");
    String manifest = Harm.manifestOf(lake, Harm.dataFile(lake, 1));
    Harm.remove(lake.table("t").currentSnapshot().manifestListLocation());
    Harm.remove(manifest);

    assertThat(counts(Harm.repaired(lake, DROP_LOST))).isEqualTo("repaired|0|2|3|3");

    assertThat(ids(lake, "t")).isEqualTo("3 4 5 6");
    Harm.remove(lake.table("t").currentSnapshot().manifestListLocation());
    Harm.assertRefused(
        lake, repair(DROP_LOST + ", force => true"), "CALVE_CANNOT_REPAIR", "restore_table");
  }

  @Test
  void aFileThatOnlyTheHistoryNeedsCostsItsSnapshotsAndNoRow() {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    String old = Harm.dataFile(lake, 2);
    lake.table("t").newDelete().deleteFile(old).commit();
    long head = lake.table("t").currentSnapshot().snapshotId();
    Harm.remove(old);

    Harm.assertRefused(lake, repair(""), "CALVE_FILES_LOST", "0 rows and 1 snapshot");
    assertThat(counts(Harm.repaired(lake, DROP_LOST))).isEqualTo("repaired|0|0|0|1");

    assertThat(lake.table("t").currentSnapshot().snapshotId()).isEqualTo(head);
    Harm.assertSound(lake, "t");
  }

  @Test
  void aHoldStopsItAndAPinKeepsItsSnapshot() {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    lake.run("CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    lake.table("t").updateProperties().set("retention.hold", "audit").commit();
    Harm.remove(Harm.dataFile(lake, 2));
    assertThat(Lake.notes(lake.one(VERIFY))).contains("share the damage: " + lake.name("c"));

    Harm.assertRefused(lake, repair(DROP_LOST + ", force => true"), "CALVE_TABLE_HELD", "hold");
    lake.table("t").updateProperties().remove("retention.hold").commit();
    Row result = Harm.repaired(lake, DROP_LOST);

    assertThat(counts(result)).isEqualTo("repaired|0|1|2|0");
    assertThat(Lake.notes(result)).contains("not mended: " + lake.name("c"));
    assertThat(counts(lake.one(repair("")))).isEqualTo("unchanged|0|0|0|0");
    lake.run("CALL system.repair_table('${ns}.c', drop_lost => true)");
    assertThat(ids(lake, "c")).isEqualTo("1 2 5 6");
    lake.run("CALL system.drop_snapshot_table('${ns}.c')");
    assertThat(counts(lake.one(repair(DROP_LOST)))).isEqualTo("repaired|0|0|0|1");
    assertThat(ids(lake, "t")).isEqualTo("1 2 5 6");
    Harm.assertSound(lake, "t");
  }

  @Test
  void aFileThatReadsIsNeverGivenUpForAWrongRecord() {
    Lake lake = Harm.withTable(Lake.fresh(), 2);
    Table table = lake.table("t");
    List<ContentFile<?>> files = Harm.live(lake, "t");
    DataFile sized = (DataFile) files.get(0);
    DataFile counted = (DataFile) files.get(1);
    table.newDelete().deleteFile(sized).deleteFile(counted).commit();
    table
        .newAppend()
        .appendFile(
            DataFiles.builder(table.spec())
                .copy(sized)
                .withFileSizeInBytes(sized.fileSizeInBytes() + 1)
                .build())
        .appendFile(DataFiles.builder(table.spec()).copy(counted).withRecordCount(9).build())
        .commit();
    table.expireSnapshots().expireOlderThan(Long.MAX_VALUE).cleanExpiredFiles(false).commit();

    Row result = Harm.repaired(lake, DROP_LOST + ", force => true");

    assertThat(counts(result)).isEqualTo("unchanged|0|0|0|0");
    assertThat(Lake.notes(result)).contains("Left alone", sized.location(), counted.location());
  }

  @Test
  void aTableOfANewerFormatIsRefusedAndKeepsItsRows() {
    Lake newer = Lake.fresh();
    newer.run(
        "CREATE TABLE ${ns}.t USING iceberg LOCATION 'file:${dir}/t' TBLPROPERTIES ('format-version' = '4') AS SELECT 1 AS id");

    newer.refused(
        "CALL system.repair_table('${ns}.t', drop_lost => true)", "CALVE_UNSUPPORTED_TABLE_FORMAT");
    newer.refused("CALL system.verify_table('${ns}.t')", "CALVE_UNSUPPORTED_TABLE_FORMAT");

    assertThat(newer.rows("SELECT id FROM ${ns}.t")).containsExactly("1");
  }
}
