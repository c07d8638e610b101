package io.calve.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LocationTest {
  @Test
  void theKeyOfAnyTextIsItsPathInNormalForm() {
    List<String> pieces = List.of("s3:", "file:", "/", "/", "/", "//", ".", "..", "a", "b.c", ":");
    Random random = new Random(0);
    for (int count = 0; count < 50_000; count++) {
      String text =
          random
              .ints(random.nextInt(8), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(Collectors.joining());

      assertThat(Location.key(text)).as(text).isEqualTo(Location.of(text).path());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "/x/a, file:/x/a",
    "file:///x/a/, /x//b/../a",
    "file://localhost/x, /x/.",
    "s3a://b/k, s3://b/k",
    "S3N://b/k, s3://b/k/"
  })
  void spellingsOfOnePathAreEqual(String one, String other) {
    assertThat(Location.of(one)).isEqualTo(Location.of(other));
  }

  @ParameterizedTest
  @CsvSource({
    "/w/t, file:/w/t/data/f, true, true",
    "/w/t, /w/t2/f, false, false",
    "/w/t, /w/t/../u/f, false, false",
    "/w/a%20b, /w/a b/f, false, false",
    "s3://b, s3a://b/f, true, true",
    "s3://b/t, s3://c/t/f, false, false",
    "hdfs://nn/t, hdfs:///t/f, false, true",
    "hdfs://nn:8020/t, hdfs://alias/t/f, false, true",
    "hdfs://nn/t, /t/f, false, true"
  })
  void containmentIsCertainOnlyByWholeSegmentsOnOneStore(
      String folder, String file, boolean certain, boolean possible) {
    assertThat(Location.of(folder).contains(Location.of(file))).isEqualTo(certain);
    assertThat(Location.of(folder).mayContain(Location.of(file))).isEqualTo(possible);
  }
}
