package io.calve.format;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.iceberg.Accessor;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.transforms.Transform;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** A partition spec, bound once to its sources' types. */
public final class Partitioner {
  private final List<Field> fields = new ArrayList<>();
  private final GenericRecord emptyTuple;

  /** A partition field whose transform is not void. */
  public record Field(
      int position,
      PartitionField declared,
      Type sourceType,
      Accessor<StructLike> source,
      Function<Object, Object> function) {
    @Nullable Object apply(@Nullable Object value) {
      return value == null ? null : function.apply(value);
    }

    public @Nullable Object of(StructLike row) {
      return apply(source.get(row));
    }

    /** The value as Iceberg writes it in a folder's name. */
    String text(@Nullable Object value) {
      return transform(declared).toHumanString(sourceType, value);
    }
  }

  Partitioner(PartitionSpec spec) {
    this.emptyTuple = GenericRecord.create(spec.partitionType());
    for (int i = 0; i < spec.fields().size(); i++) {
      PartitionField field = spec.fields().get(i);
      if (!field.transform().isVoid()) {
        Type type = spec.schema().findType(field.sourceId());
        Accessor<StructLike> source = spec.schema().accessorForField(field.sourceId());
        fields.add(new Field(i, field, type, source, transform(field).bind(type)));
      }
    }
  }

  public List<Field> fields() {
    return fields;
  }

  public GenericRecord newTuple() {
    return emptyTuple.copy();
  }

  @SuppressWarnings("unchecked") // The spec has checked the transform against its source's type.
  private static Transform<Object, Object> transform(PartitionField field) {
    return (Transform<Object, Object>) field.transform();
  }
}
