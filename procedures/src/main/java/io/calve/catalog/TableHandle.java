package io.calve.catalog;

import io.calve.storage.RoutedFileIO;
import io.calve.storage.Snapshots;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** A table that one call has loaded for itself, past every cache. Not for several threads. */
public final class TableHandle {
  private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final Catalogs catalogs;
  private final TableName name;
  private final @Nullable String uuidAtLoad;
  private final long loadedNanos = System.nanoTime();
  private final long newestAtLoad;
  private BaseTable table;
  private @Nullable FileIO indirect;
  private boolean doubtful;

  TableHandle(Catalogs catalogs, TableName name, BaseTable table) {
    this.catalogs = catalogs;
    this.name = name;
    this.table = table;
    this.uuidAtLoad = table.operations().current().uuid();
    this.newestAtLoad = newestIn(table.operations().current());
    this.indirect =
        swapsWholeMetadata() ? null : RenewedFileIO.of(catalogs, name, table).orElse(null);
  }

  public Catalogs catalogs() {
    return catalogs;
  }

  public Catalog catalog() {
    return catalogs.iceberg(name.catalog());
  }

  public TableName name() {
    return name;
  }

  public BaseTable table() {
    return table;
  }

  public TableOperations operations() {
    return table.operations();
  }

  /** The state as of the load, or the last refresh or commit. */
  public TableMetadata metadata() {
    return read(TableOperations::current);
  }

  /** Asks the catalog for the present state. */
  public TableMetadata refresh() {
    return read(TableOperations::refresh);
  }

  /** Empty for the oldest tables of format 1, which have none. */
  public String uuid() {
    return Objects.requireNonNullElse(uuidAtLoad, "");
  }

  public SparkSession spark() {
    return catalogs.spark();
  }

  public Threads threads() {
    return Threads.of(spark());
  }

  public FileIO io() {
    return indirect == null ? table.io() : indirect;
  }

  /**
   * From now on, {@link #io} reads what lies outside these folders through another FileIO.
   *
   * @param keeper what that belongs to
   */
  public void readElsewhereThrough(List<String> ownFolders, FileIO other, Object keeper) {
    indirect = new RoutedFileIO(io(), ownFolders, other, keeper);
  }

  /** The FileIO in a form that a Spark task may capture. */
  public FileIO serializableIo() {
    return indirect == null ? SerializableTable.copyOf(table).io() : indirect;
  }

  /**
   * Runs a plan and its commit, and again on the table's present state after each lost race. The
   * first attempt gets the state that this handle has.
   *
   * @param what completes "Cannot ...", such as "pin prod.orders"
   */
  public <T> T retrying(String what, Function<TableMetadata, T> attempt) {
    return retrying(attempts(), what, attempt);
  }

  /** The same, with other retries than the table's. */
  public <T> T retrying(Attempts attempts, String what, Function<TableMetadata, T> attempt) {
    return attempts.commit(what, number -> attempt.apply(number == 0 ? metadata() : refresh()));
  }

  /** Whether a rival has removed a snapshot of this state, and so perhaps its files. */
  public boolean hasLostSnapshotsOf(TableMetadata state) {
    return !Snapshots.areAllKept(state, refresh());
  }

  /**
   * Comes between a commit that has replaced a branch's head and the deletion of that one's
   * manifests, which an append that is just committing still reads. If a rival has written during
   * the call, it waits as long as the call has taken, which is longer than such a commit needs.
   *
   * @param base the state that the commit was built on
   */
  public void letWritersFinish(TableMetadata base) {
    if (newestIn(base) != newestAtLoad) {
      LockSupport.parkNanos(Math.min(System.nanoTime() - loadedNanos, LONGEST_WAIT_NANOS));
    }
  }

  private static long newestIn(TableMetadata state) {
    List<Snapshot> all = state.snapshots();
    return all.isEmpty() ? -1 : all.get(all.size() - 1).snapshotId();
  }

  /** The retries that this table's properties ask for. */
  public Attempts attempts() {
    return Attempts.of(metadata().properties());
  }

  /**
   * Whether a commit fails after any other commit at all. If not, as on a REST catalog, its changes
   * are applied to whatever the table has become.
   */
  public boolean swapsWholeMetadata() {
    return operations() instanceof BaseMetastoreTableOperations
        || operations() instanceof HadoopTableOperations;
  }

  /**
   * Makes the next look load the table anew, if its catalog is one that a failure can leave behind.
   */
  public void doubt() {
    // A Hadoop table that once failed to read a version goes on giving the one before.
    doubtful = operations() instanceof HadoopTableOperations;
  }

  private TableMetadata read(Function<TableOperations, TableMetadata> reader) {
    if (doubtful) {
      TableHandle anew = catalogs.load(name);
      if (uuidAtLoad != null && !uuidAtLoad.equals(anew.uuid())) {
        throw new NoSuchTableException("%s was dropped during the call", name);
      }
      table = anew.table;
      doubtful = false;
    }
    try {
      return reader.apply(operations());
    } catch (RuntimeException e) {
      doubt();
      throw e;
    }
  }

  public TableStorage storage() {
    return TableStorage.of(spark(), io());
  }
}
