package io.calve.sink;

import io.calve.CalveActions;
import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Secrets;
import io.calve.register.RegisterFiles;
import io.calve.register.RegisterFiles.Result;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.iceberg.PartitionSpec;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Commits the good files of a batch together, and finds out which are the bad ones.
 *
 * @param partitioning null if the user gave none
 * @param skipsChanged whether a changed file only gets a warning
 */
record BatchCommit(
    SparkSession spark,
    TableName table,
    Consumer<RegisterFiles> schema,
    @Nullable Consumer<RegisterFiles> partitioning,
    Consumer<RegisterFiles> options,
    boolean skipsChanged,
    int retryCount) {
  /** The codes that one unreadable file can cause. All others concern the table. */
  private static final Set<String> MAY_BE_ONE_FILE =
      Set.of(ErrorCode.STORAGE_FAILURE.code(), ErrorCode.CALL_FAILED.code());

  /** After this many failures in a row it is the storage that is down, and not a few files. */
  private static final int MOST_FRUITLESS_PROBES = 128;

  /** Settles every path, or throws the error of those that are still open. */
  void register(Collection<String> paths, BatchOutcome outcome) {
    SparkSession.setActiveSession(spark);
    try {
      commit(paths, outcome);
    } catch (CalveException error) {
      List<String> suspects = outcome.open(paths);
      if (suspects.size() == 1 || !MAY_BE_ONE_FILE.contains(error.code())) {
        throw error;
      }
      failUnreadable(suspects, outcome);
      if (outcome.open(paths).size() == suspects.size()) {
        throw error;
      }
      commit(paths, outcome);
    }
  }

  private void commit(Collection<String> paths, BatchOutcome outcome) {
    Result first = null;
    for (List<String> open = outcome.open(paths); !open.isEmpty(); open = outcome.open(open)) {
      Result result = execute(open);
      first = first == null ? result : first;
      for (RegisterFiles.Rejected file : result.rejected()) {
        if (file.changed() && skipsChanged) {
          LoggerFactory.getLogger(IcebergSink.class)
              .warn("Skipped {}: {}", Secrets.redact(file.path()), file.reason());
          outcome.succeed(List.of(file.path()), first);
          continue;
        }
        ErrorCode code = file.incomplete() ? ErrorCode.FILE_INCOMPLETE : ErrorCode.FILE_REJECTED;
        outcome.fail(
            List.of(file.path()),
            code.exception("Cannot register %s into %s: %s", file.path(), table, file.reason()));
      }
      List<String> rest = outcome.open(open);
      long good =
          result.addedFilesCount()
              + result.rewrittenFilesCount()
              + result.alreadyRegisteredCount()
              + result.ignoredFilesCount();
      // A result names only so many rejected files, each under one of its spellings. Until the
      // counts agree the rest is asked about again, which commits nothing more.
      if (result.rejectedFilesCount() == 0 || good == rest.size()) {
        outcome.succeed(rest, first);
      } else if (rest.size() == open.size()) {
        throw new IllegalStateException("A file was rejected that was not handed over");
      }
    }
  }

  private Result execute(List<String> paths) {
    // After a commit in doubt, the next attempt finds out whether it landed.
    return Attempts.of(Map.of())
        .withRetries(retryCount)
        .run(
            "register the batch",
            attempt -> action().files(paths).retryCount(retryCount).execute(),
            e ->
                e instanceof CalveException error && ErrorCode.COMMIT_STATE_UNKNOWN.isCodeOf(error),
            (last, attempts) -> (CalveException) last);
  }

  /** Halves the files with dry runs, so that the readable ones can still go in as one commit. */
  private void failUnreadable(List<String> suspects, BatchOutcome outcome) {
    Deque<List<String>> groups = new ArrayDeque<>(List.of(suspects));
    int fruitless = 0;
    while (!groups.isEmpty()) {
      List<String> group = groups.poll();
      RegisterFiles probe = action().files(group).retryCount(0).dryRun(true);
      try {
        probe.execute();
        fruitless = 0;
      } catch (CalveException error) {
        if (++fruitless > MOST_FRUITLESS_PROBES) {
          outcome.fail(group, error);
          groups.forEach(unprobed -> outcome.fail(unprobed, error));
          return;
        } else if (group.size() == 1) {
          outcome.fail(group, error);
        } else {
          groups.add(group.subList(0, group.size() / 2));
          groups.add(group.subList(group.size() / 2, group.size()));
        }
      }
    }
  }

  private RegisterFiles action() {
    RegisterFiles action =
        CalveActions.get(spark).registerFiles(table.toString()).skipRejected(true);
    options.accept(action);
    schema.accept(action);
    if (partitioning != null) {
      partitioning.accept(action);
    } else if (Catalogs.of(spark, null).find(table).isEmpty()) {
      // Left to itself, the action would partition a new table by its first batch's folders.
      action.partitionedBy(PartitionSpec.unpartitioned());
    }
    return action;
  }

  /** What has become of the files of one batch so far. */
  static final class BatchOutcome {
    private final Map<String, Result> registered = new HashMap<>();
    private final Map<String, CalveException> failed = new LinkedHashMap<>();

    void succeed(Collection<String> paths, Result result) {
      paths.forEach(path -> registered.put(path, result));
    }

    void fail(Collection<String> paths, CalveException error) {
      paths.forEach(path -> failed.put(path, error));
    }

    /** Those of the paths that have neither succeeded nor failed. */
    List<String> open(Collection<String> paths) {
      return paths.stream()
          .filter(path -> !registered.containsKey(path) && !failed.containsKey(path))
          .toList();
    }

    /** Each error once, however many files it concerns. */
    List<CalveException> errors() {
      return failed.values().stream().distinct().toList();
    }

    void complete(String path, CompletableFuture<Result> future) {
      Result result = registered.get(path);
      if (result != null) {
        future.complete(result);
      } else {
        future.completeExceptionally(Objects.requireNonNull(failed.get(path)));
      }
    }
  }
}
