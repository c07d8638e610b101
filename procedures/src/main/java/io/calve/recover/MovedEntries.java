package io.calve.recover;

import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileMetadata;
import org.apache.iceberg.PartitionSpec;

/** The manifest entry for the same bytes at another path. */
final class MovedEntries {
  private MovedEntries() {}

  /** For a data file or equality deletes. */
  static ContentFile<?> at(String path, ContentFile<?> file, PartitionSpec spec) {
    if (file instanceof DeleteFile deletes) {
      return FileMetadata.deleteFileBuilder(spec)
          .copy(deletes)
          .ofEqualityDeletes(
              deletes.equalityFieldIds().stream().mapToInt(Integer::intValue).toArray())
          .withSplitOffsets(deletes.splitOffsets())
          .withPath(path)
          .build();
    }
    return DataFiles.builder(spec).copy((DataFile) file).withPath(path).build();
  }
}
