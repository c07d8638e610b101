package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.expire.ExpireByPolicy.Result;
import io.calve.it.support.Lake;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.LongStream;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where the files of a merged history are traced, and that every way finds the same ones. */
class TraceTest {
  private final Lake lake = Lake.fresh();

  @AfterEach
  void resetThreshold() {
    lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
  }

  @Test
  void aSmallChangeToALargeTableIsTracedHoldingOnlyItsOwnFiles() throws TimeoutException {
    Orders orders = Orders.create(lake, "t");
    BaseTable table = orders.table();
    AppendFiles many = table.newAppend();
    LongStream.range(0, 130).forEach(id -> many.appendFile(Orders.file(table, 0, id)));
    many.commit();
    DataFile dead = Orders.file(table, 0, 130);
    table.newAppend().appendFile(dead).appendFile(Orders.file(table, 0, 131)).commit();
    table.newDelete().deleteFile(dead).commit();
    // Too low a limit for the fingerprints of 131 live files.
    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, 2);

    assertThat(lake.jobsOf(() -> orders.expiry().policy("max-age", "0s").force(true).execute()))
        .noneMatch(job -> job.contains("trace"));

    assertThat(orders.filesIn("data")).hasSize(131).doesNotContain(Lake.local(dead.location()));
    assertThat(orders.ids()).hasSize(131).contains("131");
  }

  // The expiring manifests have some 100 entries, for 12 files of which 3 are dead.
  @ParameterizedTest(name = "limit {0}")
  @CsvSource({"1000, false", "3, false", "2, true", "0, true"})
  void onlyDeadFilesBeyondTheLimitNeedAJob(int limit, boolean asJob) throws TimeoutException {
    Orders orders = Orders.create(lake, "t", "commit.manifest.min-count-to-merge", "2");
    BaseTable table = orders.table();
    List<DataFile> files =
        LongStream.range(0, 12).mapToObj(id -> Orders.file(table, 0, id)).toList();
    files.forEach(file -> table.newAppend().appendFile(file).commit());
    files.subList(0, 4).forEach(file -> table.newDelete().deleteFile(file).commit());
    String respelled = "file://" + Lake.local(files.get(3).location());
    table
        .newAppend()
        .appendFile(DataFiles.builder(table.spec()).copy(files.get(3)).withPath(respelled).build())
        .commit();
    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, limit);
    List<Result> results = new ArrayList<>();
    JavaSparkContext context = JavaSparkContext.fromSparkContext(lake.spark().sparkContext());
    Set<Integer> cached = Set.copyOf(context.getPersistentRDDs().keySet());

    List<String> jobs =
        lake.jobsOf(
            () -> results.add(orders.expiry().policy("max-age", "0s").force(true).execute()));

    assertThat(jobs.stream().anyMatch(job -> job.contains("trace"))).isEqualTo(asJob);
    assertThat(results.get(0).deletedDataFilesCount()).isEqualTo(3);
    assertThat(orders.filesIn("data"))
        .containsExactlyInAnyOrderElementsOf(
            files.subList(3, 12).stream().map(file -> Lake.local(file.location())).toList());
    assertThat(orders.ids())
        .containsExactlyInAnyOrder("3", "4", "5", "6", "7", "8", "9", "10", "11");
    assertThat(orders.leftovers()).isEmpty();
    assertThat(context.getPersistentRDDs().keySet()).isSubsetOf(cached);
  }
}
