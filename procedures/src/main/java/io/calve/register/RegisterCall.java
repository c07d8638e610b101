package io.calve.register;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.CloudErrors;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.format.text.TextFormat;
import io.calve.ingest.IngestCounts;
import io.calve.ingest.RejectedFiles;
import io.calve.ingest.list.FileSource;
import io.calve.ledger.KnownFiles;
import io.calve.register.RegisterFiles.Rejected;
import io.calve.register.RegisterFiles.Result;
import io.calve.register.RegisterProcedures.OnIncompatible;
import io.calve.text.Sizes;
import io.calve.transaction.Staging;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** One call: plans, commits, and tries again, keeping the plan for as long as it holds. */
final class RegisterCall {
  private final Catalogs catalogs;
  private final RegisterArguments arguments;
  private final Staging staging;
  private @Nullable TargetTable table;
  private @Nullable RegisterPlan plan;

  RegisterCall(Catalogs catalogs, RegisterArguments arguments) {
    this.catalogs = catalogs;
    this.arguments = arguments;
    this.staging = Staging.in(catalogs);
  }

  Result run() {
    try {
      TargetTable first = retrying(Map.of(), number -> table());
      return retrying(
          first.metadata().properties(),
          number -> {
            if (number > 0 && plan == null) {
              startOver();
            }
            return attempt();
          });
    } finally {
      startOver();
    }
  }

  /** Runs an attempt until it succeeds, as the call and these table properties allow. */
  private <T> T retrying(Map<String, String> properties, IntFunction<T> attempt) {
    return Attempts.of(properties)
        .withRetries(arguments.retries(properties))
        .run("register files into " + arguments.table(), attempt, this::isPassing, this::exhausted);
  }

  private Result attempt() {
    RegisterPlan kept = plan != null && catchUp(plan) ? plan : null;
    RegisterPlan ready = kept == null ? newPlan() : kept;
    ready.counts().onlyText().ifPresent(this::refuseText);
    RejectedFiles rejections = ready.counts().rejections();
    if (arguments.dryRun()) {
      return result(ready, null);
    }
    if (ready.fatalRejections(arguments) > 0) {
      rejections.report();
      throw refusal(rejections);
    }
    if (!ready.needsSnapshot() && !ready.creates()) {
      recordFindings(ready);
      return result(ready, null);
    }
    // Planning may have taken long. A commit on a stale version would only waste an attempt.
    if (kept == null && ready.target().exists() && !catchUp(ready)) {
      throw new CommitFailedException("The table changed while the files were checked");
    }
    return result(ready, commit(ready));
  }

  private TargetTable table() {
    if (table == null) {
      table = TargetTable.findOrStandIn(catalogs, staging, arguments);
    }
    return table;
  }

  private RegisterPlan newPlan() {
    plan = new RegisterPlanner(arguments, table()).plan();
    return plan;
  }

  /** Moves on to the table's present version, and tells whether the plan is still right for it. */
  private boolean catchUp(RegisterPlan made) {
    TargetTable present = table().refreshed();
    if (present != null) {
      table = present;
    }
    boolean holds = present != null && made.holdsOn(present, arguments);
    if (!holds) {
      startOver();
    }
    return holds;
  }

  private @Nullable Long commit(RegisterPlan ready) {
    TargetTable version = ready.target().exists() ? table() : ready.target();
    return new LoadCommit(ready.changeFor(version), version).run();
  }

  /**
   * Records the files that only manifests know, which expire, and the new times of files that were
   * touched. If this commit fails, the result still stands, and the next call records them.
   */
  private void recordFindings(RegisterPlan ready) {
    if (ready.counts().foundUnrecorded() || !ready.changeFor(table()).entries().isEmpty()) {
      try {
        commit(ready);
      } catch (CalveException e) {
        throw e;
      } catch (RuntimeException e) {
        LoggerFactory.getLogger(RegisterCall.class)
            .info("The ledger of {} was not updated: {}", arguments.table(), Failures.describe(e));
      }
    }
  }

  private void startOver() {
    if (table != null) {
      table.discard();
    }
    staging.close();
    plan = null;
    table = null;
  }

  private boolean rivalReplacedLedger() {
    boolean replaced = table != null && table.ledgerWasReplaced();
    startOver();
    return replaced;
  }

  private void refuseText(String path) {
    throw ErrorCode.INVALID_ARGUMENT.exception(
        "Cannot register files into %s: the source has no Parquet, ORC or Avro, but text such as %s. To load that, pass format => '%s'.",
        arguments.table(), path, TextFormat.suggestedBy(path).orElseThrow());
  }

  private CalveException refusal(RejectedFiles rejections) {
    return ErrorCode.INCOMPATIBLE_FILES.exception(
        "Cannot register %s into %s, so nothing was changed. To register the rest, pass"
            + " on_incompatible => 'skip'.%s",
        Sizes.files(rejections.count()), arguments.table(), rejections.describe());
  }

  private Result result(RegisterPlan done, @Nullable Long snapshotId) {
    IngestCounts counts = done.counts();
    counts.rejections().report();
    List<Rejected> rejected = new ArrayList<>();
    counts
        .rejections()
        .first()
        .forEach(
            (path, why) ->
                rejected.add(
                    new Rejected(
                        path,
                        Secrets.redact(why.text()),
                        why.incomplete(),
                        done.corrections().rejected().contains(path))));
    return new Result(
        counts.addedFiles(),
        counts.records(),
        counts.addedBytes(),
        counts.rewrittenFiles(),
        counts.alreadyRegistered(),
        counts.ignored(),
        counts.rejections().count(),
        snapshotId,
        List.copyOf(rejected),
        RegisterNotes.all(arguments, done).stream().map(Secrets::redact).toList(),
        counts.replaced().size());
  }

  private boolean isPassing(Exception failure) {
    if (Failures.isCancellation(failure)) {
      throw ErrorCode.CANCELLED.exception(
          failure,
          "Cannot register files into %s: the call was cancelled. Nothing was changed.",
          arguments.table());
    }
    CalveException coded = ExceptionUtils.throwableOfType(failure, CalveException.class);
    return coded == null
        ? isLostRace(failure) || isStorageError(failure)
        : ErrorCode.LEDGER_LOST.isCodeOf(coded) && rivalReplacedLedger();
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

  // The AWS client wraps a throttled or failed request in no IOException.
  private static boolean isStorageError(Exception failure) {
    return !CloudErrors.isDenial(failure)
        && ExceptionUtils.getThrowableList(failure).stream()
            .anyMatch(
                cause ->
                    cause instanceof IOException
                        || cause instanceof UncheckedIOException
                        || cause.getClass().getName().contains(".awssdk."));
  }

  /**
   * The arguments of one call, parsed.
   *
   * @param retryCount null if the table's properties decide
   * @param skipRejected whether no single file may fail the call
   */
  record RegisterArguments(
      TableName table,
      List<FileSource> sources,
      TableShape shape,
      Map<String, String> properties,
      @Nullable String location,
      Map<String, String> partitionFilter,
      OnIncompatible onIncompatible,
      RegisterProcedures.ExtraColumns extraColumns,
      @Nullable String branch,
      @Nullable Integer retryCount,
      boolean dryRun,
      boolean force,
      boolean copyFiles,
      RegisterProcedures.OnChanged onChanged,
      boolean skipRejected) {
    private static final int RETRIES = 3;

    /** Further attempts after a lost race or a storage error, on a table with these properties. */
    int retries(Map<String, String> table) {
      return retryCount == null
          ? PropertyUtil.propertyAsInt(table, TableProperties.COMMIT_NUM_RETRIES, RETRIES)
          : retryCount;
    }

    /** Whether the call goes on without a file that is incompatible. */
    boolean skips() {
      return skipRejected || onIncompatible.skips();
    }

    /** The files that the call must not add to a table. */
    KnownFiles knownTo(TargetTable target) {
      if (!target.exists()) {
        return KnownFiles.NONE;
      }
      return (force
              ? target.ledger().liveOn(target.branch())
              : target.ledger().everHeld(target.branch()))
          .correctedElsewhere(Corrections.elsewhere(target).keySet());
    }
  }
}
