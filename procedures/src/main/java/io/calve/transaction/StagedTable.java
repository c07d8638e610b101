package io.calve.transaction;

import io.calve.catalog.TableName;
import io.calve.columns.SchemasAndSpecs;
import io.calve.columns.SchemasAndSpecsReplay;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.SupportsNamespaces;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * A table that its catalog has prepared and not created. Staging changes nothing, and is the only
 * way to learn where a catalog would put a table, with which default properties, and through which
 * FileIO.
 */
public final class StagedTable {
  private final Catalog catalog;
  private final TableName name;
  private final BaseTransaction transaction;
  private TableMetadata metadata;
  private @Nullable SchemasAndSpecs givenIds;

  private StagedTable(Catalog catalog, TableName name, BaseTransaction transaction) {
    this.catalog = catalog;
    this.name = name;
    this.transaction = transaction;
    this.metadata = transaction.currentMetadata();
  }

  /**
   * Stages a table with given field, spec and sort order ids, which files that are already written
   * rely on.
   *
   * @param location null for the catalog's choice, after {@link TableName#requireOwnFolder}
   */
  public static StagedTable withIds(
      Catalog catalog,
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties) {
    boolean fixed = catalog instanceof HadoopCatalog;
    Map<String, String> all = new HashMap<>(properties);
    all.put(TableProperties.FORMAT_VERSION, Integer.toString(layout.formatVersion()));
    StagedTable staged =
        of(
            catalog,
            name,
            fixed ? null : location,
            PartitionSpec.builderFor(layout.schema()).build(),
            all);
    TableMetadata first = staged.metadata;
    if (fixed) {
      requireHadoopLocation(name, first.location(), location);
    }
    staged.metadata = layout.emptyTable(first.uuid(), first.location(), first.properties());
    staged.givenIds = layout;
    return staged;
  }

  /** Refuses another location than the one that a Hadoop catalog has fixed. */
  public static void requireHadoopLocation(TableName name, String fixed, @Nullable String wanted) {
    if (wanted != null && !Location.of(wanted).mayEqual(Location.of(fixed))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot be '%s': a Hadoop catalog keeps %s at %s. Leave location out.",
          wanted, name, fixed);
    }
  }

  /**
   * Stages a table, whose ids the catalog assigns. A name that is taken is Iceberg's
   * AlreadyExistsException.
   *
   * @param location null for the catalog's choice
   */
  public static StagedTable of(
      Catalog catalog,
      TableName name,
      @Nullable String location,
      PartitionSpec spec,
      Map<String, String> properties) {
    try {
      return new StagedTable(
          catalog,
          name,
          (BaseTransaction)
              catalog
                  .buildTable(name.identifier(), spec.schema())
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
  private static RuntimeException explain(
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
    return metadata;
  }

  /** For staging its first snapshot. */
  public TableOperations operations() {
    return transaction.underlyingOps();
  }

  public FileIO io() {
    return transaction.table().io();
  }

  /** The FileIO in a form that a Spark task may capture. */
  FileIO serializableIo() {
    return SerializableTable.copyOf(transaction.table()).io();
  }

  TableName name() {
    return name;
  }

  /**
   * Commits what was built on {@link #metadata}. After a failure it may still have landed.
   *
   * @param metadataFile where to write the first metadata file if the catalog does not, without the
   *     extension
   */
  void create(TableMetadata table, Supplier<String> metadataFile) {
    // A create transaction would assign new ids, so such a table is registered. A Hadoop catalog's
    // keeps them.
    if (givenIds == null || operations() instanceof HadoopTableOperations) {
      try {
        operations().commit(null, table);
      } catch (NoSuchNamespaceException e) {
        throw explain(catalog, name, e);
      }
      return;
    }
    String codec =
        table.property(
            TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT);
    String file = metadataFile.get() + TableMetadataParser.getFileExtension(codec);
    TableMetadataParser.overwrite(table, OutputFiles.of(io(), file));
    try {
      register(file);
    } catch (UnsupportedOperationException | ForbiddenException refusal) {
      io().deleteFile(file);
      createByUpdates(table, givenIds, refusal);
    } catch (CommitStateUnknownException | CommitFailedException | AlreadyExistsException e) {
      throw e;
    } catch (RuntimeException e) {
      throw Failures.coded("create " + name, explain(catalog, name, e));
    }
  }

  /** Registering one file twice is harmless, and settles a request that got no clear answer. */
  private void register(String metadataFile) {
    try {
      catalog.registerTable(name.identifier(), metadataFile);
    } catch (RuntimeException first) {
      if (!mayStillLand(first)) {
        throw first;
      }
      try {
        catalog.registerTable(name.identifier(), metadataFile);
      } catch (AlreadyExistsException taken) {
        throw taken;
      } catch (RuntimeException second) {
        throw new CommitStateUnknownException(second);
      }
    }
  }

  private static boolean mayStillLand(RuntimeException failure) {
    return failure instanceof CommitStateUnknownException
        || failure instanceof ServiceFailureException
        || (failure instanceof RESTException
            && ExceptionUtils.indexOfType(failure, IOException.class) >= 0);
  }

  /** Stages the table as its layout began, so that it gets the same ids, and replays the rest. */
  private void createByUpdates(
      TableMetadata table, SchemasAndSpecs layout, RuntimeException refusal) {
    Map<String, String> format =
        Map.of(TableProperties.FORMAT_VERSION, Integer.toString(layout.formatVersion()));
    PartitionSpec oldest =
        layout.specs().stream().min(Comparator.comparingInt(PartitionSpec::specId)).orElseThrow();
    Optional<StagedTable> start =
        layout.schemas().stream()
            .sorted(Comparator.comparingInt(Schema::schemaId))
            .flatMap(schema -> SchemasAndSpecs.bind(oldest, schema).stream())
            .findFirst()
            .map(spec -> of(catalog, name, table.location(), spec, format));
    TableMetadata replayed =
        start
            .map(first -> TableMetadata.buildFrom(first.metadata()).discardChanges().build())
            .flatMap(first -> SchemasAndSpecsReplay.onto(first, layout))
            .orElseThrow(
                () ->
                    ErrorCode.CATALOG_REFUSED.exception(
                        refusal,
                        "Cannot create %s: its catalog refuses to register a table (%s), and creating one there"
                            + " would change the ids that the source's files rely on. Allow registering, or copy"
                            + " into another catalog.",
                        name,
                        Failures.describe(refusal)));
    TableMetadata.Builder builder =
        TableMetadata.buildFrom(replayed)
            .assignUUID(table.uuid())
            .setProperties(table.properties());
    table.snapshots().forEach(builder::addSnapshot);
    table.refs().forEach(builder::setRef);
    start.orElseThrow().operations().commit(null, builder.build());
  }
}
