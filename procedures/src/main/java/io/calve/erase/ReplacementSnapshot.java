package io.calve.erase;

import io.calve.storage.Summaries;
import io.calve.text.StoredRecord;
import io.calve.transfer.NewSnapshot;
import io.calve.transfer.SnapshotTotals;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * The snapshot that takes the place of a ref's head, under that head's schema.
 *
 * <p>Its parent is an id that no snapshot has, as after an expiry. A writer that planned on the old
 * head looks for DELETED entries to learn that its files are gone, and there are none; with the
 * history broken, it fails its validation instead of committing deletes for those files.
 */
final class ReplacementSnapshot {
  /** By these a streaming writer finds its last batch after a restart. */
  private static final List<String> WRITER_MARKS =
      List.of("spark.sql.streaming.", "flink.", "kafka.connect.");

  private ReplacementSnapshot() {}

  /**
   * @param after the sequence number before its own
   */
  static Snapshot write(
      TableMetadata table,
      Snapshot head,
      long id,
      long after,
      List<ManifestCopies.Copy> manifests,
      OutputFile list) {
    return new NewSnapshot(
            id,
            NewSnapshot.newId(),
            Instant.now(),
            DataOperations.OVERWRITE,
            summary(table, head, manifests),
            manifests.stream().map(ManifestCopies.Copy::listed).filter(Objects::nonNull).toList(),
            after,
            table.nextRowId())
        .write(table, list, schemaId(table, head));
  }

  static int schemaId(TableMetadata table, Snapshot head) {
    Integer id = head.schemaId();
    return id != null && table.schemasById().containsKey(id) ? id : table.currentSchemaId();
  }

  private static Map<String, String> summary(
      TableMetadata table, Snapshot head, List<ManifestCopies.Copy> manifests) {
    Map<String, String> summary = new HashMap<>(withPrefix(head, StoredRecord.PREFIX));
    for (String prefix : WRITER_MARKS) {
      for (Snapshot ancestor : SnapshotUtil.ancestorsOf(head.snapshotId(), table::snapshot)) {
        withPrefix(ancestor, prefix).forEach(summary::putIfAbsent);
      }
    }
    Map<String, String> removed = sum(manifests, ManifestCopies.Copy::removed);
    sum(manifests, ManifestCopies.Copy::added)
        .forEach(
            (key, added) -> {
              long total =
                  Summaries.number(head, key)
                      + Long.parseLong(added)
                      - Long.parseLong(removed.get(key));
              if (Summaries.of(head).containsKey(key) && total >= 0) {
                summary.put(key, Long.toString(total));
              }
            });
    return summary;
  }

  private static Map<String, String> sum(
      List<ManifestCopies.Copy> manifests, Function<ManifestCopies.Copy, SnapshotTotals> part) {
    return manifests.stream().map(part).reduce(SnapshotTotals.NONE, SnapshotTotals::plus).summary();
  }

  private static Map<String, String> withPrefix(Snapshot snapshot, String prefix) {
    Map<String, String> entries = new HashMap<>(Summaries.of(snapshot));
    entries.keySet().removeIf(key -> !key.startsWith(prefix));
    return entries;
  }
}
