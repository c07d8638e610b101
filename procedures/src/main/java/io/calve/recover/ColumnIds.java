package io.calve.recover;

import io.calve.format.content.Column;
import io.calve.format.content.FileLayout;
import io.calve.format.names.NameMappings;
import java.io.Serializable;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.jspecify.annotations.Nullable;

/**
 * Which field of the table a column of a file is, for comparing it with that field's metrics.
 *
 * @param mapping for files without field ids
 * @param incomparable the fields whose bounds are not in the order or the unit of the stored values
 */
record ColumnIds(NameMapping mapping, Set<Integer> incomparable) implements Serializable {
  private static final Set<TypeID> COMPARABLE =
      EnumSet.of(
          TypeID.BOOLEAN,
          TypeID.INTEGER,
          TypeID.LONG,
          TypeID.FLOAT,
          TypeID.DOUBLE,
          TypeID.DATE,
          TypeID.TIMESTAMP,
          TypeID.STRING,
          TypeID.FIXED,
          TypeID.BINARY,
          TypeID.DECIMAL);

  static ColumnIds of(TableMetadata table) {
    Set<Integer> incomparable = new HashSet<>();
    for (Schema schema : table.schemas()) {
      TypeUtil.indexById(schema.asStruct()).values().stream()
          .filter(field -> !COMPARABLE.contains(field.type().typeId()))
          .forEach(field -> incomparable.add(field.fieldId()));
    }
    return new ColumnIds(NameMappings.of(table.properties()), incomparable);
  }

  /** Null if the table does not read the column at these names, or cannot compare it. */
  @Nullable Integer idOf(FileLayout layout, Column column, List<String> names) {
    Integer id = column.fieldId();
    if (!layout.hasFieldIds()) {
      MappedField mapped = mapping.find(names);
      id = mapped == null ? null : mapped.id();
    }
    return id == null || incomparable.contains(id) ? null : id;
  }
}
