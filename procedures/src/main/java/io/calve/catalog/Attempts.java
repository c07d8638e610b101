package io.calve.catalog;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.work.Threads;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.Tasks;

/**
 * The one retry loop: repeats a plan and its commit after a lost race, as often and as slowly as
 * the table's {@code commit.retry.*} properties say. {@link TableHandle#retrying} is the short way
 * in.
 */
public record Attempts(Map<String, String> properties) {
  // For a table that sets none. Iceberg's four retries are too few where a namespace is copied
  // while its tables are written, or where several copies pin one source at once.
  private static final int RETRIES = 10;
  private static final long FIRST_WAIT_MILLIS = 50;
  private static final long LONGEST_WAIT_MILLIS = 1000;

  /** As these table properties say. A table that does not exist yet may give none. */
  public static Attempts of(Map<String, String> tableProperties) {
    return new Attempts(tableProperties);
  }

  /** With a number of further attempts that the user gave for this call. */
  public Attempts withRetries(int retries) {
    Map<String, String> changed = new HashMap<>(properties);
    changed.put(TableProperties.COMMIT_NUM_RETRIES, Integer.toString(retries));
    return new Attempts(changed);
  }

  /** With so many further attempts, unless the table sets their number. */
  public Attempts unlessSet(int retries) {
    return properties.containsKey(TableProperties.COMMIT_NUM_RETRIES) ? this : withRetries(retries);
  }

  /**
   * Runs {@code attempt}, given its number from zero, until it does not throw Iceberg's
   * CommitFailedException. Each one must start again from the table's present state.
   *
   * @param what completes "Cannot ...", such as "pin prod.orders"
   */
  public <T> T commit(String what, IntFunction<T> attempt) {
    return run(
        what,
        attempt,
        CommitFailedException.class::isInstance,
        (last, attempts) ->
            ErrorCode.COMMIT_CONFLICT.exception(
                last,
                "Cannot %s: other writers committed first in all %d attempts (%s). Call again,"
                    + " or raise the table property %s.",
                what,
                attempts,
                Failures.describe(last),
                TableProperties.COMMIT_NUM_RETRIES));
  }

  /**
   * {@link #commit} for a plan that outlives a lost race. An attempt gives nothing if the plan no
   * longer fits the table, which is a lost race for the loop that made the plan.
   *
   * @param outdated what that loop's failure says
   */
  public <T> T commitPlan(String what, String outdated, IntFunction<Optional<T>> attempt) {
    return commit(what, attempt).orElseThrow(() -> new CommitFailedException("%s", outdated));
  }

  /**
   * The same loop for a caller that has its own idea of a passing failure.
   *
   * @param isPassing asked once for each failure; one that is not passing is thrown as it came
   * @param exhausted the error to throw, given the last failure and the number of attempts made
   */
  public <T> T run(
      String what,
      IntFunction<T> attempt,
      Predicate<Exception> isPassing,
      BiFunction<Exception, Integer, RuntimeException> exhausted) {
    AtomicInteger made = new AtomicInteger();
    AtomicReference<T> result = new AtomicReference<>();
    try {
      loop()
          .run(
              only -> {
                try {
                  result.set(attempt.apply(made.getAndIncrement()));
                } catch (CommitStateUnknownException e) {
                  throw new FinalFailure(unknown(what, e));
                } catch (Exception e) { // SparkException is checked, and thrown undeclared.
                  if (isPassing.test(e)) {
                    throw new PassingFailure(e);
                  }
                  throw new FinalFailure(e);
                }
              });
    } catch (PassingFailure e) {
      throw exhausted.apply(e.failure, made.get());
    } catch (FinalFailure e) {
      ExceptionUtils.rethrow(Objects.requireNonNull(e.getCause()));
    } catch (RuntimeException e) {
      Threads.checkCancelled();
      throw e;
    }
    return Objects.requireNonNull(result.get());
  }

  /** The error for a commit that may or may not have landed. */
  public static CalveException unknown(String what, CommitStateUnknownException failure) {
    return ErrorCode.COMMIT_STATE_UNKNOWN.exception(
        failure,
        "Cannot %s: the catalog did not say whether the commit landed (%s). Nothing was"
            + " deleted. Call again to finish: nothing is done twice.",
        what,
        Failures.describe(failure));
  }

  private Tasks.Builder<Integer> loop() {
    // Tasks varies a wait by a tenth only, which keeps rivals that started together in step.
    long firstWait = ThreadLocalRandom.current().nextLong(FIRST_WAIT_MILLIS / 2, FIRST_WAIT_MILLIS);
    long shortest = number(TableProperties.COMMIT_MIN_RETRY_WAIT_MS, firstWait);
    return Tasks.range(1)
        .retry(
            (int)
                Math.min(
                    Integer.MAX_VALUE - 1, number(TableProperties.COMMIT_NUM_RETRIES, RETRIES)))
        .exponentialBackoff(
            shortest,
            number(
                TableProperties.COMMIT_MAX_RETRY_WAIT_MS, Math.max(shortest, LONGEST_WAIT_MILLIS)),
            number(
                TableProperties.COMMIT_TOTAL_RETRY_TIME_MS,
                TableProperties.COMMIT_TOTAL_RETRY_TIME_MS_DEFAULT),
            2.0)
        .onlyRetryOn(PassingFailure.class);
  }

  private long number(String property, long otherwise) {
    return PropertyUtil.propertyAsLong(properties, property, otherwise);
  }

  /** What Tasks logs before it waits: one line, with no credential and no stack trace. */
  private static final class PassingFailure extends RuntimeException {
    private final Exception failure;

    PassingFailure(Exception failure) {
      super(Failures.describe(failure), null, false, false);
      this.failure = failure;
    }
  }

  /** Carries a failure past Tasks, which would wrap a checked one. */
  private static final class FinalFailure extends RuntimeException {

    FinalFailure(Exception failure) {
      super(null, failure, false, false);
    }
  }
}
