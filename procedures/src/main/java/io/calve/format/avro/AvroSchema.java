package io.calve.format.avro;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Limits;
import io.calve.format.content.ValueType;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.avro.AvroSchemaUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.shaded.org.apache.avro.JsonProperties;
import org.apache.iceberg.shaded.org.apache.avro.Schema;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.shaded.org.apache.avro.io.Decoder;
import org.jspecify.annotations.Nullable;

/** The columns of an Avro schema, and the decoder of its records. */
final class AvroSchema {
  private final List<String> obstacles = new ArrayList<>();
  private final Deque<String> enclosing = new ArrayDeque<>();
  private final FileLayout layout;
  private final AvroValueType root;
  private int fields;

  AvroSchema(Schema schema) {
    if (schema.getType() != Schema.Type.RECORD) {
      throw BadContentException.unsupported("the file holds single values, not rows of columns");
    }
    root = shape(schema, "", 0);
    if (obstacles.isEmpty()) {
      tryNameMapping(schema);
    }
    layout = new FileLayout(FileFormat.AVRO, root.children(), obstacles);
  }

  FileLayout layout() {
    return layout;
  }

  @Nullable Object read(Decoder in) throws IOException {
    return root.reader().read(in);
  }

  /** Iceberg copies the schema to give it ids, which checks names and defaults strictly. */
  private void tryNameMapping(Schema schema) {
    try {
      AvroSchemaUtil.applyNameMapping(schema, NameMapping.empty());
    } catch (RuntimeException e) {
      obstacles.add("the file's Avro schema has a name or a default that Iceberg rejects");
    }
  }

  private AvroValueType shape(Schema schema, String name, int depth) {
    Limits.checkDepth(depth);
    return switch (schema.getType()) {
      case RECORD -> struct(schema, name, depth);
      case UNION -> union(schema, name, depth);
      case ARRAY -> array(schema, name, depth);
      case MAP -> map(schema, name, depth);
      default -> primitive(schema, name);
    };
  }

  private AvroValueType primitive(Schema schema, String name) {
    AvroValueType shape = AvroPrimitives.shape(schema);
    if (AvroPrimitives.breaksReader(schema)) {
      obstacle(name, "has Avro's logical type " + schema.getProp("logicalType"));
    }
    return shape;
  }

  private AvroValueType struct(Schema schema, String name, int depth) {
    if (enclosing.contains(schema.getFullName())) {
      obstacle(name, "is a record that contains itself");
      return skipped(schema, "a record that contains itself");
    } else if (schema.getFields().isEmpty() && depth > 0) {
      return skipped(schema, "an empty record");
    }
    enclosing.push(schema.getFullName());
    List<Column> columns = new ArrayList<>();
    List<AvroValueType.Reader> readers = new ArrayList<>();
    for (Schema.Field field : schema.getFields()) {
      AvroValueType shape = shape(field.schema(), field.name(), depth + 1);
      columns.add(column(field.name(), id(field, "field-id"), shape));
      readers.add(shape.reader());
    }
    enclosing.pop();
    return new AvroValueType(ValueType.STRUCT, false, columns, in -> readAll(readers, in));
  }

  /** Iceberg writes a map whose keys are not strings as an array of pairs. */
  private AvroValueType array(Schema schema, String name, int depth) {
    AvroValueType element = shape(schema.getElementType(), name, depth + 1);
    AvroValueType.Reader reader =
        in -> {
          List<@Nullable Object> values = new ArrayList<>();
          for (long count = in.readArrayStart(); count > 0; count = in.arrayNext()) {
            for (long i = 0; i < count; i++) {
              values.add(element.reader().read(in));
            }
          }
          return values;
        };
    if ("map".equals(schema.getProp("logicalType"))
        && AvroSchemaUtil.isKeyValueSchema(schema.getElementType())) {
      return new AvroValueType(ValueType.MAP, false, element.children(), reader);
    }
    Column column = column("element", id(schema, "element-id"), element);
    return new AvroValueType(ValueType.LIST, false, List.of(column), reader);
  }

  private AvroValueType map(Schema schema, String name, int depth) {
    AvroValueType key = AvroPrimitives.shape(Schema.create(Schema.Type.STRING));
    AvroValueType value = shape(schema.getValueType(), name, depth + 1);
    List<AvroValueType.Reader> pair = List.of(key.reader(), value.reader());
    return new AvroValueType(
        ValueType.MAP,
        false,
        List.of(
            column("key", id(schema, "key-id"), key),
            column("value", id(schema, "value-id"), value)),
        in -> {
          List<Object> entries = new ArrayList<>();
          for (long count = in.readMapStart(); count > 0; count = in.mapNext()) {
            for (long i = 0; i < count; i++) {
              entries.add(readAll(pair, in));
            }
          }
          return entries;
        });
  }

  private AvroValueType union(Schema schema, String name, int depth) {
    if (!AvroSchemaUtil.isOptionSchema(schema)) {
      obstacle(name, "is a union other than of null and one type");
    }
    List<AvroValueType> branches = new ArrayList<>();
    for (Schema branch : schema.getTypes()) {
      branches.add(shape(branch, name, depth));
    }
    fields += Math.max(0, branches.size() - 2);
    return AvroValueType.ofUnion(branches);
  }

  private Column column(String name, @Nullable Integer id, AvroValueType shape) {
    Limits.checkFields(++fields);
    return shape.named(name, id);
  }

  private void obstacle(String name, String finding) {
    obstacles.add("column `" + name + "` " + finding);
  }

  private static AvroValueType skipped(Schema schema, String label) {
    return new AvroValueType(
        ValueType.unsupported(label),
        true,
        List.of(),
        in -> {
          GenericDatumReader.skip(schema, in);
          return null;
        });
  }

  private static @Nullable Integer id(JsonProperties owner, String property) {
    Object id = owner.getObjectProp(property);
    return id == null ? null : Integer.valueOf(id.toString());
  }

  private static Object readAll(List<AvroValueType.Reader> readers, Decoder in) throws IOException {
    @Nullable Object[] values = new Object[readers.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = readers.get(i).read(in);
    }
    return values;
  }
}
