package io.calve.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.error.CalveException;
import io.calve.ingest.ColumnsOfFiles.FolderType;
import io.calve.ingest.list.Glob;
import io.calve.ingest.list.HiveFolder;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FolderNamesTest {
  @ParameterizedTest
  @CsvSource({
    "k=a%20b+c, a b+c",
    "k=%C3%A9, é",
    "k=%E9, é",
    "k=50%, 50%",
    "k=%zz%2, %zz%2",
    "k=%2541, %41",
    "k=a=b, a=b",
    "k=, ''",
    "k=__HIVE_DEFAULT_PARTITION__,"
  })
  void valuesAreUnescapedOnce(String name, String value) {
    assertThat(HiveFolder.parse(name)).isEqualTo(new HiveFolder("k", value));
  }

  @ParameterizedTest
  @CsvSource({
    "0, -12, INT",
    "1, 2147483648, LONG",
    "1, 01, TEXT",
    "1, +1, TEXT",
    "1, -0, TEXT",
    "1, 1.0, TEXT",
    "1, 9223372036854775808, TEXT",
    "2024-01-15, , DATE",
    "2024-01-15, 2024-02-30, TEXT",
    "2024-01-15, 2024-1-5, TEXT",
    "2024-01-15, 7, TEXT"
  })
  void aTypeIsInferredOnlyIfItKeepsEverySpelling(String first, String second, FolderType type) {
    assertThat(FolderType.of(first).with(FolderType.of(second))).isEqualTo(type);
    assertThat(FolderType.of(second).with(FolderType.of(first))).isEqualTo(type);
  }

  @ParameterizedTest
  @CsvSource({
    "/in/*/x.orc, a, FURTHER_DOWN",
    "/in/*/x.orc, a/x.orc, YES",
    "/in/*/x.orc, a/b, NEVER",
    "/in/a*, ab/c/d, YES",
    "/in/**/x, x, YES",
    "/in/**/x, a/b, FURTHER_DOWN",
    "/in/\\[1\\]*, [1].orc, YES"
  })
  void aGlobTellsWhichFoldersAreWorthListing(String glob, String below, Glob.Match match) {
    Glob parsed = Glob.parse(glob).get(0);

    assertThat(parsed.root()).isEqualTo("/in/");
    assertThat(parsed.match(List.of(below.split("/")))).isEqualTo(match);
  }

  @Test
  void anyGlobGivesAResultOrACodedError() {
    Random random = new Random(3);
    String symbols = "ab/*?[]{},\\^!-(:";
    for (int round = 0; round < 5000; round++) {
      StringBuilder text = new StringBuilder("/");
      random
          .ints(random.nextInt(10), 0, symbols.length())
          .forEach(i -> text.append(symbols.charAt(i)));
      try {
        assertThat(Glob.parse(text.toString())).allMatch(g -> g.match(List.of("a", "b")) != null);
      } catch (CalveException e) {
        assertThat(e.code()).isEqualTo("CALVE_INVALID_SOURCE");
      }
    }
  }
}
