package io.calve.it.register;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.work.Jobs;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** What holds for other files holds for text. */
class TextLoadsTest {
  private final Lake lake = Lake.fresh();
  private final Delivery in = new Delivery(lake, "csv");

  @Test
  void aFileIsLoadedOnceCorrectedAndTakenBack() {
    in.put("region=eu/a.csv", "id\n1\n");
    in.put("region=us/b.csv", "id,region\n2,us\n");
    lake.refused(
        "CALL system.register_files('${ns}.t', '${dir}/in')",
        "CALVE_INVALID_ARGUMENT",
        "format => 'csv'");
    in.load(", dry_run => true");
    assertThat(lake.exists("t")).isFalse();
    in.load("");
    assertThat(in.load("").<Long>getAs("already_registered_count")).isEqualTo(2);

    in.put("region=eu/a.csv", "id\n10\n");
    lake.refused(in.call(""), "CALVE_INCOMPATIBLE_FILES", "overwritten");
    in.load(", on_changed => 'replace'");
    assertThat(lake.rows("SELECT id FROM ${ns}.t WHERE region = 'eu'")).containsExactly("10");
    lake.sql("CALL system.unregister_files('${ns}.t', '${dir}/in/region=us')");
    assertThat(in.rows()).containsExactly("10|eu");

    in.put("region=us/b.csv", "id,region\n2,eu\n");
    lake.refused(in.call(""), "CALVE_INCOMPATIBLE_FILES", "folder");
    lake.refused(
        "CALL system.register_files('${ns}.t', '${dir}/in')", "CALVE_INVALID_ARGUMENT", "b.csv");
  }

  @Test
  void columnsAreAddedAndWidenedButNotForASkippedFile() {
    in.create("id int, price decimal(4,2), f float, name string NOT NULL");
    in.refuses("id,name\n5000000000,a\n", "", "widen_columns", "bigint");
    in.refuses("id,name,more\n1,a,1\n", "", "`more`", "extra_columns");
    in.put("a.csv", "id,price,f,name,more\n1,1.5,1,a,7\n5000000000,12345.6,16777217,,8\n");
    in.put("bad.csv", "id,junk\n1,a\nx,b\n");

    Row result =
        in.load(", widen_columns => true, extra_columns => 'add', on_incompatible => 'skip'");

    assertThat(result.<Long>getAs("rejected_files_count")).isEqualTo(1);
    assertThat(in.columns())
        .isEqualTo("struct<id:bigint,price:decimal(18,2),f:double,name:string,more:bigint>");
    assertThat(in.rows())
        .containsExactly("1|1.50|1.0|a|7", "5000000000|12345.60|1.6777217E7|null|8");
    in.put("bad.csv", "id,junk\n3,a\n");
    in.load(", extra_columns => 'ignore'");
    assertThat(lake.rows("SELECT id FROM ${ns}.t WHERE more IS NULL")).containsExactly("3");
  }

  @Test
  void rowsGoToTheirPartitionsAsASparkJobToo() {
    in.put(
        "region=eu/a.csv",
        IntStream.range(0, 200).mapToObj(i -> i + ",00" + i + "\n").collect(Collectors.joining()));
    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, "0");
    try {
      in.load(
          ", schema => 'id int, code string', partitioned_by => 'region, truncate(2, id)'"
              + Delivery.options("'header', 'false'"));
    } finally {
      lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }

    assertThat(lake.rows("SELECT count(*), sum(record_count) FROM ${ns}.t.files"))
        .containsExactly("100|200");
    assertThat(lake.rows("SELECT * FROM ${ns}.t WHERE id = 199")).containsExactly("199|00199|eu");
  }

  @Test
  void aRepeatOpensNoFile() {
    Lake metered = Lake.metered();
    Path file = new Delivery(metered, "csv").put("a.csv", "id\n1\n");
    String call =
        "CALL system.register_files('${ns}.t', '`csv`.`"
            + MeteredFileSystem.location(file.getParent())
            + "`')";
    Predicate<MeteredFileSystem.Request> opens =
        request ->
            request.verb() == MeteredFileSystem.Verb.OPEN && request.path().endsWith("a.csv");

    assertThat(MeteredFileSystem.record(() -> metered.sql(call))).filteredOn(opens).hasSize(2);
    assertThat(MeteredFileSystem.record(() -> metered.sql(call))).noneMatch(opens);
    assertThat(metered.rows("SELECT id FROM ${ns}.t")).containsExactly("1");
  }

  @Test
  void rewriteOrSkipRewritesWhatItCan() {
    in.create("price decimal(9,4)");
    lake.run(
        "INSERT OVERWRITE DIRECTORY '${dir}/in/a' USING parquet SELECT 19.99 AS price",
        "INSERT OVERWRITE DIRECTORY '${dir}/in/b' USING parquet SELECT 19.99999 AS price");
    in.put("manifest.json", "{}");
    String call =
        "CALL system.register_files('${ns}.t', '${dir}/in', on_incompatible => 'rewrite_or_skip')";

    assertThat(lake.one(call).<Long>getAs("rejected_files_count")).isEqualTo(1);

    assertThat(in.rows()).containsExactly("19.9900");
    assertThat(Lake.notes(lake.one(call.replace("/in'", "/in/{a,manifest.json}'"))))
        .contains("manifest.json");
  }

  @Test
  void aSkippedFileWidensNothingAndKeepsItsReason() {
    in.create("id int NOT NULL, n int, day date");
    in.put("a.csv", "id,day,x\n5000000000,2026-01-01,1\n,2026-01-01,1\n2,bad,1\n");
    in.put("b.csv", "id,n\n3,5000000000\n");

    Row result =
        in.load(", widen_columns => true, extra_columns => 'add', on_incompatible => 'skip'");

    assertThat(result.<Row>getList(result.fieldIndex("rejected")).get(0).getString(1))
        .contains("line 4", "`day`");
    assertThat(in.columns()).isEqualTo("struct<id:int,n:bigint,day:date>");
    assertThat(lake.table("t").schema().findField("id").isRequired()).isTrue();
    assertThat(in.rows()).containsExactly("3|5000000000|null");
  }

  @Test
  void onlyAFileThatIsKnownToHaveNoRowsTakesTheOldOnesAway() {
    in.put("a.csv", "id\n");
    assertThat(in.load("").<Long>getAs("ignored_files_count")).isEqualTo(1);
    in.put("a.csv", ",id\n0,1\n");
    in.load("");

    in.refuses("<html>Error 503</html>\n", ", on_changed => 'replace'", "names no column");
    assertThat(in.rows()).containsExactly("1");
    in.put("a.csv", "id\n");
    in.load(", on_changed => 'replace'");
    assertThat(in.rows()).isEmpty();
    in.put("b.csv.lz4", "id\n2\n");
    lake.refused(in.call(""), "CALVE_INCOMPATIBLE_FILES", "b.csv.lz4", "gz");
  }

  @Test
  void aTimeThatOrcWouldMoveIsRefused() {
    lake.sql(
        "CREATE TABLE ${ns}.t (at timestamp_ntz) USING iceberg TBLPROPERTIES ('write.format.default' = 'orc')");

    in.refuses("at\n1969-12-31 23:59:59.5\n", "", "1969");

    in.put("a.csv", "at\n1969-12-31 23:59:58.5\n");
    in.load("");
    assertThat(lake.rows("SELECT string(at) FROM ${ns}.t"))
        .containsExactly("1969-12-31 23:59:58.5");
  }
}
