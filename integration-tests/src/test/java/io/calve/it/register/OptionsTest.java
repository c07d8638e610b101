package io.calve.it.register;

import static io.calve.it.register.Landing.MILLIS;
import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class OptionsTest {
  private final Lake lake = Lake.fresh();
  private final Landing in = new Landing(lake);

  @Test
  void theErrorGroupsFilesByReason() {
    in.withTable("").file("good.parquet", 1);
    for (int i = 0; i < 7; i++) {
      in.row("wide" + i + ".parquet", "optional int64 id; optional int32 surplus;", 1L, i);
    }
    in.text("cut.parquet", "PAR1 and no more");
    Map<Path, Long> before = Lake.files(lake.folderOf("t"));

    String message =
        lake.refused(call(), "CALVE_INCOMPATIBLE_FILES", "8 files", "cut.parquet").getMessage();

    assertThat(message)
        .containsSubsequence("7 files", "surplus", "extra_columns", "wide0", "and 2 more", "1 file")
        .containsOnlyOnce("surplus")
        .doesNotContain("good.parquet");
    assertThat(Lake.files(lake.folderOf("t"))).isEqualTo(before);
  }

  @Test
  void skippedFilesAreListedUpToAThousandAndTriedAgainLater() {
    in.withTable("").file("good.parquet", 1);
    for (int i = 0; i < 1001; i++) {
      in.text("bad/%04d.parquet".formatted(i), "PAR1 and no more");
    }

    Row result = in.register("on_incompatible => 'skip'");

    assertCounts(result, "added=1 rejected=1001");
    List<Row> rejected = result.getList(result.fieldIndex("rejected"));
    assertThat(rejected).hasSize(1000);
    assertThat(rejected.get(0).<String>getAs("path")).endsWith("bad/0000.parquet");
    assertThat(rejected.get(0).<String>getAs("reason")).contains("footer");
    in.file("bad/0000.parquet", 2);
    in.registerOnly("bad/0000.parquet");
    assertThat(in.ids()).containsExactly(1L, 2L);
  }

  @Test
  void aRewriteGoesIntoTheSameCommitAndADryRunForetellsIt() {
    lake.sql("CREATE TABLE ${ns}.t (id bigint, ts timestamp) USING iceberg");
    in.row("a.parquet", MILLIS, 1L, 86_400_000L);
    in.row("b.parquet", "optional int64 id;", 2L);
    Map<Path, Long> before = Lake.files(lake.folderOf("t"));

    Row refusing = in.register("dry_run => true");
    Row dry = in.register("on_incompatible => 'rewrite'", "dry_run => true");
    assertThat(Lake.files(lake.folderOf("t"))).isEqualTo(before);
    Row real = in.register("on_incompatible => 'rewrite'");

    assertCounts(refusing, "added=1 rejected=1");
    assertThat(notes(refusing)).contains("would fail");
    assertCounts(real, "added=1 rewritten=1 added_records=2");
    for (int column = 0; column < real.fieldIndex("snapshot_id"); column++) {
      assertThat(dry.get(column)).isEqualTo(real.get(column));
    }
    assertThat(lake.table("t").snapshots()).hasSize(1);
    assertThat(in.ids("WHERE ts = timestamp'1970-01-02 00:00:00'")).containsExactly(1L);
    assertCounts(in.register("on_incompatible => 'rewrite'"), "rewritten=0 already_registered=2");
  }

  @Test
  void aValueThatCannotBeRewrittenUndoesTheOtherRewrites() {
    lake.sql("CREATE TABLE ${ns}.t (id int) USING iceberg");
    in.row("a.parquet", "optional int64 id;", 1L);
    in.row("b.parquet", "optional int64 id;", 5_000_000_000L);
    in.row("c.parquet", "optional int32 id;", 3);
    Map<Path, Long> before = Lake.files(lake.folderOf("t"));

    lake.refused(call("on_incompatible => 'rewrite'"), "CALVE_INCOMPATIBLE_FILES", "b.parquet");

    assertThat(Lake.files(lake.folderOf("t"))).isEqualTo(before);
  }

  @Test
  void newColumnsAndAliasesArriveWithTheFilesThatNeedThem() {
    in.withTable("").file("old.parquet", 1);
    in.register();
    lake.run(
        "ALTER TABLE ${ns}.t ADD COLUMN dropped int", "ALTER TABLE ${ns}.t DROP COLUMN dropped");
    in.row("new.parquet", "optional int64 ID; optional int32 qty;", 2L, 7);
    int versions = lake.table("t").operations().current().previousFiles().size();

    Row result = in.register("extra_columns => 'add'");

    assertThat(notes(result)).contains("qty");
    assertThat(lake.table("t").operations().current().previousFiles()).hasSize(versions + 1);
    assertThat(lake.table("t").schema().findField("qty").fieldId()).isEqualTo(4);
    assertThat(lake.rows("SELECT * FROM ${ns}.t VERSION AS OF " + result.getAs("snapshot_id")))
        .containsExactly("1|n1|null", "2|null|7");
  }

  @Test
  void aSkippedFileAddsNoColumn() {
    in.file("a.parquet", 1);
    in.row("b.parquet", "optional binary id (STRING); optional int32 junk;", "x", 1);
    assertCounts(in.register("on_incompatible => 'skip'"), "added=1 rejected=1");
    in.row("c.parquet", "optional int64 id; optional int32 qty;", 3L, 7);

    assertCounts(
        in.register("on_incompatible => 'skip'", "extra_columns => 'add'"), "added=1 rejected=1");

    assertThat(lake.rows("SELECT * FROM ${ns}.t")).containsExactly("1|n1|null", "3|null|7");
    Leftovers.assertNone(lake);
  }

  @Test
  void aBranchTakesFilesThatMainDoesNotSeeAndCannotTakeAgain() {
    in.withTable("").file("a.parquet", 1);
    in.register();
    in.file("b.parquet", 2);
    lake.sql("ALTER TABLE ${ns}.t CREATE TAG v1");

    lake.refused(call("branch => 'v1'"), "CALVE_CANNOT_REGISTER", "tag");
    in.register("branch => 'audit'");

    assertThat(in.ids("VERSION AS OF 'audit'")).containsExactly(1L, 2L);
    assertThat(in.ids()).containsExactly(1L);
    assertCounts(in.register(), "added=0 already_registered=2");
  }

  @Test
  void aSessionsAuditBranchIsHonoured() {
    in.withTable("TBLPROPERTIES ('write.wap.enabled'='true')").file("a.parquet", 1);
    lake.spark().conf().set("spark.wap.branch", "audit");
    try {
      in.register();
    } finally {
      lake.spark().conf().unset("spark.wap.branch");
    }

    assertThat(lake.table("t").refs()).containsOnlyKeys("audit");
  }
}
