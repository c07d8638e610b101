package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.CopyDrop;
import io.calve.cleanup.DeletionCounts;
import io.calve.cleanup.DeletionRights;
import io.calve.cleanup.DroppedCopies;
import io.calve.cleanup.SnapshotRemoval;
import io.calve.error.Failures;
import io.calve.expire.ExpireByPolicy.Result;
import io.calve.expire.ExpireByPolicy.Status;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.format.names.NameReview;
import io.calve.ownership.Dependents;
import io.calve.reachability.RunReport;
import io.calve.reachability.TableFile.Kind;
import io.calve.records.Journal;
import io.calve.records.Pin;
import io.calve.records.StoredMarks;
import io.calve.retention.Retention.Decision;
import io.calve.retention.RowAge;
import io.calve.text.Sizes;
import io.calve.transaction.AuditSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The steps of one table's expiry, in order. Whatever can be refused comes before any change. */
final class TableExpiry {
  private static final String VERB = "expire";

  private final TableHandle table;
  private final ExpiryArguments request;
  private final NamespaceFolders neighbours;
  private final Cleanup cleanup;
  private final DeletionCounts counts;
  private final RowExpiry oldRows;
  private final @Nullable QuietTables quiet;
  private final DroppedCopies droppedCopies;
  private boolean pinsDone;
  private int commits;
  private boolean orphansRemoved;
  private boolean rowsDone;
  private boolean changed;

  TableExpiry(
      TableHandle table,
      ExpiryArguments request,
      NamespaceFolders neighbours,
      DroppedCopies droppedCopies,
      @Nullable QuietTables quiet) {
    this.droppedCopies = droppedCopies;
    this.quiet = quiet;
    this.table = table;
    this.request = request;
    this.neighbours = neighbours;
    this.cleanup =
        new Cleanup(table, VERB, request.dryRun(), rights -> underPolicy(rights).rights());
    this.counts = cleanup.counts();
    this.oldRows = new RowExpiry(table, request.dryRun());
  }

  Result run() {
    return cleanup.retrying(rights -> attempt(underPolicy(rights)));
  }

  private Result attempt(TableUnderPolicy state) {
    int snapshots = state.metadata().snapshots().size();
    RunReport.policy(state.policy().applied());
    if (state.holdNote().isPresent()) {
      counts.note(state.holdNote().get());
      return result(Status.HELD, 0, snapshots);
    }
    if (state.skipNote().isPresent()) {
      counts.note(state.skipNote().get());
      return result(Status.SKIPPED, 0, snapshots);
    }
    state.rights().requirePinsIntact(VERB);
    if (!pinsDone) {
      pinsDone = true;
      if (new DroppedPins(state, request, droppedCopies).settle(request.dryRun(), counts::note)) {
        return attempt(underPolicy(cleanup.lookAgain()));
      }
    }
    Dependents.warnings(state.metadata()).forEach(counts::note);
    if (state.dueSince(request.now()).isPresent()) {
      List<Pin> pins = Pin.all(state.metadata());
      if (pins.isEmpty()) {
        DeletionCounts dropped = CopyDrop.run(table, request.dryRun());
        counts.notes().forEach(dropped::note);
        return result(table.name(), Status.DROPPED, snapshots, 0, dropped, request.dryRun());
      }
      counts.note(
          "This copy is past its expires_in, but is not dropped while it is pinned by %s."
              .formatted(Pin.copyLabels(pins)));
    }
    return expire(state);
  }

  private Result expire(TableUnderPolicy state) {
    List<String> notes = new ArrayList<>();
    Decision decision = state.decide(request.now(), notes);
    Optional<RowAge.Cutoff> cutoff = state.rowCutoff(request.now());
    if (cutoff.isPresent()) {
      state.policy().rowAge().orElseThrow().requireLongEnough();
      AuditSession.requireMain(
          table.spark(), state.metadata(), "expire the rows of " + table.name());
    }
    List<Journal> pending = cleanup.pending(state.metadata());
    if (request.removeOrphans() && !orphansRemoved) {
      new OrphanRemoval(cleanup, state.rights(), request.now(), state.policy().orphanMinAge())
          .run(neighbours, pending);
      orphansRemoved = true;
    }
    cleanup.finishPending(state.rights(), pending);
    if (!rowsDone) {
      cutoff.ifPresent(rows -> oldRows.run(rows, () -> stillDeletes(rows)));
      rowsDone = true;
      commits = oldRows.commits();
      changed = DeleteCompaction.run(state, request.dryRun(), counts::note) || commits > 0;
      if (SmallFileCompaction.mayBeDue(state)) {
        commits += new SmallFileCompaction(cleanup.lookAgain(), counts::note).run(request.dryRun());
      }
      changed |= commits > 0;
      if (changed && !request.dryRun()) {
        return attempt(underPolicy(cleanup.lookAgain()));
      } else if (changed) {
        notes.clear();
        decision = state.decideAfter(commits, request.now(), notes);
      }
    }
    DeleteCompaction.backlogNote(state).ifPresent(notes::add);
    notes.addAll(refNotes(decision));
    state.unmarkedNote(decision).ifPresent(notes::add);
    notes.addAll(NameReview.notes(state.metadata(), table.io()));
    return carryOut(state, decision, notes);
  }

  private boolean stillDeletes(RowAge.Cutoff rows) {
    TableUnderPolicy present = underPolicy(cleanup.lookAgain());
    return present.holdNote().isEmpty()
        && present.rowCutoff(request.now()).equals(Optional.of(rows));
  }

  private Result carryOut(TableUnderPolicy state, Decision decision, List<String> notes) {
    RetainingRefs holders = new RetainingRefs(state.metadata(), decision);
    Set<Long> expired = decision.expired().keySet();
    int retained = decision.kept().size();
    if (!expired.isEmpty() && !request.dryRun()) {
      state
          .policy()
          .readerCheckpoints()
          .forEach(
              (folder, origin) ->
                  new StreamCheckpoint(table, folder, origin).advanceStart(state.metadata()));
    }
    if (state.isChangedBy(decision)) {
      SnapshotRemoval.Result removal =
          cleanup
              .removing(state.rights(), expired)
              .reportingTo(holders)
              .run(present -> changes(underPolicy(present), expired));
      changed = true;
      commits++;
      retained = request.dryRun() ? retained : removal.snapshotsLeft();
      notes.addAll(removal.openedManifests() ? holders.exactNotes() : holders.summaryNotes());
      notes.addAll(fileNotes(removal, state.isCopy()));
    } else {
      notes.addAll(holders.summaryNotes());
    }
    notes.forEach(counts::note);
    try {
      tidyUp(state);
    } catch (RuntimeException e) { // All else has landed.
      Failures.rethrowIfCancelled(e);
      counts.note("Earlier metadata files were not removed: " + Failures.describe(e));
    }
    return result(
        changed || counts.handled() > 0 ? Status.EXPIRED : Status.UNCHANGED,
        expired.size(),
        retained);
  }

  /** Comes last, because each commit pushes a metadata file out of the log. */
  private void tidyUp(TableUnderPolicy planned) {
    int unmade = request.dryRun() ? commits : 0;
    if (quiet == null && !OldMetadata.mayExist(table.metadata(), unmade)) {
      return;
    }
    TableUnderPolicy state =
        changed && !request.dryRun() ? underPolicy(cleanup.lookAgain()) : planned;
    // An unfinished journal names the metadata file from which a lost ref can be had back.
    if (state.holdNote().or(state::skipNote).isPresent()
        || (!request.dryRun() && !cleanup.pending(state.metadata()).isEmpty())) {
      return;
    }
    boolean marks = quiet != null && quiet.wantsMark(state);
    OldMetadata old = new OldMetadata(cleanup, state, request.now(), unmade + (marks ? 1 : 0));
    old.delete(unmade);
    if (marks
        && counts.failedFiles() == 0
        && (request.dryRun() || Objects.requireNonNull(quiet).mark(state, old.nextDue()))) {
      old.delete(unmade + 1);
    }
  }

  /**
   * The changes to refs and marks, decided anew. Empty if the policy no longer lets the snapshots
   * go.
   */
  private Optional<Consumer<TableMetadata.Builder>> changes(
      TableUnderPolicy present, Set<Long> planned) {
    Decision decision = present.decide(request.now(), new ArrayList<>());
    if (present.skipNote().isPresent()
        || present.holdNote().isPresent()
        || !present.isChangedBy(decision)
        || !decision.expired().keySet().containsAll(planned)) {
      return Optional.empty();
    }
    return Optional.of(
        builder -> {
          decision.removedRefs().keySet().forEach(builder::removeRef);
          decision.newTags().forEach(builder::setRef);
          StoredMarks.write(decision.marks().without(planned), builder);
        });
  }

  private TableUnderPolicy underPolicy(DeletionRights rights) {
    return new TableUnderPolicy(rights, request);
  }

  private static List<String> fileNotes(SnapshotRemoval.Result removal, boolean isCopy) {
    List<String> notes = new ArrayList<>();
    if (removal.sparedFiles() > 0) {
      notes.add(
          "Spared %s that the table no longer reaches but does not own, such as %s.%s"
              .formatted(
                  Sizes.files(removal.sparedFiles()),
                  removal.sparedPaths().get(0),
                  isCopy
                      ? ""
                      : " With the table property retention.delete-external-files=true, later runs"
                          + " delete such files."));
    }
    if (!removal.missing().isEmpty()) {
      notes.add(
          ("%s of expired snapshots had already gone, such as %s. Files that only they named stay"
                  + " until a run with remove_orphans.")
              .formatted(
                  Sizes.count(removal.missing().size(), "metadata file"),
                  removal.missing().iterator().next()));
    }
    return notes;
  }

  private static List<String> refNotes(Decision decision) {
    List<String> notes = new ArrayList<>();
    if (!decision.newTags().isEmpty()) {
      notes.add("New tags: " + Sizes.some(decision.newTags().keySet()) + ".");
    }
    if (!decision.removedRefs().isEmpty()) {
      notes.add(
          "Refs at the end of their retention: "
              + Sizes.some(decision.removedRefs().keySet())
              + ".");
    }
    return notes;
  }

  private Result result(Status status, long expired, long retained) {
    oldRows.note().ifPresent(counts::note);
    return result(table.name(), status, expired, retained, counts, request.dryRun());
  }

  static Result result(
      TableName table,
      Status status,
      long expired,
      long retained,
      DeletionCounts counts,
      boolean dryRun) {
    return new Result(
        table.toString(),
        status,
        expired,
        retained,
        counts.files(Kind.DATA),
        counts.files(Kind.DELETES),
        counts.files(Kind.METADATA),
        counts.files(Kind.ORPHAN),
        counts.sparedFiles(),
        counts.failedFiles(),
        counts.bytes(),
        dryRun,
        counts.notes());
  }
}
