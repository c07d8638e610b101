package io.calve.reachability;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;

import io.calve.error.Failures;
import io.calve.reachability.FilesOfSnapshots.NeededManifest;
import io.calve.reachability.TableFile.Kind;
import io.calve.storage.Location;
import io.calve.storage.PathHashSet;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;

/**
 * {@link ContentTraceOnThreads} as Spark jobs. A live file is shuffled as its fingerprint alone,
 * and the driver holds one partition of the result at a time.
 */
final class ContentTraceJob {
  private static final long ENTRIES_PER_TASK = 100_000;
  private static final long ENTRIES_PER_JOIN = 1_000_000;
  private static final long FILES_PER_FETCH = 100_000;

  /** In place of a kind: the row is about a manifest that does not exist. */
  private static final int MISSING = -1;

  private static final String PRINT = "fingerprint";
  private static final StructType ENTRY =
      new StructType()
          .add(PRINT, DataTypes.LongType, false)
          .add("key", DataTypes.StringType)
          .add("neededBy", DataTypes.IntegerType)
          .add("path", DataTypes.StringType)
          .add("size", DataTypes.LongType)
          .add("kind", DataTypes.IntegerType);

  /** Runs in a task. */
  interface ManifestRows<T> extends BiFunction<FileIO, NeededManifest, List<T>>, Serializable {}

  private ContentTraceJob() {}

  static void run(
      Reachability source, FilesOfSnapshots snapshots, ObjIntConsumer<TableFile> consumer) {
    Jobs jobs = Jobs.of(source.spark());
    String what = "trace the files of " + source.table();
    Supplier<Boolean> job =
        () -> {
          fetch(notLive(source, snapshots), row -> give(row, snapshots, consumer));
          return Boolean.TRUE;
        };
    Failures.coded(what, () -> jobs.described(what, job));
  }

  /** A row for each file: its key, its least and greatest neededBy, its path, size and kind. */
  private static Dataset<Row> notLive(Reachability source, FilesOfSnapshots snapshots) {
    SparkSession spark = source.spark();
    int joins =
        (int) Math.max(Jobs.of(spark).parallelism(), snapshots.entries() / ENTRIES_PER_JOIN);
    JavaRDD<Long> live = read(source, snapshots, snapshots.live(), ContentTraceJob::fingerprints);
    JavaRDD<Row> entryRows =
        read(source, snapshots, snapshots.notLive(), ContentTraceJob::entryRows);
    // NOBODY is NULL, which min and max pass over.
    return spark
        .createDataFrame(entryRows, ENTRY)
        .repartition(joins, col(PRINT))
        .join(
            spark
                .createDataset(live.rdd(), Encoders.LONG())
                .toDF(PRINT)
                .repartition(joins, col(PRINT)),
            PRINT,
            "left_anti")
        .groupBy(PRINT, "key")
        .agg(min("neededBy"), max("neededBy"), min("path"), max("size"), max("kind"))
        .drop(PRINT);
  }

  // Fetching runs one task at a time, so the rows are first worked out by all of them and kept.
  private static void fetch(Dataset<Row> files, Consumer<Row> consumer) {
    files.persist(StorageLevel.DISK_ONLY());
    try {
      files
          .repartition((int) (1 + files.count() / FILES_PER_FETCH), col("key"))
          .sortWithinPartitions("key")
          .toLocalIterator()
          .forEachRemaining(consumer);
    } finally {
      Threads.undisturbed(files::unpersist);
    }
  }

  private static void give(
      Row row, FilesOfSnapshots snapshots, ObjIntConsumer<TableFile> consumer) {
    if (row.getInt(5) == MISSING) {
      snapshots.missing().add(row.getString(3));
      return;
    }
    consumer.accept(
        new TableFile(Kind.values()[row.getInt(5)], row.getString(3), row.getLong(4)),
        row.isNullAt(1) ? NeededBy.NOBODY : NeededBy.merge(row.getInt(1), row.getInt(2)));
  }

  /** What a function makes of each of some manifests, which tasks of about equal size read. */
  static <T> JavaRDD<T> read(
      Reachability source,
      FilesOfSnapshots snapshots,
      List<NeededManifest> manifests,
      ManifestRows<T> reader) {
    Jobs jobs = Jobs.of(source.spark());
    FileIO io = source.taskIo().get();
    Threads threads = source.threads();
    long perTask = Math.min(ENTRIES_PER_TASK, snapshots.entries() / jobs.parallelism());
    return jobs.distribute(Jobs.slices(manifests, each -> each.manifest().entries(), perTask))
        .flatMap(
            slice -> {
              List<T> all = new ArrayList<>();
              threads
                  .map(Jobs.<List<NeededManifest>>unpack(slice), each -> reader.apply(io, each))
                  .forEach(all::addAll);
              return all.iterator();
            });
  }

  private static List<Long> fingerprints(FileIO io, NeededManifest manifest) {
    List<Long> prints = new ArrayList<>();
    manifest.read(io, (path, size) -> prints.add(PathHashSet.of(path)));
    return prints;
  }

  private static List<Row> entryRows(FileIO io, NeededManifest manifest) {
    List<Row> rows = new ArrayList<>();
    Integer neededBy = manifest.neededBy() == NeededBy.NOBODY ? null : manifest.neededBy();
    int kind = manifest.content().ordinal();
    if (!manifest.read(io, (path, size) -> rows.add(entryRow(path, neededBy, size, kind)))) {
      rows.add(entryRow(manifest.manifest().path(), null, 0, MISSING));
    }
    return rows;
  }

  private static Row entryRow(String path, @Nullable Integer neededBy, long size, int kind) {
    String key = Location.key(path);
    return RowFactory.create(PathHashSet.ofKey(key), key, neededBy, path, size, kind);
  }
}
