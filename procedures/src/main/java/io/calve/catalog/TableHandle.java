package io.calve.catalog;

import io.calve.work.Threads;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;
import org.apache.spark.sql.SparkSession;

/** A table that one call has loaded for itself, past every cache. Not for several threads. */
public final class TableHandle {
  private final Catalogs catalogs;
  private final TableName name;
  private final BaseTable table;

  public TableHandle(Catalogs catalogs, TableName name, BaseTable table) {
    this.catalogs = catalogs;
    this.name = name;
    this.table = table;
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
    return operations().current();
  }

  /** Asks the catalog for the present state. */
  public TableMetadata refresh() {
    return operations().refresh();
  }

  /** Empty for the oldest tables of format 1, which have none. */
  public String uuid() {
    return Objects.requireNonNullElse(metadata().uuid(), "");
  }

  public SparkSession spark() {
    return catalogs.spark();
  }

  public Threads threads() {
    return Threads.of(spark());
  }

  public FileIO io() {
    return table.io();
  }

  /** The FileIO in a form that a Spark task may capture. */
  public FileIO serializableIo() {
    return SerializableTable.copyOf(table).io();
  }

  /**
   * Runs a plan and its commit, and again on the table's present state after each lost race. The
   * first attempt gets the state that this handle has.
   *
   * @param what completes "Cannot ...", such as "pin prod.orders"
   */
  public <T> T retrying(String what, Function<TableMetadata, T> attempt) {
    return attempts().commit(what, number -> attempt.apply(number == 0 ? metadata() : refresh()));
  }

  /** The retries that this table's properties ask for. */
  public Attempts attempts() {
    return Attempts.of(metadata().properties());
  }

  /**
   * Makes one attempt to commit, and settles a failure as {@link ConfirmedCommit#run} says. For a
   * commit that must not be repeated, or that has files to remove if it failed.
   */
  public void commitConfirmed(
      TableMetadata base, TableMetadata updated, Predicate<TableMetadata> showsCommit) {
    new ConfirmedCommit(catalogs, name, base, showsCommit)
        .run(() -> operations().commit(base, updated));
  }

  /** A builder whose commit fails on every catalog if a ref of {@code base} has moved or gone. */
  public TableMetadata.Builder assertingRefs(TableMetadata base) {
    return RefAssertions.builder(operations(), base);
  }

  /**
   * Makes one attempt to commit, and invalidates the caches. Iceberg's CommitFailedException means
   * that nothing landed; after any other failure the commit may have.
   */
  public void commit(TableMetadata base, TableMetadata updated) {
    try {
      operations().commit(base, updated);
    } finally {
      catalogs.invalidate(name);
    }
  }

  /**
   * Like {@link #commit}, but fails on every catalog if a ref of {@code base} has moved or gone. A
   * REST catalog still cannot be made to notice a new ref or a changed property.
   */
  public void commitAssertingRefs(TableMetadata base, Consumer<TableMetadata.Builder> changes) {
    TableMetadata.Builder builder = assertingRefs(base);
    changes.accept(builder);
    commit(base, builder.build());
  }

  /**
   * Whether a commit fails after any other commit at all. If not, as on a REST catalog, its changes
   * are applied to whatever the table has become.
   */
  public boolean swapsWholeMetadata() {
    return RefAssertions.areImplied(operations());
  }
}
