package io.calve.it.format;

import static io.calve.it.support.ParquetFile.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.ParquetFile;
import java.nio.file.Path;
import java.util.Map;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnsTest {
  private final Trial trial = new Trial();
  private final Path file = trial.file("f.parquet");

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void letterCaseIsIgnoredAtEveryDepth(String format) {
    OtherFiles.spark(
        trial.file("f." + format),
        "SELECT 1 ID, array(named_struct('A', 2)) L, map('k', named_struct('B', 3)) M");
    trial
        .into("id int, l array<struct<a:int>>, m map<string,struct<b:int>>")
        .goesInPlace()
        .reads("struct(*) WHERE id = 1", "{1, [{2}], {k -> {3}}}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void missingNestedFieldsReadAsNullWhenSelectedAlone(String format) {
    OtherFiles.spark(
        trial.file("f." + format),
        "SELECT named_struct('a', 1) s, array(named_struct('a', 1), named_struct('a', 2)) l");
    trial.into("s struct<a:int,b:int>, l array<struct<a:int,b:int>>").rewrite();
    trial
        .reads("struct(*)", "{{1, null}, [{1, null}, {2, null}]}")
        .reads("s.b", "null")
        .reads("l.b", "[null, null]");
  }

  @Test
  void namesThatDifferOnlyInCaseAreRefused() {
    ParquetFile.of("optional int32 id; optional int32 ID;").rows(file, row(1, 2));
    trial.into("id int").isRefused("`id`", "`ID`", "twice");
  }

  @Test
  void earlierNameOfARenamedColumnStillCounts() {
    ParquetFile.of("optional int32 old;").column(file, 1);
    trial.into("old int").goesInPlace();
    trial.lake().sql("ALTER TABLE ${ns}.t RENAME COLUMN old TO new");
    ParquetFile.of("optional int32 old;").column(trial.file("g.parquet"), 2);
    trial.goesInPlace().reads("new", "1", "2");
  }

  @Test
  void fieldIdsThatMatchGoInPlace() {
    ParquetFile.of("optional int32 b = 2; optional int32 a = 1;").rows(file, row(20, 10));
    trial.into("a int, b int").goesInPlace().reads("a WHERE b = 20", "10");
  }

  @Test
  void namesWinOverSwappedOrPartialFieldIds() {
    ParquetFile.of("optional int32 a = 2; optional int32 b = 1;").rows(file, row(10, 20));
    ParquetFile.of("optional int32 a = 1; optional int32 b;").rows(trial.file("g"), row(11, 21));
    trial.into("a int, b int").needsRewrite("field id").reads("struct(*)", "{10, 20}", "{11, 21}");
  }

  @Test
  void ignoredColumnIsNotReadUnderAnotherColumnsId() {
    ParquetFile.of("optional int32 a = 1; optional int32 other = 2;").rows(file, row(1, 9));
    trial.into("a int, b int").passing("extra_columns => 'ignore'").needsRewrite("`other`");
    trial.reads("b", "null");
  }

  @Test
  void pandasIndexIsIgnoredWhetherNamedOrNot() {
    String pandas = "{\"index_columns\": [\"key\", \"__index_level_1__\"]}";
    ParquetFile.of("optional int32 x; optional int32 key; optional int64 __index_level_1__;")
        .with(writer -> writer.withExtraMetaData(Map.of("pandas", pandas)))
        .rows(file, row(1, 2, 3L));
    trial.into("x int").goesInPlace().reads("struct(*)", "{1}");
  }

  @Test
  void nullBelowANullStructIsNoNullInARequiredField() {
    ParquetFile struct = ParquetFile.of("optional group s { optional int32 a; }");
    struct.column(file, row(1), null);
    trial.into("s struct<a:int NOT NULL>").goesInPlace().reads("s", "{1}", "null");
    struct.column(trial.file("g.parquet"), (Object) row((Object) null));
    trial.isRefused("`s.a`", "null");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void nullInARequiredFieldOfAnArrayIsRefused(String format) {
    OtherFiles.spark(
        trial.file("f." + format), "SELECT array(named_struct('a', 1), named_struct('a', null)) l");
    trial.into("l array<struct<a:int NOT NULL>>").isRefused("`l.element.a`", "null");
  }

  @Test
  void nullArrayIsFoundThoughItsElementsCountNoNull() {
    OtherFiles.spark(file, "SELECT * FROM VALUES (array(1)), (null) AS t(l)");
    ParquetFile.editChunks(file, chunk -> chunk.statistics.setNull_count(0));
    trial.into("l array<int> NOT NULL").isRefused("`l`", "null");
  }

  @Test
  void requiredColumnIsReadWhereStatisticsAreMissing() {
    ParquetFile.of("optional int32 id;").column(file, 1, null);
    ParquetFile.editChunks(file, chunk -> chunk.unsetStatistics());
    trial.into("id int NOT NULL").isRefused("`id`", "null");
  }

  @Test
  void missingColumnWithADefaultIsFilledSoThatFiltersSeeIt() {
    ParquetFile.of("optional int32 id;").column(file, 1);
    trial.into("id int", "TBLPROPERTIES ('format-version' = '3')");
    var table = trial.lake().table("t");
    table.updateSchema().addColumn("tier", Types.StringType.get(), Literal.of("basic")).commit();
    trial.lake().refresh("t");
    trial.needsRewrite("`tier`", "default").reads("id WHERE tier = 'basic'", "1");
  }

  @Test
  void newTableHoldsTheUnionOfItsFilesWidened() {
    ParquetFile.of("required int32 n; optional float f; optional int32 d (DECIMAL(5,1));")
        .rows(trial.file("a.parquet"), row(1, 0.5f, 15));
    ParquetFile.of("required int64 N; optional double f; optional int64 d (DECIMAL(12,2));")
        .rows(trial.file("b.parquet"), row(1L << 40, 0.1, 1L));
    ParquetFile.of("optional group s { optional int32 x; }")
        .rows(trial.file("c"), row((Object) row(7)));
    trial
        .needsRewrite("`d`")
        .reads(
            "struct(n, f, d, s)",
            "{1, 0.5, 1.50, null}",
            "{1099511627776, 0.1, 0.01, null}",
            "{null, null, null, {7}}");
  }

  @Test
  void nestedFieldsAreAdded() {
    OtherFiles.spark(file, "SELECT array(named_struct('a', 1, 'b', 2)) l, 3 `x.y`");
    trial
        .into("l array<struct<a:int>>")
        .passing("extra_columns => 'add'")
        .goesInPlace()
        .reads("struct(*)", "{[{1, 2}], 3}");
    assertThat(trial.columnTypes()).isEqualTo("struct<l:array<struct<a:int,b:int>>,x.y:int>");
  }
}
