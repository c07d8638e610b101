package io.calve.it.recover;

import static io.calve.it.recover.Backups.BACKUP;
import static io.calve.it.recover.Backups.RESTORE;
import static io.calve.it.recover.Backups.ids;
import static io.calve.it.recover.Backups.withTable;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.records.RecordKind;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class FateOfRecordsTest {
  private static final String ERASE = "CALL system.erase_rows('${ns}.%s', 'id = 1')";

  private final Lake lake = withTable(Lake.fresh());

  @Test
  void aTableMadeFromShowCreateTableHasNeitherTheBackupNorThePinOfItsModel() {
    lake.run(BACKUP, "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    String ddl = twinOf("t");
    assertThat(ddl).contains("calve.backed-up-to.", "calve.pin.");
    lake.run(ddl, "INSERT INTO ${ns}.twin VALUES (1, 1, 'other')");

    Row erased = lake.one(ERASE.formatted("twin"));

    assertThat(erased.<String>getAs("status")).isEqualTo("erased");
    assertThat(ids(lake, "b")).containsExactly("1", "2", "3", "4");
    assertThat(ids(lake, "c")).containsExactly("1", "2", "3", "4");
    assertThat(lake.sql("CALL system.list_snapshot_tables('${ns}.twin')")).isEmpty();
    assertThat(lake.one("CALL system.verify_table('${ns}.twin')").<String>getAs("status"))
        .isEqualTo("ok");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableMadeFromShowCreateTableOfACopyIsNeverRestoredIntoTheSource(boolean isDetached) {
    lake.sql("CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    if (isDetached) {
      lake.sql("CALL system.detach_snapshot_table('${ns}.c')");
    }
    lake.run(twinOf("c"), "DELETE FROM ${ns}.t WHERE id = 1");

    lake.refused("CALL system.restore_table('${ns}.twin', '${ns}.t')", "CALVE_UNRELATED_TABLE");

    assertThat(ids(lake, "t")).containsExactly("2", "3", "4");
    lake.sql("CALL system.restore_table('${ns}.c', '${ns}.t')");
    assertThat(ids(lake, "t")).containsExactly("1", "2", "3", "4");
  }

  @Test
  void aRefreshedCopyStillKnowsItsBackup() {
    String copy = "CALL system.snapshot_table('${ns}.t', '${ns}.c', if_exists => 'replace')";
    lake.run(copy, "CALL system.backup_table('${ns}.c', '${ns}.b')", copy);

    lake.sql(ERASE.formatted("t"));

    assertThat(ids(lake, "b")).containsExactly("2", "3", "4");
  }

  @Test
  void aTableThatIsRestoredUnderItsOldNameKnowsEachOfItsBackups() {
    lake.run(
        BACKUP,
        "CALL system.backup_table('${ns}.t', '${ns}.later')",
        "DROP TABLE ${ns}.t",
        RESTORE);

    lake.sql(ERASE.formatted("t"));

    for (String table : List.of("t", "b", "later")) {
      assertThat(ids(lake, table)).containsExactly("2", "3", "4");
    }
  }

  @Test
  void aFilteredCopyIsNotRestoredOverTheWhole() {
    lake.run("CALL system.snapshot_table('${ns}.t', '${ns}.b', where => 'p = 1')");
    lake.refused(RESTORE, "CALVE_UNRELATED_TABLE", "where");
    lake.sql("CALL system.detach_snapshot_table('${ns}.b')");
    lake.refused(RESTORE, "CALVE_UNRELATED_TABLE", "where");

    assertThat(ids(lake, "t")).containsExactly("1", "2", "3", "4");
  }

  @ParameterizedTest
  @EnumSource(
      value = RecordKind.class,
      mode = EnumSource.Mode.EXCLUDE,
      names = {"SOURCE_PROPERTY", "GC_DISABLED_BY"})
  void verifyTableReportsADamagedRecordOfEachKind(RecordKind kind) {
    String key = kind.key() + (kind.key().endsWith(".") ? "0123456789abcdef" : "");
    lake.table("t").updateProperties().set(key, "{\"version\":1").commit();

    Row result = lake.one("CALL system.verify_table('${ns}.t')");

    assertThat(result.<String>getAs("status")).isEqualTo("damaged");
    assertThat(result.<Row>getList(result.fieldIndex("problems")))
        .singleElement()
        .extracting(problem -> problem.getString(1))
        .isEqualTo("record");
  }

  private String twinOf(String table) {
    return lake.one("SHOW CREATE TABLE ${ns}." + table)
        .getString(0)
        .replaceFirst(Pattern.quote(lake.name(table)), lake.name("twin"))
        .replaceFirst("LOCATION '[^']*'", "");
  }
}
