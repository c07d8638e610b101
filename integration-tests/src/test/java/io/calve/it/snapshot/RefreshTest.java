package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.REPLACE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static io.calve.it.support.CatalogKind.JDBC;
import static io.calve.it.support.CatalogKind.REST;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.UUID;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefreshTest {

  @ParameterizedTest
  @EnumSource
  void replaceLeavesOnePinAndNoneOfTheOldCopysFiles(CatalogKind kind) {
    Lake lake = withSource(kind);
    lake.run(
        COPY,
        "ALTER TABLE ${ns}.copy ADD COLUMN extra int",
        "ALTER TABLE ${ns}.copy SET TBLPROPERTIES ('mine' = 'x')",
        "INSERT INTO ${ns}.copy VALUES (6, 'b', 1)",
        "ALTER TABLE ${ns}.copy CREATE TAG mine",
        "ALTER TABLE ${ns}.src ADD COLUMN price string",
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD note",
        "INSERT OVERWRITE ${ns}.src VALUES (9, 'v', 'free')");
    Path folder = lake.folderOf("copy");
    List<Path> oldManifests = files(folder, ".avro");
    UUID uuid = lake.table("copy").uuid();

    Row result = lake.one(REPLACE);

    assertThat(notes(result)).doesNotContain("again");
    assertThat(rows(lake, "copy")).containsExactly("9|v|free");
    assertThat(pins(lake, "src")).containsExactly(result.<String>getAs("pin"));
    assertThat(Lake.files(folder).keySet()).doesNotContainAnyElementsOf(oldManifests);
    assertThat(files(folder, ".parquet")).isEmpty();
    Table copy = lake.table("copy");
    assertThat(copy.uuid()).isEqualTo(uuid);
    assertThat(copy.snapshots()).hasSize(1);
    assertThat(copy.refs()).containsOnlyKeys("main");
    assertThat(copy.properties()).doesNotContainKey("mine");

    lake.run("INSERT INTO ${ns}.copy VALUES (10, 'w', 'x')", DROP);
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void restRefreshKeepsRowIds() {
    Lake lake = withSource(REST, "'format-version' = '3'");
    lake.run(COPY, "INSERT INTO ${ns}.src SELECT id, 'b' FROM range(6, 9, 1, 1)", REPLACE);
    lake.sql("INSERT INTO ${ns}.copy VALUES (9, 'c')");

    assertThat(lake.rows("SELECT id, _row_id FROM ${ns}.copy WHERE id < 9"))
        .isEqualTo(lake.rows("SELECT id, _row_id FROM ${ns}.src"));
    assertThat(lake.rows("SELECT DISTINCT _row_id FROM ${ns}.copy")).hasSize(9);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"never", "registerTable", "rename copy", "rename copy__calve_new", "dropTable"})
  void restCopyWhoseSpecsClashIsSwappedEvenIfACallDiesAfter(String call) {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.run(
        COPY,
        "ALTER TABLE ${ns}.copy ADD PARTITION FIELD bucket(2, id)",
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD note",
        "INSERT INTO ${ns}.src VALUES (6, 'b')");
    Path folder = lake.folderOf("copy");
    if (!call.equals("never")) {
      ScriptedCatalog.after(call, ScriptedCatalog.DIE);
      assertThatThrownBy(() -> lake.sql(REPLACE)).isInstanceOf(ScriptedCatalog.Death.class);
    }

    Row result = lake.one(REPLACE);

    assertThat(lake.rows("SELECT * FROM ${ns}.copy WHERE note = 'b' OR id = 1"))
        .containsExactly("1|a", "6|b");
    assertThat(pins(lake, "src")).containsExactly(result.<String>getAs("pin"));
    assertThat(lake.sql("SHOW TABLES IN ${ns}")).hasSize(2);
    lake.sql(DROP);
    assertThat(Lake.files(folder)).isEmpty();
  }

  @Test
  void replaceCanMoveACopyAndChangeItsSource() {
    Lake lake = withSource(JDBC);
    lake.run(
        COPY,
        "INSERT INTO ${ns}.copy VALUES (6, 'b')",
        "CREATE TABLE ${ns}.other USING iceberg AS SELECT 'x' AS word");
    Path old = lake.folderOf("copy");

    lake.sql(
        "CALL system.snapshot_table('${ns}.other', '${ns}.copy', '${dir}/new', if_exists => 'replace')");

    assertThat(rows(lake, "copy")).containsExactly("x");
    assertThat(pins(lake, "src")).isEmpty();
    assertThat(pins(lake, "other")).hasSize(1);
    assertThat(Lake.files(old)).isEmpty();
    assertThat(rows(lake, "src")).isEqualTo(FIVE);
  }

  @Test
  void skipChangesNothing() {
    Lake lake = withSource(JDBC);
    String pin = lake.one(copyWith("if_exists => 'skip'")).getAs("pin");
    lake.sql("INSERT INTO ${ns}.src VALUES (6, 'b')");
    SortedMap<Path, Long> before = Lake.files(lake.folderOf("src").getParent());

    Row result = lake.one(copyWith("if_exists => ' SKIP '"));

    assertThat(notes(result)).contains("skipped");
    assertThat(result.<String>getAs("pin")).isEqualTo(pin);
    assertThat(Lake.files(lake.folderOf("src").getParent())).isEqualTo(before);
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }
}
