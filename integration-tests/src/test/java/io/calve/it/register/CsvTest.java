package io.calve.it.register;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CsvTest {
  private static final String CLEAN = "id,name,price\n1,Zoë,19.99\n2,\"a \"\"b\"\", c\nd\",\n";
  private static final String COLUMNS = "id bigint, name string, price decimal(9,2)";

  private final Lake lake = Lake.fresh();
  private final Delivery in = new Delivery(lake, "csv");

  @Test
  @EverySparkLine
  void aFileAsPeopleSaveItGivesTheRowsOfACleanOne() throws IOException {
    in.create(COLUMNS);
    List<String> texts =
        List.of(
            CLEAN,
            "\uFEFF" + CLEAN.replace("\n", "\r\n"),
            CLEAN.replace("\n", "\r"),
            CLEAN.strip(),
            CLEAN.replace("price\n", "price\r\n"),
            CLEAN.replace("id,name,price\n1,Zoë,", "id, name, price\n1, Zoë, "),
            CLEAN.replace("19.99\n", "19.99\r\n"),
            "\n Price ,ID,\"name\",\n\n,,,\n 19.990 ,1.0,\"Zoë\",\n\"\",\"2\",\"a \"\"b\"\", c\nd\",\n  \n");
    texts.forEach(text -> in.put(texts.indexOf(text) + ".csv", text));
    in.put("wide.TXT", CLEAN.getBytes(StandardCharsets.UTF_16));
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(CLEAN.getBytes(StandardCharsets.UTF_8));
    }
    in.put("packed.csv.GZ", packed.toByteArray());
    in.put("packed.csv.zst", Zstd.compress(CLEAN.getBytes(StandardCharsets.UTF_8)));
    in.put("header.csv", "id,name,price\n");
    in.put("README.txt", "Orders land here.\nAsk us.");

    assertThat(in.load("").<Long>getAs("rewritten_files_count")).isEqualTo(11);

    assertThat(lake.rows("SELECT *, count(*) FROM ${ns}.t GROUP BY ALL"))
        .containsExactly("1|Zoë|19.99|11", "2|a \"b\", c\nd|null|11");
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.t WHERE price > 19.98")).containsExactly("11");
    assertThat(lake.table("t").properties()).doesNotContainKey("gc.enabled");
  }

  @ParameterizedTest
  @CsvSource({"gz,gz", "bz2,bzip2", "zst,zstd", "deflate,deflate"})
  void aCompressedFileIsLoadedOnlyWhole(String ending, String codec) throws Exception {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out =
        new CompressorStreamFactory().createCompressorOutputStream(codec, packed)) {
      out.write(CLEAN.getBytes(StandardCharsets.UTF_8));
    }
    for (int length = 1; length <= packed.size(); length++) {
      in.put(length + ".csv." + ending, Arrays.copyOf(packed.toByteArray(), length));
    }
    in.create(COLUMNS);

    assertThat(in.load(", on_incompatible => 'skip'").<Long>getAs("rejected_files_count"))
        .isEqualTo(packed.size() - 1);
    assertThat(in.rows()).hasSize(2);
  }

  @Test
  void aValueThatWouldChangeNamesItsLineAndColumn() {
    in.create(
        "s string, i int, l bigint, d decimal(5,2), f float, x double, b boolean, day date, ts timestamp, ntz timestamp_ntz, n struct<a: int>");
    for (String bad :
        List.of(
            "i 2147483648",
            "i 1.5",
            "i 1x",
            "i ١",
            "l 9223372036854775808",
            "l 1.23457E+15",
            "l 1e999",
            "l NULL",
            "d 19.999",
            "d 1000",
            "d \"1,5\"",
            "f 16777217",
            "x 9007199254740993",
            "x 1e999",
            "x 1e-999",
            "x 1d",
            "b maybe",
            "day 2026-02-30",
            "day 01/02/2026",
            "day 2026-01",
            "day 2026-01-01T10:00:00",
            "ts 2026-01-01T25:00:00",
            "ts 2026-01-01T10:00:00.1234567",
            "ntz 2026-01-01T10:00:00Z",
            "n 1")) {
      String[] parts = bad.split(" ");
      in.refuses(
          "s," + parts[0] + "\n\"two\r\nlines\",\n\nx," + parts[1] + "\n",
          "",
          "line 5",
          "`" + parts[0] + "`");
    }
    in.refuses(
        "ts\n2026-03-29 02:30:00\n",
        Delivery.options("'timeZone', 'Europe/Berlin'"),
        "line 2",
        "clocks");
    in.refuses(
        "ts\n01.02.2026 03:04\n",
        Delivery.options("'timestampFormat', 'dd.MM.yyyy hh:mm'"),
        "line 2");
  }

  @Test
  @EverySparkLine
  void eachTypeArrivesExactly() {
    in.create(
        "l bigint, d decimal(38,2), f float, x double, b boolean, day date, ts timestamp, ntz timestamp_ntz, s string");
    in.put(
        "a.csv",
        """
        l,d,f,x,b,day,ts,ntz,s
        -9223372036854775808,123456789012345678901234567890123456.78,0.1,0.10000000000000001,TRUE,1500-02-28,2026-01-01T10:00:00.000001+01:00,2026-01-01 10:00,# 5" \\n
        +7,1e2,NaN,-Inf,f,2026-01-01 00:00:00,2026-01-01 10:00:00 UTC,2026-01-01, NULL
        """);

    in.load("");

    assertThat(
            lake.rows(
                "SELECT l, d, f, x, b, string(day), unix_micros(ts), string(ntz), s FROM ${ns}.t"))
        .containsExactly(
            "-9223372036854775808|123456789012345678901234567890123456.78|0.1|0.1|true|1500-02-28|1767258000000001|2026-01-01 10:00:00|# 5\" \\n",
            "7|100.00|NaN|-Infinity|false|2026-01-01|1767261600000000|2026-01-01 00:00:00| NULL");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anAmbiguousFileNamesTheCauseAndTheOption(boolean exists) {
    if (exists) {
      in.create(COLUMNS);
      in.refuses("id;price\n1;1.234\n", Delivery.options("'sep', ';'"), "line 2", "locale");
      in.refuses(
          "id;price\n1;1.5\n",
          Delivery.options("'sep', ';', 'locale', 'de-DE'"),
          "line 2",
          "price");
    }
    in.refuses("id;name\n1;a\n", "", "line 1", "sep");
    in.refuses("id\tname\n1\ta\n", "", "sep");
    in.refuses("Orders\n" + CLEAN, "", "skipRows");
    in.refuses("Orders,,\n" + CLEAN, "", "skipRows");
    in.refuses("1,a,2.00\n2,b,3.00\n", "", "header");
    in.refuses(CLEAN.getBytes(StandardCharsets.ISO_8859_1), "", "line 2", "`name`", "encoding");
    in.refuses(CLEAN.getBytes(StandardCharsets.UTF_16LE), "", "encoding");
    in.refuses(CLEAN + "3,a,1,50\n", "", "line 5", "more cells");
    in.refuses(CLEAN + "3,a\n4,b,1\n", "", "line 5", "fewer cells");
    in.refuses(CLEAN + "3,b,\"1\n4,c,1\n", "", "line 5", "never closed");
    in.refuses(CLEAN + "3,\"a \\\"b\\\" c\",1\n", "", "line 5", "escape");
    in.refuses(CLEAN + "3,\"a\0b\",1\n", "", "line 5", "`name`");
    in.refuses(CLEAN + CLEAN, "", "line 5", "repeated");
    in.refuses("id,ID\n1,2\n", "", "line 1", "twice");
    in.refuses("id, name\n1, \"a, b\"\n", "", "line 2", "ignoreLeadingWhiteSpace");
  }

  @Test
  void optionsSettleIt() {
    in.create("id bigint, name string, price decimal(9,2), day date");
    in.put(
        "a.csv",
        "Orders\n\n# note\n1;'Zoë \\'Z\\'';1.234,50;01.02.2026\n2;'';\\N;\n"
            .getBytes(Charset.forName("windows-1252")));

    in.load(
        Delivery.options(
            "'DELIMITER', ';', 'header', 'false', 'skipRows', '1', 'comment', '#', 'quote', \"'\", 'escape', '\\\\', 'nullValue', '\\\\N',"
                + " 'encoding', 'windows-1252', 'locale', 'de-DE', 'dateFormat', 'dd.MM.yyyy'"));

    assertThat(in.rows()).containsExactly("1|Zoë 'Z'|1234.50|2026-02-01", "2||null|null");
    for (String bad :
        List.of(
            "'mode', 'PERMISSIVE'",
            "'enforceSchema', 'true'",
            "'seperator', ';'",
            "'encoding', 'x'",
            "'locale', 'german'",
            "'header', 'maybe'",
            "'dateFormat', 'bb'",
            "'timeZone', 'x'")) {
      lake.refused(in.call(Delivery.options(bad)), "CALVE_INVALID_ARGUMENT", bad.split("'")[1]);
    }
  }

  @Test
  void aNewTableGetsTypesThatHoldEveryFile() {
    in.put(
        "a.csv",
        "n,zip,big,x,wide,mix,ok,day,ts,none\n1,10115,1,1,9007199254740993,1,true,2026-01-01,2026-01-01 10:00:00,\n");
    in.put(
        "b.csv",
        "N,zip,big,x,wide,mix,more\n2,00501,12345678901234567890,1.5,0.5,2026-01-01,+49\n");

    in.load("");

    assertThat(in.columns())
        .isEqualTo(
            "struct<n:bigint,zip:string,big:string,x:double,wide:string,mix:string,ok:boolean,day:date,ts:timestamp,none:string,more:string>");
    assertThat(lake.rows("SELECT n, zip, big, x, wide, more FROM ${ns}.t"))
        .containsExactly(
            "1|10115|1|1.0|9007199254740993|null", "2|00501|12345678901234567890|1.5|0.5|+49");
  }

  @Test
  void aFilePastALimitIsRefused() {
    in.create(COLUMNS);
    in.refuses("id,name\n1,\"" + "x".repeat(17 << 20) + "\"\n", "", "line 2", "limit of 16777216");
    in.refuses("id" + ",c".repeat(20_480) + "\n", "", "limit of 20480");
  }

  @Test
  void randomCellsComeBackAsTheyWereWritten() {
    Random random = new Random(1);
    List<String> pieces =
        List.of("\"", ",", "\n", " ", "\\", "a", "é", "😀", "\r", "#", "\t", "'", ";", "\"\"");
    List<String> expected = new ArrayList<>();
    StringBuilder text = new StringBuilder("a,id,b\n");
    for (int id = 0; id < 5000; id++) {
      List<String> cells = new ArrayList<>();
      for (int i = 0; i < 2; i++) {
        cells.add(
            random
                .ints(1 + random.nextInt(5), 0, pieces.size())
                .mapToObj(pieces::get)
                .collect(Collectors.joining()));
      }
      cells.add(1, Integer.toString(id));
      expected.add(String.join("|", cells));
      cells.replaceAll(
          cell ->
              random.nextBoolean() || StringUtils.containsAny(cell, "\",\r\n")
                  ? '"' + cell.replace("\"", "\"\"") + '"'
                  : cell);
      text.append(String.join(",", cells)).append('\n');
    }
    in.create("a string, id int, b string");
    in.put("a.csv", text.toString());

    in.load("");

    assertThat(new HashSet<>(in.rows())).hasSize(5000).allMatch(new HashSet<>(expected)::contains);
  }
}
