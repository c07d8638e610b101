package io.calve.cleanup;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.ownership.Dependents;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.RunReport;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.records.Journal;
import io.calve.storage.Deleter;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;

/**
 * One call's deletions on one table. Not for several threads.
 *
 * <pre>{@code
 * Cleanup cleanup = new Cleanup(table, "repair", dryRun);
 * cleanup.retrying(rights -> {
 *   cleanup.finishPending(rights);
 *   return cleanup.removing(rights, snapshotIds).run(present -> Optional.of(builder -> ...));
 * });
 * cleanup.counts();
 * }</pre>
 */
public final class Cleanup {
  private final TableHandle table;
  private final String verb;
  private final boolean dryRun;
  private final UnaryOperator<DeletionRights> adjust;
  private final DeletionCounts counts = new DeletionCounts();
  private final Set<String> resumed = new HashSet<>();
  private final Set<String> finishedProperties = new HashSet<>();
  private boolean readersChecked;

  /**
   * A dry run counts the same and changes nothing.
   *
   * @param verb completes "Cannot ... the table", such as "expire"
   */
  public Cleanup(TableHandle table, String verb, boolean dryRun) {
    this(table, verb, dryRun, UnaryOperator.identity());
  }

  /** The same, with a function that may widen the rights, or refuse, at each look at the table. */
  public Cleanup(
      TableHandle table, String verb, boolean dryRun, UnaryOperator<DeletionRights> adjust) {
    this.table = table;
    this.verb = verb;
    this.dryRun = dryRun;
    this.adjust = adjust;
  }

  /** What has been deleted so far, or in a dry run would have been. */
  public DeletionCounts counts() {
    return counts;
  }

  /**
   * Runs a plan and its commit, and again on the table's present state whenever a rival has made
   * the plan useless.
   */
  public <T> T retrying(Function<DeletionRights, T> attempt) {
    return table.retrying(
        verb + " " + table.name(),
        state -> {
          try {
            return attempt.apply(rightsIn(state));
          } catch (CalveException e) {
            if (ErrorCode.UNREADABLE_MANIFEST.isCodeOf(e) && table.hasLostSnapshotsOf(state)) {
              throw new CommitFailedException(e, "A rival expired snapshots of %s", table.name());
            }
            throw e;
          }
        });
  }

  /** Asks the catalog for the table's present state. */
  public DeletionRights lookAgain() {
    return rightsIn(table.refresh());
  }

  /** Prepares to remove snapshots from a state. With none, it commits only the other changes. */
  public SnapshotRemoval removing(DeletionRights rights, Set<Long> snapshotIds) {
    return new SnapshotRemoval(this, rights, snapshotIds);
  }

  /**
   * The journals that earlier calls committed and did not finish. Refuses while a ref that one of
   * those commits destroyed is absent.
   */
  public List<Journal> pending(TableMetadata state) {
    List<Journal> pending = new ArrayList<>();
    finishedProperties.clear();
    for (Journal journal : Journal.namedBy(state)) {
      if (table.io().newInputFile(journal.path(state)).exists()) {
        requireNoLostRef(state, journal);
        pending.add(journal);
      } else {
        finishedProperties.add(journal.property());
      }
    }
    return pending;
  }

  /** Refuses if another table reads this one's files without a pin. It looks once in a call. */
  public void requireNoUnpinnedReader() {
    if (!readersChecked) {
      Dependents.requireNoneUnpinned(table, verb);
      readersChecked = true;
    }
  }

  /** Refuses while a ref that the journal's commit destroyed is absent. */
  public void requireNoLostRef(TableMetadata state, Journal journal) {
    LostRefs.check(table, verb, state, journal, !dryRun);
  }

  /** Deletes what earlier calls left, and counts the files that were still there. */
  public void finishPending(DeletionRights rights) {
    finishPending(rights, pending(rights.state()));
  }

  /** The same for a caller that has already asked what is {@link #pending}. */
  public void finishPending(DeletionRights rights, List<Journal> pending) {
    List<Journal> journals =
        pending.stream().filter(each -> !resumed.contains(each.digest())).toList();
    if (journals.isEmpty() || rights.hold().isPresent() || rights.gcIsOff()) {
      return;
    }
    rights.requirePinsIntact(verb);
    requireNoUnpinnedReader();
    ReachableFiles reachable = Reachability.of(table).from(rights.state());
    for (Journal journal : journals) {
      resumed.add(journal.digest());
      journal.read(
          table.io(),
          rights.state(),
          files -> {
            finish(
                rights,
                journal,
                files,
                chunk -> Journal.existing(table.io(), threads(), reachable.unreached(chunk)));
            counts.note("An earlier run had left files to delete; they are counted here.");
          },
          counts::note);
    }
  }

  /** Deletes files that the caller has proved needless and the table's own. False if some stay. */
  public boolean delete(List<TableFile> files) {
    return delete(files, StringUtils.substringBefore(verb, " "));
  }

  /** The same, with another reason for the log than the call's verb. */
  public boolean delete(List<TableFile> files, String reason) {
    List<String> paths = files.stream().map(TableFile::path).toList();
    List<Deleter.Failure> failures = dryRun ? List.of() : deleter().delete(leftByJob(paths));
    counts.deleted(files, failures);
    RunReport.deleted(table.name().toString(), reason, files, failures);
    return failures.isEmpty();
  }

  /**
   * Deletes a journal's files, as far as the table owns them now, and then the journal.
   *
   * @param needless picks the files to delete from some of them
   */
  void finish(
      DeletionRights rights,
      Journal journal,
      SpooledFileList files,
      UnaryOperator<List<TableFile>> needless) {
    AtomicBoolean complete = new AtomicBoolean(true);
    files.forEachChunk(
        chunk -> {
          List<TableFile> own =
              chunk.stream().filter(file -> rights.mayDelete(file.path())).toList();
          counts.spared(chunk.size() - own.size());
          if (!delete(needless.apply(own))) {
            complete.set(false);
          }
        });
    if (complete.get() && !dryRun) {
      for (Deleter.Failure failure : deleter().delete(List.of(journal.path(rights.state())))) {
        counts.note(
            "The finished journal %s could not be removed (%s). The next run removes it."
                .formatted(failure.path(), failure.reason()));
      }
    }
  }

  /** The properties that name finished journals, and go with the next commit. */
  Set<String> finishedProperties() {
    return finishedProperties;
  }

  String verb() {
    return verb;
  }

  boolean isDryRun() {
    return dryRun;
  }

  Deleter deleter() {
    return new Deleter(table.io(), threads());
  }

  private List<String> leftByJob(List<String> paths) {
    return Deleter.deleteIfMany(
        table.spark(), table.name().toString(), table::serializableIo, paths);
  }

  private Threads threads() {
    return table.threads();
  }

  private DeletionRights rightsIn(TableMetadata state) {
    return adjust.apply(DeletionRights.of(table, state));
  }
}
