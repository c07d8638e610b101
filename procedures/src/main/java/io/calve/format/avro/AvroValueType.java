package io.calve.format.avro;

import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.ValueType;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.shaded.org.apache.avro.io.Decoder;
import org.jspecify.annotations.Nullable;

/** An Avro type as a column without a name, and how to decode one value of it. */
record AvroValueType(
    ValueType type, boolean optional, List<Column> children, AvroValueType.Reader reader) {
  interface Reader {
    @Nullable Object read(Decoder in) throws IOException;
  }

  static AvroValueType of(ValueType type, Reader reader) {
    return new AvroValueType(type, false, List.of(), reader);
  }

  Column named(String name, @Nullable Integer id) {
    return new Column(name, id, -1, optional, type, children);
  }

  /** Gives a union the type that Spark's own reader does. */
  static AvroValueType ofUnion(List<AvroValueType> branches) {
    List<AvroValueType> members =
        branches.stream().filter(b -> b.type().kind() != ValueType.Kind.ALWAYS_NULL).toList();
    boolean optional = members.size() < branches.size();
    AvroValueType.Reader any = in -> branches.get(in.readIndex()).reader().read(in);
    if (members.isEmpty()) {
      return new AvroValueType(ValueType.ALWAYS_NULL, true, List.of(), any);
    } else if (members.size() == 1) {
      AvroValueType only = members.get(0);
      return new AvroValueType(only.type(), optional || only.optional(), only.children(), any);
    }
    Set<ValueType> types = members.stream().map(AvroValueType::type).collect(Collectors.toSet());
    if (members.size() == 2 && types.equals(Set.of(ValueType.INT, ValueType.LONG))) {
      return new AvroValueType(ValueType.LONG, optional, List.of(), widen(any, Number::longValue));
    } else if (members.size() == 2 && types.equals(Set.of(ValueType.FLOAT, ValueType.DOUBLE))) {
      return new AvroValueType(
          ValueType.DOUBLE, optional, List.of(), widen(any, Number::doubleValue));
    }
    return struct(branches, members, optional);
  }

  private static AvroValueType.Reader widen(
      AvroValueType.Reader reader, Function<Number, Object> widening) {
    return in -> reader.read(in) instanceof Number number ? widening.apply(number) : null;
  }

  /** One field for each member, of which a value sets one. */
  private static AvroValueType struct(
      List<AvroValueType> branches, List<AvroValueType> members, boolean optional) {
    List<Column> columns = new ArrayList<>();
    for (AvroValueType member : members) {
      String name = "member" + columns.size();
      columns.add(new Column(name, null, -1, true, member.type(), member.children()));
    }
    int[] slots = branches.stream().mapToInt(members::indexOf).toArray();
    return new AvroValueType(
        ValueType.STRUCT,
        optional,
        columns,
        in -> {
          int branch = in.readIndex();
          Object value = branches.get(branch).reader().read(in);
          if (value == null) {
            return null;
          }
          Object[] values = new Object[members.size()];
          values[slots[branch]] = value;
          return values;
        });
  }
}
