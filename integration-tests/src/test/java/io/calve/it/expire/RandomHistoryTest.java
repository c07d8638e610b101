package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.CalveActions;
import io.calve.expire.ExpireByPolicy;
import io.calve.expire.ExpireByPolicy.Result;
import io.calve.expire.ExplainRetention;
import io.calve.it.support.Lake;
import io.calve.it.support.Sweep;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HistoryEntry;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Run more seeds with {@code -Dcalve.histories=500}. */
@Sweep
class RandomHistoryTest {
  private static final String THRESHOLD = "spark.calve.job-threshold";

  private final Lake lake = Lake.fresh();

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("calve.histories", 9));
  }

  @AfterEach
  void resetThreshold() {
    lake.spark().conf().unset(THRESHOLD);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void retainedSnapshotsReadAsBeforeAndExactlyTheUnreachableOwnedFilesGo(int seed)
      throws IOException {
    Random random = new Random(seed);
    Orders orders =
        Orders.create(
            lake,
            "t",
            "format-version",
            "" + (1 + seed % 3),
            "commit.manifest.min-count-to-merge",
            "4");
    RandomHistory history = new RandomHistory(orders.table(), random, lake.dir().toString());
    for (int round = 0; round < 3; round++) {
      for (int step = 0; step < 14; step++) {
        history.step();
      }
      expireAndCheck(orders, random, seed % 4 == 1 && round == 1);
    }
  }

  private void expireAndCheck(Orders orders, Random random, boolean asJob) {
    BaseTable before = orders.table();
    Map<Long, List<String>> rows = new HashMap<>();
    orders.snapshotIds().forEach(id -> rows.put(id, Orders.read(before, id)));
    Set<Path> reached = Orders.reachable(before);
    Map<Path, Long> sizes = orders.files();
    Set<Path> outside = Lake.files(lake.dir()).keySet();
    List<HistoryEntry> log = before.history();
    long cutoff =
        log.get(log.size() - 1 - random.nextInt(Math.min(log.size(), 5))).timestampMillis();
    Clock clock =
        Clock.fixed(Instant.ofEpochMilli(cutoff).plus(Duration.ofDays(7)), ZoneOffset.UTC);
    Map<String, String> policy =
        Map.of(
            "min-snapshots",
            "" + (1 + random.nextInt(2)),
            "staged-max-age",
            random.nextBoolean() ? "1d" : "30d");
    ExpireByPolicy expiry = orders.expiry().clock(clock).policy(policy);
    ExplainRetention explanation =
        CalveActions.get(lake.spark()).explainRetention(lake.name("t")).clock(clock).policy(policy);

    List<ExplainRetention.Result> explained = explanation.execute();
    Result dry = expiry.dryRun(true).execute();
    assertThat(orders.files()).isEqualTo(sizes);
    if (asJob) {
      lake.spark().conf().set(THRESHOLD, 0);
      assertThat(explanation.execute()).isEqualTo(explained);
    }
    Result real = expiry.dryRun(false).execute();
    resetThreshold();

    BaseTable after = orders.table();
    assertThat(real).usingRecursiveComparison().ignoringFields("dryRun").isEqualTo(dry);
    assertThat(after.refs()).isEqualTo(before.refs());
    assertThat(orders.snapshotIds())
        .isEqualTo(
            explained.stream().filter(row -> row.kept()).map(row -> row.snapshotId()).toList());
    orders.snapshotIds().forEach(id -> assertThat(Orders.read(after, id)).isEqualTo(rows.get(id)));
    assertSameTimeTravel(before, after, cutoff);

    Set<Path> dead = new TreeSet<>(reached);
    dead.removeAll(Orders.reachable(after));
    assertThat(real.sparedFilesCount()).isEqualTo(dead.stream().filter(outside::contains).count());
    dead.removeAll(outside);
    Set<Path> gone = new TreeSet<>(sizes.keySet());
    gone.removeAll(orders.files().keySet());
    assertThat(gone).isEqualTo(dead);
    assertThat(Lake.files(lake.dir()).keySet()).isEqualTo(outside);
    assertThat(real.freedBytes()).isEqualTo(dead.stream().mapToLong(sizes::get).sum());
    assertThat(
            real.deletedDataFilesCount()
                + real.deletedDeleteFilesCount()
                + real.deletedMetadataFilesCount())
        .isEqualTo(dead.size());
    assertThat(expiry.execute().status()).isEqualTo(ExpireByPolicy.Status.UNCHANGED);
  }

  private static void assertSameTimeTravel(BaseTable before, BaseTable after, long cutoff) {
    for (HistoryEntry entry : before.history()) {
      long time = Math.max(cutoff, entry.timestampMillis());
      assertThat(SnapshotUtil.snapshotIdAsOfTime(after, time))
          .isEqualTo(SnapshotUtil.snapshotIdAsOfTime(before, time));
    }
  }
}
