package io.calve.it.register;

import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static io.calve.it.register.Landing.callOn;
import static io.calve.it.support.Lake.notes;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import java.util.List;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class FoldersTest {
  private final Lake lake = Lake.fresh();
  private final Landing in = new Landing(lake);

  @AfterEach
  void reset() {
    Hooks.reset();
  }

  @Test
  void inferredPartitionTypesKeepEveryValueAsItIsSpelled() {
    in.file("zip=00501/day=2024-01-15/n=7/big=1/f.parquet", 1);
    in.file("zip=10001/day=__HIVE_DEFAULT_PARTITION__/n=-3/big=4000000000/f.parquet", 2);

    in.register();

    assertThat(lake.spark().table(lake.name("t")).schema().simpleString())
        .isEqualTo("struct<id:bigint,name:string,zip:string,day:date,n:int,big:bigint>");
    assertThat(lake.rows("SELECT id, zip, day, n, big FROM ${ns}.t"))
        .containsExactly("1|00501|2024-01-15|7|1", "2|10001|null|-3|4000000000");
    assertThat(lake.table("t").spec().fields()).hasSize(4);
    assertThat(in.ids("WHERE zip = '00501'")).containsExactly(1L);
  }

  @Test
  void aFileNamedDirectlyStillGetsItsFoldersValues() {
    in.file("region=a%2Fb+c/sub/f.parquet", 1);
    in.file("REGION=%C3%A9/g.parquet", 2);
    lake.sql(
        "CREATE TABLE ${ns}.t (id bigint, name string, region string) USING iceberg"
            + " PARTITIONED BY (region)");

    in.registerOnly("region=a%2Fb+c/sub/f.parquet");
    in.registerOnly("REGION=%C3%A9");

    assertThat(lake.rows("SELECT id, region FROM ${ns}.t")).containsExactly("1|a/b+c", "2|é");
  }

  @Test
  void aFolderKeyThatTheTableLacksIsAnExtraColumn() {
    in.withTable("").file("region=eu/f.parquet", 1);

    lake.refused(call(), "CALVE_INCOMPATIBLE_FILES", "region", "extra_columns");
    assertThat(notes(in.register("extra_columns => 'ignore'", "dry_run => true")))
        .contains("region");
    in.register("extra_columns => 'add'", "on_incompatible => 'rewrite'");

    assertThat(lake.rows("SELECT id, region FROM ${ns}.t")).containsExactly("1|eu");
  }

  @Test
  void aTableWithHiddenPartitionsNeedsNoColumnForTheWritersFolders() {
    in.withTable("PARTITIONED BY (truncate(10, id))").file("decade=10/f.parquet", 11, 12);

    assertCounts(in.register(), "added=1");
    assertThat(in.ids("WHERE id = 12")).containsExactly(12L);
  }

  @Test
  void aKeyGivenTwoValuesIsRefused() {
    in.file("k=1/k=2/f.parquet", 1);

    lake.refused(call(), "CALVE_INCOMPATIBLE_FILES", "`k`", "different values");
  }

  @Test
  void aFilterListsNoOtherPartition() {
    in.file("year=2023/month=07/f.parquet", 1);
    in.file("year=2024/month=07/f.parquet", 2);
    in.file("year=2024/month=08/f.parquet", 3);
    in.file("year=2024/month=__HIVE_DEFAULT_PARTITION__/f.parquet", 4);
    lake.sql(
        "CREATE TABLE ${ns}.t (id bigint, name string, year int, month int) USING iceberg"
            + " PARTITIONED BY (year, month)");
    String source = "'" + MeteredFileSystem.location(in.path("")) + "'";

    List<Request> requests =
        MeteredFileSystem.record(
            () -> lake.sql(callOn(source, "partition_filter => map('YEAR', 2024, 'month', 7)")));

    assertThat(requests).noneMatch(request -> request.path().matches(".*(2023|month=08).*"));
    assertThat(in.ids()).containsExactly(2L);
    lake.sql(callOn(source, "partition_filter => map('month', NULL)"));
    assertThat(in.ids("WHERE month IS NULL")).containsExactly(4L);
  }

  @Test
  void aFilterSparesOtherPrefixesWhereStorageHasNoFolders() {
    Landing flat = new Landing(Hooks.prefixLake());
    flat.file("region=a%3Ab/f.parquet", 1);
    flat.file("region=c/f.parquet", 2);

    flat.register("partition_filter => map('region', 'a:b')");

    assertThat(Hooks.LISTED_PREFIXES).noneMatch(prefix -> prefix.contains("region=c"));
    assertThat(Hooks.LISTED_PREFIXES).anyMatch(prefix -> prefix.contains("region=a%3Ab"));
    assertThat(flat.ids()).containsExactly(1L);
    assertCounts(flat.registerOnly("*=c/*.parquet"), "added=1");
    assertCounts(flat.register(), "added=0 already_registered=2");
  }

  @Test
  void aFilterWithAnUnknownKeyIsRefusedAndOneWithAnUnknownValueIsNoted() {
    in.file("region=eu/f.parquet", 1);

    lake.refused(
        call("partition_filter => map('regoin', 'eu')"),
        "CALVE_INVALID_PARTITION_FILTER",
        "regoin");
    Row result = in.register("partition_filter => map('region', 'us')");

    assertCounts(result, "added=0");
    assertThat(notes(result)).contains("partition_filter");
    assertThat(lake.exists("t")).isFalse();
  }
}
