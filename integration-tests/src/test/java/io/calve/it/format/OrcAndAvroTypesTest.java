package io.calve.it.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.apache.hadoop.hive.ql.exec.vector.BytesColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.junit.jupiter.api.Test;

class OrcAndAvroTypesTest {
  private final Trial trial = new Trial();
  private final Path orc = trial.file("f.orc");
  private final Path avro = trial.file("f.avro");

  @Test
  void orcTimestampGoesInPlaceWithoutZone() {
    OtherFiles.spark(orc, "SELECT timestamp'2024-01-15 10:00:00.123456' ts");
    trial
        .goesInPlace()
        .reads("ts WHERE ts > timestamp_ntz'2024-01-15 10:00:00.123'", "2024-01-15 10:00:00.123456")
        .reads("max(ts)", "2024-01-15 10:00:00.123456");
    assertThat(trial.columnTypes()).isEqualTo("struct<ts:timestamp_ntz>");
  }

  @Test
  void orcTimestampIsRewrittenAsSparkReadsIt() {
    OtherFiles.spark(orc, "SELECT timestamp'2024-01-15 10:00:00' ts");
    trial.into("ts timestamp").needsRewrite("zone").reads("ts", "2024-01-15 10:00:00");
  }

  @Test
  void orcNanosecondsAreRefused() {
    OtherFiles.orc(
        orc, "struct<ts:timestamp>", 1, b -> ((TimestampColumnVector) b.cols[0]).nanos[0] = 1001);
    trial.isRefused("`ts`", "nanoseconds");
  }

  @Test
  void orcFloatIsWidenedExactly() {
    OtherFiles.spark(orc, "SELECT 0.1F f, 1Y b");
    trial
        .into("f double, b bigint")
        .needsRewrite("float", "tinyint")
        .reads("struct(*)", "{0.10000000149011612, 1}");
  }

  @Test
  void orcCharLosesItsPadding() {
    OtherFiles.orc(
        orc,
        "struct<c:char(4)>",
        1,
        b -> ((BytesColumnVector) b.cols[0]).setVal(0, new byte[] {'a'}));
    trial.needsRewrite("char(4)").reads("c WHERE c = 'a'", "a");
  }

  @Test
  void orcPositionalNamesDoNotShiftColumns() {
    OtherFiles.spark(orc, "SELECT 1 _col0, 2 _col1, 3 _col2");
    trial.needsRewrite("positional").reads("_col2", "3");
  }

  @Test
  void orcFieldOfANullStructIsFoundByIsNull() {
    OtherFiles.spark(orc, "SELECT * FROM VALUES (1, named_struct('a', 1)), (2, null) AS t(id, s)");
    trial.needsRewrite("`s`", "null structs").reads("id WHERE s.a IS NULL", "2");
  }

  @Test
  void orcJulianDatesKeepTheirDay() {
    OtherFiles.spark(orc, "SELECT date'1000-01-01' d");
    trial.needsRewrite("Julian").reads("d WHERE d = date'1000-01-01'", "1000-01-01");
  }

  @Test
  void avroEnumsMillisAndDecimalsGoInPlace() {
    OtherFiles.avro(
        avro,
        """
        {'name':'e','type':{'type':'enum','name':'e','symbols':['A','B']}},
        {'name':'ts','type':{'type':'long','logicalType':'timestamp-millis'}},
        {'name':'d','type':{'type':'bytes','logicalType':'decimal','precision':4,'scale':1}},
        {'name':'n','type':'null'}
        """,
        "{'e':'B','ts':1500,'d':'A','n':null}");
    trial.goesInPlace().reads("struct(*) WHERE e = 'B'", "{B, 1970-01-01 00:00:01.5, 6.5, null}");
  }

  @Test
  void avroUnionsAndTextUuidsAreRewrittenAsSparkReadsThem() {
    OtherFiles.avro(
        avro,
        """
        {'name':'n','type':['int','long']},
        {'name':'u','type':['null','int','string']},
        {'name':'id','type':{'type':'string','logicalType':'uuid'}}
        """,
        "{'n':{'int':1},'u':{'string':'x'},'id':'a'}",
        "{'n':{'long':2},'u':null,'id':'b'}");
    trial.needsRewrite("union", "uuid").reads("struct(*)", "{1, {null, x}, a}", "{2, null, b}");
  }

  @Test
  void avroRecordThatContainsItselfIsRefused() {
    OtherFiles.avro(
        avro,
        "{'name':'id','type':'int'},{'name':'next','type':['null','r']}",
        "{'id':1,'next':{'r':{'id':2,'next':null}}}");
    trial.isRefused("`next`", "contains itself");
    trial.passing("extra_columns => 'ignore'").needsRewrite("`next`").reads("id", "1");
  }

  @Test
  void avroNullsAreFoundByReading() {
    String field = "{'name':'id','type':['null','int']}";
    OtherFiles.avro(avro, field, "{'id':{'int':1}}", "{'id':{'int':2}}");
    trial.into("id int NOT NULL").goesInPlace().reads("count(*)", "2");
    OtherFiles.avro(trial.file("g.avro"), field, "{'id':{'int':1}}", "{'id':null}");
    trial.isRefused("`id`", "null");
  }
}
