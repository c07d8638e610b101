package io.calve.it.register;

import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static io.calve.it.register.Landing.callOn;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.it.support.Lake;
import io.calve.register.RegisterFiles;
import java.nio.file.Path;
import java.util.List;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class SourcesTest {
  private final Lake lake = Lake.fresh();
  private final Landing in = new Landing(lake);

  @Test
  void aFolderIsReadToAnyDepthAndItsClutterIsCounted() {
    Path top = in.file("a.parquet", 1, 2);
    Path deep = in.file("2024/01/b", 3);
    in.file("_temporary/0/c.parquet", 4);
    in.file(".hidden.parquet", 5);
    in.file("d.parquet.tmp", 6);
    in.file("no-rows.parquet");
    in.text("_SUCCESS", "");
    in.text("empty.parquet", "");
    in.text("README.md", "Orders land here.");

    Row result = in.register();

    assertCounts(result, "added=2 added_records=3 ignored=7 rejected=0");
    assertThat(result.<Long>getAs("added_bytes"))
        .isEqualTo(top.toFile().length() + deep.toFile().length());
    assertThat(result.<Long>getAs("snapshot_id"))
        .isEqualTo(lake.table("t").currentSnapshot().snapshotId());
    assertThat(lake.table("t").currentSnapshot().summary())
        .containsEntry("total-files-size", result.getAs("added_bytes").toString());
    assertThat(notes(result)).contains("README.md", "d.parquet.tmp");
    assertThat(in.ids()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void globsChooseFilesAndFolders() {
    in.file("a/x1.parquet", 1);
    in.file("a/y1.parquet", 2);
    in.file("b/deep/x2.parquet", 3);
    in.file("c/x3.parquet", 4);
    in.file("_late/x4.parquet", 5);

    assertCounts(in.registerOnly("*/x?.parquet", "dry_run => true"), "added=2 ignored=1");
    assertCounts(in.registerOnly("**/x[12].parquet", "dry_run => true"), "added=2");
    assertCounts(in.registerOnly("{a/y*,c}", "dry_run => true"), "added=2");
    assertCounts(in.registerOnly("_late/*", "dry_run => true"), "added=1");
    in.registerOnly("[ab]");
    assertThat(in.ids()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void overlappingSourcesAndSpellingsAddAFileOnce() {
    in.file("a/f.parquet", 1);
    in.file("g.parquet", 2);

    Row result =
        lake.one(
            callOn(
                "array('${dir}/in', 'file:${dir}/in/a/', 'file://${dir}//in/a/../g.parquet',"
                    + " '`parquet`.`${dir}/in`')"));

    assertCounts(result, "added=2 already_registered=0");
    assertCounts(lake.one(callOn("'file://${dir}/in/./a'")), "added=0 already_registered=1");
    assertThat(in.ids()).containsExactly(1L, 2L);
  }

  @Test
  void namesWithOddCharactersAreTakenAsTheyAre() {
    in.file("it's [1] 50% é`*/f {a}.parquet", 1);
    Path spaced = in.file("a b/g.parquet", 2);
    RegisterFiles action = CalveActions.get(lake.spark()).registerFiles(lake.name("t"));

    action.source(in.path("it's [1] 50% é`*").toString(), spaced.toUri().toString()).execute();

    assertThat(in.ids()).containsExactly(1L, 2L);
    assertCounts(in.register(), "added=0 already_registered=2");
  }

  @Test
  void aSourceThatNamesNothingIsRefusedEvenWhenSkipping() {
    in.file("f.parquet", 1);

    lake.refused(
        callOn("array('${dir}/in', '${dir}/nowhere')", "on_incompatible => 'skip'"),
        "CALVE_SOURCE_NOT_FOUND",
        "nowhere");
    lake.refused(callOn("'${dir}/in/*.orc'"), "CALVE_SOURCE_NOT_FOUND", "matches nothing");
    lake.refused(callOn("'${dir}/in/[a'"), "CALVE_INVALID_SOURCE", "glob");
    lake.refused(callOn("array()"), "CALVE_INVALID_ARGUMENT", "source");
    assertThat(lake.refused(callOn("'file://me:hunter2@/in'"), "CALVE_INVALID_SOURCE"))
        .hasMessageNotContaining("hunter2");
    assertThat(lake.exists("t")).isFalse();
  }

  @Test
  void aStatedFormatRejectsFilesOfAnother() {
    in.file("f.parquet", 1);

    lake.refused(call("format => ' ORC '"), "CALVE_INCOMPATIBLE_FILES", "f.parquet", "format");
    lake.refused(callOn("'`avro`.`${dir}/in`'"), "CALVE_INCOMPATIBLE_FILES", "f.parquet");
    lake.refused(callOn("'`xml`.`${dir}/in`'"), "CALVE_INVALID_ARGUMENT", "xml");
    lake.refused(
        callOn("'`parquet`.`${dir}/in`'", "format => 'orc'"), "CALVE_INVALID_ARGUMENT", "orc");
    assertCounts(in.register("format => 'parquet'"), "added=1");
  }

  @Test
  void aTableInsideItsSourceIsNotTakenForData() {
    in.file("f.parquet", 1);
    in.register("location => '${dir}/in/table'");
    lake.sql("INSERT INTO ${ns}.t VALUES (2, 'b')");

    assertCounts(in.register(), "added=0 already_registered=1 ignored=0");
    assertCounts(in.registerOnly("table"), "added=0 already_registered=1 rejected=0");
  }

  @Test
  void anotherTableBelowTheSourceIsRefused() {
    lake.run(
        "CREATE TABLE ${ns}.other (id bigint) USING iceberg LOCATION '${dir}/in/other'",
        "INSERT INTO ${ns}.other VALUES (1)");

    lake.refused(Landing.call(), "CALVE_INVALID_SOURCE", "in/other");
    assertThat(lake.rows("SHOW TABLES IN ${ns}")).hasSize(1);
  }

  @Test
  void aFileThatIsNamedIsJudgedByItsContent() {
    in.file("_late.parquet", 1);
    in.text("_SUCCESS", "{}");
    in.text("rows.csv", "1,a");

    lake.refused(callOn("'${dir}/in/rows.csv'"), "CALVE_INCOMPATIBLE_FILES", "not Parquet");
    assertCounts(
        lake.one(callOn("array('${dir}/in/_late.parquet', '${dir}/in/_SUCCESS')")),
        "added=1 ignored=1");
  }

  @Test
  void filesHandedOverAreEachAccountedFor() {
    String good = in.file("good.parquet", 1).toString();
    String missing = "file://" + in.path("missing*.parquet");
    String empty = in.text("empty.parquet", "").toString();
    String cut = in.text("cut.parquet", "PAR1 and no more").toString();
    String text = in.text("notes.txt", "These are not rows.").toString();
    Schema schema =
        new Schema(
            Types.NestedField.required(7, "id", Types.LongType.get()),
            Types.NestedField.optional(9, "name", Types.StringType.get()));

    RegisterFiles.Result result =
        CalveActions.get(lake.spark())
            .registerFiles(lake.name("t"))
            .files(List.of(good, missing, empty, cut, text))
            .schema(schema)
            .partitionedBy(PartitionSpec.builderFor(schema).bucket("id", 4, "shard").build())
            .onIncompatible("skip")
            .execute();

    assertThat(result.addedFilesCount()).isEqualTo(1);
    assertThat(result.rejected())
        .extracting(file -> file.path() + " " + file.incomplete())
        .containsExactlyInAnyOrder(
            missing + " false", empty + " true", cut + " true", text + " true");
    assertThat(lake.rows("SELECT partition.shard FROM ${ns}.t.files")).containsExactly("0");
    assertThat(in.ids("WHERE id = 1")).containsExactly(1L);
  }
}
