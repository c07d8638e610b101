package io.calve.format.parquet;

import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Limits;
import io.calve.format.content.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.shaded.org.apache.parquet.schema.GroupType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.iceberg.shaded.org.apache.parquet.schema.MessageType;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type;
import org.apache.iceberg.shaded.org.apache.parquet.schema.Type.Repetition;
import org.jspecify.annotations.Nullable;

/** The logical columns of a Parquet schema, by the format's rules for old lists and maps too. */
final class ParquetSchema {
  private final MessageType message;
  private final List<Leaf> leaves = new ArrayList<>();
  private final List<String> obstacles = new ArrayList<>();
  private final List<Node> nodes = new ArrayList<>();
  private final FileLayout layout;
  private final boolean hasUnmarkedVariants;
  private boolean mayHideVariants;

  /** A column, and how its logical value is made from what {@link ParquetRows} assembles. */
  private record Node(Column column, UnaryOperator<Object> reshape) {
    @Nullable Object read(@Nullable Object physical) {
      return physical == null ? null : reshape.apply(physical);
    }
  }

  ParquetSchema(MessageType message) {
    this(message, false);
  }

  private ParquetSchema(MessageType message, boolean hasUnmarkedVariants) {
    this.message = message;
    this.hasUnmarkedVariants = hasUnmarkedVariants;
    for (Type field : message.getFields()) {
      nodes.add(field(field, 1));
    }
    this.layout = new FileLayout(FileFormat.PARQUET, columns(nodes), obstacles);
  }

  /** Whether a struct has the fields of a variant, which Spark 4.0 writes without marking it. */
  boolean mayHideVariants() {
    return mayHideVariants;
  }

  /** The same schema, with each such struct taken for a variant. */
  ParquetSchema withUnmarkedVariants() {
    return new ParquetSchema(message, true);
  }

  MessageType message() {
    return message;
  }

  FileLayout layout() {
    return layout;
  }

  /** The primitive columns, in the order of a row group's chunks. */
  List<Leaf> leaves() {
    return leaves;
  }

  @Nullable Object read(int position, @Nullable Object physical) {
    return nodes.get(position).read(physical);
  }

  private Node field(Type type, int depth) {
    if (!type.isRepetition(Repetition.REPEATED)) {
      return value(type, depth);
    }
    obstacle(type, "is a repeated field outside a list");
    return list(type, value(type, depth + 1), physical -> physical);
  }

  /** One value of a field, whether or not the field repeats. */
  private Node value(Type type, int depth) {
    Limits.checkDepth(depth);
    if (type.isPrimitive()) {
      Leaf leaf = Leaf.of(type.asPrimitiveType(), depth == 1);
      if (leaf.breaksRowReader()) {
        obstacle(type, "is " + leaf.type().label());
      }
      leaves.add(leaf);
      return new Node(column(type, leaves.size() - 1, leaf.type(), List.of()), leaf.decoder());
    }
    GroupType group = type.asGroupType();
    LogicalTypeAnnotation annotation = group.getLogicalTypeAnnotation();
    boolean wrapsRepeated =
        group.getFieldCount() == 1 && group.getType(0).isRepetition(Repetition.REPEATED);
    if (wrapsRepeated && LogicalTypeAnnotation.listType().equals(annotation)) {
      return annotatedList(group, depth);
    } else if (wrapsRepeated && annotation != null && isKeyAndValue(group.getType(0))) {
      return map(group, depth);
    }
    List<Node> fields = fields(group, depth);
    boolean likeVariant = group.containsField("metadata") && group.containsField("value");
    mayHideVariants |= likeVariant && annotation == null;
    if (likeVariant && (annotation != null || hasUnmarkedVariants)) {
      obstacle(type, "is a variant");
      return new Node(column(type, -1, ValueType.VARIANT, List.of()), value -> value);
    } else if (annotation != null || fields.isEmpty()) {
      String label = annotation == null ? "an empty group" : "a group marked " + annotation;
      obstacle(type, "is " + label);
      return new Node(column(type, -1, ValueType.unsupported(label), List.of()), value -> value);
    }
    return new Node(
        column(type, -1, ValueType.STRUCT, columns(fields)), value -> readAll(fields, value));
  }

  private Node annotatedList(GroupType group, int depth) {
    Type repeated = group.getType(0);
    if (repeated.isPrimitive()
        || repeated.asGroupType().getFieldCount() != 1
        || repeated.getName().equals("array")
        || repeated.getName().equals(group.getName() + "_tuple")) {
      obstacle(group, "is a list in Parquet's old two-level form");
      return list(group, value(repeated, depth + 1), ParquetSchema::only);
    }
    Node element = field(repeated.asGroupType().getType(0), depth + 1);
    return new Node(
        column(group, -1, ValueType.LIST, List.of(element.column())),
        physical -> each(only(physical), wrapper -> element.read(((Object[]) wrapper)[0])));
  }

  private Node list(Type type, Node element, UnaryOperator<Object> repeated) {
    return new Node(
        column(type, -1, ValueType.LIST, List.of(element.column())),
        physical -> each(repeated.apply(physical), element::read));
  }

  private Node map(GroupType group, int depth) {
    if (!LogicalTypeAnnotation.mapType().equals(group.getLogicalTypeAnnotation())) {
      obstacle(group, "is a map in Parquet's old MAP_KEY_VALUE form");
    }
    List<Node> pair = fields(group.getType(0).asGroupType(), depth);
    return new Node(
        column(group, -1, ValueType.MAP, columns(pair)),
        physical -> each(only(physical), entry -> readAll(pair, entry)));
  }

  private List<Node> fields(GroupType group, int depth) {
    List<Node> fields = new ArrayList<>();
    for (Type field : group.getFields()) {
      fields.add(field(field, depth + 1));
    }
    return fields;
  }

  private void obstacle(Type type, String finding) {
    obstacles.add("column `" + type.getName() + "` " + finding);
  }

  private static boolean isKeyAndValue(Type type) {
    return !type.isPrimitive() && type.asGroupType().getFieldCount() == 2;
  }

  private static Column column(Type type, int ordinal, ValueType meaning, List<Column> children) {
    Integer id = type.getId() == null ? null : type.getId().intValue();
    boolean optional = type.isRepetition(Repetition.OPTIONAL);
    return new Column(type.getName(), id, ordinal, optional, meaning, children);
  }

  private static List<Column> columns(List<Node> nodes) {
    return nodes.stream().map(Node::column).toList();
  }

  private static Object only(Object group) {
    return Objects.requireNonNull(((Object[]) group)[0]);
  }

  private static Object readAll(List<Node> fields, Object group) {
    @Nullable Object[] values = (Object[]) group;
    for (int i = 0; i < values.length; i++) {
      values[i] = fields.get(i).read(values[i]);
    }
    return values;
  }

  private interface Element {
    @Nullable Object read(Object physical);
  }

  private static Object each(Object repeated, Element element) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Object physical : (List<?>) repeated) {
      values.add(element.read(physical));
    }
    return values;
  }
}
