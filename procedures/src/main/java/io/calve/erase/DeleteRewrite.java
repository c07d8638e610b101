package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.format.rewrite.PositionDeleteFiles;
import io.calve.rows.RowFiles;
import io.calve.storage.OutputFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Consumer;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.Deletes;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.util.ContentFileUtil;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Writes delete files again, so that they hide the same rows and say nothing of the erased ones.
 */
final class DeleteRewrite {
  private final TableHandle table;
  private final Findings findings;
  private final Map<String, String> newPaths;
  private final Consumer<String> written;

  /**
   * @param newPaths of the data files that have a replacement, by their old paths
   * @param written learns of each new file
   */
  DeleteRewrite(
      TableHandle table,
      Findings findings,
      Map<String, String> newPaths,
      Consumer<String> written) {
    this.table = table;
    this.findings = findings;
    this.newPaths = newPaths;
    this.written = written;
  }

  /**
   * Empty if the file has nothing left to delete.
   *
   * @param schema has the fields of any equality deletes
   */
  Optional<DeleteFile> rewrite(DeleteFile file, PartitionSpec spec, Schema schema) {
    if (findings.obsolete().contains(file.location())) {
      return Optional.empty();
    } else if (file.content() == FileContent.EQUALITY_DELETES) {
      return equalities(file, spec, TypeUtil.select(schema, Set.copyOf(file.equalityFieldIds())));
    }
    SortedMap<String, PositionDeleteIndex> positions = PositionDeleteFiles.newPositions();
    read(file).forEach((path, index) -> move(path, index, positions));
    if (positions.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        ContentFileUtil.isDV(file) ? vector(file, spec, positions) : plain(file, spec, positions));
  }

  private Map<String, PositionDeleteIndex> read(DeleteFile file) {
    if (!ContentFileUtil.isDV(file)) {
      return PositionDeleteFiles.read(table.io().newInputFile(file), file.format());
    }
    String dataFile = file.referencedDataFile();
    BaseDeleteLoader loader = new BaseDeleteLoader(each -> table.io().newInputFile(each));
    return Map.of(dataFile, loader.loadPositionDeletes(List.of(file), dataFile));
  }

  /** Each position moves up by the number of erased rows before it. */
  private void move(String path, PositionDeleteIndex index, Map<String, PositionDeleteIndex> to) {
    Roaring64NavigableMap erased = findings.rows().get(path);
    String newPath = newPaths.get(path);
    if (erased == null && !findings.missing().contains(path)) {
      to.put(path, index);
    } else if (erased != null && newPath != null) {
      List<Long> moved = new ArrayList<>();
      // The bitmap caches its ranks.
      synchronized (erased) {
        index.forEach(
            position -> {
              if (!erased.contains(position)) {
                moved.add(position - erased.rankLong(position));
              }
            });
      }
      if (!moved.isEmpty()) {
        to.put(newPath, Deletes.toPositionIndex(CloseableIterable.withNoopClose(moved)));
      }
    }
  }

  private DeleteFile plain(
      DeleteFile file, PartitionSpec spec, SortedMap<String, PositionDeleteIndex> positions) {
    DeleteFile output = PositionDeleteFiles.write(newFile(file, spec), file.format(), positions);
    FileMetadata.Builder builder =
        describe(file, spec, output.location(), output.fileSizeInBytes());
    if (positions.size() == 1) {
      builder.withReferencedDataFile(positions.firstKey());
    }
    return builder
        .ofPositionDeletes()
        .withMetrics(
            new Metrics(
                output.recordCount(),
                null,
                null,
                null,
                null,
                output.lowerBounds(),
                output.upperBounds()))
        .withSplitOffsets(output.splitOffsets())
        .build();
  }

  private DeleteFile vector(
      DeleteFile file, PartitionSpec spec, SortedMap<String, PositionDeleteIndex> positions) {
    OutputFileFactory files =
        OutputFileFactory.builderFor(table.table(), 0, 0).format(FileFormat.PUFFIN).build();
    BaseDVFileWriter writer = new BaseDVFileWriter(files, path -> null);
    try (writer) {
      positions.forEach(
          (path, index) -> index.forEach(at -> writer.delete(path, at, spec, file.partition())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    DeleteFile vector = writer.result().deleteFiles().get(0);
    written.accept(vector.location());
    return vector;
  }

  private Optional<DeleteFile> equalities(DeleteFile file, PartitionSpec spec, Schema key) {
    Roaring64NavigableMap erased = Objects.requireNonNull(findings.deletes().get(file.location()));
    if (erased.getLongCardinality() == file.recordCount()) {
      return Optional.empty();
    }
    OutputFile output = newFile(file, spec);
    FileAppender<?> copy =
        RowFiles.get()
            .copy(
                new RowFiles.Source(table.io().newInputFile(file), file.format(), Map.of(), null),
                key,
                position -> !erased.contains(position),
                new RowFiles.Target(
                    output, table.metadata().properties(), MetricsConfig.forTable(table.table())));
    return Optional.of(
        describe(file, spec, output.location(), copy.length())
            .ofEqualityDeletes(file.equalityFieldIds().stream().mapToInt(id -> id).toArray())
            .withMetrics(copy.metrics())
            .withSplitOffsets(copy.splitOffsets())
            .build());
  }

  private OutputFile newFile(DeleteFile file, PartitionSpec spec) {
    String path =
        DataFileRewrite.newPath(
            table, spec, file.partition(), file.format().addExtension("-deletes"));
    written.accept(path);
    return OutputFiles.of(table.io(), path);
  }

  private static FileMetadata.Builder describe(
      DeleteFile like, PartitionSpec spec, String path, long size) {
    return FileMetadata.deleteFileBuilder(spec)
        .withFormat(like.format())
        .withPath(path)
        .withFileSizeInBytes(size)
        .withPartition(like.partition());
  }
}
