package io.calve.reachability;

import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.sum;

import io.calve.error.Failures;
import io.calve.reachability.FilesOfSnapshots.NeededManifest;
import io.calve.storage.PathHashSet;
import io.calve.work.Jobs;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The size of some snapshots' data and delete files. A file counts once, under the best {@link
 * NeededBy#ranked rank} among the snapshots that reach it, or else under {@link NeededBy#NOBODY}.
 * Each manifest is read once, and no path is held.
 */
public final class BytesByRank {
  /** Tells a table's own files from others, also in a Spark task. */
  public interface IsOwn extends Predicate<String>, Serializable {}

  private static final StructType ENTRY =
      new StructType()
          .add("fingerprint", DataTypes.LongType, false)
          .add("neededBy", DataTypes.IntegerType, false)
          .add("own", DataTypes.BooleanType, false)
          .add("size", DataTypes.LongType, false);

  private final Map<Integer, LongAdder> own = new ConcurrentHashMap<>();
  private final LongAdder others = new LongAdder();

  private BytesByRank() {}

  static BytesByRank of(Reachability source, FilesOfSnapshots snapshots, IsOwn isOwn) {
    BytesByRank bytes = new BytesByRank();
    return bytes.onThreads(source, snapshots, isOwn) ? bytes : asJob(source, snapshots, isOwn);
  }

  /** The table's own files that have this {@link NeededBy}. */
  public long own(int neededBy) {
    return ownSum(neededBy).sum();
  }

  /** The files that are not the table's own, whoever needs them. */
  public long others() {
    return others.sum();
  }

  /**
   * Reads the best rank first. False once there prove to be more files than the driver may hold.
   */
  private boolean onThreads(Reachability source, FilesOfSnapshots snapshots, IsOwn isOwn) {
    long most = ContentTraceOnThreads.DriverLimit.of(source, snapshots).fingerprints();
    PathHashSet seen = new PathHashSet();
    Map<Integer, List<NeededManifest>> ranks =
        new TreeMap<>(
            snapshots.notLive().stream().collect(Collectors.groupingBy(NeededManifest::neededBy)));
    ranks.forEach(
        (rank, manifests) -> {
          LongAdder ofRank = ownSum(rank);
          ObjLongConsumer<String> count =
              (path, size) -> {
                if (seen.add(path)) {
                  (isOwn.test(path) ? ofRank : others).add(size);
                }
              };
          source.readEach(
              manifests,
              each -> {
                if (seen.size() < most) {
                  each.read(source.io(), count);
                }
              });
        });
    return ranks.isEmpty() || seen.size() < most;
  }

  private static BytesByRank asJob(Reachability source, FilesOfSnapshots snapshots, IsOwn isOwn) {
    JavaRDD<Row> entryRows =
        ContentTraceJob.read(
            source,
            snapshots,
            snapshots.notLive(),
            (io, manifest) -> entryRows(io, manifest, isOwn));
    Dataset<Row> sums =
        source
            .spark()
            .createDataFrame(entryRows, ENTRY)
            .groupBy("fingerprint")
            .agg(min("neededBy").as("neededBy"), max("own").as("own"), max("size").as("size"))
            .groupBy("neededBy", "own")
            .agg(sum("size"));
    String what = "measure the files of " + source.table();
    BytesByRank bytes = new BytesByRank();
    for (Row row :
        Failures.coded(what, () -> Jobs.of(source.spark()).described(what, sums::collectAsList))) {
      (row.getBoolean(1) ? bytes.ownSum(row.getInt(0)) : bytes.others).add(row.getLong(2));
    }
    return bytes;
  }

  private static List<Row> entryRows(FileIO io, NeededManifest manifest, IsOwn isOwn) {
    List<Row> rows = new ArrayList<>();
    manifest.read(
        io,
        (path, size) ->
            rows.add(
                RowFactory.create(
                    PathHashSet.of(path), manifest.neededBy(), isOwn.test(path), size)));
    return rows;
  }

  private LongAdder ownSum(int neededBy) {
    return own.computeIfAbsent(neededBy, unused -> new LongAdder());
  }
}
