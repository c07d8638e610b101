package io.calve.cleanup;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.PinsAndHolds;
import io.calve.reachability.FilesOfSnapshots;
import io.calve.reachability.NeededBy;
import io.calve.reachability.Reachability;
import io.calve.reachability.TableFile;
import io.calve.records.Journal;
import io.calve.records.StateFacts;
import io.calve.text.Sizes;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Removes snapshots, in one commit with the caller's other changes, and deletes the table's own
 * files that only they reached. It writes those files to a {@link Journal}, commits, looks at the
 * table again, and deletes the ones that are still unreachable.
 */
public final class SnapshotRemoval {
  /** What else the commit changes. */
  public interface Changes {
    /**
     * Asked before each attempt to commit, with the table's present state. A ref that points at a
     * removed snapshot must be moved or removed here.
     *
     * @return empty if the state calls for a new plan
     */
    Optional<Consumer<TableMetadata.Builder>> on(DeletionRights present);
  }

  /** Learns how many bytes would go too, but for some of the snapshots that stay. */
  public interface Holders {
    /** A number from zero for whatever keeps the snapshot, or {@link NeededBy#LIVE}. */
    default int holderOf(long snapshotId) {
      return NeededBy.LIVE;
    }

    /** Counts a file that one holder keeps, or {@link NeededBy#SEVERAL}. */
    default void keeps(int holder, long bytes) {}
  }

  /**
   * What {@link Cleanup#counts} does not tell.
   *
   * @param sparedFiles the files that nothing reaches any more, but that are not the table's to
   *     delete
   * @param sparedPaths the first thousand of those
   * @param missing the removed snapshots' manifests and lists that were gone; what only they named
   *     stays
   * @param openedManifests if not, the holders were told of no data file
   */
  public record Result(
      int snapshotsLeft,
      long sparedFiles,
      List<String> sparedPaths,
      Set<String> missing,
      boolean openedManifests) {}

  private final Cleanup cleanup;
  private final TableHandle table;
  private final DeletionRights planned;
  private final Set<Long> removed;

  private final List<TableFile> otherFiles = new ArrayList<>();
  private @Nullable Collection<TableFile> suspects;
  private int added;
  private Holders holders = new Holders() {};
  private UncommittedFiles written;
  private UnaryOperator<TableMetadata> lastChange = UnaryOperator.identity();

  SnapshotRemoval(Cleanup cleanup, DeletionRights planned, Set<Long> removed) {
    this.cleanup = cleanup;
    this.table = planned.table();
    this.planned = planned;
    this.removed = removed;
    this.written = new UncommittedFiles(table.io());
  }

  /**
   * Takes snapshots out of a commit, and deletes nothing: their files are lost, or go as {@link
   * io.calve.transaction.RetiredFiles}.
   */
  public static TableMetadata.Builder withoutDeleting(
      TableMetadata.Builder commit, Collection<Snapshot> snapshots) {
    return commit.removeSnapshots(List.copyOf(snapshots));
  }

  /**
   * For changes that add snapshots in place of the removed ones.
   *
   * @param files what was written for them, which the commit takes over
   * @param replaced all the files that may go. Which of them do is found out only after the commit,
   *     so an attempt reads no manifest.
   */
  public SnapshotRemoval adding(
      int snapshots, UncommittedFiles files, Collection<TableFile> replaced) {
    added = snapshots;
    written = files;
    suspects = replaced;
    return this;
  }

  /**
   * Adds files that the changes make needless, such as statistics or old metadata files. The caller
   * vouches that no snapshot that stays has them as data or delete files.
   */
  public SnapshotRemoval alsoDeleting(Collection<TableFile> files) {
    otherFiles.addAll(files);
    return this;
  }

  /** For a change that Iceberg's builder cannot make. It keeps the commit's snapshots and refs. */
  public SnapshotRemoval finishingWith(UnaryOperator<TableMetadata> change) {
    lastChange = change;
    return this;
  }

  public SnapshotRemoval reportingTo(Holders keepers) {
    holders = keepers;
    return this;
  }

  /**
   * Plans and, except in a dry run, commits and deletes. Call it inside {@link Cleanup#retrying}:
   * it throws CommitFailedException if the table has changed so that it needs a new plan.
   *
   * <p>After the commit a failure of storage or the catalog is only counted and noted, since the
   * journal lets the next call finish.
   */
  public Result run(Changes changes) {
    int left = planned.state().snapshots().size() + added - removed.size();
    try (RemovalPlan plan = new RemovalPlan(planned, removed)) {
      if (!removed.isEmpty()) {
        cleanup.requireNoUnpinnedReader();
        if (suspects == null) {
          plan.addFilesOf(trace(), holders);
        } else {
          plan.addUnproven(suspects);
        }
      }
      otherFiles.forEach(plan::add);
      if (cleanup.isDryRun()) {
        plan.files().forEachChunk(cleanup::delete);
      } else if (removed.isEmpty() && plan.files().size() == 0) {
        commit(plan, null, changes);
      } else {
        Journal journal = journalAndCommit(plan, changes);
        if (added > 0) {
          table.letWritersFinish(planned.state());
        }
        left = delete(plan, journal).orElse(left);
      }
      Result result = plan.result(left);
      cleanup.counts().spared(result.sparedFiles());
      return result;
    }
  }

  private FilesOfSnapshots trace() {

    return Reachability.of(table)
        .trace(
            planned.state(),
            planned.state().snapshots(),
            id -> removed.contains(id) ? NeededBy.NOBODY : holders.holderOf(id));
  }

  private Journal journalAndCommit(RemovalPlan plan, Changes changes) {
    Journal journal = Journal.of(plan.files());
    try {
      journal.write(table.io(), planned.state(), plan.files());
      return journal.asNamedBy(commit(plan, journal, changes));
    } catch (RuntimeException e) {
      if (!ErrorCode.COMMIT_STATE_UNKNOWN.isCodeOf(e)) {
        discard(journal, e);
      }
      throw e;
    }
  }

  /** Appends leave a plan valid, so a busy table does not have to be planned again and again. */
  private TableMetadata commit(RemovalPlan plan, @Nullable Journal journal, Changes changes) {
    return table
        .attempts()
        .commitPlan(
            cleanup.verb() + " " + table.name(),
            table.name() + " changed while it was being planned",
            attempt -> commitIfPlanFits(plan, journal, changes));
  }

  private Optional<TableMetadata> commitIfPlanFits(
      RemovalPlan plan, @Nullable Journal journal, Changes changes) {
    DeletionRights present = cleanup.lookAgain();
    TableMetadata base = present.state();
    Optional<Consumer<TableMetadata.Builder>> own =
        plan.fits(base) ? changes.on(present) : Optional.empty();
    if (own.isEmpty()) {
      return Optional.empty();
    }
    requireUnprotected(present);
    TableMetadata.Builder builder = TableMetadata.buildFrom(base);
    own.get().accept(builder.setProperties(present.findings()));
    TableMetadata updated = builder.removeProperties(cleanup.finishedProperties()).build();
    if (journal != null) {
      // Iceberg would silently drop such a ref.
      if (updated.refs().values().stream().anyMatch(ref -> removed.contains(ref.snapshotId()))) {
        return Optional.empty();
      }
      Journal named = journal.committedOn(base, updated);
      updated =
          TableMetadata.buildFrom(updated)
              .removeSnapshots(removed)
              .setProperties(
                  added == 0 ? new StateFacts(table, base).beforeRemoving(removed) : Map.of())
              .setProperties(Map.of(named.property(), named.propertyValue()))
              .build();
    }
    try (TableTransaction transaction =
        TableTransaction.on(table, base, cleanup.verb() + " " + table.name())) {
      transaction.committing(written).commit(lastChange.apply(updated));
    }
    return Optional.of(updated);
  }

  private void requireUnprotected(DeletionRights present) {
    present.requirePinsIntact(cleanup.verb());
    if (present.hold().isPresent()) {
      throw PinsAndHolds.held(cleanup.verb() + " " + table.name(), present.hold().get(), "");
    }
  }

  private void discard(Journal journal, RuntimeException failure) {
    try {
      TableMetadata now = table.refresh();
      // A rival with the same plan has the same journal.
      if (!journal.isNamedBy(now)) {
        cleanup.deleter().delete(List.of(journal.path(now)));
      }
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  /** Gives the number of snapshots that the table has now, if that is known. */
  private Optional<Integer> delete(RemovalPlan plan, Journal journal) {
    DeletionCounts counts = cleanup.counts();
    long files = plan.files().size();
    DeletionRights after;
    try {
      after = cleanup.lookAgain();
      cleanup.requireNoLostRef(after.state(), journal);
    } catch (RuntimeException e) {
      if (ErrorCode.REF_LOST.isCodeOf(e)) {
        throw e;
      }
      counts.abandoned(files, Failures.describe(e));
      return Optional.empty();
    }
    requireNoNewProtection(after, journal);
    long before = counts.handled();
    try {
      if ((after.gcIsOff() && files > 0) || !journal.isNamedBy(after.state())) {
        counts.abandoned(files, "the table's properties changed meanwhile");
      } else {
        cleanup.finish(after, journal, plan.files(), plan.newcomers(after.state())::unreached);
      }
    } catch (RuntimeException e) {
      counts.abandoned(files - (counts.handled() - before), Failures.describe(e));
    }
    return Optional.of(after.state().snapshots().size());
  }

  private void requireNoNewProtection(DeletionRights after, Journal journal) {
    after.requirePinsIntact(cleanup.verb());
    if (after.hold().isPresent()) {
      throw ErrorCode.HELD_DURING_EXPIRY.exception(
          "The hold %s, came while %s of %s were being expired. No file was deleted, and none will"
              + " be while the hold lasts. To read those snapshots, register the metadata file %s"
              + " as a table.",
          after.hold().get().describe(),
          Sizes.count(removed.size(), "snapshot"),
          table.name(),
          journal.base());
    }
  }
}
