package io.calve.format.avro;

import io.calve.format.content.Column;
import io.calve.format.content.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Gives an Avro union the type that Spark's own reader does. */
final class Unions {
  private Unions() {}

  static Shape of(List<Shape> branches) {
    List<Shape> members =
        branches.stream().filter(b -> b.type().kind() != ValueType.Kind.ALWAYS_NULL).toList();
    boolean optional = members.size() < branches.size();
    Shape.Reader any = in -> branches.get(in.readIndex()).reader().read(in);
    if (members.isEmpty()) {
      return new Shape(ValueType.ALWAYS_NULL, true, List.of(), any);
    } else if (members.size() == 1) {
      Shape only = members.get(0);
      return new Shape(only.type(), optional || only.optional(), only.children(), any);
    }
    Set<ValueType> types = members.stream().map(Shape::type).collect(Collectors.toSet());
    if (members.size() == 2 && types.equals(Set.of(ValueType.INT, ValueType.LONG))) {
      return new Shape(ValueType.LONG, optional, List.of(), widen(any, Number::longValue));
    } else if (members.size() == 2 && types.equals(Set.of(ValueType.FLOAT, ValueType.DOUBLE))) {
      return new Shape(ValueType.DOUBLE, optional, List.of(), widen(any, Number::doubleValue));
    }
    return struct(branches, members, optional);
  }

  private static Shape.Reader widen(Shape.Reader reader, Function<Number, Object> widening) {
    return in -> reader.read(in) instanceof Number number ? widening.apply(number) : null;
  }

  /** One field for each member, of which a value sets one. */
  private static Shape struct(List<Shape> branches, List<Shape> members, boolean optional) {
    List<Column> columns = new ArrayList<>();
    for (Shape member : members) {
      String name = "member" + columns.size();
      columns.add(new Column(name, null, -1, true, member.type(), member.children()));
    }
    int[] slots = branches.stream().mapToInt(members::indexOf).toArray();
    return new Shape(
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
