package io.calve.catalog;

import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.io.FileIO;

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

  public FileIO io() {
    return table.io();
  }

  /** The FileIO in a form that a Spark task may capture. */
  public FileIO serializableIo() {
    return SerializableTable.copyOf(table).io();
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
    TableMetadata.Builder builder = RefAssertions.builder(operations(), base);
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
