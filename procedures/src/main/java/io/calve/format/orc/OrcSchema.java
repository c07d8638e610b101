package io.calve.format.orc;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Limits;
import io.calve.format.content.ValueType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.shaded.org.apache.orc.OrcProto;
import org.apache.iceberg.shaded.org.apache.orc.OrcUtils;
import org.apache.iceberg.shaded.org.apache.orc.TypeDescription;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;

/** The columns of an ORC schema, and as which table types Iceberg reads each exactly. */
final class OrcSchema {
  private static final List<String> TRANSACTIONAL =
      List.of("operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row");
  private static final ValueType WALL_CLOCK =
      new ValueType(
          ValueType.Kind.WALL_CLOCK,
          "an ORC timestamp (without time zone)",
          Types.TimestampType.withoutZone(),
          Set.of(TypeID.TIMESTAMP));

  private final List<String> obstacles = new ArrayList<>();

  private OrcSchema() {}

  static FileLayout layout(List<OrcProto.Type> types) {
    TypeDescription root = parse(types);
    if (root.getCategory() != TypeDescription.Category.STRUCT) {
      throw BadContentException.unsupported("the file holds single values, not rows of columns");
    } else if (root.getFieldNames().equals(TRANSACTIONAL)) {
      throw BadContentException.unsupported(
          "the file holds the changes of a transactional Hive table, not its rows");
    }
    OrcSchema schema = new OrcSchema();
    List<Column> columns = schema.children(root);
    if (columns.size() > 1 && columns.stream().allMatch(c -> c.name().matches("_col\\d+"))) {
      // ORC then gives a query the first columns of the file, whichever ones it asked for.
      schema.obstacles.add("the file's columns have only Hive's positional names (_col0, _col1)");
    }
    return new FileLayout(FileFormat.ORC, columns, schema.obstacles);
  }

  private static TypeDescription parse(List<OrcProto.Type> types) {
    Limits.checkFields(types.size() - 1L);
    int[] depths = new int[types.size()];
    for (int id = 0; id < depths.length; id++) {
      Limits.checkDepth(depths[id]);
      for (int child : types.get(id).getSubtypesList()) {
        if (child <= id || child >= depths.length) {
          throw BadContentException.damaged("its ORC schema is not a tree");
        }
        depths[child] = depths[id] + 1;
      }
    }
    try {
      OrcUtils.isValidTypeTree(types, 0);
      return OrcUtils.convertTypeFromProtobuf(types, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private List<Column> children(TypeDescription parent) {
    List<Column> columns = new ArrayList<>();
    boolean named = parent.getCategory() == TypeDescription.Category.STRUCT;
    for (TypeDescription child : parent.getChildren()) {
      columns.add(column(named ? parent.getFieldNames().get(columns.size()) : "", child));
    }
    return columns;
  }

  private Column column(String name, TypeDescription stored) {
    ValueType type = type(stored);
    boolean union = stored.getCategory() == TypeDescription.Category.UNION;
    if (union) {
      obstacles.add("column `" + name + "` is a union");
    }
    String id = stored.getAttributeValue("iceberg.id");
    return new Column(
        name,
        id == null ? null : Integer.valueOf(id),
        stored.getId(),
        true,
        type,
        union || stored.getCategory().isPrimitive() ? List.of() : children(stored));
  }

  private static ValueType type(TypeDescription stored) {
    return switch (stored.getCategory()) {
      case BOOLEAN -> ValueType.BOOLEAN;
      case BYTE, SHORT ->
          new ValueType(
              ValueType.Kind.PRIMITIVE,
              stored.getCategory().getName(),
              Types.IntegerType.get(),
              Set.of(TypeID.INTEGER));
      case INT -> ValueType.INT;
      case LONG ->
          "timestamp_ntz".equals(stored.getAttributeValue("spark.sql.catalyst.type"))
              ? ValueType.timestamp(false).onlyByRewrite("stored as a number")
              : ValueType.LONG;
      // ORC widens a float through its decimal digits, which gives a different double.
      case FLOAT -> ValueType.exact(Types.FloatType.get());
      case DOUBLE -> ValueType.DOUBLE;
      case STRING, VARCHAR -> ValueType.STRING;
      // Values are read without their padding, but filtered with it.
      case CHAR -> ValueType.foreign(stored.toString(), Types.StringType.get());
      case BINARY -> binary(stored);
      case DATE -> ValueType.DATE;
      case TIMESTAMP -> WALL_CLOCK;
      case TIMESTAMP_INSTANT -> ValueType.timestamp(true);
      case DECIMAL -> ValueType.decimal(stored.getPrecision(), stored.getScale());
      case STRUCT ->
          stored.getChildren().isEmpty()
              ? ValueType.unsupported("an empty struct")
              : ValueType.STRUCT;
      case LIST -> ValueType.LIST;
      case MAP -> ValueType.MAP;
      default -> ValueType.unsupported("a union");
    };
  }

  private static ValueType binary(TypeDescription stored) {
    String length = stored.getAttributeValue("iceberg.length");
    if ("UUID".equals(stored.getAttributeValue("iceberg.binary-type"))) {
      return ValueType.UUID;
    }
    return length == null
        ? ValueType.BINARY
        : ValueType.exact(Types.FixedType.ofLength(Integer.parseInt(length))).alsoAs(TypeID.BINARY);
  }
}
