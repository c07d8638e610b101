package io.calve.it.safety;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.calve.it.support.Sweep;
import io.calve.work.Jobs;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Forces the work into Spark jobs, and fails their tasks at each step so that Spark retries. */
@Sweep
class RetriedTasksTest {
  private static final Set<String> WITH_JOBS =
      Set.of("register again", "register with a rewrite", "detach", "expire");
  private static final int QUICK_STEPS = 4;

  @TestFactory
  Stream<DynamicTest> aRetriedTaskDoublesNoRowAndLosesNone() {
    return Scenario.all().stream()
        .filter(scenario -> WITH_JOBS.contains(scenario.name()))
        .map(scenario -> dynamicTest("tasks, " + scenario.name(), () -> sweep(scenario)))
        .filter(test -> Trials.isChosen(test.getDisplayName()));
  }

  private static void sweep(Scenario scenario) {
    World world = World.fresh(World.Kind.JDBC);
    Trials trials = new Trials("tasks, " + scenario.name());
    Scenario inJobs =
        new Scenario(
            scenario.name(),
            scenario.setUp().andThen(w -> w.spark().conf().set(Jobs.THRESHOLD_SETTING, 0)),
            scenario.call(),
            scenario.rows(),
            scenario.refusalsOnceDone());
    try (Leaks leaks = new Leaks()) {
      FaultSweep sweep = new FaultSweep(world, inJobs, trials);
      AtomicInteger steps = new AtomicInteger();
      sweep.run(
          step -> {
            steps.addAndGet(inFirstAttempt() ? 1 : 0);
            return Fault.NONE;
          },
          leaks);
      int stride = Trials.FULL ? 1 : Math.max(1, steps.get() / QUICK_STEPS);
      for (int number = steps.get() - 1; number >= 0; number -= stride) {
        for (Fault fault :
            Trials.FULL ? List.of(Fault.BEFORE, Fault.AFTER) : List.of(Fault.AFTER)) {
          Function<Step, Fault> faults = failTask(number, fault, trials);
          trials.run(
              "%s at task step %d".formatted(fault, number),
              () -> sweep.run(faults, leaks).assertSucceeded());
        }
      }
    } finally {
      world.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }
    trials.assertAllPassed();
    trials.assertSaw("retried by Spark");
  }

  /** From that step on nothing works for the attempt, as when its executor has lost its network. */
  private static Function<Step, Fault> failTask(int number, Fault fault, Trials trials) {
    AtomicInteger count = new AtomicInteger();
    long[] doomed = {-1, -1};
    return step -> {
      TaskContext task = TaskContext.get();
      synchronized (doomed) {
        if (task == null) {
          return Fault.NONE;
        } else if (task.attemptNumber() > 0 && doomed[1] < 0) {
          doomed[1] = task.taskAttemptId();
          trials.tally("retried by Spark");
        } else if (inFirstAttempt() && count.getAndIncrement() == number) {
          doomed[0] = task.taskAttemptId();
          return fault;
        }
        return doomed[0] == task.taskAttemptId() ? Fault.BEFORE : Fault.NONE;
      }
    };
  }

  private static boolean inFirstAttempt() {
    return TaskContext.get() != null && TaskContext.get().attemptNumber() == 0;
  }
}
