package io.calve.expire;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;

import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.expire.Inventory.ClaimedManifest;
import io.calve.expire.TableFile.Kind;
import io.calve.storage.Location;
import io.calve.work.Jobs;
import io.calve.work.Packed;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ObjIntConsumer;
import java.util.function.Supplier;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** {@link Trace} as a Spark job. The driver holds one partition of the result at a time. */
final class TraceJob {
  private static final long ENTRIES_PER_TASK = 100_000;
  private static final long ENTRIES_PER_PARTITION = 100_000;

  /** In place of a kind: the row is about a manifest that does not exist. */
  private static final int MISSING = -1;

  private static final StructType MENTION =
      new StructType()
          .add("key", DataTypes.StringType)
          .add("claim", DataTypes.IntegerType)
          .add("path", DataTypes.StringType)
          .add("size", DataTypes.LongType)
          .add("kind", DataTypes.IntegerType);

  private TraceJob() {}

  static void run(TableHandle table, Inventory inventory, ObjIntConsumer<TableFile> consumer) {
    SparkSession spark = table.catalogs().spark();
    Jobs jobs = Jobs.of(spark);
    List<ClaimedManifest> manifests =
        inventory.manifests().stream()
            .filter(listed -> listed.manifest().liveFiles() != 0)
            .toList();
    if (manifests.stream().allMatch(listed -> listed.claim() == Claim.LIVE)) {
      return;
    }
    long entries = manifests.stream().mapToLong(ClaimedManifest::entries).sum();
    List<byte[]> slices =
        slices(manifests, Math.min(ENTRIES_PER_TASK, entries / jobs.parallelism()));
    FileIO io = table.serializableIo();
    Threads threads = Threads.of(spark);
    JavaRDD<Row> mentions =
        jobs.context()
            .parallelize(slices, slices.size())
            .flatMap(slice -> mentions(io, threads, Packed.<List<ClaimedManifest>>unpack(slice)));

    // NOBODY is NULL, which min and max pass over; LIVE is the least of the others.
    Dataset<Row> files =
        spark
            .createDataFrame(mentions, MENTION)
            .repartition((int) (1 + entries / ENTRIES_PER_PARTITION), col("key"))
            .groupBy("key")
            .agg(min("claim").as("least"), max("claim"), min("path"), max("size"), max("kind"))
            .filter(col("least").isNull().or(col("least").notEqual(Claim.LIVE)))
            .sortWithinPartitions("key");
    String what = "trace the files of " + table.name();
    Supplier<Boolean> job =
        () -> {
          files.toLocalIterator().forEachRemaining(row -> give(row, inventory, consumer));
          return Boolean.TRUE;
        };
    Failures.coded(what, () -> jobs.described(what, job));
  }

  private static void give(Row row, Inventory inventory, ObjIntConsumer<TableFile> consumer) {
    if (row.getInt(5) == MISSING) {
      inventory.missing().add(row.getString(3));
      return;
    }
    consumer.accept(
        new TableFile(Kind.values()[row.getInt(5)], row.getString(3), row.getLong(4)),
        row.isNullAt(1) ? Claim.NOBODY : Claim.merge(row.getInt(1), row.getInt(2)));
  }

  private static List<byte[]> slices(List<ClaimedManifest> manifests, long entriesPerSlice) {
    List<byte[]> slices = new ArrayList<>();
    List<ClaimedManifest> slice = new ArrayList<>();
    long entries = 0;
    for (ClaimedManifest listed : manifests) {
      if (!slice.isEmpty() && entries + listed.entries() > entriesPerSlice) {
        slices.add(Packed.pack(slice));
        slice.clear();
        entries = 0;
      }
      slice.add(listed);
      entries += listed.entries();
    }
    slices.add(Packed.pack(slice));
    return slices;
  }

  private static Iterator<Row> mentions(FileIO io, Threads threads, List<ClaimedManifest> slice) {
    Map<String, ClaimedFile> files = new ConcurrentHashMap<>();
    List<Boolean> found =
        threads.map(
            slice,
            listed ->
                listed.read(
                    io,
                    (path, size) -> {
                      // The shuffle need not carry the path of a file that stays.
                      String kept = listed.claim() == Claim.LIVE ? "" : path;
                      TableFile file = new TableFile(listed.content(), kept, size);
                      files.merge(
                          Location.key(path),
                          new ClaimedFile(file, listed.claim()),
                          ClaimedFile::merge);
                    }));
    List<Row> rows = new ArrayList<>(files.size());
    files.forEach(
        (key, claimed) -> {
          TableFile file = claimed.file();
          Integer claim = claimed.claim() == Claim.NOBODY ? null : claimed.claim();
          rows.add(RowFactory.create(key, claim, file.path(), file.size(), file.kind().ordinal()));
        });
    for (int index = 0; index < slice.size(); index++) {
      if (!found.get(index)) {
        String path = slice.get(index).manifest().path();
        rows.add(RowFactory.create(Location.key(path), null, path, 0L, MISSING));
      }
    }
    return rows.iterator();
  }
}
