package io.calve.snapshot;

import io.calve.catalog.NewTable;
import io.calve.catalog.SchemasAndSpecs;
import io.calve.catalog.SchemasAndSpecsReplay;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.records.RecordKind;
import io.calve.transfer.NewFilePaths;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.apache.iceberg.io.FileIO;

/** Replaces all that a copy holds in one commit, under its UUID. */
public record ReplaceInPlace(TableHandle table, TableMetadata base, TableMetadata empty)
    implements CopyDestination {

  /** A refresh in place, or a {@link ReplaceByRename} where the catalog cannot take one. */
  public static CopyDestination of(
      SnapshotArguments request,
      TableHandle table,
      SchemasAndSpecs layout,
      Map<String, String> given) {
    TableMetadata base = table.metadata();
    String location = request.location() == null ? base.location() : request.location();
    if (table.operations() instanceof HadoopTableOperations) {
      NewTable.requireHadoopLocation(table.name(), base.location(), request.location());
      location = base.location();
    }
    Map<String, String> properties = asForANewCopy(table, layout, given);
    Map<String, String> kept = RecordKind.keptBy(RecordKind.Event.REFRESH, base);
    properties.putAll(kept);
    if (table.swapsWholeMetadata()) {
      return new ReplaceInPlace(table, base, layout.emptyTable(base.uuid(), location, properties));
    }
    Optional<TableMetadata> replayed =
        SchemasAndSpecsReplay.onto(table.assertingRefs(base).build(), layout);
    if (replayed.isEmpty()) {
      return new ReplaceByRename(
          table,
          NewCopy.of(
              new NewTable(
                  table.catalog(), ReplaceByRename.incoming(table.name()), location, layout, given),
              kept));
    }
    Set<String> dropped = new HashSet<>(base.properties().keySet());
    dropped.removeAll(properties.keySet());
    TableMetadata.Builder builder = TableMetadata.buildFrom(replayed.get()).setLocation(location);
    return new ReplaceInPlace(
        table, base, builder.removeProperties(dropped).setProperties(properties).build());
  }

  @Override
  public FileIO io() {
    return table.io();
  }

  @Override
  public Optional<TableHandle> replaced() {
    return Optional.of(table);
  }

  @Override
  public void commit(TableMetadata copy, NewFilePaths workspace, List<String> notes) {
    // A REST catalog would apply the commit over a new pin or hold, so look for one just before.
    if (!table.swapsWholeMetadata()
        && !table.refresh().metadataFileLocation().equals(base.metadataFileLocation())) {
      throw new CommitFailedException("%s changed during the call", table.name());
    }
    table.commit(base, copy);
  }

  /** Applies the catalog's default and overriding properties, if it lets this user see them. */
  private static Map<String, String> asForANewCopy(
      TableHandle table, SchemasAndSpecs layout, Map<String, String> given) {
    try {
      TableName free = ReplaceByRename.incoming(table.name());
      return new HashMap<>(
          NewCopy.of(new NewTable(table.catalog(), free, null, layout, given), Map.of())
              .empty()
              .properties());
    } catch (ForbiddenException e) {
      Map<String, String> properties = new HashMap<>(given);
      properties.put(TableProperties.GC_ENABLED, "false");
      return properties;
    }
  }
}
