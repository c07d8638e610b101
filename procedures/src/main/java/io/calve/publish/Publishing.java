package io.calve.publish;

import io.calve.call.TableRunner;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.editor.StagedSnapshot;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.names.NameReview;
import io.calve.ledger.LedgerRaces;
import io.calve.ledger.LedgerTransfer;
import io.calve.ledger.RestLedgerAssertion;
import io.calve.publish.PublishSnapshotTable.Result;
import io.calve.publish.PublishSnapshotTable.Status;
import io.calve.records.CopyMark;
import io.calve.records.Mask;
import io.calve.records.Publications;
import io.calve.records.Publications.Publication;
import io.calve.records.StateFacts;
import io.calve.rows.FrozenTable;
import io.calve.storage.Absence;
import io.calve.text.Sizes;
import io.calve.transaction.AuditSession;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The steps that publish one copy: it plans, writes the new files, tags the copy's state, and
 * stages the rows, the schema and the record of the publication as one swap of the source's
 * metadata. After a lost race it keeps the plan and its files for as long as they hold.
 */
final class Publishing implements AutoCloseable {
  private final TableHandle copy;
  private final List<String> key;
  private final @Nullable String branch;
  private final List<String> notes = new ArrayList<>();
  private final UncommittedFiles uncommitted;
  private PublishTarget target;
  private BooleanSupplier hasLostSnapshots = () -> false;
  private @Nullable PublishPlan plan;
  private @Nullable List<DataFile> added;
  private @Nullable StagedSnapshot staged;
  private @Nullable LedgerTransfer carried;
  private boolean hasPlanned;

  Publishing(TableHandle copy, List<String> key, @Nullable String branch) {
    this.copy = copy;
    this.key = key;
    this.branch = branch;
    this.target = PublishTarget.of(copy, branch);
    this.uncommitted = new UncommittedFiles(target.source().io());
  }

  /** A commit that is ready to be sent, and what gives the result once it has landed. */
  record Staged(TableTransaction transaction, TableMetadata updated, Supplier<Result> finish) {}

  TableHandle copy() {
    return copy;
  }

  TableHandle source() {
    return target.source();
  }

  /** Makes a plan, unless the last one still holds. It changes nothing, and refuses a conflict. */
  void plan() {
    despiteExpiry(
        () -> {
          if (plan == null || !plan.holdsIn(target.source().refresh())) {
            newPlan();
          }
        });
  }

  boolean changesNothing() {
    return Objects.requireNonNull(plan).changesNothing();
  }

  /** The result of a call that commits nothing. */
  Result planned(boolean dryRun) {
    return result(Objects.requireNonNull(plan), null, dryRun);
  }

  /** Writes the plan's files, unless they are there. */
  void write() {
    PublishPlan ready = Objects.requireNonNull(plan);
    if (added == null) {
      despiteExpiry(() -> added = ready.write(uncommitted));
      Optional.ofNullable(ready.copy().currentSnapshot())
          .ifPresent(published -> BaseTags.keep(copy, target.mark().id(), published.snapshotId()));
    }
  }

  /** The caller closes the transaction. */
  Staged stage() {
    PublishPlan ready = Objects.requireNonNull(plan);
    // Writing may have taken long, and a REST catalog would not notice a new hold or schema.
    despiteExpiry(
        () -> {
          if (!ready.holdsIn(target.source().refresh())) {
            throw new CommitFailedException(
                "%s changed while the rows were written", target.source().name());
          }
        });
    TableTransaction transaction =
        TableTransaction.on(source(), source().metadata(), "publish " + copy.name())
            .committing(uncommitted);
    try {
      return stage(ready, transaction);
    } catch (RuntimeException e) {
      transaction.close();
      throw explained(e);
    }
  }

  @Override
  public void close() {
    uncommitted.discard();
    if (plan != null) {
      plan.close();
    }
    plan = null;
    added = null;
    staged = null;
    carried = null;
  }

  private void despiteExpiry(Runnable step) {
    try {
      step.run();
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      throw explained(e);
    }
  }

  /** A file that is gone may have gone with a rival's expiry or load. */
  private RuntimeException explained(Exception failure) {
    if (Absence.caused(failure) && hasLostSnapshots.getAsBoolean()) {
      close();
      return new CommitFailedException(failure, "A rival expired snapshots during the call");
    } else if (Stream.of(source(), copy)
        .anyMatch(each -> LedgerRaces.explain(failure, each, each.metadata()))) {
      return new CommitFailedException(failure, "A rival replaced the ledger");
    }
    return ExceptionUtils.rethrow(failure);
  }

  private void newPlan() {
    close();
    if (hasPlanned) {
      copy.refresh();
      target = PublishTarget.of(copy, branch);
    }
    hasPlanned = true;
    TableHandle source = target.source();
    TableMetadata ofSource = source.metadata();
    TableMetadata ofCopy = copy.metadata();
    hasLostSnapshots = () -> source.hasLostSnapshotsOf(ofSource) || copy.hasLostSnapshotsOf(ofCopy);
    List<Integer> keyIds = RowIdentity.keyIds(copy, key);
    PublishPlan made = new PublishPlan(target);
    plan = made;
    notes.clear();
    notes.addAll(NameReview.notes(made.copy(), copy.io()));
    made.decide(keyIds);
  }

  private Staged stage(PublishPlan ready, TableTransaction transaction) {
    TableHandle source = target.source();
    TableMetadata state = transaction.base();
    TableMetadata reshaped = ready.merged().applyTo(TableMetadata.buildFrom(state), state);
    if (staged == null) {
      staged =
          new StagedSnapshot(
                  FrozenTable.of(source, reshaped).operations(),
                  reshaped,
                  target.branch(),
                  uncommitted)
              .withSummary(StagedSnapshot.summaryOf(copy.spark()))
              .withSummary(Map.of(Publications.SUMMARY_KEY, target.mark().id()));
    }
    StagedSnapshot rows = staged.on(reshaped);
    Snapshot snapshot = rows.swap(ready.removedFiles(), Objects.requireNonNull(added));
    Publications record =
        Publications.of(state, target.mark().id()).plus(publication(ready, snapshot));
    LedgerTransfer ledger =
        carried != null
            ? carried.again(source.io(), state, snapshot)
            : LedgerRaces.following(
                copy,
                from ->
                    LedgerTransfer.of(
                        copy.io(),
                        from,
                        ready.copy().currentSnapshot(),
                        source.io(),
                        state,
                        false,
                        snapshot));
    carried = ledger;
    transaction.files().addAll(ledger.files());
    TableMetadata.Builder updated =
        TableMetadata.buildFrom(reshaped)
            .setBranchSnapshot(snapshot, target.branch())
            .setProperties(record.toProperties())
            .setProperties(ready.merged().nameProperties(reshaped, source.io()))
            .setProperties(ledger.properties());
    if (!ledger.files().isEmpty() && !source.swapsWholeMetadata()) {
      RestLedgerAssertion.around(state, updated, snapshot, target.branch());
    }
    return new Staged(
        transaction,
        updated.build(),
        () -> {
          ledger.sweep();
          rows.tidy();
          pruneTags(ready, record);
          return result(ready, snapshot.snapshotId(), false);
        });
  }

  private Publication publication(PublishPlan ready, Snapshot snapshot) {
    Snapshot published = ready.copy().currentSnapshot();
    return new Publication(
        StateFacts.Commit.of(target.branch(), snapshot),
        published == null ? null : published.snapshotId(),
        ready.copy().currentSchemaId(),
        ready.merged().merge().differingIds());
  }

  /** The commit has landed, so nothing here may fail the call. */
  private void pruneTags(PublishPlan ready, Publications record) {
    try {
      Optional.ofNullable(ready.copy().currentSnapshot())
          .ifPresent(published -> BaseTags.prune(copy, record, published));
    } catch (RuntimeException e) {
      notes.add(
          "The copy is published, but a tag that is no longer needed may remain: "
              + Failures.describe(e));
    }
  }

  private Result result(PublishPlan done, @Nullable Long snapshotId, boolean dryRun) {
    MergedSchema merged = done.merged();
    if (dryRun) {
      notes.add(TableRunner.DRY_RUN);
    }
    if (!merged.changes().isEmpty()) {
      notes.add(
          "Schema of "
              + target.source().name()
              + ": "
              + MergedSchema.texts(merged.changes())
              + ".");
    }
    if (!merged.merge().droppedBySource().isEmpty()) {
      notes.add(
          "The source has dropped "
              + String.join(", ", merged.merge().droppedBySource())
              + ", so the copy's values there are not published.");
    }
    if (!done.loadedTwice().isEmpty()) {
      notes.add(
          "Left out %s that the source has registered too, such as %s."
              .formatted(Sizes.files(done.loadedTwice().size()), done.loadedTwice().first()));
    }
    if (!target.branch().equals(SnapshotRef.MAIN_BRANCH) && !done.changesNothing()) {
      notes.add(
          "The rows go to the branch "
              + target.branch()
              + ". Bring them to main with fast_forward.");
    }
    return new Result(
        copy.name().toString(),
        done.changesNothing() ? Status.UNCHANGED : Status.PUBLISHED,
        snapshotId,
        done.counts().inserted(),
        done.counts().deleted(),
        List.copyOf(notes));
  }

  /** A copy, and the branch of its source that it is published to. */
  record PublishTarget(TableHandle copy, CopyMark mark, TableHandle source, String branch) {
    /** Finds the source, and refuses what cannot be published. The branch is null unless given. */
    static PublishTarget of(TableHandle copy, @Nullable String branch) {
      CopyMark mark = CopyMark.require(copy, "publish");
      Mask.requireNone(copy, "publish " + copy.name());
      TableHandle source =
          CopyBase.loadSource(copy, mark)
              .orElseThrow(
                  () ->
                      ErrorCode.NO_SOURCE.exception(
                          "Cannot publish %s: its source, %s, is not an Iceberg table or was not found."
                              + " Configure its catalog, or write the rows of diff_snapshot_table's"
                              + " view with SQL.",
                          copy.name(), copy.metadata().property(CopyMark.SOURCE_TABLE, "unknown")));
      TableMetadata state = source.metadata();
      String what = "publish " + copy.name();
      TableFormat.requireKnown(copy.name(), copy.metadata(), what, ErrorCode.NO_SOURCE);
      TableFormat.requirePlain(source.name(), state, what, ErrorCode.NO_SOURCE);
      String target = AuditSession.branch(source.spark(), state, branch, what);
      SnapshotRef ref = state.ref(target);
      if ((ref != null && ref.isTag()) || target.startsWith("calve-")) {
        throw ErrorCode.INVALID_ARGUMENT.exception(
            "branch cannot be '%s': in %s that is a tag, or a name of Calve's own. Name a branch.",
            target, source.name());
      }
      return new PublishTarget(copy, mark, source, target);
    }

    /** Null if the branch has no rows yet. */
    @Nullable Snapshot headIn(TableMetadata state) {
      return SnapshotUtil.latestSnapshot(state, branch);
    }

    CalveException conflict(String why) {
      return ErrorCode.PUBLISH_CONFLICT.exception(
          "Cannot publish %s to %s because of a conflict, and nothing was changed: %s",
          copy.name(), source.name(), why);
    }
  }
}
