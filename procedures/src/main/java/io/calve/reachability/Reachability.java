package io.calve.reachability;

import io.calve.catalog.TableHandle;
import io.calve.storage.FileSystems;
import io.calve.work.Threads;
import java.util.Collection;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongToIntFunction;
import java.util.function.Supplier;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.SparkSession;

/**
 * Finds the files that snapshots reach, from their manifest lists and manifests alone.
 *
 * <p>A file that cannot be read is the error {@code CALVE_UNREADABLE_MANIFEST}, unless it is
 * missing and only snapshots that {@link NeededBy#NOBODY} needs name it.
 *
 * @param table how a job's description names the table
 * @param taskIo gives the FileIO in a form that a Spark task may capture
 */
public record Reachability(
    SparkSession spark, String table, Threads threads, FileIO io, Supplier<FileIO> taskIo) {
  public static Reachability of(TableHandle table) {
    SparkSession spark = table.spark();
    Threads threads = threadsFor(spark, table.io(), table.metadata());
    return new Reachability(
        spark, table.name().toString(), threads, table.io(), table::serializableIo);
  }

  /** For a table that no catalog has, such as one that was just dropped. */
  public static Reachability of(SparkSession spark, FileIO io, TableMetadata state) {
    return new Reachability(spark, state.location(), threadsFor(spark, io, state), io, () -> io);
  }

  /** Everything that one state of the table needs. */
  public ReachableFiles from(TableMetadata state) {
    return beyond(state, state.snapshots(), Set.of());
  }

  /**
   * The same, less the snapshots and manifests that are known not to name the files in question.
   */
  public ReachableFiles beyond(
      TableMetadata state, Collection<Snapshot> snapshots, Set<String> skippedManifests) {
    return new ReachableFiles(
        this, state, trace(state, snapshots, id -> NeededBy.LIVE), skippedManifests);
  }

  /**
   * Tells for each file of the snapshots who needs it. Give {@link NeededBy#NOBODY} for A and
   * {@link NeededBy#LIVE} for B to learn what A reaches and B does not.
   *
   * @param neededBy gives the {@link NeededBy} of a snapshot id; it is also asked about the
   *     snapshot of each of the state's statistics files
   */
  public FilesOfSnapshots trace(
      TableMetadata state, Collection<Snapshot> snapshots, LongToIntFunction neededBy) {
    return new FilesOfSnapshots(this, state, snapshots, neededBy);
  }

  /** Reads each item side by side, and again if the store throttles it. */
  <T> void readEach(Collection<T> items, Consumer<T> read) {
    threads.requests(
        items,
        item -> {
          read.accept(item);
          return Boolean.TRUE;
        });
  }

  private static Threads threadsFor(SparkSession spark, FileIO io, TableMetadata state) {
    return FileSystems.threadsFor(io, state.location(), Threads.of(spark));
  }
}
