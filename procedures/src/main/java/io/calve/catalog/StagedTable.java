package io.calve.catalog;

import io.calve.error.ErrorCode;
import java.util.Map;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * A table that its catalog has prepared and not created. Staging changes nothing, and is the only
 * way to learn where a catalog would put a table, with which default properties, and through which
 * FileIO. The catalog assigns the ids; {@link NewTable} keeps given ones.
 */
public final class StagedTable {
  private final BaseTransaction transaction;

  private StagedTable(BaseTransaction transaction) {
    this.transaction = transaction;
  }

  /**
   * Stages a table. A name that is taken is Iceberg's AlreadyExistsException.
   *
   * @param location null for the catalog's choice
   */
  public static StagedTable of(
      Catalog catalog,
      TableName name,
      @Nullable String location,
      Schema schema,
      PartitionSpec spec,
      Map<String, String> properties) {
    try {
      return new StagedTable(
          (BaseTransaction)
              catalog
                  .buildTable(name.identifier(), schema)
                  .withPartitionSpec(spec)
                  .withLocation(location)
                  .withProperties(properties)
                  .createTransaction());
    } catch (RuntimeException e) {
      // Iceberg looks for the table twice, and has another exception for one that came in between.
      if (e instanceof IllegalArgumentException && catalog.tableExists(name.identifier())) {
        throw new AlreadyExistsException(e, "Table already exists: %s", name);
      }
      throw explain(catalog, name, e);
    }
  }

  /** The failure of a creation, or a coded error if its cause is a missing namespace. */
  public static RuntimeException explain(
      Catalog catalog, TableName name, RuntimeException failure) {
    if (failure instanceof NoSuchNamespaceException
        || (!(failure instanceof AlreadyExistsException)
            && catalog instanceof SupportsNamespaces namespaces
            && !namespaces.namespaceExists(name.namespace().iceberg()))) {
      return ErrorCode.NAMESPACE_NOT_FOUND.exception(
          failure,
          "Cannot create %s: the namespace %s does not exist. Check the name, or create it first.",
          name,
          name.namespace());
    }
    return failure;
  }

  /** Its first state, with the given properties between the catalog's defaults and overrides. */
  public TableMetadata metadata() {
    return transaction.currentMetadata();
  }

  /** A commit through these, with a null base, creates the table. */
  public TableOperations operations() {
    return transaction.underlyingOps();
  }

  public FileIO io() {
    return transaction.table().io();
  }

  /** The FileIO in a form that a Spark task may capture. */
  public FileIO serializableIo() {
    return SerializableTable.copyOf(transaction.table()).io();
  }
}
