package io.calve.storage;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Reads a snapshot's summary, which the oldest writers left out, and its ancestry. */
public final class Snapshots {
  /**
   * In a snapshot with which a restore began a new history: the time of the state that it put back.
   */
  public static final String RESTORED_STATE_MS = "calve.restored-state-ms";

  private Snapshots() {}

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
}
