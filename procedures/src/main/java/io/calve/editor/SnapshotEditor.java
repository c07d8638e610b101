package io.calve.editor;

import io.calve.columns.SchemaHistory;
import io.calve.records.StreamPositions;
import io.calve.storage.Snapshots;
import io.calve.text.StoredRecord;
import io.calve.transaction.NewFilePaths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Builds one snapshot from manifests that are kept, copied, edited or new. It decides all that
 * other clients conclude from a snapshot:
 *
 * <ul>
 *   <li>It is an {@code append} only if it has ADDED all its files and has no deletes, since a
 *       stream reads nothing else.
 *   <li>It has no parent, or one that does not exist, unless it is {@link #following} one or is
 *       among {@link StandIns}. A compaction or a DELETE that began earlier then fails, where it
 *       would else overlook what was swapped.
 *   <li>Streaming writers find their positions in its ancestry.
 *   <li>Files keep their row ids, and those without any get ids that no row has had.
 *   <li>Its manifests have the partition types of its own schema, and its time is that of its
 *       commit.
 * </ul>
 *
 * <p>An ordinary append or overwrite is left to Iceberg, by {@link StagedSnapshot}.
 */
public final class SnapshotEditor {
  /** In the summary of an empty ancestor that only holds a streaming writer's position. */
  private static final String POSITIONS_ONLY = "calve.positions-only";

  private final TableMetadata table;
  private final NewFilePaths paths;
  private final Map<String, String> summary = new HashMap<>();
  private final List<ListedManifest> manifests = new ArrayList<>();
  private final SnapshotDrafts written;
  private Map<String, String> totals = SnapshotTotals.NONE.summary();
  private SnapshotTotals difference = SnapshotTotals.NONE;
  private StreamPositions positions = new StreamPositions(List.of());
  private @Nullable Long parentId;
  private @Nullable Map<Integer, PartitionSpec> specs;
  private @Nullable String keptOperation;
  private long id = newId();
  private Schema schema;
  private long nextSequence;
  private long firstRowId;
  private long nextRowId;
  private boolean givesRowIds;

  /**
   * The first snapshot of a new history, under the table's current schema.
   *
   * @param table with the format, schemas and specs that the commit gives it
   */
  public SnapshotEditor(TableMetadata table, NewFilePaths paths) {
    this.table = table;
    this.paths = paths;
    this.written = new SnapshotDrafts(table.formatVersion(), paths);
    this.schema = table.schema();
    this.nextSequence = table.lastSequenceNumber() + 1;
    this.firstRowId = table.nextRowId();
    this.nextRowId = firstRowId;
  }

  /**
   * Whether every snapshot of the table belongs to this one's history. A REST catalog keeps what a
   * rival added to a new branch while the history was being replaced.
   */
  public boolean isAllOfTheHistory(TableMetadata now) {
    long first = snapshots().get(0).snapshotId();
    return now.snapshots().stream()
        .allMatch(each -> SnapshotUtil.isAncestorOf(each.snapshotId(), first, now::snapshot));
  }

  public long id() {
    return id;
  }

  /** Gives it the id with which an earlier attempt wrote its manifests. */
  public SnapshotEditor withId(long earlier) {
    id = earlier;
    return this;
  }

  /**
   * Makes it the child of a snapshot. The caller vouches that a writer who validates against it
   * misses nothing.
   */
  public SnapshotEditor following(Snapshot parent) {
    parentId = parent.snapshotId();
    return this;
  }

  /**
   * Makes it look as if its ancestors had expired, for a snapshot that is not the first state of
   * its rows.
   */
  public SnapshotEditor afterAGap() {
    parentId = newId();
    return this;
  }

  /**
   * Makes it take a snapshot's place, under that one's schema.
   *
   * @param state the snapshot whose positions and {@code calve.*} keys it has; null for none
   */
  public SnapshotEditor replacing(Snapshot head, @Nullable Snapshot state) {
    schema = SchemaHistory.schemaOf(table, head);
    if (state != null) {
      Snapshots.summary(state).entrySet().stream()
          .filter(entry -> entry.getKey().startsWith(StoredRecord.PREFIX))
          .forEach(entry -> set(entry.getKey(), entry.getValue()));
      set(Snapshots.STANDS_FOR, null).set(Snapshots.COMMITTED_MS, null);
    }
    return afterAGap().withPositionsOf(state);
  }

  /** For {@link StandIns}: it is the same commit as another, under new ids. */
  SnapshotEditor standingFor(Snapshot old, long newId, @Nullable Long newParentId) {
    id = newId;
    parentId = newParentId;
    schema = SchemaHistory.schemaOf(table, old);
    keptOperation = Objects.requireNonNullElse(old.operation(), DataOperations.OVERWRITE);
    summary.putAll(Snapshots.summary(old));
    summary.keySet().removeAll(SnapshotTotals.CHANGES);
    summary.keySet().removeIf(key -> key.startsWith(SnapshotSummary.CHANGED_PARTITION_PREFIX));
    return set(SnapshotSummary.PARTITION_SUMMARY_PROP, null);
  }

  /** For a stand-in whose files may no longer hold the same rows as those that they replaced. */
  public SnapshotEditor neverAsCompaction() {
    keptOperation =
        DataOperations.REPLACE.equals(keptOperation) ? DataOperations.OVERWRITE : keptOperation;
    return this;
  }

  /**
   * Carries on the positions of one of the table's own snapshots, those in force and those that are
   * only stored.
   */
  public SnapshotEditor withPositionsOf(@Nullable Snapshot state) {
    return storing(StreamPositions.stored(table, state))
        .puttingInForce(StreamPositions.inForce(table, state));
  }

  public SnapshotEditor puttingInForce(StreamPositions writers) {
    positions = writers;
    return this;
  }

  /** For a copy or a backup. */
  public SnapshotEditor storing(StreamPositions writers) {
    summary.putAll(writers.toSummary());
    return this;
  }

  /**
   * For files from another table: the lowest sequence number and the lowest fresh row id that it
   * may use.
   */
  public SnapshotEditor numberedFrom(long sequence, long rowId) {
    nextSequence = Math.max(nextSequence, sequence);
    nextRowId = Math.max(nextRowId, rowId);
    return this;
  }

  long sequence() {
    return nextSequence;
  }

  /** For a commit of several snapshots: it is added after another, which is already written. */
  public SnapshotEditor after(SnapshotEditor earlier) {
    firstRowId = earlier.nextRowId;
    return numberedFrom(earlier.nextSequence, earlier.nextRowId);
  }

  /**
   * Counts on from the totals in a summary, and not from zero. One that is missing there stays
   * unknown.
   */
  public SnapshotEditor countingFrom(Map<String, String> other) {
    totals = new HashMap<>(other);
    totals.keySet().retainAll(SnapshotTotals.NONE.summary().keySet());
    return this;
  }

  /** Sets a key of the summary, or with null removes it. */
  public SnapshotEditor set(String key, @Nullable String value) {
    summary.compute(key, (same, old) -> value);
    return this;
  }

  public SnapshotEditor list(List<ListedManifest> more) {
    manifests.addAll(more);
    difference = difference.plus(SnapshotTotals.of(more));
    return this;
  }

  /**
   * What a snapshot lists in place of a manifest.
   *
   * @param manifests none if no file is left
   * @param before the totals of the original
   */
  public record Edit(List<ListedManifest> manifests, SnapshotTotals before) {
    public static Edit none(ManifestFile manifest) {
      return new Edit(List.of(ListedManifest.of(manifest)), SnapshotTotals.NONE);
    }
  }

  /** Lists an edit whose original the totals have counted. */
  public SnapshotEditor list(Edit edit) {
    difference = difference.plus(edit.before.negated());
    return list(edit.manifests);
  }

  /** For its manifests, on the driver. Their names start with the given text. */
  public ManifestWriters writers(String start) {
    return new ManifestWriters(
        table.formatVersion(), this::spec, id, () -> paths.newManifest(start));
  }

  /**
   * One of the table's specs under its schema. A tag reads partition values in the types of that.
   */
  public synchronized PartitionSpec spec(int specId) {
    if (specs == null) {
      specs = SchemaHistory.specs(table, schema);
    }
    return Objects.requireNonNull(specs.get(specId));
  }

  /** Writes its manifest list, once it has all its manifests. */
  public SnapshotEditor write() {
    boolean isFirst = parentId == null;
    List<Map<String, String>> ancestry = positions.asAncestry();
    long fresh = nextRowId;
    nextRowId = firstRowId;
    for (int at = ancestry.size() - 1; at > 0; at--) {
      Map<String, String> empty = new HashMap<>(ancestry.get(at));
      empty.putAll(SnapshotTotals.NONE.summary());
      empty.put(POSITIONS_ONLY, "true");
      write(newId(), DataOperations.APPEND, empty, List.of());
    }
    nextRowId = fresh;
    manifests.replaceAll(this::numbered);
    summary.putAll(ancestry.get(0));
    difference
        .summary()
        .forEach(
            (key, more) -> {
              long total = NumberUtils.toLong(totals.get(key)) + Long.parseLong(more);
              set(key, totals.containsKey(key) && total >= 0 ? Long.toString(total) : null);
            });
    summary.putAll(SnapshotTotals.changesIn(manifests, id));
    String operation =
        isFirst && manifests.stream().allMatch(ListedManifest::addsAllItsData)
            ? DataOperations.APPEND
            : DataOperations.OVERWRITE;
    write(id, Objects.requireNonNullElse(keptOperation, operation), summary, manifests);
    return this;
  }

  /**
   * Fits what it has written to a later state of the table. Its entries state their own numbers, so
   * no file changes. False if it has given out row ids that a rival may have used.
   *
   * @param sequence the lowest that it may have now
   */
  public boolean renumber(long sequence, TableMetadata later) {
    if (givesRowIds && later.nextRowId() != firstRowId) {
      return false;
    }
    written.renumber(sequence, later.nextRowId());
    return true;
  }

  /**
   * What {@link #write} has written, as of this moment: any empty ancestors, and last the snapshot
   * itself.
   */
  public List<Snapshot> snapshots() {
    return written.asOfNow();
  }

  /**
   * Adds it to a commit that is about to be sent, and gives it. A catalog refuses times that are a
   * minute out of order.
   */
  public Snapshot addTo(TableMetadata.Builder commit) {
    List<Snapshot> all = snapshots();
    all.forEach(commit::addSnapshot);
    return all.get(all.size() - 1);
  }

  /** The same, as the head of main. */
  public Snapshot addAsMain(TableMetadata.Builder commit) {
    Snapshot added = addTo(commit);
    commit.setBranchSnapshot(id, SnapshotRef.MAIN_BRANCH);
    return added;
  }

  /**
   * The same, as the snapshot of refs of the table. A tag's age counts from its snapshot's time,
   * and it must not outlive its term.
   */
  public Snapshot addAs(Collection<String> refs, TableMetadata.Builder commit) {
    Snapshot added = addTo(commit);
    for (String name : refs) {
      SnapshotRef ref = table.ref(name);
      Long limit = ref.maxRefAgeMs();
      if (limit != null && limit != Long.MAX_VALUE && ref.isTag()) {
        long age = added.timestampMillis() - table.snapshot(ref.snapshotId()).timestampMillis();
        limit = Math.max(1, limit - Math.max(0, age));
      }
      commit.setRef(name, SnapshotRef.builderFrom(ref, id).maxRefAgeMs(limit).build());
    }
    return added;
  }

  /**
   * A reader drops the row ids of files whose manifest has none. Only the oldest writers of format
   * 1 left the counts out.
   */
  private ListedManifest numbered(ListedManifest manifest) {
    ManifestFile file = manifest.file();
    if (table.formatVersion() < 3
        || keptOperation != null
        || file.content() != ManifestContent.DATA
        || manifest.firstRowId() != null
        || file.addedRowsCount() == null) {
      return manifest;
    }
    givesRowIds = true;
    long first = nextRowId;
    nextRowId += file.addedRowsCount() + file.existingRowsCount();
    return manifest.numberedFrom(first);
  }

  private void write(
      long snapshotId, String operation, Map<String, String> keys, List<ListedManifest> rows) {
    long sequence = table.formatVersion() > 1 ? nextSequence++ : 0;
    written.write(
        new SnapshotDrafts.Numbers(snapshotId, parentId, sequence, firstRowId, nextRowId),
        schema.schemaId(),
        operation,
        keys,
        rows);
    parentId = snapshotId;
  }

  static long newId() {
    return ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
  }
}
