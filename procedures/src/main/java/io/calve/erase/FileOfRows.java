package io.calve.erase;

import io.calve.format.FolderValue;
import io.calve.ingest.list.HiveFolder;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/**
 * A data file or a file of equality deletes, in a form that can go to a task.
 *
 * @param constants by field id: what its partition says of every row
 */
public record FileOfRows(
    String path, FileFormat format, long size, Map<Integer, @Nullable Object> constants)
    implements Serializable {
  /** The values of the identity partitions, by the ids of their columns. */
  public static Map<Integer, @Nullable Object> constantsOf(
      PartitionSpec spec, StructLike partition) {
    Map<Integer, @Nullable Object> constants = new HashMap<>();
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (field.transform().isIdentity() && spec.schema().findField(field.sourceId()) != null) {
        constants.put(field.sourceId(), serializable(partition.get(i, Object.class)));
      }
    }
    return constants;
  }

  /**
   * A file that no manifest describes, with the values of the {@code key=value} folders above it.
   */
  static FileOfRows at(String path, FileFormat format, long size, Schema schema, ZoneId zone) {
    Map<Integer, @Nullable Object> constants = new HashMap<>();
    for (String folder : StringUtils.substringBeforeLast(path, "/").split("/", -1)) {
      HiveFolder key = HiveFolder.parse(folder);
      Types.NestedField column =
          key == null ? null : schema.asStruct().caseInsensitiveField(key.key());
      String text = key == null ? null : key.value();
      Object value =
          column == null || text == null ? null : FolderValue.parse(column.type(), text, zone);
      if (column != null && value != null) {
        constants.put(column.fieldId(), serializable(value));
      }
    }
    return new FileOfRows(path, format, size, constants);
  }

  private static @Nullable Object serializable(@Nullable Object value) {
    if (value instanceof ByteBuffer bytes) {
      return ByteBuffers.toByteArray(bytes);
    }
    return value instanceof CharSequence text ? text.toString() : value;
  }
}
