package io.calve.editor;

import java.util.stream.IntStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.util.ContentFileUtil;

/** Manifest entries that differ from another in one respect. */
public final class ChangedEntries {
  private ChangedEntries() {}

  /**
   * The entry for the same bytes at another path. Not for position deletes, which name paths
   * themselves.
   *
   * @param spec that with which the entry was read
   * @param sorted false if its sort order's id means something else in the new table
   */
  public static ContentFile<?> at(
      String path, ContentFile<?> file, PartitionSpec spec, boolean sorted) {
    if (file instanceof DeleteFile deletes) {
      FileMetadata.Builder moved =
          FileMetadata.deleteFileBuilder(spec)
              .copy(deletes)
              .ofEqualityDeletes(equalityIds(deletes))
              .withSplitOffsets(deletes.splitOffsets())
              .withPath(path);
      return (sorted ? moved : moved.withSortOrder(SortOrder.unsorted())).build();
    }
    DataFiles.Builder moved = DataFiles.builder(spec).copy((DataFile) file).withPath(path);
    return (sorted ? moved : moved.withSortOrder(SortOrder.unsorted())).build();
  }

  /**
   * The entry with its partition values in the types of a spec, which are narrower if it was read
   * under a later schema.
   */
  static ContentFile<?> under(PartitionSpec spec, ContentFile<?> file) {
    if (!isWiderThan(spec, file)) {
      return file;
    }
    PartitionData values = narrowed(spec, file.partition());
    Metrics metrics =
        new Metrics(
            file.recordCount(),
            file.columnSizes(),
            file.valueCounts(),
            file.nullValueCounts(),
            file.nanValueCounts(),
            file.lowerBounds(),
            file.upperBounds());
    if (file instanceof DeleteFile deletes) {
      FileMetadata.Builder builder = FileMetadata.deleteFileBuilder(spec);
      if (ContentFileUtil.isDV(deletes)) {
        builder
            .withContentOffset(deletes.contentOffset())
            .withContentSizeInBytes(deletes.contentSizeInBytes());
      }
      return (file.content() == FileContent.POSITION_DELETES
              ? builder.ofPositionDeletes()
              : builder.ofEqualityDeletes(equalityIds(deletes)))
          .withPath(file.location())
          .withFormat(file.format())
          .withFileSizeInBytes(file.fileSizeInBytes())
          .withMetrics(metrics)
          .withSplitOffsets(file.splitOffsets())
          .withReferencedDataFile(deletes.referencedDataFile())
          .withPartition(values)
          .build();
    }
    return DataFiles.builder(spec)
        .withPath(file.location())
        .withFormat(file.format())
        .withFileSizeInBytes(file.fileSizeInBytes())
        .withMetrics(metrics)
        .withSplitOffsets(file.splitOffsets())
        .withFirstRowId(file.firstRowId())
        .withPartition(values)
        .build();
  }

  /**
   * Whether a partition value has the type that its column was widened to after this spec's schema.
   */
  public static boolean isWiderThan(PartitionSpec spec, ContentFile<?> file) {
    Class<?>[] types = spec.javaClasses();
    return IntStream.range(0, types.length)
        .anyMatch(
            at ->
                (types[at] == Integer.class
                        && file.partition().get(at, Object.class) instanceof Long)
                    || (types[at] == Float.class
                        && file.partition().get(at, Object.class) instanceof Double));
  }

  private static PartitionData narrowed(PartitionSpec spec, StructLike wide) {
    PartitionData values = new PartitionData(spec.partitionType());
    for (int at = 0; at < values.size(); at++) {
      Object value = wide.get(at, Object.class);
      if (value instanceof Long number && spec.javaClasses()[at] == Integer.class) {
        value = Math.toIntExact(number);
      } else if (value instanceof Double number && spec.javaClasses()[at] == Float.class) {
        value = number.floatValue();
      }
      values.set(at, value);
    }
    return values;
  }

  private static int[] equalityIds(DeleteFile file) {
    return file.equalityFieldIds().stream().mapToInt(Integer::intValue).toArray();
  }
}
