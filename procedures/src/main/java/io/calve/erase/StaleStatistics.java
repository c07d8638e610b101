package io.calve.erase;

import io.calve.reachability.TableFile;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;

/**
 * The statistics files that go with an erasure. Engines compute each from the one before, so even
 * those of a snapshot without the rows can hold their partitions or their hashes.
 */
record StaleStatistics(List<StatisticsFile> ofColumns, List<PartitionStatisticsFile> ofPartitions) {
  /**
   * @param found whether any snapshot holds something to erase
   */
  static StaleStatistics of(TableMetadata table, Condition condition, boolean found) {
    // A partition stays in the statistics, with no rows, long after its last file has gone.
    boolean namesPartitions =
        table.specs().stream()
            .flatMap(spec -> spec.fields().stream())
            .anyMatch(field -> condition.columns().findField(field.sourceId()) != null);
    return new StaleStatistics(
        found ? table.statisticsFiles() : List.of(),
        found || namesPartitions ? table.partitionStatisticsFiles() : List.of());
  }

  List<TableFile> files() {
    return Stream.concat(
            ofColumns.stream().map(file -> metadata(file.path(), file.fileSizeInBytes())),
            ofPartitions.stream().map(file -> metadata(file.path(), file.fileSizeInBytes())))
        .toList();
  }

  void remove(TableMetadata.Builder builder) {
    ofColumns.forEach(file -> builder.removeStatistics(file.snapshotId()));
    ofPartitions.forEach(file -> builder.removePartitionStatistics(file.snapshotId()));
  }

  Optional<String> note() {
    return files().isEmpty()
        ? Optional.empty()
        : Optional.of(
            "Statistics files can hold erased values, so they go too. Compute them again.");
  }

  private static TableFile metadata(String path, long size) {
    return new TableFile(TableFile.Kind.METADATA, path, size);
  }
}
