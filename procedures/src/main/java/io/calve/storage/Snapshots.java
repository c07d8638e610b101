package io.calve.storage;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** Reads a snapshot's summary, which the oldest writers left out, and its ancestry. */
public final class Snapshots {
  /**
   * In a snapshot with which a restore began a new history: the time of the state that it put back.
   */
  public static final String RESTORED_STATE_MS = "calve.restored-state-ms";

  /**
   * In a snapshot that has taken another's place in the history: the ids that it has had, the first
   * one first, with commas between them.
   */
  public static final String STANDS_FOR = "calve.stands-for";

  /** In such a snapshot: the first one's time, which a REST catalog does not let it keep. */
  public static final String COMMITTED_MS = "calve.committed-ms";

  private Snapshots() {}

  /** The ids by which a record may name a snapshot: those that it stands for, and last its own. */
  public static List<Long> idsOf(Snapshot snapshot) {
    return Stream.concat(
            Stream.of(StringUtils.split(text(snapshot, STANDS_FOR), ',')).map(NumberUtils::toLong),
            Stream.of(snapshot.snapshotId()))
        .toList();
  }

  /** The table's snapshots, by each of their {@link #idsOf ids}. */
  public static Map<Long, Snapshot> byAnyId(TableMetadata table) {
    Map<Long, Snapshot> all = new HashMap<>();
    table.snapshots().forEach(each -> idsOf(each).forEach(id -> all.putIfAbsent(id, each)));
    table.snapshots().forEach(each -> all.put(each.snapshotId(), each));
    return all;
  }

  /** The snapshot that has this id, or stands for the one that had it. */
  public static @Nullable Snapshot find(TableMetadata table, long id) {
    return table.snapshot(id) == null ? byAnyId(table).get(id) : table.snapshot(id);
  }

  /** The writes that are staged for an audit, and that main does not have. */
  public static List<Snapshot> unpublished(TableMetadata table) {
    Set<String> done = new HashSet<>(Set.of(""));
    for (Snapshot each : ancestry(table, table.currentSnapshot())) {
      done.add(text(each, SnapshotSummary.STAGED_WAP_ID_PROP));
      done.add(text(each, SnapshotSummary.PUBLISHED_WAP_ID_PROP));
    }
    return table.snapshots().stream()
        .filter(each -> !done.contains(text(each, SnapshotSummary.STAGED_WAP_ID_PROP)))
        .toList();
  }

  /** When a snapshot was committed, or the first one that it stands for. */
  public static long timeOf(Snapshot snapshot) {
    return NumberUtils.toLong(text(snapshot, COMMITTED_MS), snapshot.timestampMillis());
  }

  /**
   * The snapshot and its ancestors, the newest first, as far as the table has them. None for null.
   */
  public static List<Snapshot> ancestry(TableMetadata table, @Nullable Snapshot head) {
    return Stream.iterate(
            head,
            Objects::nonNull,
            each -> Optional.ofNullable(each.parentId()).map(table::snapshot).orElse(null))
        .toList();
  }

  /**
   * A tag that no age limit removes. A ref's age counts from its snapshot's time, and by default
   * has the table's limit.
   */
  public static SnapshotRef lastingTag(long snapshotId) {
    return SnapshotRef.tagBuilder(snapshotId).maxRefAgeMs(Long.MAX_VALUE).build();
  }

  public static Map<String, String> summary(Snapshot snapshot) {
    return Objects.requireNonNullElse(snapshot.summary(), Map.of());
  }

  /** Empty if it is absent. */
  public static String text(Snapshot snapshot, String key) {
    return summary(snapshot).getOrDefault(key, "");
  }

  /** Zero if it is absent. */
  public static long number(Snapshot snapshot, String key) {
    return NumberUtils.toLong(text(snapshot, key));
  }

  /** Whether a branch has only had appends since an earlier state, so that no row has moved. */
  public static boolean onlyAppendedSince(
      TableMetadata earlier, TableMetadata later, String branch) {
    Snapshot then = SnapshotUtil.latestSnapshot(earlier, branch);
    Snapshot at = SnapshotUtil.latestSnapshot(later, branch);
    Long wanted = then == null ? null : then.snapshotId();
    Long id = at == null ? null : at.snapshotId();
    while (!Objects.equals(id, wanted)
        && at != null
        && DataOperations.APPEND.equals(at.operation())) {
      id = at.parentId();
      at = id == null ? null : later.snapshot(id);
    }
    return Objects.equals(id, wanted);
  }

  /** Whether a manifest that was written for one state of a table is right for another. */
  public static boolean areLaidOutAlike(TableMetadata one, TableMetadata other) {
    return one.formatVersion() == other.formatVersion()
        && one.location().equals(other.location())
        && one.currentSchemaId() == other.currentSchemaId()
        && one.schemasById().keySet().equals(other.schemasById().keySet())
        && one.defaultSpecId() == other.defaultSpecId()
        && one.specsById().keySet().equals(other.specsById().keySet());
  }

  /** Whether a later state has every snapshot of an earlier one. */
  public static boolean areAllKept(TableMetadata earlier, TableMetadata later) {
    return earlier.snapshots().stream().allMatch(each -> later.snapshot(each.snapshotId()) != null);
  }
}
