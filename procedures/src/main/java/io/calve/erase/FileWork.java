package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.format.names.NameMappings;
import io.calve.rows.RowFiles;
import io.calve.storage.Absence;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/** Runs a function over files of a table: on the driver's threads if they are few and small. */
public final class FileWork {
  private static final long MOST_FILES_ON_DRIVER = 200;
  private static final long MOST_BYTES_ON_DRIVER = 128L << 20;
  private static final long BYTES_PER_TASK = 256L << 20;
  private static final long COST_OF_OPENING = 2L << 20;
  // Each open file holds a row group in memory.
  private static final int FILES_AT_ONCE = 4;

  /** The work on one item. It may run more than once. */
  public interface Task<T, R> extends Serializable {
    R run(Opener files, T item);
  }

  /** Opens the table's files, on the driver or in a task. */
  public record Opener(FileIO io, RowFiles rows, @Nullable NameMapping mapping)
      implements Serializable {
    /** Empty if the file is gone. A registered path may no longer have its recorded length. */
    public Optional<RowFiles.Source> open(FileOfRows file) {
      return Absence.lengthIfPresent(io, file.path())
          .map(length -> io.newInputFile(file.path(), length))
          .map(input -> new RowFiles.Source(input, file.format(), file.constants(), mapping));
    }
  }

  private final TableHandle table;

  public FileWork(TableHandle table) {
    this.table = table;
  }

  /** The results, in the order of the items. */
  public <T, R> List<R> map(String what, List<T> items, ToLongFunction<T> size, Task<T, R> task) {
    Jobs jobs = Jobs.of(table.spark());
    if (items.size() <= jobs.threshold(MOST_FILES_ON_DRIVER)
        && items.stream().mapToLong(size).sum() <= MOST_BYTES_ON_DRIVER) {
      Opener files = opener(table.io());
      return threads().atMost(FILES_AT_ONCE).map(items, item -> task.run(files, item));
    }
    Opener files = opener(table.serializableIo());
    ToLongFunction<T> weight = item -> size.applyAsLong(item) + COST_OF_OPENING;
    long share = items.stream().mapToLong(weight).sum() / jobs.parallelism() + 1;
    return jobs
        .map(
            what + " of " + table.name(),
            Jobs.slices(items, weight, Math.min(share, BYTES_PER_TASK)),
            slice -> slice.stream().map(item -> task.run(files, item)).toList())
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  public Threads threads() {
    return table.threads();
  }

  public Opener opener(FileIO io) {
    Map<String, String> properties = table.metadata().properties();
    boolean mapped = properties.containsKey(TableProperties.DEFAULT_NAME_MAPPING);
    return new Opener(io, RowFiles.get(), mapped ? NameMappings.of(properties) : null);
  }
}
