package io.calve.register;

import io.calve.catalog.Attempts;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.IntFunction;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.spark.SparkException;

/**
 * Tells the failures that are worth another attempt from the rest, and gives those their codes.
 *
 * @param ledgerWasReplaced asked only where the ledger seems lost
 */
record RegisterRetries(RegisterArguments arguments, BooleanSupplier ledgerWasReplaced) {
  /** Runs an attempt until it succeeds, as the call and these table properties allow. */
  <T> T run(Map<String, String> table, IntFunction<T> attempt) {
    return Attempts.of(table)
        .withRetries(arguments.retries(table))
        .run(attempt, this::isPassing, this::exhausted);
  }

  private boolean isPassing(Exception failure) {
    if (failure instanceof CommitStateUnknownException) {
      throw ErrorCode.COMMIT_STATE_UNKNOWN.exception(
          failure,
          "Cannot register files into %s: the catalog did not say whether the commit landed (%s)."
              + " Nothing was deleted. Call again: no file is added twice.",
          arguments.table(),
          Failures.describe(failure));
    }
    if (isCancellation(failure)) {
      throw ErrorCode.CANCELLED.exception(
          failure,
          "Cannot register files into %s: the call was cancelled. Nothing was changed.",
          arguments.table());
    }
    CalveException coded = ExceptionUtils.throwableOfType(failure, CalveException.class);
    return coded == null
        ? isLostRace(failure) || isStorageError(failure)
        : ErrorCode.LEDGER_LOST.isCodeOf(coded) && ledgerWasReplaced.getAsBoolean();
  }

  private RuntimeException exhausted(Exception last, int attempts) {
    boolean lostRace =
        isLostRace(last) || ExceptionUtils.indexOfType(last, CalveException.class) >= 0;
    return (lostRace ? ErrorCode.COMMIT_CONFLICT : ErrorCode.STORAGE_FAILURE)
        .exception(
            last,
            "Cannot register files into %s: %s, and retry_count is %d (%s). Nothing was changed."
                + " Call again.",
            arguments.table(),
            lostRace ? "other writers committed first" : "storage failed",
            attempts - 1,
            Failures.describe(last));
  }

  private static boolean isLostRace(Exception failure) {
    return failure instanceof CommitFailedException || failure instanceof AlreadyExistsException;
  }

  private static boolean isCancellation(Exception failure) {
    return ExceptionUtils.indexOfType(failure, InterruptedException.class) >= 0
        || (failure instanceof SparkException
            && String.valueOf(failure.getMessage()).matches("(?s).*Job \\d+ cancelled.*"));
  }

  // The AWS client wraps a throttled or failed request in no IOException.
  private static boolean isStorageError(Exception failure) {
    return ExceptionUtils.getThrowableList(failure).stream()
        .anyMatch(
            cause ->
                cause instanceof IOException
                    || cause instanceof UncheckedIOException
                    || cause.getClass().getName().contains(".awssdk."));
  }
}
