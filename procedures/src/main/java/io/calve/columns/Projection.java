package io.calve.columns;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;

/**
 * Makes the schema under which one table's files yield the columns of another schema. Its top-level
 * columns are called by their position, so that no name of a user's can be mistaken.
 */
public final class Projection {
  private final Schema stored;
  private final IntUnaryOperator storedIdOf;
  private int lastId;

  private Projection(Schema stored, IntUnaryOperator storedIdOf, int lastId) {
    this.stored = stored;
    this.storedIdOf = storedIdOf;
    this.lastId = lastId;
  }

  /**
   * A field that the files lack, or hold in a type that cannot be widened, gets an unused id and so
   * reads as its default.
   *
   * @param stored the schema of the files
   * @param storedIdOf a wanted field's id in the files, or one that they do not have
   * @param lastId the highest id that their table has ever used
   */
  public static Schema of(Schema wanted, Schema stored, IntUnaryOperator storedIdOf, int lastId) {
    Projection projection = new Projection(stored, storedIdOf, lastId);
    List<NestedField> columns = new ArrayList<>();
    for (NestedField column : wanted.columns()) {
      columns.add(
          NestedField.from(projection.field(column)).withName(name(columns.size())).build());
    }
    return new Schema(columns);
  }

  /** The name of the column at a position. */
  public static String name(int position) {
    return "calve_column_" + position;
  }

  private NestedField field(NestedField wanted) {
    NestedField found = stored.findField(storedIdOf.applyAsInt(wanted.fieldId()));
    NestedField.Builder field = NestedField.from(wanted).asOptional();
    return found != null && fits(found.type(), wanted.type())
        ? field.withId(found.fieldId()).ofType(type(wanted.type())).build()
        : field
            .withId(++lastId)
            .ofType(TypeUtil.assignFreshIds(wanted.type(), () -> ++lastId))
            .build();
  }

  private Type type(Type wanted) {
    if (wanted.isStructType()) {
      return Types.StructType.of(wanted.asStructType().fields().stream().map(this::field).toList());
    }
    return wanted.isNestedType()
        ? SchemaHistory.nested(
            wanted, wanted.asNestedType().fields().stream().map(this::part).toList())
        : wanted;
  }

  private NestedField part(NestedField wanted) {
    return NestedField.from(wanted)
        .withId(storedIdOf.applyAsInt(wanted.fieldId()))
        .ofType(type(wanted.type()))
        .build();
  }

  private boolean fits(Type found, Type wanted) {
    if (!found.isNestedType() || !wanted.isNestedType()) {
      return SchemaHistory.widensTo(found, wanted);
    }
    return found.typeId() == wanted.typeId()
        && (wanted.isStructType()
            || wanted.asNestedType().fields().stream()
                .allMatch(
                    part -> {
                      NestedField own =
                          found.asNestedType().field(storedIdOf.applyAsInt(part.fieldId()));
                      return own != null && fits(own.type(), part.type());
                    }));
  }
}
