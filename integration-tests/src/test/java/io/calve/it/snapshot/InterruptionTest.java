package io.calve.it.snapshot;

import static io.calve.it.snapshot.Copies.COPY;
import static io.calve.it.snapshot.Copies.DETACH;
import static io.calve.it.snapshot.Copies.DROP;
import static io.calve.it.snapshot.Copies.FIVE;
import static io.calve.it.snapshot.Copies.LIST;
import static io.calve.it.snapshot.Copies.REPLACE;
import static io.calve.it.snapshot.Copies.copyWith;
import static io.calve.it.snapshot.Copies.files;
import static io.calve.it.snapshot.Copies.pins;
import static io.calve.it.snapshot.Copies.purge;
import static io.calve.it.snapshot.Copies.rows;
import static io.calve.it.snapshot.Copies.withSource;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Eventually;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class InterruptionTest {

  @Test
  void failedCreationReleasesThePinAndLeavesNoFile() {
    Lake lake = withSource(ScriptedCatalog.lake());
    ScriptedCatalog.before("registerTable", fail(new IllegalStateException("out of order")));

    lake.refused(COPY, "CALVE_CALL_FAILED", "out of order");

    assertThat(pins(lake, "src")).isEmpty();
    assertThat(Lake.files(lake.folderOf("src").resolveSibling("copy"))).isEmpty();
  }

  @Test
  void creationThatLandedDespiteAnErrorSucceeds() {
    Lake lake = withSource(ScriptedCatalog.lake());
    ScriptedCatalog.after("registerTable", fail(new ServiceFailureException("gateway timeout")));

    Row result = lake.one(COPY);

    assertThat(pins(lake, "src")).containsExactly(result.<String>getAs("pin"));
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @Test
  void catalogThatCannotRegisterGetsTheSameIdsByUpdates() {
    Lake lake = ScriptedCatalog.lake();
    lake.run(
        "CREATE TABLE ${ns}.src (id bigint, note string, day int) USING iceberg PARTITIONED BY (day)",
        "INSERT INTO ${ns}.src VALUES (1, 'gone', 1)",
        "ALTER TABLE ${ns}.src DROP COLUMN note",
        "ALTER TABLE ${ns}.src ADD COLUMN note string",
        "ALTER TABLE ${ns}.src ADD PARTITION FIELD note",
        "INSERT INTO ${ns}.src VALUES (2, 2, 'new')");
    ScriptedCatalog.before(
        "registerTable", fail(new UnsupportedOperationException("no such endpoint")));

    lake.sql(COPY);

    assertThat(rows(lake, "copy")).containsExactly("1|1|null", "2|2|new");
    assertThat(lake.table("copy").specs()).isEqualTo(lake.table("src").specs());
    lake.sql(DROP);
    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void loserOfTwoCopiesToOneNameTakesBackItsPinAndFiles() {
    Lake lake = withSource(ScriptedCatalog.lake());
    ScriptedCatalog.before("registerTable", () -> lake.sql(COPY));

    lake.refused(COPY, "CALVE_TABLE_EXISTS");

    assertThat(lake.one(LIST).<String>getAs("status")).isEqualTo("live");
    assertThat(Lake.files(lake.folderOf("copy"))).hasSize(3);
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @Test
  void copyWhoseSnapshotIsExpiredUnderItsPinIsTakenBack() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.run("INSERT OVERWRITE ${ns}.src VALUES (9, 'v')");
    long old = lake.table("src").currentSnapshot().parentId();
    TableOperations rival = lake.table("src").operations();
    TableMetadata planned = rival.current();
    ScriptedCatalog.before(
        "registerTable",
        () ->
            rival.commit(
                planned, TableMetadata.buildFrom(planned).removeSnapshots(List.of(old)).build()));

    lake.refused(copyWith("snapshot_id => " + old), "CALVE_CANNOT_PIN", "expired");

    assertThat(lake.exists("copy")).isFalse();
    assertThat(pins(lake, "src")).isEmpty();
  }

  @Test
  void snapshotThatExpiresAfterItsManifestsWereCopiedButBeforeItsPinGivesNoCopy() {
    Lake lake = withSource(Hooks.lake(CatalogKind.JDBC));
    lake.run("INSERT OVERWRITE ${ns}.src VALUES (9, 'v')");
    long old = lake.table("src").currentSnapshot().parentId();
    Path folder = lake.folderOf("src").resolveSibling("copy");
    // The pin's commit waits here, so the manifest and its list can only come beside it.
    Hooks.beforeWrite(
        ".metadata.json",
        1,
        () -> {
          Eventually.holds(() -> files(folder, ".avro").size() == 2);
          Copies.expire(lake, "src");
        });

    lake.refused(copyWith("snapshot_id => " + old), "CALVE_CANNOT_PIN", "expired");

    assertThat(lake.exists("copy")).isFalse();
    assertThat(pins(lake, "src")).isEmpty();
    assertThat(Lake.files(folder)).isEmpty();
    assertThat(rows(lake, "src")).containsExactly("9|v");
  }

  @Test
  void pinOfACallThatDiedJustBeforeItsCommitIsReportedAndKept() {
    Lake lake = withSource(ScriptedCatalog.lake());
    ScriptedCatalog.before("registerTable", ScriptedCatalog.DIE);
    dies(lake, COPY);
    String stranded = pins(lake, "src").get(0);

    assertThat(notes(lake.one(COPY))).contains(stranded);

    assertThat(lake.sql(LIST))
        .extracting(row -> row.getString(5))
        .containsExactly("missing", "live");
  }

  @Test
  void dropThatDiedAfterTheTableWasGoneIsFinishedByTheSameCall() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.run(copyWith("'${dir}/elsewhere'"), "INSERT INTO ${ns}.copy VALUES (6, 'b')");
    ScriptedCatalog.after("dropTable", ScriptedCatalog.DIE);
    dies(lake, DROP);

    assertThat(notes(lake.one(DROP))).contains("interrupted");

    assertThat(pins(lake, "src")).isEmpty();
    assertThat(Lake.files(lake.dir())).isEmpty();
    assertThat(Lake.files(lake.folderOf("src").getParent()).keySet())
        .allMatch(file -> file.startsWith(lake.folderOf("src")));
  }

  @Test
  void copyThatIsBeingDroppedTakesNoPin() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.sql(COPY);
    ScriptedCatalog.before(
        "dropTable",
        () ->
            lake.refused(
                "CALL system.snapshot_table('${ns}.copy', '${ns}.child')",
                "CALVE_CANNOT_PIN",
                "dropped"));

    lake.sql(DROP);

    assertThat(lake.sql("SHOW TABLES IN ${ns}")).hasSize(1);
  }

  @Test
  void failedDropLeavesACopyThatCanBeCopied() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.sql(COPY);
    ScriptedCatalog.before("dropTable", fail(new ForbiddenException("not yours")));

    lake.refused(DROP, "CALVE_CALL_FAILED", "not yours");

    lake.sql("CALL system.snapshot_table('${ns}.copy', '${ns}.child')");
    assertThat(rows(lake, "child")).isEqualTo(FIVE);
  }

  @Test
  void detachThatDiedBeforeReleasingThePinIsFinishedByTheSameCall() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.sql(COPY);
    dieAtLoadOfSourceOnceCopyHasChanged(lake);
    dies(lake, DETACH);
    assertThat(notes(lake.one(LIST))).contains("detach");

    lake.sql(DETACH);

    assertThat(pins(lake, "src")).isEmpty();
    purge(lake, "src");
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  @Test
  void refreshThatDiedBeforeReleasingTheOldPinIsFinishedByTheNext() {
    Lake lake = withSource(ScriptedCatalog.lake());
    lake.run(COPY, "INSERT INTO ${ns}.copy VALUES (6, 'b')");
    dieAtLoadOfSourceOnceCopyHasChanged(lake);
    dies(lake, REPLACE);
    assertThat(pins(lake, "src")).hasSize(2);

    Row result = lake.one(REPLACE);

    assertThat(pins(lake, "src")).containsExactly(result.<String>getAs("pin"));
    assertThat(files(lake.folderOf("copy"), ".avro")).hasSize(2);
    assertThat(rows(lake, "copy")).isEqualTo(FIVE);
  }

  private static void dieAtLoadOfSourceOnceCopyHasChanged(Lake lake) {
    Table copy = lake.table("copy");
    long before = copy.currentSnapshot().snapshotId();
    ScriptedCatalog.before(
        "load src",
        new Runnable() {
          @Override
          public void run() {
            copy.refresh();
            if (copy.currentSnapshot().snapshotId() != before) {
              ScriptedCatalog.DIE.run();
            }
            ScriptedCatalog.before("load src", this);
          }
        });
  }

  private static void dies(Lake lake, String call) {
    assertThatThrownBy(() -> lake.sql(call)).isInstanceOf(ScriptedCatalog.Death.class);
  }

  private static Runnable fail(RuntimeException failure) {
    return () -> {
      throw failure;
    };
  }
}
