package io.calve.reachability;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.storage.PathHashSet;
import io.calve.work.Threads;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PathHashSetTest {
  private final PathHashSet set = new PathHashSet();

  @Test
  void holdsEveryFileThatManyThreadsAddedAndNoOther() {
    List<Integer> numbers = IntStream.range(0, 100_000).boxed().toList();

    Threads.DEFAULT.forEach(numbers, number -> set.add("s3://b/data/" + number / 2 + ".parquet"));

    assertThat(set.size()).isEqualTo(50_000);
    assertThat(
            numbers.stream().filter(number -> set.mayContain("s3://b/data/" + number + ".parquet")))
        .isEqualTo(numbers.subList(0, 50_000));
  }

  @Test
  void anotherSpellingOfAFileIsTheSameFile() {
    set.add("file:///lake/t/data/a.parquet");

    assertThat(
            List.of(
                "/lake/t/data/a.parquet",
                "file:/lake/t//data/a.parquet",
                "hdfs://nn/lake/t/data/a.parquet"))
        .allMatch(set::mayContain);
    assertThat(set.mayContain("/lake/t/data/A.parquet")).isFalse();
  }
}
