package io.calve.register;

import io.calve.catalog.ConfirmedCommit;
import io.calve.catalog.RefAssertions;
import io.calve.catalog.StagedTable;
import io.calve.error.Failures;
import io.calve.ingest.StagedSnapshot;
import io.calve.ingest.UncommittedFiles;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerRevision;
import io.calve.ledger.RestLedgerAssertion;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.spark.CommitMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt to commit a change on one version of its table: the table itself if it is new, added
 * columns, the name mapping, the snapshot and the ledger, all in one swap of the metadata.
 */
final class LoadCommit {
  private static final Logger LOG = LoggerFactory.getLogger(LoadCommit.class);

  private final LoadChange change;
  private final TargetTable target;
  private final LedgerRevision revision;
  private final StagedSnapshot staged;
  private @Nullable Snapshot snapshot;
  private boolean mayHaveLanded;

  /** {@code target} is the version to commit on. */
  LoadCommit(LoadChange change, TargetTable target) {
    this.change = change;
    this.target = target;
    this.revision = target.ledger().revise();
    this.staged = new StagedSnapshot(target.operations(), change.snapshotId());
  }

  /**
   * Gives the new snapshot's id, or null if the commit needed none. Throws CommitFailedException
   * after a lost race, and CommitStateUnknownException if the commit may yet land.
   */
  @Nullable Long run() {
    List<String> unusedLedgers;
    try {
      TableMetadata updated = prepare();
      Threads.checkCancelled();
      unusedLedgers =
          Threads.of(target.spark())
              .alongside(
                  () -> snapshot == null ? List.of() : revision.unused(), () -> swap(updated));
    } finally {
      if (mayHaveLanded) {
        target.uncommitted().keep();
      } else {
        List<String> written = new ArrayList<>(staged.written());
        written.add(revision.file());
        UncommittedFiles.delete(target.io(), written);
      }
    }
    if (snapshot == null) {
      // On a REST catalog, a rival's commit that still names those files may yet land.
      if (target.exists() && RefAssertions.areImplied(target.operations())) {
        UncommittedFiles.delete(target.io(), revision.merged());
      }
      return null;
    }
    tidy(snapshot, unusedLedgers);
    return change.snapshotId();
  }

  private TableMetadata prepare() {

    if (!change.needsSnapshot()) {
      return withoutSnapshot();
    }
    TableMetadata base = TableShape.withSchema(target.metadata(), change.schema());
    Map<String, String> summary = new HashMap<>(CommitMetadata.commitProperties());
    summary.put("spark.app.id", target.spark().sparkContext().applicationId());
    summary.putAll(revision.summary());
    List<DataFile> removed = change.removedFiles();
    Snapshot added =
        removed.isEmpty()
            ? staged.append(base, target.branch(), change.manifests(), change.bytes(), summary)
            : staged.swap(
                base,
                target.branch(),
                change.manifests(),
                removed,
                change.removedVectors(),
                summary);
    snapshot = added;
    TableMetadata.Builder builder =
        TableMetadata.buildFrom(base)
            .setProperties(change.properties())
            .setProperties(revision.write(change.entries(), added))
            .setBranchSnapshot(added, target.branch());
    if (target.exists() && !RefAssertions.areImplied(target.operations())) {
      RestLedgerAssertion.around(base, builder, added, target.branch());
    }
    return builder.build();
  }

  /** Creates an empty table, or changes only the ledger. */
  private TableMetadata withoutSnapshot() {
    return RefAssertions.builder(target.operations(), target.metadata())
        .setProperties(
            target.exists() ? revision.write(change.entries(), null) : change.properties())
        .build();
  }

  private void swap(TableMetadata updated) {
    mayHaveLanded = true;
    TableMetadata base = target.exists() ? target.metadata() : null;
    try {
      new ConfirmedCommit(target.catalogs(), target.name(), base, now -> shows(now, updated))
          .run(() -> target.operations().commit(base, updated));
    } catch (RuntimeException e) {
      mayHaveLanded = e instanceof CommitStateUnknownException;
      throw e instanceof NoSuchNamespaceException
          ? StagedTable.explain(
              target.catalogs().iceberg(target.name().catalog()), target.name(), e)
          : e;
    }
  }

  private boolean shows(TableMetadata table, TableMetadata updated) {
    if (snapshot != null) {
      return table.snapshot(change.snapshotId()) != null;
    }
    String ledger = updated.properties().get(Ledger.PROPERTY);
    return table.uuid().equals(updated.uuid())
        && (!target.exists() || Objects.equals(ledger, table.properties().get(Ledger.PROPERTY)));
  }

  /** The commit has landed, so nothing here may fail the call. */
  private void tidy(Snapshot added, List<String> unusedLedgers) {
    try {
      UncommittedFiles.delete(target.io(), staged.mergedAway(added, change.manifests()));
      revision.sweep(unusedLedgers);
    } catch (RuntimeException e) {
      LOG.warn("Left unused metadata files of {}: {}", target.name(), Failures.describe(e));
    }
  }
}
