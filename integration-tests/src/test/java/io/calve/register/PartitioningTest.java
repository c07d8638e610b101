package io.calve.register;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.error.CalveException;
import java.util.List;
import java.util.Random;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitioningTest {
  private static final Schema SCHEMA =
      DeclaredSchema.parse("id bigint, ts timestamp, `a ``b` string, s struct<k: int>");

  @Test
  void textIsReadAsInDdl() {
    Partitioning parsed =
        PartitioningText.parse(" (DAYS( ts ), bucket(16, ID) as shard, truncate(`a ``b`, 2), s.k)");
    PartitionSpec expected =
        PartitionSpec.builderFor(SCHEMA)
            .day("ts")
            .bucket("id", 16, "shard")
            .truncate("a `b", 2)
            .identity("s.k")
            .build();

    assertThat(parsed.bind(SCHEMA)).isEqualTo(expected);
    assertThat(parsed.agreesWith(expected)).isTrue();
    assertThat(Partitioning.of(expected).bind(SCHEMA)).isEqualTo(expected);
  }

  @Test
  void namesNeedNoBackticksWhereSparkWouldAskForThem() {
    Schema schema = DeclaredSchema.parse("`größe` int, `2024` int, `as` date, `null` string");
    String text = "bucket(größe, 4), 2024 AS year, date(as)as`the day`, identity(null)";

    assertThat(PartitioningText.parse(text).bind(schema))
        .isEqualTo(
            PartitionSpec.builderFor(schema)
                .bucket("größe", 4)
                .identity("2024", "year")
                .day("as", "the day")
                .identity("null")
                .build());
    assertThat(PartitioningText.parse(" ( ) ").terms()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "weeks(ts)",
        "bucket(id)",
        "bucket(0, id)",
        "bucket(9999999999, id)",
        "id,",
        "id ts",
        "id int",
        "id as",
        "bucket(-4, id)",
        "id) LOCATION (ts",
        "alias(id)",
        "`id",
        "days(id)",
        "days(ts), hours(ts)",
        "id, id",
        "s",
        "nope"
      })
  void badTextIsRefused(String text) {
    assertThatThrownBy(() -> PartitioningText.parse(text).bind(SCHEMA))
        .hasMessageStartingWith("[CALVE_INVALID_PARTITIONING]");
  }

  @Test
  void anyTextGivesASpecOrACodedError() {
    List<String> words =
        List.of("id", "ts", "days", "bucket", "(", ")", ",", "`", ".", " as ", "4", "-", " ", "s");
    Random random = new Random(5);
    for (int round = 0; round < 1_000; round++) {
      StringBuilder text = new StringBuilder();
      random.ints(random.nextInt(8), 0, words.size()).forEach(i -> text.append(words.get(i)));
      try {
        assertThat(PartitioningText.parse(text.toString()).bind(SCHEMA)).isNotNull();
      } catch (CalveException e) {
        assertThat(e.code()).isEqualTo("CALVE_INVALID_PARTITIONING");
      }
    }
  }

  @Test
  void aSchemaThatCannotBeUsedIsRefused() {
    String deep = "a " + "array<".repeat(5000) + "int" + ">".repeat(5000);
    for (String text : List.of("id", "a int, A int", "{\"type\": \"list\"}", "a interval", deep)) {
      assertThatThrownBy(() -> DeclaredSchema.parse(text))
          .hasMessageStartingWith("[CALVE_INVALID_SCHEMA]");
    }
  }
}
