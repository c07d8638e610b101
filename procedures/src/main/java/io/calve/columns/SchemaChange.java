package io.calve.columns;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;

/** One difference between two schemas of a table, whose fields are matched by id. */
public record SchemaChange(Kind kind, String text) {
  /** What a change does to those who read the table. */
  public enum Kind {
    /** Every query still runs. */
    ADDS,
    /** A name, a type or the order of columns is another. */
    ALTERS,
    DROPS
  }

  /** In the order of the columns. What is inside an added or a dropped one is not listed. */
  public static List<SchemaChange> between(Schema before, Schema after) {
    List<SchemaChange> changes = new ArrayList<>();
    compare("", before.asStruct(), after.asStruct(), changes);
    return changes;
  }

  /** A type as a message names it. */
  static String describe(Type type) {
    return type.isNestedType() ? SparkSchemaUtil.convert(type).simpleString() : type.toString();
  }

  private static void compare(
      String path, Type.NestedType before, Type.NestedType after, List<SchemaChange> changes) {
    for (NestedField old : before.fields()) {
      if (after.field(old.fieldId()) == null) {
        changes.add(new SchemaChange(Kind.DROPS, "dropped column " + path + old.name()));
      }
    }
    for (NestedField field : after.fields()) {
      NestedField old = before.field(field.fieldId());
      if (old == null) {
        String text = "added column " + path + field.name() + " " + describe(field.type());
        changes.add(new SchemaChange(Kind.ADDS, text));
      } else {
        compare(path, old, field, changes);
      }
    }
    if (!shared(before, after).equals(shared(after, before))) {
      String where = path.isEmpty() ? "" : " of " + StringUtils.chop(path);
      changes.add(new SchemaChange(Kind.ALTERS, "reordered the columns" + where));
    }
  }

  private static void compare(
      String path, NestedField old, NestedField field, List<SchemaChange> changes) {
    String name = path + field.name();
    if (!old.name().equals(field.name())) {
      changes.add(
          new SchemaChange(Kind.ALTERS, "renamed column " + path + old.name() + " to " + name));
    }
    if (old.type().isNestedType() && old.type().typeId() == field.type().typeId()) {
      compare(name + ".", old.type().asNestedType(), field.type().asNestedType(), changes);
    } else if (!old.type().equals(field.type())) {
      String text = "changed column %s from %s to %s";
      changes.add(
          new SchemaChange(
              Kind.ALTERS, text.formatted(name, describe(old.type()), describe(field.type()))));
    }
    if (old.isOptional() != field.isOptional()) {
      String now = field.isOptional() ? " optional" : " required";
      changes.add(new SchemaChange(Kind.ALTERS, "made column " + name + now));
    }
    if (!Objects.equals(old.doc(), field.doc())) {
      changes.add(new SchemaChange(Kind.ADDS, "changed the comment of column " + name));
    }
    if (old.type().equals(field.type())
        && !Objects.equals(old.writeDefault(), field.writeDefault())) {
      changes.add(new SchemaChange(Kind.ALTERS, "changed the default of column " + name));
    }
  }

  /** The ids that both have, in the order of the first. */
  private static List<Integer> shared(Type.NestedType one, Type.NestedType other) {
    return one.fields().stream()
        .map(NestedField::fieldId)
        .filter(id -> other.field(id) != null)
        .toList();
  }
}
