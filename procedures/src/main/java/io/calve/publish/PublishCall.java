package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.publish.PublishSnapshotTable.Result;
import io.calve.transaction.JointCommit;
import io.calve.transaction.TableTransaction;
import io.calve.work.Progress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Publishes one table or many. Every table is planned before any is written to, every file is
 * written before the first commit, and the commits then go together. New tables come last, since no
 * catalog creates one in a transaction.
 */
final class PublishCall {
  private final List<String> key;
  private final @Nullable String branch;
  private final boolean dryRun;
  private final List<Publishing> pending = new ArrayList<>();
  private final List<NewTable> created = new ArrayList<>();
  private final Map<TableName, Supplier<Result>> outcomes = new HashMap<>();
  private final List<CalveException> refusals = new ArrayList<>();
  private boolean hasCommitted;

  PublishCall(List<String> key, @Nullable String branch, boolean dryRun) {
    this.key = key;
    this.branch = branch;
    this.dryRun = dryRun;
  }

  /**
   * Fails if nothing has changed yet.
   *
   * @return for each table its result, or the failure that came after another's commit
   */
  Map<TableName, Supplier<Result>> run(
      String what, List<TableHandle> copies, List<NewTable> newTables) {
    try {
      copies.forEach(copy -> checking(copy, () -> add(copy)));
      newTables.forEach(table -> checking(table.table(), () -> add(table)));
      refuseIfAnyWas(what);
      if (!pending.isEmpty()) {
        requireOneChangeEach();
      }
      if (dryRun) {
        pending.forEach(each -> done(each.copy(), each.planned(true)));
        created.forEach(each -> done(each.table(), each.planned()));
      } else {
        commit(what);
      }
      return outcomes;
    } finally {
      pending.forEach(Publishing::close);
      created.forEach(NewTable::close);
    }
  }

  private void add(TableHandle copy) {
    Publishing publishing = new Publishing(copy, key, branch);
    pending.add(publishing);
    publishing.source().attempts().commit("publish " + copy.name(), attempt -> replan(publishing));
  }

  private void add(NewTable table) {
    table.check(branch);
    created.add(table);
  }

  private boolean replan(Publishing each) {
    each.plan();
    if (each.changesNothing()) {
      done(each.copy(), each.planned(dryRun));
      pending.remove(each);
      each.close();
    }
    return true;
  }

  private void commit(String what) {
    try {
      created.forEach(NewTable::write);
      if (!pending.isEmpty()) {
        pending.get(0).source().attempts().commit(what, this::attempt);
      }
      while (!created.isEmpty()) {
        done(created.get(0).table(), created.get(0).commit());
        created.remove(0).close();
        hasCommitted = true;
      }
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      CalveException failure = Failures.coded(what, e);
      if (!hasCommitted) {
        throw failure;
      }
      Stream.concat(pending.stream().map(Publishing::copy), created.stream().map(NewTable::table))
          .forEach(
              table ->
                  outcomes.put(
                      table.name(),
                      () -> {
                        throw failure;
                      }));
    }
  }

  private boolean attempt(int number) {
    if (number > 0) {
      List.copyOf(pending).forEach(this::replan);
    }
    pending.forEach(Publishing::write);
    Map<Publishing, Publishing.Staged> staged = new LinkedHashMap<>();
    try {
      Map<TableTransaction, TableMetadata> changes = new LinkedHashMap<>();
      for (Publishing each : pending) {
        Publishing.Staged commit = each.stage();
        staged.put(each, commit);
        changes.put(commit.transaction(), commit.updated());
      }
      created.forEach(NewTable::requireFreeName);
      JointCommit.run(changes);
      return true;
    } finally {
      staged.forEach(this::finish);
    }
  }

  private void finish(Publishing each, Publishing.Staged staged) {
    if (staged.transaction().hasLanded()) {
      hasCommitted = true;
      done(each.copy(), staged.finish().get());
      pending.remove(each);
      each.close();
    }
    staged.transaction().close();
  }

  /** The plan of the second would not hold after the first one's commit. */
  private void requireOneChangeEach() {
    Map<String, TableName> touched = new HashMap<>();
    for (Publishing each : pending) {
      for (TableHandle table : List.of(each.copy(), each.source())) {
        TableName other =
            touched.put(table.metadata().location() + table.uuid(), each.copy().name());
        if (other != null) {
          throw ErrorCode.INVALID_ARGUMENT.exception(
              "Cannot publish %s and %s in one call: both involve %s. Nothing was changed. Publish one after the other.",
              other, each.copy().name(), table.name());
        }
      }
    }
  }

  private void checking(TableHandle table, Runnable step) {
    try {
      Progress.phase("plan to publish " + table.name());
      step.run();
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      Failures.rethrowIfCancelled(e);
      refusals.add(Failures.coded("publish " + table.name(), e));
    }
  }

  private void refuseIfAnyWas(String what) {
    if (refusals.size() > 1) {
      CalveException first = refusals.get(0);
      throw Stream.of(ErrorCode.values())
          .filter(code -> code.isCodeOf(first))
          .findFirst()
          .orElseThrow()
          .exception(
              "Cannot %s, and nothing was changed. Mend these and call again:%s",
              what,
              refusals.stream()
                  .map(each -> "\n- " + each.getMessage())
                  .collect(Collectors.joining()));
    } else if (!refusals.isEmpty()) {
      throw refusals.get(0);
    }
  }

  private void done(TableHandle table, Result result) {
    outcomes.put(table.name(), () -> result);
  }
}
