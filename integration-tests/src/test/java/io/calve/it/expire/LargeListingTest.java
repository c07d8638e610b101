package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.it.support.MeteredFileSystem.Request;
import io.calve.it.support.MeteredFileSystem.Verb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The search for orphans on a store that lists by prefix. */
class LargeListingTest {
  private final Lake lake = Lake.metered();

  @Test
  void partitionsAreListedSideBySide() throws IOException {
    assertThat(listingsAmong(100, 0)).filteredOn(path -> path.contains("/p=")).hasSize(100);
  }

  @Test
  void aListingThatIsThrottledIsSentAgainAndCountsNoFileTwice() throws IOException {
    MeteredFileSystem.throttleAbove(8);
    try {
      assertThat(listingsAmong(100, 10).size()).isGreaterThan(100);
    } finally {
      MeteredFileSystem.throttleAbove(Integer.MAX_VALUE);
    }
  }

  @Test
  void veryManyPartitionsAreListedByThePage() throws IOException {
    assertThat(listingsAmong(2500, 0)).hasSizeLessThan(20);
  }

  /** Removes an orphan from each partition and from each folder above, and no other file. */
  private List<String> listingsAmong(int partitions, int latency) throws IOException {
    lake.sql("CREATE TABLE ${ns}.t USING iceberg AS SELECT * FROM range(0, 3, 1, 1)");
    Path table = lake.folderOf("t");
    old(table.resolve("data/_temporary/0/kept.parquet"));
    var before = Lake.files(table);
    old(table.resolve("orphan.parquet"));
    old(table.resolve("data/orphan.parquet"));
    for (int partition = 0; partition < partitions; partition++) {
      old(table.resolve("data/p=" + partition + "/q=0/orphan.parquet"));
    }
    String call = "CALL system.expire_by_policy('${ns}.t', remove_orphans => true)";

    List<Request> requests =
        MeteredFileSystem.record(
            latency,
            () ->
                assertThat(lake.one(call).<Long>getAs("deleted_orphan_files_count"))
                    .isEqualTo(partitions + 2));

    assertThat(Lake.files(table)).isEqualTo(before);
    assertThat(lake.rows("SELECT * FROM ${ns}.t WHERE id > 0")).containsExactly("1", "2");
    return requests.stream().filter(each -> each.verb() == Verb.LIST).map(Request::path).toList();
  }

  private static void old(Path file) throws IOException {
    Files.createDirectories(file.getParent());
    Files.setLastModifiedTime(Files.writeString(file, "x"), FileTime.fromMillis(1000));
  }
}
