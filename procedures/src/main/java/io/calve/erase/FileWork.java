package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.format.FolderValue;
import io.calve.format.names.NameMappings;
import io.calve.ingest.list.HiveFolder;
import io.calve.rows.RowFiles;
import io.calve.storage.Absence;
import io.calve.work.Threads;
import io.calve.work.Workload;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.jspecify.annotations.Nullable;

/** Runs a function over files of a table: on the driver's threads if they are few and small. */
record FileWork(TableHandle table) {
  private static final long MOST_ON_DRIVER = 200;
  private static final long BYTES_PER_FILE = 1 << 20;

  // Each open file holds a row group in memory.
  private static final int FILES_AT_ONCE = 4;

  /** The work on one item. It may run more than once. */
  interface Task<T, R> extends Serializable {
    R run(Opener files, T item);
  }

  /** Opens the table's files, on the driver or in a task. */
  record Opener(FileIO io, RowFiles rows, @Nullable NameMapping mapping) implements Serializable {
    /** Empty if the file is gone. A registered path may no longer have its recorded length. */
    Optional<RowFiles.Source> open(FileOfRows file) {
      return Absence.lengthIfPresent(io, file.path())
          .map(length -> io.newInputFile(file.path(), length))
          .map(input -> new RowFiles.Source(input, file.format(), file.constants(), mapping));
    }
  }

  /** The results, in the order of the items. */
  <T, R> List<R> map(String what, List<T> items, ToLongFunction<T> size, Task<T, R> task) {
    return new Workload<>(
            what + " of " + table.name(),
            items,
            item -> 1 + size.applyAsLong(item) / BYTES_PER_FILE,
            MOST_ON_DRIVER)
        .run(
            table.spark(),
            worker(table.io(), FILES_AT_ONCE, task),
            () -> worker(table.serializableIo(), 1, task));
  }

  private <T, R> Workload.Worker<T, R> worker(FileIO io, int atOnce, Task<T, R> task) {
    Opener files = opener(io);
    Threads threads = table.threads().atMost(atOnce);
    return some -> threads.map(some, item -> task.run(files, item));
  }

  Opener opener(FileIO io) {
    Map<String, String> properties = table.metadata().properties();
    boolean mapped = properties.containsKey(TableProperties.DEFAULT_NAME_MAPPING);
    return new Opener(io, RowFiles.get(), mapped ? NameMappings.of(properties) : null);
  }

  /**
   * A data file or a file of equality deletes, in a form that can go to a task.
   *
   * @param constants by field id: what its partition says of every row
   */
  record FileOfRows(
      String path, FileFormat format, long size, Map<Integer, @Nullable Object> constants)
      implements Serializable {
    /** The values of the identity partitions, by the ids of their columns. */
    static Map<Integer, @Nullable Object> constantsOf(PartitionSpec spec, StructLike partition) {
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
}
