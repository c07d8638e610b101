package io.calve.erase;

import io.calve.storage.Absence;
import io.calve.storage.MetadataFiles;
import io.calve.storage.Summaries;
import io.calve.work.Threads;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;

/**
 * Finds the earlier metadata files that hold values of rows. Only the summaries of snapshots can:
 * with {@code write.summary.partition-limit}, they name partitions. The other files are left alone,
 * since a Hadoop catalog needs its versions to detect a stale writer.
 */
final class OldMetadata {
  private static final int AT_ONCE = 8;

  private OldMetadata() {}

  /** Those of these files that name a partition for a snapshot that the table no longer has. */
  static List<String> withPartitions(
      FileIO io, TableMetadata table, Threads threads, List<String> files) {
    if (table.specs().stream().allMatch(spec -> spec.fields().isEmpty())) {
      return List.of();
    }
    return threads
        .atMost(AT_ONCE)
        .map(files, file -> Optional.of(file).filter(each -> namesPartitions(io, table, each)))
        .stream()
        .flatMap(Optional::stream)
        .toList();
  }

  private static boolean namesPartitions(FileIO io, TableMetadata table, String file) {
    return MetadataFiles.uuidIn(io, file)
        .filter(uuid -> uuid.equals(table.uuid()))
        .flatMap(uuid -> Absence.ifPresent(() -> TableMetadataParser.read(io, file)))
        .filter(old -> old.lastUpdatedMillis() <= table.lastUpdatedMillis())
        .stream()
        .flatMap(old -> old.snapshots().stream())
        .filter(snapshot -> table.snapshot(snapshot.snapshotId()) == null)
        .flatMap(snapshot -> Summaries.of(snapshot).keySet().stream())
        .anyMatch(key -> key.startsWith(SnapshotSummary.CHANGED_PARTITION_PREFIX));
  }
}
