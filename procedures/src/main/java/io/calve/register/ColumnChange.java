package io.calve.register;

import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.format.names.NameMappings;
import io.calve.format.names.NameMappings.ScopedName;
import io.calve.format.names.NameSearch;
import io.calve.format.names.NamesInFiles;
import io.calve.records.CarriedProperties;
import io.calve.transaction.TableTransaction;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;

/**
 * A change of a table's columns that may move a name of the mapping to another field.
 *
 * <p>Where only earlier snapshots, tags or other branches have files with that name, the change is
 * made and the name stays with its old field. Current rows are never left to rest on that, because
 * any other engine moves the name as soon as it touches the new column.
 *
 * @param override the last sentence of a refusal
 */
public record ColumnChange(TableHandle table, UnaryOperator<UpdateSchema> change, String override) {
  /** Refuses or commits the change. Returns false, and does neither, if it is harmless. */
  public boolean commitIfItMovesNames() {
    return NamesInFiles.concern(table.metadata())
        && table.retrying("change the columns of " + table.name(), this::attempt);
  }

  private boolean attempt(TableMetadata base) {
    BaseTransaction rehearsal = (BaseTransaction) table.table().newTransaction();
    change.apply(rehearsal.updateSchema()).commit();
    TableMetadata changed = rehearsal.currentMetadata();
    requireNoNewReservedName(base.schema(), changed.schema());

    NameSearch search = new NameSearch(base, table.io());
    NameMapping mapping = NameMappings.of(changed.properties());
    Map<ScopedName, Integer> before = NameMappings.ids(NameMappings.of(base.properties()));
    Map<ScopedName, Integer> moved = NameMappings.ids(mapping);
    moved.keySet().removeIf(name -> Objects.equals(moved.get(name), before.get(name)));
    moved.entrySet().removeIf(name -> !search.isDoubtful(name.getKey(), name.getValue()));
    if (moved.isEmpty()) {
      return false;
    }

    // Iceberg also moves a name when a field that already has it gets a comment or a wider type.
    Map<ScopedName, Integer> newlyGiven = new HashMap<>(moved);
    newlyGiven.entrySet().removeAll(NameMappings.ids(base.schema()).entrySet());
    Optional<ScopedName> clash = search.anyInCurrent(newlyGiven.keySet());
    if (clash.isPresent()) {
      throw refusal(clash.get().in(changed.schema()), search.fileWith(clash.get()));
    }

    NamesInFiles names = search.settle(moved.keySet());
    Map<ScopedName, Integer> kept = new HashMap<>(names.ids());
    kept.keySet().retainAll(moved.keySet());
    commit(base, changed, NameMappings.with(mapping, kept), names);
    return true;
  }

  private void commit(
      TableMetadata base, TableMetadata changed, NameMapping mapping, NamesInFiles names) {
    Map<String, String> properties = new HashMap<>(changed.properties());
    properties.put(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(mapping));
    properties.put(NamesInFiles.PROPERTY, names.toJson());
    TableMetadata reshaped =
        TableMetadata.buildFrom(base)
            .setCurrentSchema(changed.schema(), changed.lastColumnId())
            .build();
    try (TableTransaction transaction =
        TableTransaction.on(table, base, "change the columns of " + table.name())) {
      transaction.commit(CarriedProperties.replacedBy(properties, reshaped));
    }
  }

  private void requireNoNewReservedName(Schema before, Schema after) {
    for (Types.NestedField column : after.columns()) {
      if (MetadataColumns.isMetadataColumn(column.name())
          && before.findField(column.name()) == null) {
        throw ErrorCode.RESERVED_COLUMN_NAME.exception(
            "Cannot name a column of %s `%s`: Spark would read Iceberg's metadata column of that"
                + " name in its place. Choose another name. %s",
            table.name(), column.name(), override);
      }
    }
  }

  private CalveException refusal(String column, String file) {
    return ErrorCode.COLUMN_NAME_IN_FILES.exception(
        "Cannot name a column of %s `%s`: files without field ids, such as %s, hold another column"
            + " of that name, and Iceberg would show its values. Choose another name, or first"
            + " rewrite the files: CALL %s.system.rewrite_data_files(table => '%s', options =>"
            + " map('rewrite-all', 'true')). %s",
        table.name(), column, file, table.name().catalog(), table.name(), override);
  }
}
