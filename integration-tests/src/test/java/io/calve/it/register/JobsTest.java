package io.calve.it.register;

import static io.calve.it.register.Landing.MILLIS;
import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JobsTest {
  private static final String THRESHOLD = "spark.calve.job-threshold";
  private static final String KEPT = "spark.calve.kept-footers";

  private final Lake lake = Hooks.lake(CatalogKind.JDBC);
  private final Landing in = new Landing(lake);
  private final SparkContext context = lake.spark().sparkContext();

  @AfterEach
  void reset() {
    Hooks.reset();
    lake.spark().conf().unset(THRESHOLD);
    lake.spark().conf().unset(KEPT);
    context.clearJobGroup();
  }

  @Test
  void onlyALargeBatchOrARewriteStartsAJob() throws TimeoutException {
    in.copies("small/%d.parquet", 10);
    in.copies("large/%d.parquet", 10_001);
    in.row("old/f.parquet", "optional int32 id (INTEGER(32,false));", 1);

    assertThat(lake.jobsOf(() -> in.registerOnly("small"))).isEmpty();
    assertThat(lake.jobsOf(() -> in.registerOnly("large")))
        .containsExactly("Calve: check and register 10,001 files for " + lake.name("t"));
    assertThat(lake.jobsOf(() -> in.register("on_incompatible => 'rewrite'")))
        .containsExactly("Calve: rewrite 1 file for " + lake.name("t"));
    assertThat(lake.rows("SELECT sum(record_count) FROM ${ns}.t.files")).containsExactly("10012");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void jobsListCheckRewriteAndRememberLikeThreads(int format) throws TimeoutException {
    lake.spark().conf().set(THRESHOLD, 0);
    Set<Integer> cached =
        Set.copyOf(JavaSparkContext.fromSparkContext(context).getPersistentRDDs().keySet());
    in.file("k=1/a.parquet", 1);
    in.file("k=2/b.parquet", 2);
    in.row("k=3/c.parquet", MILLIS, 3L, 1000L);
    in.text("k=3/_SUCCESS", "");
    String first =
        Landing.callOn(
            "array('${dir}/in/k=1', '${dir}/in')",
            "on_incompatible => 'rewrite'",
            "properties => map('format-version', '" + format + "')");

    List<String> jobs =
        lake.jobsOf(() -> assertCounts(lake.one(first), "added=2 rewritten=1 ignored=1"));
    in.file("k=1/d.parquet", 4);
    in.text("k=2/cut.parquet", "PAR1 and no more");

    assertThat(jobs).allMatch(job -> job.startsWith("Calve: ")).anyMatch(j -> j.contains("list"));
    lake.refused(call(), "CALVE_INCOMPATIBLE_FILES", "cut.parquet");
    assertCounts(
        in.register("on_incompatible => 'skip'"), "added=1 already_registered=3 rejected=1");
    assertThat(lake.rows("SELECT id, k FROM ${ns}.t")).containsExactly("1|1", "2|2", "3|3", "4|1");
    assertThat(JavaSparkContext.fromSparkContext(context).getPersistentRDDs().keySet())
        .isSubsetOf(cached);
    Leftovers.assertNone(lake);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1000})
  void aFooterIsReadOnceThoughTheSchemaIsInferred(int threshold) {
    lake.spark().conf().set(THRESHOLD, threshold);
    in.copies("%d.parquet", 20);
    AtomicInteger reads = new AtomicInteger();
    Hooks.beforeRead(".parquet", 1000, reads::incrementAndGet);

    in.register();
    in.register();

    assertThat(reads).hasValue(20);
  }

  @Test
  void whatASampleMissesIsStillInTheSchema() {
    lake.spark().conf().set(THRESHOLD, 0);
    lake.spark().conf().set(KEPT, 0);
    in.copies("k=1/%03d.parquet", 200);
    AtomicInteger reads = new AtomicInteger();
    Hooks.beforeRead(".parquet", 1000, reads::incrementAndGet);
    assertCounts(in.register("dry_run => true"), "added=200");
    assertThat(reads).hasValue(200 + 32);
    in.row("k=1/001.parquet", "optional int64 id; optional int32 qty;", 2L, 7);

    assertCounts(in.register("partitioned_by => 'k, qty'", "dry_run => true"), "added=1");
    assertCounts(in.register(), "added=200");

    assertThat(in.ids("WHERE qty = 7 AND k = 1")).containsExactly(2L);
    Leftovers.assertNone(lake);
  }

  @Test
  void aTaskThatIsRunAgainAddsAndLeavesNothingTwice() {
    lake.sql("CREATE TABLE ${ns}.t (id bigint, ts timestamp) USING iceberg");
    lake.spark().conf().set(THRESHOLD, 0);
    in.row("a.parquet", MILLIS, 1L, 1000L);
    in.row("b.parquet", MILLIS, 2L, 1000L);
    Hooks.beforeWrite(".entries", 1, FaultsTest::fail);

    assertCounts(in.register("on_incompatible => 'rewrite'", "retry_count => 0"), "rewritten=2");

    assertThat(in.ids()).containsExactly(1L, 2L);
    Leftovers.assertNone(lake);
  }

  @Test
  void cancellingTheJobGroupEndsTheCall() {
    in.withTable("").copies("%d.parquet", 4);
    lake.spark().conf().set(THRESHOLD, 0);
    context.setJobGroup("landing", "a test", true);
    Semaphore callEnded = new Semaphore(0);
    Hooks.beforeRead(
        ".parquet",
        4,
        () -> {
          context.cancelJobGroup("landing");
          callEnded.acquireUninterruptibly();
        });

    try {
      lake.refused(call(), "CALVE_CANCELLED");
    } finally {
      callEnded.release(4);
    }

    assertThat(lake.table("t").snapshots()).isEmpty();
  }

  @Test
  void interruptingTheCallerEndsTheCallAndItsJob() throws InterruptedException {
    in.withTable("").copies("%d.parquet", 1);
    lake.spark().conf().set(THRESHOLD, 0);
    Thread caller = Thread.currentThread();
    CountDownLatch jobEnded = new CountDownLatch(1);
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onJobEnd(SparkListenerJobEnd job) {
            if (!job.jobResult().toString().equals("JobSucceeded")) {
              jobEnded.countDown();
            }
          }
        };
    context.addSparkListener(listener);
    Semaphore released = new Semaphore(0);
    Hooks.beforeRead(
        ".parquet",
        1,
        () -> {
          caller.interrupt();
          released.acquireUninterruptibly();
        });

    try {
      lake.refused(call(), "CALVE_CANCELLED");
      assertThat(Thread.interrupted()).isTrue();
      assertThat(jobEnded.await(1, TimeUnit.MINUTES)).isTrue();
    } finally {
      released.release();
      context.removeSparkListener(listener);
    }
  }
}
