package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.SnapshotRemoval;
import io.calve.columns.SchemasAndSpecs;
import io.calve.columns.SchemasAndSpecsReplay;
import io.calve.records.RecordKind;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.transaction.StagedTable;
import io.calve.transaction.TableTransaction;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ForbiddenException;
import org.apache.iceberg.hadoop.HadoopTableOperations;
import org.jspecify.annotations.Nullable;

/**
 * The way in which a copy gets into its catalog: under a free name, in place of an earlier copy's
 * state, or by {@link ReplaceByRename}.
 *
 * @param empty the copy's metadata before it has a snapshot: its UUID, location, layout and
 *     properties
 * @param renamesOld whether an earlier copy must make way once the commit has landed
 */
record CopyDestination(TableTransaction transaction, TableMetadata empty, boolean renamesOld) {
  static CopyDestination creating(
      SnapshotArguments request, SchemasAndSpecs layout, Map<String, String> properties) {
    return staged(request, request.table(), request.location(), layout, properties, Map.of());
  }

  /** A refresh: under the copy's UUID, unless its catalog cannot take the layout that way. */
  static CopyDestination replacing(
      SnapshotArguments request,
      TableHandle table,
      SchemasAndSpecs layout,
      Map<String, String> given) {
    TableMetadata base = table.metadata();
    String location = request.location() == null ? base.location() : request.location();
    if (table.operations() instanceof HadoopTableOperations) {
      StagedTable.requireHadoopLocation(table.name(), base.location(), request.location());
      location = base.location();
    }
    Map<String, String> properties = asForANewCopy(request, layout, given);
    Map<String, String> kept = RecordKind.keptBy(RecordKind.Event.REFRESH, base);
    properties.putAll(kept);
    TableTransaction inPlace = TableTransaction.on(table, base, "replace " + table.name());
    if (table.swapsWholeMetadata()) {
      return new CopyDestination(
          inPlace, layout.emptyTable(base.uuid(), location, properties), false);
    }
    Optional<TableMetadata> replayed =
        SchemasAndSpecsReplay.onto(
            SnapshotRemoval.withoutDeleting(TableMetadata.buildFrom(base), base.snapshots())
                .build(),
            layout);
    if (replayed.isEmpty()) {
      return staged(request, ReplaceByRename.incoming(table.name()), location, layout, given, kept);
    }
    Set<String> dropped = new HashSet<>(base.properties().keySet());
    dropped.removeAll(properties.keySet());
    TableMetadata.Builder builder = TableMetadata.buildFrom(replayed.get()).setLocation(location);
    return new CopyDestination(
        inPlace, builder.removeProperties(dropped).setProperties(properties).build(), false);
  }

  /** Whether the name was free, so that dropping the table takes the commit back. */
  boolean isNew() {
    return transaction.existing().isEmpty() && !renamesOld;
  }

  /** The state that the commit replaces under the same UUID, if it does. */
  Optional<TableMetadata> replaced() {
    return transaction.existing().map(table -> transaction.base());
  }

  private static CopyDestination staged(
      SnapshotArguments request,
      TableName name,
      @Nullable String location,
      SchemasAndSpecs layout,
      Map<String, String> properties,
      Map<String, String> records) {
    StagedTable table =
        StagedTable.withIds(
            request.catalogs().iceberg(name.catalog()), name, location, layout, properties);
    TableMetadata first = table.metadata();
    // A catalog's overriding properties must not turn GC on.
    TableMetadata empty =
        TableMetadata.buildFrom(first)
            .setProperties(RecordKind.madeOutTo(first.uuid(), records))
            .setProperties(Map.of(TableProperties.GC_ENABLED, "false"))
            .discardChanges()
            .build();
    return new CopyDestination(
        TableTransaction.creating(request.catalogs(), request.table(), table),
        empty,
        !name.equals(request.table()));
  }

  /** Applies the catalog's default and overriding properties, if it lets this user see them. */
  private static Map<String, String> asForANewCopy(
      SnapshotArguments request, SchemasAndSpecs layout, Map<String, String> given) {
    try {
      return new HashMap<>(
          staged(request, ReplaceByRename.incoming(request.table()), null, layout, given, Map.of())
              .empty
              .properties());
    } catch (ForbiddenException e) {
      Map<String, String> properties = new HashMap<>(given);
      properties.put(TableProperties.GC_ENABLED, "false");
      return properties;
    }
  }
}
