package io.calve.it.safety;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;

/** Where the faulty storage and catalogs announce each step, and learn what is to become of it. */
final class Steps {
  /** No handler of exceptions sees it, and a finally block can no longer reach anything. */
  static final class Death extends Error {
    private static final long serialVersionUID = 1L;
  }

  /** Decides the fate of steps, and lets none happen after a death. */
  private static final class Director {
    private final Function<Step, Fault> decide;
    private volatile boolean dead;

    Director(Function<Step, Fault> decide) {
      this.decide = decide;
    }

    Fault begin(Step step) {
      Fault fault = dead ? Fault.DEATH : decide.apply(step);
      if (fault == Fault.DEATH) {
        dead = true;
        throw new Death();
      }
      return fault;
    }
  }

  private static final Director NOBODY = new Director(step -> Fault.NONE);
  private static final ThreadLocal<Director> OF_THREAD = new ThreadLocal<>();
  private static volatile Director ofProcess = NOBODY;

  private Steps() {}

  static Fault begin(Step step) {
    return Objects.requireNonNullElse(OF_THREAD.get(), ofProcess).begin(step);
  }

  /** Runs an action while {@code decide} is asked about the steps of all threads. */
  static <T> T directed(Function<Step, Fault> decide, Supplier<T> action) {
    ofProcess = new Director(decide);
    try {
      return action.get();
    } finally {
      ofProcess = NOBODY;
    }
  }

  /** The same for the steps of this thread alone, so that other worlds can run beside it. */
  static <T> T directedHere(Function<Step, Fault> decide, Supplier<T> action) {
    Director before = OF_THREAD.get();
    OF_THREAD.set(new Director(decide));
    try {
      return action.get();
    } finally {
      OF_THREAD.set(before);
    }
  }

  /** Gives one fault to the step with this number, from zero. */
  static Function<Step, Fault> at(int number, Fault fault) {
    AtomicInteger count = new AtomicInteger();
    return step -> count.getAndIncrement() == number ? fault : Fault.NONE;
  }

  static List<Step> of(Runnable action) {
    List<Step> steps = Collections.synchronizedList(new ArrayList<>());
    return directed(
        step -> {
          steps.add(step);
          return Fault.NONE;
        },
        () -> {
          action.run();
          return List.copyOf(steps);
        });
  }

  /** Runs what is not the work of the process under test: a server's, or a check's. */
  static <T> T unseen(Supplier<T> action) {
    return directedHere(step -> Fault.NONE, action);
  }
}
