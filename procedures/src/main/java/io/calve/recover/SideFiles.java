package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.recover.DamagedFile.Kind;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Checks what no query needs: statistics files, and Calve's own records.
 *
 * @param notes for each damaged record, what the procedure that needs it would say
 */
record SideFiles(long checkedCount, List<DamagedFile> damaged, List<String> notes) {
  private record Statistics(String path, long size, long snapshotId, boolean isPuffin) {}

  static SideFiles check(TableHandle table, TableMetadata state, boolean deep) {
    Threads threads = table.threads();
    List<Statistics> statistics = statistics(state);
    List<DamagedFile> damaged = new ArrayList<>();
    threads
        .map(statistics, file -> check(table.io(), state, file, deep))
        .forEach(found -> found.ifPresent(damaged::add));
    RecordCheck records = new RecordCheck(table, state, deep);
    damaged.addAll(records.damaged());
    return new SideFiles(statistics.size() + records.filesCount(), damaged, records.notes());
  }

  private static List<Statistics> statistics(TableMetadata state) {
    return Stream.concat(
            state.statisticsFiles().stream()
                .map(
                    file ->
                        new Statistics(
                            file.path(), file.fileSizeInBytes(), file.snapshotId(), true)),
            state.partitionStatisticsFiles().stream()
                .map(
                    file ->
                        new Statistics(
                            file.path(), file.fileSizeInBytes(), file.snapshotId(), false)))
        .filter(file -> state.snapshot(file.snapshotId()) != null)
        .toList();
  }

  private static Optional<DamagedFile> check(
      FileIO io, TableMetadata state, Statistics file, boolean deep) {
    FileState found;
    try {
      found = FileProbe.bySize(io, file.path(), file.size());
      if (deep && !found.isDamage()) {
        found =
            new ContentCheck(io, ColumnIds.of(state))
                .checkStatistics(file.path(), file.size(), file.isPuffin());
      }
    } catch (RuntimeException e) {
      throw FileProbe.couldNotLook(file.path(), e);
    }
    Snapshot current = state.currentSnapshot();
    boolean isCurrent = current != null && current.snapshotId() == file.snapshotId();
    return Optional.of(DamagedFile.metadata(file.path(), Kind.STATISTICS, found, null, isCurrent))
        .filter(each -> each.state().isDamage());
  }
}
