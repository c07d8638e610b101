package io.calve.it.register;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JsonTest {
  private final Lake lake = Lake.fresh();
  private final Delivery in = new Delivery(lake, "json");

  @Test
  @EverySparkLine
  void linesAndArraysGiveTheSameNestedRows() {
    in.create(
        "id bigint, price decimal(20,2), user struct<name: string, at: date>, tags array<int>, m map<string, double>, raw string, b binary");
    String row =
        "{\"ID\": 9007199254740993, \"price\": 123456789012345678.91, \"user\": {\"at\": \"2026-01-02\", \"Name\": \"\\ud83d\\ude00\"},"
            + " \"tags\": [1, null, \"3\"], \"m\": {\"k\": 0.1}, \"raw\": {\"a\": [1.10, \"x\", null]}, \"b\": \"aGk=\"}";
    in.put("a.jsonl", "\uFEFF" + row + "\r\n\r\n{}\r\n");
    in.put("b.json", "[\n" + row.replace(", \"", ",\n \"") + "\n]");
    in.put("c.json", "[]");

    in.load("");

    assertThat(
            lake.rows(
                "SELECT id, price, user, to_json(tags), m['k'], raw, string(b), count(*) FROM ${ns}.t WHERE user.at = '2026-01-02' GROUP BY ALL"))
        .containsExactly(
            "9007199254740993|123456789012345678.91|[😀,2026-01-02]|[1,null,3]|0.1|{\"a\":[1.10,\"x\",null]}|hi|2");
  }

  @Test
  void aBadRowNamesItsLine() {
    in.create("id int NOT NULL, s string, user struct<age: int>, m map<string, int>");
    Map.of(
            "{\"id\": 1.5}", "`id`",
            "{\"s\": \"x\"}", "required",
            "{\"id\": 1, \"id\": 2}", "twice",
            "{\"id\": 1, \"m\": {\"a\": 1, \"a\": 2}}", "twice",
            "{\"id\": 1, \"user\": {\"age\": [1]}}", "`user.age`",
            "{\"id\": 1, \"user\": {\"more\": 1}}", "extra_columns",
            "{\"id\": 1, \"s\": \"\\ud83d\"}", "half",
            "{\"id\": 1,}", "no JSON",
            "{\"id\": 1", "ends inside",
            "7", "no object")
        .forEach((bad, word) -> in.refuses("{\"id\": 1}\n\n" + bad, "", "line 3", word));
    in.refuses("[{\"id\": 1},\n{\"id\": 2}", "", "line 2", "ends inside");
    in.refuses(
        "{\"id\": 1, \"s\": \"é\"}".getBytes(StandardCharsets.ISO_8859_1), "", "`s`", "encoding");
    in.refuses("{\"id\": 1}".getBytes(StandardCharsets.UTF_16LE), "", "encoding");
    in.refuses("{\"s\": " + "[".repeat(100_000), "", "limit of 100 levels");
    in.refuses("{\"s\": [" + "1,".repeat(9 << 20) + "1]}", "", "limit of 16777216");
  }

  @Test
  void aNewTableHoldsEveryShape() {
    in.put(
        "a.json",
        "{\"n\": 1, \"code\": \"12\", \"big\": 12345678901234567890, \"o\": {}, \"l\": [], \"any\": 1}\n{\"n\": 1.5, \"any\": {\"a\": 1}}");
    in.put("b.json", "{\"o\": {\"a\": true}, \"l\": [{\"x\": 1}], \"code\": [1]}");

    in.load("");

    assertThat(in.columns())
        .isEqualTo(
            "struct<n:double,code:string,big:string,o:struct<a:boolean>,l:array<struct<x:bigint>>,any:string>");
    assertThat(lake.rows("SELECT n, code, big, o.a, any FROM ${ns}.t"))
        .containsExactly(
            "1.0|12|12345678901234567890|null|1",
            "1.5|null|null|null|{\"a\":1}",
            "null|[1]|null|true|null");
  }
}
