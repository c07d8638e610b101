package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.columns.Projection;
import io.calve.ownership.PinsAndHolds;
import io.calve.publish.Publishing.PublishTarget;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.Publications;
import io.calve.rows.FrozenTable;
import io.calve.rows.SparkRows;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.UncommittedFiles;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/**
 * What a source loses and gains: source - (base - copy) + (copy - base), with all three read under
 * the merged schema. Making it changes nothing, and refuses every conflict.
 *
 * <p>If the source still has the files that the copy removed, they are swapped for the copy's new
 * ones. Otherwise the removed rows are looked up, and the files that hold them are written anew.
 */
final class PublishPlan implements AutoCloseable {
  private final PublishTarget target;
  private final TableMetadata copy;
  private final TableMetadata planned;
  private final CopyBase base;
  private final MergedSchema merged;
  private final SparkRows spark;
  private final ComparedState before;
  private final ComparedState after;
  private final LoadedTwice loads;
  private final SortedSet<String> loadedTwice;
  private final RowChanges changes;
  private RowChanges.Counts counts = new RowChanges.Counts(0, 0, 0);
  private ComparedState source;
  private @Nullable RowConflicts conflicts;
  private @Nullable DoomedRows doomed;
  private List<FileScanTask> removed = List.of();
  private boolean swaps;

  /** For the states that the target's handles have. {@link #decide} comes next. */
  PublishPlan(PublishTarget target) {
    SparkSession session = target.copy().spark();
    this.target = target;
    this.copy = target.copy().metadata();
    this.planned = target.source().metadata();
    this.base = CopyBase.of(target.copy(), target.mark(), target.source(), target.branch());
    // A rival's load replaces the ledger's files, so they are read before anything that takes long.
    this.loads = new LoadedTwice(target, base);
    this.loadedTwice = loads.in(planned);
    this.merged = new MergedSchema(target, base);
    this.spark = new SparkRows(session);
    Schema schema = merged.schema();
    this.before = base.as(session, schema, merged.merge()::copyIdOf, lastId());
    this.after =
        ComparedState.of(
            FrozenTable.of(target.copy(), copy)
                .under(Projection.of(schema, copy.schema(), merged.merge()::copyIdOf, lastId())));
    this.source = sourceAt(planned);
    FileDifference files = FileDifference.between(before, after, Expressions.alwaysTrue());
    this.changes =
        new RowChanges(spark, schema, before, after, loads.without(loadedTwice, files, source))
            .kept();
  }

  /** Counts the changes, looks for conflicts, and chooses the files that the source loses. */
  void decide(List<Integer> copyKey) {
    counts = changes.count(null);
    requireNoHold(planned);
    new LostValues(target, spark, base, merged, lastId()).check();
    if (counts.inserted() + counts.deleted() == 0) {
      return;
    }
    requireNothingGivenUp();
    RowIdentity key = counts.inserted() > 0 && !copyKey.isEmpty() ? key(copyKey) : null;
    RowConflicts rows =
        new RowConflicts(target, spark, merged.schema(), key, changes, counts, new HashMap<>());
    conflicts = rows;
    boolean mayClash = !base.mirrors(copy, source.table().snapshot());
    if (mayClash) {
      rows.checkAdded(before, source);
    }
    FileDifference files = changes.files();
    List<FileScanTask> stillThere = FileDifference.sameFilesIn(source, files.onlyBefore());
    swaps =
        before.isWhole()
            && FileDifference.areSame(files.onlyBefore(), stillThere)
            && (counts.deleted() > 0 || stillThere.isEmpty())
            && (files.onlyAfter().isEmpty()
                || FileSwap.isPossible(
                    copy, withSchema(planned), merged.merge(), files.onlyAfter()));
    if (swaps) {
      removed = stillThere;
    } else if (counts.deleted() > 0) {
      doomed = new DoomedRows(spark, merged.schema(), changes, source);
      doomed.find(target, before, stillThere, counts.deleted());
      removed = doomed.files();
    }
    if (mayClash) {
      rows.checkRemoved(before, source);
    }
    if (!swaps && FileDifference.pathsOf(removed).size() < removed.size()) {
      throw target.conflict(
          "the source lists a file twice, so its rows cannot be told apart. Call rewrite_data_files"
              + " on the source, and call again.");
    }
  }

  /**
   * Whether the plan is as right for a later state of the source as if it had been made on it. A
   * key that a rival has added meanwhile is a conflict, and a new hold a refusal.
   */
  boolean holdsIn(TableMetadata state) {
    String id = target.mark().id();
    Publications record = Publications.of(state, id);
    if (state.currentSchemaId() != planned.currentSchemaId()
        || state.lastColumnId() != planned.lastColumnId()
        || state.formatVersion() != planned.formatVersion()
        || Pin.find(state, Pin.nameFor(id)).isPresent()
            != Pin.find(planned, Pin.nameFor(id)).isPresent()
        || !record.equals(Publications.of(planned, id))
        || !Objects.equals(
            record.lastIn(target.source(), state, target.branch()).orElse(null),
            base.publication())) {
      return false;
    }
    requireNoHold(state);
    if (!Objects.equals(target.headIn(state), source.table().snapshot())) {
      ComparedState now = sourceAt(state);
      if (merged.dropsColumns()
          || !loads.in(state).equals(loadedTwice)
          || !FileDifference.areUntouched(removed, source, now)) {
        return false;
      }
      if (conflicts != null) {
        conflicts.checkAdded(source, now);
        conflicts.checkRemoved(source, now);
      }
      source = now;
    }
    return true;
  }

  /** Writes the files that the source gains, in its own folders. */
  List<DataFile> write(UncommittedFiles written) {
    TableMetadata state = withSchema(planned);
    TableHandle table = target.source();
    if (counts.inserted() + counts.deleted() == 0) {
      return List.of();
    }
    List<DataFile> files =
        swaps
            ? FileSwap.copy(
                target,
                state,
                after,
                changes.files(),
                NewFilePaths.in(state, table.storage(), written))
            : spark.write(FrozenTable.of(table, state), newRows());
    written.addAll(files.stream().map(DataFile::location).toList());
    return files;
  }

  boolean changesNothing() {
    return counts.inserted() + counts.deleted() == 0 && merged.changes().isEmpty();
  }

  RowChanges.Counts counts() {
    return counts;
  }

  /** The files that are left out, because the source has registered them too. */
  SortedSet<String> loadedTwice() {
    return loadedTwice;
  }

  MergedSchema merged() {
    return merged;
  }

  /** The state of the copy that is published. */
  TableMetadata copy() {
    return copy;
  }

  List<DataFile> removedFiles() {
    return removed.stream().map(FileScanTask::file).toList();
  }

  @Override
  public void close() {
    if (doomed != null) {
      doomed.close();
    }
    changes.close();
    spark.close();
  }

  /** The rows that stay keep their row ids. Those that come get new ones. */
  private Dataset<Row> newRows() {
    // Files that only add rows need no comparing.
    Dataset<Row> inserted =
        changes.files().onlyBefore().isEmpty()
            ? after.read(spark, changes.files().onlyAfter())
            : RowChanges.repeated(changes.added());
    if (doomed == null) {
      return changes.named(inserted);
    }
    List<String> lineage = planned.formatVersion() > 2 ? SparkRows.LINEAGE : List.of();
    Column[] none =
        lineage.stream()
            .map(name -> functions.lit(null).cast("long").as(name))
            .toArray(Column[]::new);
    return changes
        .named(doomed.survivors(), lineage.stream().map(SparkRows::column).toArray(Column[]::new))
        .union(changes.named(inserted, none));
  }

  private RowIdentity key(List<Integer> copyKey) {
    List<Integer> ids = copyKey.stream().map(merged.merge()::sourceIdOf).toList();
    if (ids.stream().anyMatch(id -> merged.schema().findField(id) == null)) {
      throw MergedSchema.clash(target, "the source dropped a column of the key");
    }
    return RowIdentity.ofFields(merged.schema(), ids);
  }

  private void requireNothingGivenUp() {
    Instant lost = CopyMark.of(copy).map(CopyMark::gaveUpAt).orElse(null);
    if (lost != null) {
      throw target.conflict(
          "the copy gave files up in a repair at %s, and that loss cannot be told from its changes. Refresh it and repeat the work, or write the wanted rows of diff_snapshot_table's view with SQL."
              .formatted(lost));
    }
  }

  private void requireNoHold(TableMetadata state) {
    if (counts.deleted() > 0 || merged.dropsColumns()) {
      String what =
          "publish %s, which would remove rows or columns of %s"
              .formatted(target.copy().name(), target.source().name());
      PinsAndHolds.requireNoHold(target.source(), state, what);
    }
  }

  private ComparedState sourceAt(TableMetadata state) {
    return ComparedState.of(
        FrozenTable.of(target.source(), state)
            .at(target.headIn(state))
            .under(Projection.of(merged.schema(), state.schema(), id -> id, lastId())));
  }

  private TableMetadata withSchema(TableMetadata state) {
    return merged.applyTo(TableMetadata.buildFrom(state), state);
  }

  private int lastId() {
    return Math.max(copy.lastColumnId(), merged.merge().lastId());
  }
}
