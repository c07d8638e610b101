package io.calve.register;

import io.calve.catalog.TableHandle;
import io.calve.editor.ListedManifest;
import io.calve.editor.StagedSnapshot;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerRevision;
import io.calve.ledger.RestLedgerAssertion;
import io.calve.ledger.Segment;
import io.calve.records.BranchCorrections;
import io.calve.records.StateFacts;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Threads;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to commit a change on one version of its table: the table itself if it is new, added
 * columns, the name mapping, the snapshot and the ledger, all in one swap of the metadata.
 */
final class LoadCommit {
  private final LoadChange change;
  private final TargetTable target;
  private final LedgerRevision revision;
  private final TableTransaction transaction;
  private final TableMetadata base;
  private final StagedSnapshot staged;

  /** {@code target} is the version to commit on. */
  LoadCommit(LoadChange change, TargetTable target) {
    this.change = change;
    this.target = target;
    Drafts drafts = target.drafts();
    LedgerRevision kept = drafts.revisions.get(revisionKey());
    this.revision = kept == null ? target.ledger().revise() : kept;
    this.transaction = target.transaction();
    this.base = TableShape.withSchema(target.metadata(), change.schema());
    this.staged =
        drafts
            .snapshots
            .computeIfAbsent(
                change.snapshotId(),
                id ->
                    new StagedSnapshot(target.frozen(), base, target.branch(), target.uncommitted())
                        .withId(id))
            .on(base);
  }

  /** Gives the new snapshot's id, or null if the commit needed none. */
  @Nullable Long run() {
    try (transaction) {
      transaction.files().addAll(revision.isWorthKeeping() ? List.of() : List.of(revision.file()));
      if (change.manifests().isEmpty() && change.removedFiles().isEmpty()) {
        commitWithoutSnapshot();
        return null;
      }
      TableMetadata.Builder builder =
          TableMetadata.buildFrom(base).setProperties(change.properties());
      Snapshot added = addSnapshot(builder);
      builder
          .setBranchSnapshot(added.snapshotId(), target.branch())
          .setProperties(revision.write(change.entries(), added));
      if (revision.isWorthKeeping()) {
        target.drafts().revisions.put(revisionKey(), revision);
        target.uncommitted().addAll(List.of(revision.file()));
        transaction.files().keep(List.of(revision.file()));
      }
      if (!change.removedFiles().isEmpty() && !change.manifests().isEmpty()) {
        builder.setProperties(
            BranchCorrections.plus(base, StateFacts.Commit.of(target.branch(), added)));
      }
      if (target.exists() && !swapsWholeMetadata()) {
        RestLedgerAssertion.around(base, builder, added, target.branch());
      }
      revision.sweep(
          Threads.of(target.spark())
              .alongside(revision::unused, () -> transaction.commit(builder.build())));
      staged.tidy();
      return change.snapshotId();
    }
  }

  private List<Object> revisionKey() {
    return List.of(change.snapshotId(), target.metadata().property(Ledger.PROPERTY, ""));
  }

  private Snapshot addSnapshot(TableMetadata.Builder builder) {
    Map<String, String> summary = StagedSnapshot.summaryOf(target.spark());
    summary.putAll(revision.summary());
    staged.withSummary(summary);
    Snapshot added =
        change.removedFiles().isEmpty()
            ? staged.append(change.manifests())
            : staged.swap(change.removedFiles(), change.removedVectors(), change.manifests());
    builder.addSnapshot(added);
    return added;
  }

  /** Creates an empty table, or changes only the ledger. */
  private void commitWithoutSnapshot() {
    transaction.commit(
        TableMetadata.buildFrom(target.metadata())
            .setProperties(
                target.exists() ? revision.write(change.entries(), null) : change.properties())
            .build());
    // On a REST catalog, a rival's commit that still names those files may yet land.
    if (swapsWholeMetadata()) {
      UncommittedFiles.delete(target.io(), revision.merged());
    }
  }

  private boolean swapsWholeMetadata() {
    return transaction.existing().filter(TableHandle::swapsWholeMetadata).isPresent();
  }

  /** What an attempt has written that serves the next too. */
  static final class Drafts {
    private final Map<Long, StagedSnapshot> snapshots = new HashMap<>();
    private final Map<List<Object>, LedgerRevision> revisions = new HashMap<>();
  }

  /**
   * All that one commit changes.
   *
   * @param manifests of the files to add, written with {@code snapshotId}
   * @param removed the earlier loads whose files leave the branch
   * @param entries for the ledger
   */
  record LoadChange(
      Schema schema,
      Map<String, String> properties,
      long snapshotId,
      List<ListedManifest> manifests,
      List<LoadedRows> removed,
      List<Segment> entries) {
    List<DataFile> removedFiles() {
      return removed.stream().flatMap(rows -> rows.files().stream()).toList();
    }

    List<DeleteFile> removedVectors() {
      return removed.stream().flatMap(rows -> rows.vectors().stream()).toList();
    }
  }
}
