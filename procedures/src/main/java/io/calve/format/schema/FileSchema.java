package io.calve.format.schema;

import io.calve.format.content.FileLayout;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The columns of one or more files, widened to hold them all. It leaves out pandas' unnamed index,
 * the names of Iceberg's metadata columns and columns that have no Iceberg type; where two types
 * clash, the first stands.
 */
public record FileSchema(InferredField root) implements Serializable {
  public static final FileSchema EMPTY = new FileSchema(InferredField.struct("", List.of()));

  /** Of a file with rows whose columns were not looked for. */
  public static final FileSchema UNSEEN = new FileSchema(InferredField.struct("unseen", List.of()));

  public static FileSchema of(FileLayout layout) {
    return new FileSchema(
        InferredField.struct(
            "",
            layout.columns().stream()
                .filter(c -> !FieldsByName.isPandasIndex(c.name()))
                .filter(c -> !MetadataColumns.isMetadataColumn(c.name()))
                .toList()));
  }

  /** Returns this very schema if the other adds nothing. */
  public FileSchema union(FileSchema other) {
    if (equals(other) || other.isEmpty()) {
      return this;
    } else if (isEmpty()) {
      return other;
    }
    InferredField both = root.union(other.root);
    return both.equals(root) ? this : new FileSchema(both);
  }

  public boolean isEmpty() {
    return root.children().isEmpty();
  }

  /** The schema of a new table for these files. */
  public Schema toIceberg() {
    return new Schema(root.toIceberg(new AtomicInteger()::incrementAndGet).asStructType().fields());
  }

  /** The table's schema with the fields that it lacks, or that very schema if it lacks none. */
  public Schema addTo(Schema table, @Nullable NameMapping mapping, int lastColumnId) {
    AtomicInteger ids = new AtomicInteger(lastColumnId);
    FieldsByName names = new FieldsByName(mapping == null ? NameMapping.empty() : mapping);
    Type wider = extend(table.asStruct(), root, names, ids::incrementAndGet);
    return ids.get() == lastColumnId
        ? table
        : new Schema(wider.asStructType().fields(), table.identifierFieldIds());
  }

  private static Type extend(
      Type type, InferredField inferred, FieldsByName names, TypeUtil.NextID ids) {
    List<InferredField> children = inferred.children();
    if (!inferred.nestsLike(type)) {
      return type;
    } else if (type instanceof Types.ListType list) {
      Type element = extend(list.elementType(), children.get(0), names, ids);
      return list.isElementOptional()
          ? Types.ListType.ofOptional(list.elementId(), element)
          : Types.ListType.ofRequired(list.elementId(), element);
    } else if (type instanceof Types.MapType map) {
      Type value = extend(map.valueType(), children.get(1), names, ids);
      return map.isValueOptional()
          ? Types.MapType.ofOptional(map.keyId(), map.valueId(), map.keyType(), value)
          : Types.MapType.ofRequired(map.keyId(), map.valueId(), map.keyType(), value);
    }
    List<Types.NestedField> fields = new ArrayList<>(type.asStructType().fields());
    FieldsByName.Scope scope = names.in(type.asStructType());
    for (InferredField child : children) {
      int position = scope.find(child.name());
      if (position < 0) {
        fields.add(Types.NestedField.optional(ids.get(), child.name(), child.toIceberg(ids)));
      } else if (fields.get(position).type().isNestedType()) {
        Types.NestedField field = fields.get(position);
        Type wider = extend(field.type(), child, names, ids);
        fields.set(position, Types.NestedField.from(field).ofType(wider).build());
      }
    }
    return Types.StructType.of(fields);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof FileSchema that && root.equals(that.root));
  }

  @Override
  public int hashCode() {
    return root.hashCode();
  }

  @Override
  public String toString() {
    return toIceberg().asStruct().toString();
  }
}
