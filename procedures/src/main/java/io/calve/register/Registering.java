package io.calve.register;

import io.calve.catalog.Attempts;
import io.calve.catalog.CatalogError;
import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import io.calve.error.CommonError;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.intake.IntakeError;
import io.calve.intake.OnIncompatible;
import io.calve.intake.Rejections;
import io.calve.intake.Tally;
import io.calve.intake.Uncommitted;
import io.calve.ledger.LedgerError;
import io.calve.register.RegisterFiles.Rejected;
import io.calve.register.RegisterFiles.Result;
import io.calve.text.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.spark.SparkException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One call: plans, commits, and tries again, keeping the plan for as long as it holds. */
final class Registering {
  private final Catalogs catalogs;
  private final Request request;
  private final String what;
  private @Nullable Uncommitted uncommitted;
  private @Nullable TableState state;
  private @Nullable Plan plan;

  Registering(Catalogs catalogs, Request request) {
    this.catalogs = catalogs;
    this.request = request;
    this.what = "register files into " + request.table();
  }

  Result run() {
    try {
      for (int attempt = 0; ; attempt++) {
        try {
          return attempt();
        } catch (Exception e) { // SparkException is checked, and thrown undeclared.
          requireRetry(e, attempt);
          Attempts.pause(attempt);
        }
      }
    } finally {
      abandonPlan();
    }
  }

  private Result attempt() {
    boolean isCurrent = plan != null && catchUp(plan);
    Plan ready = isCurrent && plan != null ? plan : newPlan();
    Rejections rejections = ready.tally().rejections();
    if (request.dryRun()) {
      return result(ready, null);
    }
    if (rejections.count() > 0 && request.onIncompatible() != OnIncompatible.SKIP) {
      throw refusal(rejections);
    }
    boolean addsFiles = !ready.tally().manifests().isEmpty();
    if (!addsFiles && !ready.creates()) {
      recordFoundFiles(ready);
      return result(ready, null);
    }
    // Planning may have taken long. A commit on a stale version would only waste an attempt.
    if (!isCurrent && ready.target().exists() && !catchUp(ready)) {
      throw new CommitFailedException("The table changed while the files were checked");
    }
    return result(ready, commit(ready));
  }

  private Plan newPlan() {
    abandonPlan();
    Target target = Target.findOrStandIn(catalogs, request);
    Uncommitted files = new Uncommitted(target.io());
    uncommitted = files;
    TableState table = new TableState(catalogs.spark(), request, target, files);
    state = table;
    plan = new Planner(catalogs, request).plan(target, table.branch(), table.known(), files);
    return plan;
  }

  /** Moves on to the table's present version, and tells whether the plan is still right for it. */
  private boolean catchUp(Plan made) {
    state = Objects.requireNonNull(state).refreshed();
    if (state == null || !state.admits(made)) {
      abandonPlan();
    }
    return plan != null;
  }

  private @Nullable Long commit(Plan ready) {
    TableState table = Objects.requireNonNull(state);
    Target target = ready.target().exists() ? table.target() : ready.target();
    return new Commit(catalogs, request.table(), ready, target, table.ledger(target))
        .run(Objects.requireNonNull(uncommitted));
  }

  /**
   * Files that add_files or a writer brought are known from manifests, which expire. If this commit
   * fails, the result still stands, and the next call records them.
   */
  private void recordFoundFiles(Plan ready) {
    if (ready.tally().foundUnrecorded()) {
      try {
        commit(ready);
      } catch (CalveException e) {
        throw e;
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(Registering.class)
            .info("The ledger of {} was not updated: {}", request.table(), Failures.describe(e));
      }
    }
  }

  private void abandonPlan() {
    plan = null;
    state = null;
    if (uncommitted != null) {
      uncommitted.discard();
    }
  }

  /** Returns if another attempt may succeed and is allowed. Otherwise throws the coded error. */
  private void requireRetry(Exception failure, int attempt) {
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
            : LedgerError.LEDGER_LOST.isCodeOf(coded) && rivalReplacedLedger();
    if (!lostRace && (coded != null || !isStorageError(failure))) {
      throw Failures.coded(what, failure);
    }
    if (attempt >= request.retryCount()) {
      throw (lostRace ? CatalogError.COMMIT_CONFLICT : CommonError.STORAGE_FAILURE)
          .exception(
              failure,
              "Cannot %s: %s, and retry_count is %d (%s). Nothing was changed. Call again.",
              what,
              lostRace ? "other writers committed first" : "storage failed",
              request.retryCount(),
              Failures.describe(failure));
    }
  }

  // A rival's commit deletes the ledger files that it has merged.
  private boolean rivalReplacedLedger() {
    boolean replaced = state != null && state.ledgerWasReplaced();
    abandonPlan();
    return replaced;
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

  private CalveException refusal(Rejections rejections) {
    return IntakeError.INCOMPATIBLE_FILES.exception(
        "Cannot register %s into %s, so nothing was changed. To register the rest, pass"
            + " on_incompatible => 'skip'.%s",
        Sizes.files(rejections.count()), request.table(), rejections.describe());
  }

  private Result result(Plan done, @Nullable Long snapshotId) {
    Tally tally = done.tally();
    List<Rejected> rejected =
        tally.rejections().first().entrySet().stream()
            .map(
                file ->
                    new Rejected(
                        file.getKey(),
                        Secrets.redact(file.getValue().text()),
                        file.getValue().incomplete()))
            .toList();
    return new Result(
        tally.addedFiles(),
        tally.records(),
        tally.addedBytes(),
        tally.rewrittenFiles(),
        tally.alreadyRegistered(),
        tally.ignored(),
        tally.rejections().count(),
        snapshotId,
        rejected,
        Notes.all(request, done).stream().map(Secrets::redact).toList());
  }
}
