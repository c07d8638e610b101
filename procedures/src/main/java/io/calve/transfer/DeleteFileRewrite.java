package io.calve.transfer;

import io.calve.format.rewrite.PositionDeleteFiles;
import io.calve.storage.InputFiles;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.deletes.PositionDeleteIndex;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.puffin.Blob;
import org.apache.iceberg.puffin.BlobMetadata;
import org.apache.iceberg.puffin.Puffin;
import org.apache.iceberg.puffin.PuffinWriter;
import org.apache.iceberg.puffin.StandardBlobTypes;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;
import org.jspecify.annotations.Nullable;

/**
 * Writes position deletes and deletion vectors anew, for data files that have other paths or rows.
 * Each method gives the manifest entry of what it wrote.
 *
 * @param io reads the originals
 * @param spec that of the originals
 */
public record DeleteFileRewrite(FileIO io, PartitionSpec spec, Threads threads) {
  private static final int INHERITED = -1;
  private static final String DATA_FILE = "referenced-data-file";
  private static final String CARDINALITY = "cardinality";

  /** The data files that a delete file names. It is opened only if its entry does not say. */
  public static Set<String> dataFilesOf(FileIO io, DeleteFile file) {
    if (file.content() != FileContent.POSITION_DELETES) {
      return Set.of();
    }
    String only = ContentFileUtil.referencedDataFileLocation(file);
    return only != null ? Set.of(only) : new HashSet<>(read(io, file).keySet());
  }

  /**
   * Writes one file for the entries of one: a position delete file, or deletion vectors. It gives
   * them in the same order.
   *
   * @param dataPaths gives the new path of each data file that a delete names
   */
  public List<DeleteFile> moved(
      List<DeleteFile> entries, UnaryOperator<String> dataPaths, OutputFile to) {
    DeleteFile first = entries.get(0);
    if (ContentFileUtil.isDV(first)) {
      // A vector's bytes name no data file; only the Puffin footer does.
      return vectors(
          entries,
          each ->
              blob(
                  ByteBuffer.wrap(bytes(io, each)),
                  dataPaths.apply(each.referencedDataFile()),
                  each.recordCount()),
          to);
    }
    SortedMap<String, PositionDeleteIndex> positions = PositionDeleteFiles.newPositions();
    read(io, first).forEach((path, index) -> positions.put(dataPaths.apply(path), index));
    return List.of(write(first, positions, to));
  }

  /**
   * Writes positions in the form of a file. The rows that a position delete file may hold beside
   * them are left out.
   */
  public DeleteFile write(
      DeleteFile like, SortedMap<String, PositionDeleteIndex> positions, OutputFile to) {
    if (ContentFileUtil.isDV(like)) {
      PositionDeleteIndex index = Objects.requireNonNull(positions.get(positions.firstKey()));
      return vectors(
              List.of(like),
              same -> blob(index.serialize(), positions.firstKey(), index.cardinality()),
              to)
          .get(0);
    }
    return entry(
        like,
        PositionDeleteFiles.write(to, like.format(), positions),
        positions.size() == 1 ? positions.firstKey() : null);
  }

  private List<DeleteFile> vectors(
      List<DeleteFile> vectors, Function<DeleteFile, Blob> content, OutputFile to) {
    List<BlobMetadata> blobs = new ArrayList<>();
    PuffinWriter writer = Puffin.write(to).createdBy("Calve").build();
    try (writer) {
      for (List<DeleteFile> batch : Jobs.slices(vectors, threads.width())) {
        threads.map(batch, content).forEach(blob -> blobs.add(writer.write(blob)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write " + to.location(), e);
    }
    List<DeleteFile> written = new ArrayList<>();
    for (BlobMetadata blob : blobs) {
      written.add(
          like(vectors.get(written.size()), writer.location(), writer.fileSize())
              .withReferencedDataFile(blob.properties().get(DATA_FILE))
              .withContentOffset(blob.offset())
              .withContentSizeInBytes(blob.length())
              .withRecordCount(Long.parseLong(blob.properties().get(CARDINALITY)))
              .build());
    }
    return written;
  }

  /** The entry for a file that holds the deletes of {@code original}, in its partition. */
  DeleteFile entry(DeleteFile original, DeleteFile stored, @Nullable String onlyDataFile) {
    FileMetadata.Builder builder = like(original, stored.location(), stored.fileSizeInBytes());
    if (ContentFileUtil.isDV(stored)) {
      builder
          .withContentOffset(stored.contentOffset())
          .withContentSizeInBytes(stored.contentSizeInBytes());
    } else if (onlyDataFile != null) {
      // Readers tell from this, or from the referenced file, that it applies to one data file only.
      Map<Integer, ByteBuffer> bound =
          Map.of(
              MetadataColumns.DELETE_FILE_PATH.fieldId(),
              Conversions.toByteBuffer(Types.StringType.get(), onlyDataFile));
      builder.withMetrics(new Metrics(stored.recordCount(), null, null, null, null, bound, bound));
    }
    return builder
        .withReferencedDataFile(onlyDataFile)
        .withRecordCount(stored.recordCount())
        .withSplitOffsets(stored.splitOffsets())
        .build();
  }

  /** The deleted positions, by data file. */
  public static Map<String, PositionDeleteIndex> read(FileIO io, DeleteFile file) {
    return ContentFileUtil.isDV(file)
        ? Map.of(file.referencedDataFile(), PositionDeleteIndex.deserialize(bytes(io, file), file))
        : PositionDeleteFiles.read(io.newInputFile(file.location()), file.format());
  }

  private static byte[] bytes(FileIO io, DeleteFile vector) {
    try {
      return InputFiles.readRange(
          io.newInputFile(vector.location()),
          vector.contentOffset(),
          Math.toIntExact(vector.contentSizeInBytes()));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the deletion vector in " + vector.location(), e);
    }
  }

  private static Blob blob(ByteBuffer vector, String dataFile, long cardinality) {
    return new Blob(
        StandardBlobTypes.DV_V1,
        List.of(MetadataColumns.ROW_POSITION.fieldId()),
        INHERITED,
        INHERITED,
        vector,
        null,
        Map.of(DATA_FILE, dataFile, CARDINALITY, Long.toString(cardinality)));
  }

  private FileMetadata.Builder like(DeleteFile file, String path, long size) {
    return FileMetadata.deleteFileBuilder(spec)
        .ofPositionDeletes()
        .withFormat(file.format())
        .withPath(path)
        .withFileSizeInBytes(size)
        .withPartition(file.partition());
  }
}
