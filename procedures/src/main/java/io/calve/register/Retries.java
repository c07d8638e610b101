package io.calve.register;

import io.calve.catalog.CatalogError;
import io.calve.error.CalveException;
import io.calve.error.CommonError;
import io.calve.error.Failures;
import io.calve.ledger.LedgerError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.BooleanSupplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.spark.SparkException;

/** Tells the failures that are worth another attempt from the rest, and gives those their codes. */
final class Retries {
  private Retries() {}

  /**
   * Returns if another attempt may succeed and is allowed. Otherwise throws the coded error.
   *
   * @param what completes "Cannot ..."
   * @param ledgerWasReplaced asked only where the ledger seems lost
   */
  static void require(
      String what,
      int retryCount,
      int attempt,
      Exception failure,
      BooleanSupplier ledgerWasReplaced) {
    if (failure instanceof CommitStateUnknownException) {
      throw CatalogError.COMMIT_STATE_UNKNOWN.exception(
          failure,
          "Cannot %s: the catalog did not say whether the commit landed (%s). Nothing was deleted."
              + " Call again: no file is added twice.",
          what,
          Failures.describe(failure));
    }
    if (isCancellation(failure)) {
      throw CommonError.CANCELLED.exception(
          failure, "Cannot %s: the call was cancelled. Nothing was changed.", what);
    }
    CalveException coded = ExceptionUtils.throwableOfType(failure, CalveException.class);
    boolean lostRace =
        coded == null
            ? failure instanceof CommitFailedException || failure instanceof AlreadyExistsException
            : LedgerError.LEDGER_LOST.isCodeOf(coded) && ledgerWasReplaced.getAsBoolean();
    if (!lostRace && (coded != null || !isStorageError(failure))) {
      throw Failures.coded(what, failure);
    }
    if (attempt >= retryCount) {
      throw (lostRace ? CatalogError.COMMIT_CONFLICT : CommonError.STORAGE_FAILURE)
          .exception(
              failure,
              "Cannot %s: %s, and retry_count is %d (%s). Nothing was changed. Call again.",
              what,
              lostRace ? "other writers committed first" : "storage failed",
              retryCount,
              Failures.describe(failure));
    }
  }

  private static boolean isCancellation(Exception failure) {
    return ExceptionUtils.indexOfType(failure, InterruptedException.class) >= 0
        || (failure instanceof SparkException
            && String.valueOf(failure.getMessage()).matches("(?s)Job \\d+ cancelled.*"));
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
