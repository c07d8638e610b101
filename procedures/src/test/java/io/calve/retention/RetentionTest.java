package io.calve.retention;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.retention.Retention.Decision;
import java.time.Duration;
import java.util.OptionalLong;
import org.apache.iceberg.SnapshotRef;
import org.junit.jupiter.api.Test;

class RetentionTest {
  private static final long DAY = Duration.ofDays(1).toMillis();
  private static final String JOB = "flink.job-id";
  private static final String CHECKPOINT = "flink.max-committed-checkpoint-id";

  private final Timeline table = new Timeline();

  @Test
  void theSnapshotThatWasCurrentAtTheCutoffStays() {
    Decision decision = table.commits("30d", "20d", "8d", "2d").decide();

    assertThat(decision.expired()).containsOnlyKeys(1L, 2L);
    assertThat(decision.kept().get(3L))
        .containsExactly(Reason.atCutoff("main", Duration.ofDays(7)));
  }

  @Test
  void aCommitExactlyAtTheCutoffNeedsNoEarlierOne() {
    assertThat(table.commits("9d", "7d", "1d").decide().expired()).containsOnlyKeys(1L);
  }

  @Test
  void anEmptyTableHasNothingToDo() {
    assertThat(table.decide("keep-daily", "2147483647").changesTable()).isFalse();
  }

  @Test
  void everyReasonIsGiven() {
    table.commits("1d").tag("audit", 1).tag("pin", 1).pins.put("pin", "test.copy");

    assertThat(table.decide().kept().get(1L))
        .extracting(Reason::text)
        .containsExactlyInAnyOrder(
            "tag: audit",
            "pin: pin, for the copy test.copy",
            "branch: the head of main",
            "min-snapshots: among the newest 1 of branch main",
            "max-age: on branch main within the last 7d");
  }

  @Test
  void timeTravelAcrossARollbackKeepsWhatWasCurrentThen() {
    table.commits("40d", "30d", "20d").move("main", 1, "2d");

    assertThat(table.decide().expired()).containsOnlyKeys(2L);
  }

  @Test
  void aRollbackBeforeTheCutoffFreesWhatItLeftBehind() {
    table.commits("40d", "30d", "20d").move("main", 1, "10d").commits("1d");

    assertThat(table.decide().expired()).containsOnlyKeys(2L, 3L);
  }

  @Test
  void aWriterWithASlowClockDoesNotBreakTheChain() {
    assertThat(table.commits("30d", "20d", "5d", "9d", "1d").decide().expired())
        .containsOnlyKeys(1L);
  }

  @Test
  void minSnapshotsCountsOnEachBranch() {
    table.commits("50d").commit("b", "45d").commit("b", "44d").commit("b", "43d");
    table.commits("40d", "30d", "20d");

    assertThat(table.decide("min-snapshots", "2").kept()).containsOnlyKeys(3L, 4L, 6L, 7L);
  }

  @Test
  void aBranchsOwnRetentionCountsAsStoredPolicy() {
    table.commits("50d").commit("b", "45d").commit("b", "25d").commit("b", "10d").commits("9d");
    table.refs.put("b", SnapshotRef.branchBuilder(4).maxSnapshotAgeMs(30 * DAY).build());

    Decision decision = table.decide("max-age", "2d");
    assertThat(decision.expired()).containsOnlyKeys(1L);
    assertThat(decision.notes()).singleElement().asString().contains("30d", "branch b", "force");
    assertThat(table.decide(true, "max-age", "2d").expired()).containsOnlyKeys(1L, 2L, 3L);
  }

  @Test
  void aBranchKeepsLessThanTheDefaultUnlessTheTablesPolicySaysMore() {
    table.commits("6d").commit("b", "5d").commit("b", "4d").commit("b", "3d");
    table.refs.put("b", SnapshotRef.branchBuilder(4).maxSnapshotAgeMs(DAY).build());
    assertThat(table.decide().expired()).containsOnlyKeys(2L, 3L);

    table.properties.put("retention.max-age", "7d");
    assertThat(table.decide().expired()).isEmpty();
  }

  @Test
  void refsEndWithTheirOwnAgeOrTheTablesButPinsAndMainNever() {
    table.commits("50d", "45d", "40d", "35d").tag("inherits", 1).tag("pin", 2);
    table.pins.put("pin", "copy");
    table.refs.put("own", SnapshotRef.tagBuilder(3).maxRefAgeMs(60 * DAY).build());
    table.properties.put("history.expire.max-ref-age-ms", Long.toString(10 * DAY));

    Decision decision = table.decide();
    assertThat(decision.removedRefs()).containsOnlyKeys("inherits");
    assertThat(decision.expired()).containsOnlyKeys(1L);
    assertThat(decision.expired().get(1L).get(1).text()).contains("tag inherits", "10d");
  }

  @Test
  void aHoldKeepsEverySnapshotAndRef() {
    table.commits("50d", "40d").tag("calve-daily-2020-01-01", 1);
    table.properties.put("retention.hold", "case 12");

    Decision decision = table.decide(true, "keep-daily", "1", "max-age", "0s");
    assertThat(decision.changesTable()).isFalse();
    assertThat(decision.kept().values()).allMatch(r -> r.get(0).text().contains("case 12"));
  }

  @Test
  void aStagedWriteStaysUntilItIsPublishedOrTooOld() {
    table.commits("50d").commit(null, "40d", "wap.id", "old").commit(null, "20d", "wap.id", "open");
    table.commit(null, "19d", "wap.id", "done").commit("main", "18d", "published-wap-id", "done");

    assertThat(table.decide().kept()).containsOnlyKeys(3L, 5L);
    assertThat(table.decide("staged-max-age", "45d").kept()).containsOnlyKeys(2L, 3L, 5L);
  }

  @Test
  void pickingOneOfTwoWritesWithTheSameIdLeavesTheOtherStaged() {
    table.commits("50d").commit(null, "20d", "wap.id", "w").commit(null, "19d", "wap.id", "w");
    table.commit("main", "18d", "published-wap-id", "w", "source-snapshot-id", "2");

    assertThat(table.decide().kept()).containsOnlyKeys(3L, 4L);
  }

  @Test
  void aStagedOverwriteKeepsTheChainBackToItsParent() {
    table.commits("25d", "24d").commit(null, "20d", "wap.id", "w", "replace-partitions", "true");

    assertThat(table.commits("15d", "10d").decide().expired()).containsOnlyKeys(1L);
  }

  @Test
  void eachStreamingWritersLastCommitStaysFindable() {
    for (String[] summary :
        new String[][] {
          {JOB, "j", CHECKPOINT, "7"},
          {"kafka.connect.offsets.control.group", "{\"0\":4}"},
          {"spark.sql.streaming.queryId", "q", "spark.sql.streaming.epochId", "3"}
        }) {
      Timeline written = new Timeline().commit("main", "6d", summary).commit("main", "5d", summary);
      written.commits("4d", "3d");

      assertThat(written.decide("max-age", "1d").expired()).containsOnlyKeys(1L);
      assertThat(written.decide("max-age", "1d", "writer-grace", "4d").kept()).containsOnlyKeys(4L);
    }
  }

  @Test
  void flinkOperatorsOfOneJobAreSeparateWritersOnEachBranch() {
    table.commits("9d").commit("b", "6d", JOB, "j", "flink.operator-id", "a", CHECKPOINT, "1");
    table.commit("b", "5d", JOB, "j", "flink.operator-id", "b", CHECKPOINT, "2");
    table.commit("b", "4d", JOB, "j", "flink.operator-id", "a").commits("3d");

    assertThat(table.decide("max-age", "1d").expired()).containsOnlyKeys(1L);
  }

  @Test
  void aReaderKeepsItsSnapshotAndEveryLaterOne() {
    table.commits("50d", "40d", "30d", "20d");
    table.readers.add(new History.Reader("/checkpoint", OptionalLong.of(2)));
    assertThat(table.decide().expired()).containsOnlyKeys(1L);

    table.readers.add(new History.Reader("/not-started", OptionalLong.empty()));
    assertThat(table.decide().expired()).isEmpty();
  }

  @Test
  void anEndlessAgeKeepsEverything() {
    table.properties.put("history.expire.max-snapshot-age-ms", Long.toString(Long.MAX_VALUE));

    assertThat(table.commits("5000d", "4000d").decide().expired()).isEmpty();
  }
}
