package io.calve.publish;

import io.calve.format.names.NamesInFiles;
import io.calve.storage.OutputFiles;
import io.calve.transfer.ByteCopy;
import io.calve.transfer.FileIdentity;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.SparkSession;

/** Publishes file by file: the copy's new files go to the source byte for byte. */
final class FileSwap {
  private static final List<String> NAME_PROPERTIES =
      List.of(TableProperties.DEFAULT_NAME_MAPPING, NamesInFiles.PROPERTY);
  private static final long BYTES_PER_TASK = 256L << 20;
  // Each stream to an object store buffers a whole part.
  private static final int STREAMS = 8;

  private record Move(String from, String to, long size) implements Serializable {}

  private FileSwap() {}

  /**
   * Whether the source would read the copy's new files as the copy does. Files of format 3 may hold
   * row ids, which the source has given to other rows.
   */
  static boolean isPossible(
      TableMetadata copy, TableMetadata source, SchemaMerge merge, List<FileScanTask> added) {
    return Math.max(copy.formatVersion(), source.formatVersion()) < 3
        && RowChanges.haveNoDeletes(added)
        && merge.keepsIds(copy.lastColumnId())
        && NAME_PROPERTIES.stream()
            .allMatch(
                key -> Objects.equals(copy.properties().get(key), source.properties().get(key)))
        && added.stream()
            .map(task -> task.file().specId())
            .distinct()
            .allMatch(
                id ->
                    copy.spec(id).equals(source.spec(id))
                        && fitsTypes(copy.spec(id), source.spec(id)))
        && FileDifference.pathsOf(added).size() == added.size();
  }

  /** The entries that the copy's new files will have in the source, once they are copied. */
  static Map<String, DataFile> entries(
      TableMetadata source, ComparedState copy, FileDifference files, String folder) {
    Set<String> paths = FileDifference.pathsOf(files.onlyAfter());
    Map<String, DataFile> entries = new TreeMap<>();
    copy.table()
        .planWithStatistics(
            files.sharedManifests(),
            task -> {
              DataFile file = task.file();
              if (paths.contains(file.location())) {
                entries.put(
                    file.location(),
                    DataFiles.builder(source.spec(file.specId()))
                        .copy(file)
                        .withPath(FileIdentity.pathIn(folder, file.location(), ""))
                        .withSortOrder(SortOrder.unsorted())
                        .build());
              }
            });
    return entries;
  }

  static void copy(PublishTarget target, Map<String, DataFile> entries) {
    List<Move> moves = new ArrayList<>();
    entries.forEach((from, to) -> moves.add(new Move(from, to.location(), to.fileSizeInBytes())));
    SparkSession spark = target.copy().spark();
    Threads threads = Threads.of(spark).atMost(STREAMS);
    List<List<Move>> slices = Jobs.slices(moves, Move::size, BYTES_PER_TASK);
    if (slices.size() <= 1 && moves.size() <= Jobs.of(spark).threshold(1000)) {
      copy(target.copy().io(), target.source().io(), threads, moves);
    } else {
      FileIO from = target.copy().serializableIo();
      FileIO to = target.source().serializableIo();
      Jobs.of(spark)
          .map(
              "copy the new files of " + target.copy().name(),
              slices,
              slice -> copy(from, to, threads, slice));
    }
  }

  private static int copy(FileIO from, FileIO to, Threads threads, List<Move> moves) {
    threads.forEach(
        moves,
        move ->
            ByteCopy.copy(from.newInputFile(move.from), move.size, OutputFiles.of(to, move.to)));
    return moves.size();
  }

  private static boolean fitsTypes(PartitionSpec one, PartitionSpec other) {
    return one.partitionType().equals(other.partitionType());
  }
}
