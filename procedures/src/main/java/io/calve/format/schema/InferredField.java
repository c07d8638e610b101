package io.calve.format.schema;

import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.ValueType;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A field of the schema that files suggest for a table.
 *
 * @param type a primitive as Iceberg spells it, a kind of nesting, or "null" if no value was seen
 * @param inText null unless the files are CSV or JSON, where a clash of types gives text
 */
public record InferredField(
    String name, String type, List<InferredField> children, @Nullable TextType inText)
    implements Serializable {
  private static final int MAX_PRECISION = 38;
  private static final String STRUCT = "struct";
  private static final String LIST = "list";
  private static final String MAP = "map";
  private static final String NULL = "null";

  InferredField(String name, String type, List<InferredField> children) {
    this(name, type, children, null);
  }

  public static InferredField textValue(String name, TextType type) {
    return new InferredField(name, type.spelling(), List.of(), type);
  }

  public static InferredField textStruct(String name, List<InferredField> fields) {
    return new InferredField(name, STRUCT, merge(List.of(), fields), TextType.TEXT);
  }

  public static InferredField textList(String name, InferredField element) {
    return new InferredField(name, LIST, List.of(element), TextType.TEXT);
  }

  /** A struct of the columns that have an Iceberg type. */
  static InferredField struct(String name, List<Column> columns) {
    return new InferredField(name, STRUCT, merge(List.of(), supported(columns)));
  }

  static @Nullable InferredField of(Column column) {
    ValueType type = column.type();
    List<InferredField> children = supported(column.children());
    boolean complete = children.size() == column.children().size();
    String name = column.name();
    return switch (type.kind()) {
      case UNSUPPORTED -> null;
      case ALWAYS_NULL -> new InferredField(name, NULL, children);
      case STRUCT ->
          children.isEmpty() ? null : new InferredField(name, STRUCT, merge(List.of(), children));
      case LIST -> complete ? new InferredField(name, LIST, children) : null;
      case MAP -> complete ? new InferredField(name, MAP, children) : null;
      default -> new InferredField(name, String.valueOf(type.natural()), children);
    };
  }

  /** Holds the values of both, or is this one if no type does. */
  public InferredField union(InferredField other) {
    if (type.equals(NULL)) {
      return new InferredField(name, other.type, other.children, other.inText);
    } else if (other.type.equals(NULL)) {
      return this;
    } else if (inText != null
        && other.inText != null
        && (!type.equals(other.type) || (children.isEmpty() && !type.equals(STRUCT)))) {
      return textValue(name, inText.with(other.inText));
    } else if (children.isEmpty() && other.children.isEmpty() && !type.equals(other.type)) {
      Type wider = widest(Types.fromPrimitiveString(type), Types.fromPrimitiveString(other.type));
      return new InferredField(name, wider.toString(), children);
    } else if (!type.equals(other.type)) {
      return this;
    } else if (type.equals(STRUCT)) {
      return new InferredField(name, type, merge(children, other.children), inText);
    }
    List<InferredField> merged = new ArrayList<>();
    for (InferredField child : children) {
      merged.add(child.union(other.children.get(merged.size())));
    }
    return new InferredField(name, type, merged, inText);
  }

  /** Every field is optional, as the next file may need; a column of only nulls becomes text. */
  Type toIceberg(TypeUtil.NextID ids) {
    return switch (type) {
      case NULL -> Types.StringType.get();
      case LIST -> Types.ListType.ofOptional(ids.get(), children.get(0).toIceberg(ids));
      case MAP ->
          Types.MapType.ofOptional(
              ids.get(), ids.get(), children.get(0).toIceberg(ids), children.get(1).toIceberg(ids));
      case STRUCT -> {
        // The order in which Iceberg numbers a new table, which files written by it still match.
        List<Integer> fieldIds = children.stream().map(child -> ids.get()).toList();
        List<Types.NestedField> fields = new ArrayList<>();
        for (InferredField child : children) {
          int id = fieldIds.get(fields.size());
          fields.add(Types.NestedField.optional(id, child.name, child.toIceberg(ids)));
        }
        yield Types.StructType.of(fields);
      }
      default -> Types.fromPrimitiveString(type);
    };
  }

  /** Whether this and the table's type are both structs, both lists or both maps. */
  boolean nestsLike(Type other) {
    return other.isNestedType() && other.typeId().name().equalsIgnoreCase(type);
  }

  private static List<InferredField> supported(List<Column> columns) {
    return columns.stream().flatMap(column -> Stream.ofNullable(of(column))).toList();
  }

  /** Spark ignores letter case, so the first spelling of a name stands for all. */
  private static List<InferredField> merge(List<InferredField> first, List<InferredField> second) {
    Map<String, InferredField> byName = new LinkedHashMap<>();
    for (List<InferredField> fields : List.of(first, second)) {
      fields.forEach(f -> byName.merge(f.name.toLowerCase(Locale.ROOT), f, InferredField::union));
    }
    return List.copyOf(byName.values());
  }

  /**
   * The type for a column that two files store differently: the first, if no type holds both. The
   * check of each file still has the last word.
   */
  private static Type widest(Type first, Type second) {
    if (isInteger(first) && isInteger(second)) {
      return Types.LongType.get();
    } else if ((isInteger(first) || isFloating(first))
        && (isInteger(second) || isFloating(second))) {
      // pandas writes a column of integers as doubles once it holds a null.
      return Types.DoubleType.get();
    } else if (isBytes(first) && isBytes(second)) {
      return Types.BinaryType.get();
    }
    Types.DecimalType left = asDecimal(first);
    Types.DecimalType right = asDecimal(second);
    if (left == null || right == null) {
      return first;
    }
    int scale = Math.max(left.scale(), right.scale());
    int digits = Math.max(left.precision() - left.scale(), right.precision() - right.scale());
    return Types.DecimalType.of(Math.min(digits + scale, MAX_PRECISION), scale);
  }

  private static boolean isInteger(Type type) {
    return type.typeId() == TypeID.INTEGER || type.typeId() == TypeID.LONG;
  }

  private static boolean isFloating(Type type) {
    return type.typeId() == TypeID.FLOAT || type.typeId() == TypeID.DOUBLE;
  }

  private static boolean isBytes(Type type) {
    return type.typeId() == TypeID.BINARY || type.typeId() == TypeID.FIXED;
  }

  private static Types.@Nullable DecimalType asDecimal(Type type) {
    return switch (type.typeId()) {
      case INTEGER -> Types.DecimalType.of(10, 0);
      case LONG -> Types.DecimalType.of(19, 0);
      case DECIMAL -> (Types.DecimalType) type;
      default -> null;
    };
  }
}
