package io.calve.transaction;

import io.calve.catalog.Catalogs;
import io.calve.catalog.RenewedFileIO;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.SchemasAndSpecs;
import io.calve.columns.SchemasAndSpecsReplay;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.TableRules;
import io.calve.records.CarriedProperties;
import io.calve.storage.OutputFiles;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.NoSuchNamespaceException;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.rest.RESTCatalog;
import org.jspecify.annotations.Nullable;

/**
 * A table that its catalog has prepared and not created. {@link Staging} one is the only way to
 * learn where a catalog would put a table, with which default properties, and through which FileIO.
 */
public final class StagedTable {
  private final Catalogs catalogs;
  private final TableName name;
  private final TableOperations operations;
  private final FileIO io;
  private final Supplier<FileIO> taskIo;
  private final @Nullable Placeholder placeholder;
  private TableMetadata metadata;
  private @Nullable SchemasAndSpecs givenIds;

  StagedTable(Catalogs catalogs, TableName name, BaseTransaction transaction) {
    this.catalogs = catalogs;
    this.name = name;
    this.operations = transaction.underlyingOps();
    this.placeholder = null;
    this.metadata = transaction.currentMetadata();
    FileIO first = transaction.table().io();
    if (RenewedFileIO.expire(first)
        && catalogs.iceberg(name.catalog()) instanceof RESTCatalog rest) {
      FileIO renewed = new StagedAgain(first, rest, name, metadata);
      this.io = renewed;
      this.taskIo = () -> renewed;
    } else {
      this.io = first;
      this.taskIo = () -> SerializableTable.copyOf(transaction.table()).io();
    }
  }

  StagedTable(Catalogs catalogs, TableName name, Placeholder placeholder) {
    TableHandle table = catalogs.load(placeholder.name());
    this.catalogs = catalogs;
    this.name = name;
    this.operations = table.operations();
    this.placeholder = placeholder;
    this.metadata = table.metadata();
    this.io = table.io();
    this.taskIo = table::serializableIo;
  }

  StagedTable withIds(SchemasAndSpecs layout) {
    if (placeholder != null) {
      replayed(Optional.of(metadata), layout, "stage a table");
    }
    metadata = layout.emptyTable(metadata.uuid(), metadata.location(), metadata.properties());
    givenIds = layout;
    return this;
  }

  /** Whether the table has a UUID that no commit can change. */
  boolean hasFixedUuid() {
    return placeholder != null;
  }

  /** Its first state, with the given properties between the catalog's defaults and overrides. */
  public TableMetadata metadata() {
    return metadata;
  }

  /** For staging its first snapshot. */
  public TableOperations operations() {
    return operations;
  }

  public FileIO io() {
    return io;
  }

  /** The FileIO in a form that a Spark task may capture. */
  FileIO serializableIo() {
    return taskIo.get();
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
    if (placeholder != null) {
      TableMetadata empty = operations.current();
      operations.commit(
          empty,
          givenIds == null
              ? table
              : filled(replayed(Optional.of(empty), givenIds, "stage a table"), table));
      placeholder.takeItsName();
      return;
    }
    Catalog catalog = catalogs.iceberg(name.catalog());
    // A create transaction would assign new ids, so such a table is registered. A Hadoop catalog's
    // keeps them.
    if (givenIds == null || operations() instanceof HadoopTableOperations) {
      try {
        operations().commit(null, table);
      } catch (NoSuchNamespaceException e) {
        throw Staging.explain(catalog, name, e);
      }
      return;
    }
    String codec =
        table.property(
            TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT);
    String file = metadataFile.get() + TableMetadataParser.getFileExtension(codec);
    TableMetadataParser.overwrite(table, OutputFiles.of(io(), file));
    try {
      register(catalog, file);
    } catch (UnsupportedOperationException | ForbiddenException refusal) {
      io().deleteFile(file);
      createByUpdates(table, givenIds, refusal);
    } catch (CommitStateUnknownException | CommitFailedException | AlreadyExistsException e) {
      throw e;
    } catch (RuntimeException e) {
      throw Failures.coded("create " + name, Staging.explain(catalog, name, e));
    }
  }

  /** Registering one file twice is harmless, and settles a request that got no clear answer. */
  private void register(Catalog catalog, String metadataFile) {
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
    Optional<StagedTable> start =
        layout
            .firstSpec()
            .map(
                spec -> Staging.changingNothing(catalogs).of(name, table.location(), spec, format));
    TableMetadata empty =
        replayed(
            start.map(StagedTable::metadata),
            layout,
            "register a table (" + Failures.describe(refusal) + ")");
    start.orElseThrow().operations().commit(null, filled(empty, table));
  }

  /**
   * @param refused completes "Its catalog refuses to ..."
   */
  private TableMetadata replayed(
      Optional<TableMetadata> start, SchemasAndSpecs layout, String refused) {
    return start
        .map(first -> TableMetadata.buildFrom(first).discardChanges().build())
        .flatMap(first -> SchemasAndSpecsReplay.onto(first, layout))
        .orElseThrow(
            () ->
                ErrorCode.CATALOG_REFUSED.exception(
                    "Cannot create %s: its catalog refuses to %s, and creating one there would change"
                        + " the ids that the source's files rely on. Allow that, or copy into another catalog.",
                    name, refused));
  }

  private static TableMetadata filled(TableMetadata empty, TableMetadata table) {
    TableMetadata.Builder builder =
        TableMetadata.buildFrom(empty).assignUUID(table.uuid()).setProperties(table.properties());
    table.snapshots().forEach(builder::addSnapshot);
    table.refs().forEach(builder::setRef);
    return builder.build();
  }

  /** A catalog gives keys for a table that does not exist only when that is staged. */
  private static final class StagedAgain extends RenewedFileIO {
    private final HashMap<String, String> writePaths;

    StagedAgain(FileIO first, RESTCatalog catalog, TableName name, TableMetadata table) {
      super(first, catalog, name, table.location());
      this.writePaths = new HashMap<>(table.properties());
      writePaths.keySet().retainAll(CarriedProperties.WRITE_PATHS);
    }

    @Override
    protected Table open(Catalog from, TableIdentifier table, String folder) {
      try {
        return super.open(from, table, folder);
      } catch (NoSuchTableException notYet) {
        return from.buildTable(table, TableRules.NO_COLUMNS)
            .withLocation(folder)
            .withProperties(writePaths)
            .createTransaction()
            .table();
      }
    }
  }
}
