package io.calve.catalog;

import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.exceptions.RESTException;
import org.apache.iceberg.exceptions.ServiceFailureException;
import org.apache.iceberg.hadoop.HadoopCatalog;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.jspecify.annotations.Nullable;

/**
 * Creates a table with given field, spec and sort order ids, which files that are already written
 * rely on. A create transaction would assign new ones, so the table is registered instead.
 */
public final class NewTable {
  private final Catalog catalog;
  private final TableName name;
  private final SchemasAndSpecs layout;
  private final StagedTable staged;

  /**
   * Stages the table, which changes nothing.
   *
   * @param location null for the catalog's choice, after {@link TableName#requireOwnFolder}
   */
  public NewTable(
      Catalog catalog,
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties) {

    this.catalog = catalog;
    this.name = name;
    this.layout = layout;
    boolean fixed = catalog instanceof HadoopCatalog;
    PartitionSpec none = PartitionSpec.builderFor(layout.schema()).build();
    this.staged = stage(fixed ? null : location, none, properties);
    if (fixed) {
      requireHadoopLocation(name, staged.metadata().location(), location);
    }
  }

  /** Refuses another location than the one that a Hadoop catalog has fixed. */
  public static void requireHadoopLocation(TableName name, String fixed, @Nullable String wanted) {
    if (wanted != null && !Location.of(wanted).mayEqual(Location.of(fixed))) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "location cannot be '%s': a Hadoop catalog keeps %s at %s. Leave location out.",
          wanted, name, fixed);
    }
  }

  public StagedTable staged() {
    return staged;
  }

  /** The table with its UUID, location, layout and properties, and with no snapshot. */
  public TableMetadata empty() {
    TableMetadata first = staged.metadata();
    return layout.emptyTable(first.uuid(), first.location(), first.properties());
  }

  /**
   * Commits what was built on {@link #empty}, with at most one snapshot. After a failure it may
   * still have landed.
   *
   * @param metadataFile where to write its first metadata file, without the extension
   */
  public void commit(TableMetadata table, String metadataFile) {
    // Registering would leave a second metadata file beside the one that Hadoop's commit writes.
    if (staged.operations() instanceof HadoopTableOperations hadoop) {
      hadoop.commit(null, table);
      return;
    }
    String codec =
        table.property(
            TableProperties.METADATA_COMPRESSION, TableProperties.METADATA_COMPRESSION_DEFAULT);
    String file = metadataFile + TableMetadataParser.getFileExtension(codec);
    TableMetadataParser.overwrite(table, OutputFiles.of(staged.io(), file));
    try {
      register(file);
    } catch (UnsupportedOperationException | ForbiddenException refusal) {
      staged.io().deleteFile(file);
      createByUpdates(table, refusal);
    } catch (CommitStateUnknownException | CommitFailedException | AlreadyExistsException e) {
      throw e;
    } catch (RuntimeException e) {
      throw Failures.coded("create " + name, StagedTable.explain(catalog, name, e));
    }
  }

  private StagedTable stage(
      @Nullable String location, PartitionSpec spec, Map<String, String> properties) {
    Map<String, String> all = new HashMap<>(properties);
    all.put(TableProperties.FORMAT_VERSION, Integer.toString(layout.formatVersion()));
    return StagedTable.of(catalog, name, location, spec.schema(), spec, all);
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
  private void createByUpdates(TableMetadata table, RuntimeException refusal) {
    PartitionSpec oldest =
        layout.specs().stream().min(Comparator.comparingInt(PartitionSpec::specId)).orElseThrow();
    Optional<StagedTable> start =
        layout.schemas().stream()
            .sorted(Comparator.comparingInt(Schema::schemaId))
            .flatMap(schema -> SchemasAndSpecs.bind(oldest, schema).stream())
            .findFirst()
            .map(spec -> stage(table.location(), spec, Map.of()));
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
    if (table.currentSnapshot() != null) {
      builder.setBranchSnapshot(table.currentSnapshot(), SnapshotRef.MAIN_BRANCH);
    }
    start.orElseThrow().operations().commit(null, builder.build());
  }
}
