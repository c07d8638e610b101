package io.calve.job;

import io.calve.text.Sizes;
import io.calve.work.Jobs;
import io.calve.work.Progress;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkStatusTracker;
import org.apache.spark.sql.SparkSession;

/** Tells on stderr how far a call has come, once it has lasted a while. */
final class ProgressLines {
  private static final long FIRST_SECONDS = 5;
  private static final long EVERY_SECONDS = 10;

  private ProgressLines() {}

  static <T> T during(SparkSession spark, Terminal terminal, Supplier<T> call) {
    Progress progress = new Progress();
    ScheduledExecutorService clock = Executors.newSingleThreadScheduledExecutor();
    ScheduledFuture<?> lines =
        clock.scheduleAtFixedRate(
            () -> tell(progress, spark, terminal), FIRST_SECONDS, EVERY_SECONDS, TimeUnit.SECONDS);
    try {
      return progress.watch(call);
    } finally {
      lines.cancel(false);
      clock.shutdown();
    }
  }

  private static void tell(Progress progress, SparkSession spark, Terminal terminal) {
    List<String> parts = progress.describe();
    if (parts.isEmpty()) {
      return;
    }
    JavaSparkStatusTracker status = Jobs.of(spark).context().statusTracker();
    IntStream.of(status.getActiveStageIds())
        .mapToObj(status::getStageInfo)
        .filter(Objects::nonNull)
        .findFirst()
        .ifPresent(
            stage ->
                parts.add(
                    stage.numCompletedTasks()
                        + " of "
                        + Sizes.count(stage.numTasks(), "task")
                        + " done"));
    terminal.tell("Working: " + PlainValues.text(String.join("; ", parts)));
  }
}
