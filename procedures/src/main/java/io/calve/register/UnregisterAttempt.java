package io.calve.register;

import io.calve.call.TableRunner;
import io.calve.catalog.TableFormat;
import io.calve.error.ErrorCode;
import io.calve.ingest.RejectedFiles;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ledger.Ledger;
import io.calve.ledger.Registration;
import io.calve.ledger.Segment;
import io.calve.reachability.RunReport;
import io.calve.register.UnregisterFiles.Result;
import io.calve.text.Sizes;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.jspecify.annotations.Nullable;

/** One attempt to undo a load: finds its rows on one version of the table, and commits. */
final class UnregisterAttempt {
  private static final Reason MIXED =
      Reason.of("The file's rows cannot be taken out: " + Corrections.MIXED);

  private final TargetTable target;
  private final LedgerQuery query;
  private final boolean branchIsGiven;
  private final String what;

  UnregisterAttempt(TargetTable target, LedgerQuery query, boolean branchIsGiven) {
    this.target = target;
    this.query = query;
    this.branchIsGiven = branchIsGiven;
    this.what = "unregister files of " + target.name();
  }

  Result run(boolean dryRun) {
    TableFormat.requireKnown(
        target.name(), target.metadata(), what, ErrorCode.UNSUPPORTED_TABLE_FORMAT);
    requireBranch();
    List<Registration> matching = select(target);
    requireMatch(matching);
    RowHolders holders = new RowHolders(target.loaded(), matching);
    Map<String, LoadedRows> rows = LoadedRows.on(holders, target.branch());

    List<Registration> forgotten = new ArrayList<>();
    Map<String, LoadedRows> removed = new HashMap<>();
    RejectedFiles mixed = new RejectedFiles();
    for (Registration entry : matching) {
      LoadedRows its = Objects.requireNonNull(rows.get(entry.key()));
      if (entry.forgotten() && its.files().isEmpty()) {
        continue;
      } else if (its.state() == LoadedRows.State.MIXED) {
        mixed.add(entry.key(), RunReport.UNKNOWN_SIZE, List.of(MIXED));
      } else if (!its.files().isEmpty()) {
        removed.put(entry.key(), its);
      }
      forgotten.add(entry.forgotten(true));
    }
    if (mixed.count() > 0) {
      throw ErrorCode.ROWS_MIXED.exception(
          "Cannot %s, so nothing was changed.%s", what, mixed.describe());
    }
    if (!removed.isEmpty()) {
      target.heldAgainst(what).ifPresent(ExceptionUtils::rethrow);
    }
    List<String> notes = notes(forgotten, removed.keySet(), dryRun);
    notes.addAll(otherBranches(holders, forgotten, removed.keySet()));
    Long snapshotId =
        dryRun || forgotten.isEmpty()
            ? null
            : commit(matching, forgotten, List.copyOf(removed.values()));
    long records = removed.values().stream().mapToLong(LoadedRows::records).sum();
    return new Result(removed.size(), records, snapshotId, forgotten.size(), List.copyOf(notes));
  }

  private @Nullable Long commit(
      List<Registration> matching, List<Registration> forgotten, List<LoadedRows> removed) {
    long id = target.operations().newSnapshotId();
    LoadCommit.LoadChange change =
        new LoadCommit.LoadChange(
            target.metadata().schema(),
            Map.of(),
            id,
            List.of(),
            removed,
            List.of(Segment.of(forgotten, null)));
    // Reading the manifests may have taken long, and appends since then do not matter.
    target
        .attempts()
        .commitPlan(
            what,
            "The table changed while the files were looked for",
            attempt -> {
              TargetTable now = target.refreshed();
              if (now == null
                  || !now.onlyGrewSince(target)
                  || !now.metadata().schema().sameSchema(change.schema())
                  || !(now.hasLedgerOf(target) || select(now).equals(matching))
                  || (!now.isSameVersion(target)
                      && !removed.isEmpty()
                      && now.heldAgainst(what).isPresent())) {
                return Optional.empty();
              }
              new LoadCommit(change, now).run();
              return Optional.of(now);
            });

    return removed.isEmpty() ? null : id;
  }

  private List<Registration> select(TargetTable version) {
    long limit = Jobs.of(target.spark()).setting(LedgerQuery.LIMIT_SETTING, LedgerQuery.LIMIT);
    return query.select(version.loaded(), limit, what);
  }

  private void requireBranch() {
    if (target.branchIsTag()
        || (branchIsGiven
            && target.metadata().ref(target.branch()) == null
            && !target.branch().equals(SnapshotRef.MAIN_BRANCH))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot %s: it has no branch `%s`. Its branches are %s.",
          what, target.branch(), target.loaded().branches());
    }
  }

  /** A load whose files have all been loaded again since is no mistake of the caller's. */
  private void requireMatch(List<Registration> matching) {
    Long id = query.snapshotId();
    Snapshot load = id == null ? null : target.metadata().snapshot(id);
    if (matching.isEmpty()
        && !(query.sources().isEmpty() && load != null && Ledger.isWrittenWith(load))) {
      throw ErrorCode.NOT_REGISTERED.exception(
          "Cannot %s: no file was registered%s%s. list_registered_files shows the path and the"
              + " snapshot_id of each.",
          what,
          query.sources().isEmpty()
              ? ""
              : " from " + StringUtils.abbreviate(String.join(", ", query.sources()), 500),
          id == null ? "" : " by snapshot " + id);
    }
  }

  /** Refuses to only forget a file that the caller may have meant to remove from another branch. */
  private List<String> otherBranches(
      RowHolders holders, List<Registration> forgotten, Set<String> removed) {
    List<String> notes = new ArrayList<>();
    TargetTable.LoadedTable table = target.loaded();
    for (String branch : table.branches()) {
      Set<String> held =
          branch.equals(target.branch())
              ? Set.of()
              : holders.heldBy(List.of(Objects.requireNonNull(table.head(branch)))).keySet();
      Optional<String> onlyThere =
          forgotten.stream()
              .map(Registration::key)
              .filter(key -> held.contains(key) && !removed.contains(key))
              .findFirst();
      if (onlyThere.isPresent() && !branchIsGiven) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "Cannot %s: %s is on the branch %s, and not on %s. Pass branch => '%3$s' to remove it"
                + " there, or branch => '%4$s' to only forget it.",
            what, onlyThere.get(), branch, target.branch());
      } else if (!held.isEmpty()) {
        notes.add(
            "The branch "
                + branch
                + " still holds "
                + Sizes.files(held.size())
                + ". Pass it as branch to remove those too.");
      }
    }
    return notes;
  }

  private List<String> notes(List<Registration> forgotten, Set<String> removed, boolean dryRun) {
    List<String> notes = new ArrayList<>();
    if (dryRun) {
      notes.add(TableRunner.DRY_RUN);
    }
    if (forgotten.isEmpty()) {
      notes.add(
          "Every file that matches was already unregistered, or has been loaded again since.");
      return notes;
    }
    notes.add(
        "The next register_files on their folder loads the files again, so mend or move them first.");
    if (forgotten.size() > removed.size()) {
      notes.add(
          "The ledger only forgets "
              + Sizes.files(forgotten.size() - removed.size())
              + " whose rows had already left the branch.");
    }
    if (forgotten.stream()
        .anyMatch(entry -> removed.contains(entry.key()) && !entry.placement().isTakenIn())) {
      RegisterNotes.stockExpiry(target.metadata()).ifPresent(notes::add);
    }
    return notes;
  }
}
