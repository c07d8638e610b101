package io.calve.catalog;

import io.calve.error.Failures;
import io.calve.work.Threads;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;

/** Repeats a plan and its commit after a lost race. */
public final class Attempts {
  private static final long FIRST_WAIT_MILLIS = 50;
  private static final int MOST_DOUBLINGS = 6;

  private Attempts() {}

  /**
   * Runs {@code attempt}, given its number from zero, until it does not throw Iceberg's
   * CommitFailedException. Each one must start again from the table's present state.
   *
   * @param what completes "Cannot ...", such as "pin prod.orders"
   */
  public static <T> T run(String what, int retries, IntFunction<T> attempt) {
    for (int number = 0; ; number++) {
      try {
        return attempt.apply(number);
      } catch (CommitStateUnknownException e) {
        throw CatalogError.COMMIT_STATE_UNKNOWN.exception(
            e,
            "Cannot %s: the catalog did not say whether the commit landed (%s). Nothing was"
                + " deleted. Call again to finish.",
            what,
            Failures.describe(e));
      } catch (CommitFailedException e) {
        if (number >= retries) {
          throw CatalogError.COMMIT_CONFLICT.exception(
              e,
              "Cannot %s: other writers committed first in all %d attempts (%s). Call again.",
              what,
              number + 1,
              Failures.describe(e));
        }
        pause(number);
      }
    }
  }

  /**
   * Commits, and takes a failure for a success if the table shows the commit: a client may have
   * lost the answer. If the table cannot be asked, throws Iceberg's CommitStateUnknownException.
   */
  public static void confirmed(Runnable commit, BooleanSupplier hasLanded) {
    try {
      commit.run();
    } catch (RuntimeException failure) {
      boolean landed;
      try {
        landed = hasLanded.getAsBoolean();
      } catch (RuntimeException unknown) {
        throw new CommitStateUnknownException(failure);
      }
      if (!landed) {
        throw failure;
      }
    }
  }

  /** Waits longer after each failed attempt, by a random part so that rivals drift apart. */
  public static void pause(int failedAttempt) {
    long most = FIRST_WAIT_MILLIS << Math.min(failedAttempt, MOST_DOUBLINGS);
    LockSupport.parkNanos(
        TimeUnit.MILLISECONDS.toNanos(ThreadLocalRandom.current().nextLong(most / 2, most)));
    Threads.checkCancelled();
  }
}
