package io.calve.register;

import io.calve.error.ErrorCode;
import io.calve.ingest.Widening;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The {@code schema} argument: reads it, and compares it with a table's. */
final class DeclaredSchema {
  private static final int MAX_DEPTH = 200;

  private DeclaredSchema() {}

  /** Reads Spark's DDL, or Iceberg's JSON. */
  static Schema parse(String text) {
    requireShallow(text);
    Schema schema;
    try {
      schema =
          text.strip().startsWith("{")
              ? SchemaParser.fromJson(text)
              : SparkSchemaUtil.convert(StructType.fromDDL(text));
    } catch (Exception e) { // Spark's ParseException is checked, and thrown undeclared.
      throw invalid(String.valueOf(e.getMessage()).strip().lines().findFirst().orElse(""));
    }
    return validated(schema);
  }

  static Schema validated(Schema schema) {
    if (schema.columns().isEmpty()) {
      throw invalid("it has no columns");
    }
    Set<String> names = new HashSet<>();
    for (NestedField column : schema.columns()) {
      if (!names.add(column.name().toLowerCase(Locale.ROOT))) {
        throw invalid("it has two columns named `" + column.name() + "`");
      }
    }
    return schema;
  }

  /**
   * How the declared schema differs from the table's. Field ids, order and letter case do not
   * count, nor does a NOT NULL that only the table has.
   *
   * @param mayBeUndeclared the fields that the table may have beyond those declared
   */
  static List<String> differences(
      Schema declared, Schema table, boolean mayBeWider, Predicate<NestedField> mayBeUndeclared) {
    List<String> differences = new ArrayList<>();
    compare("", declared.columns(), table.columns(), mayBeWider, mayBeUndeclared, differences);
    return differences;
  }

  private static void compare(
      String parent,
      List<NestedField> declared,
      List<NestedField> table,
      boolean mayBeWider,
      Predicate<NestedField> mayBeUndeclared,
      List<String> differences) {
    for (NestedField field : declared) {
      String name = parent + field.name();
      NestedField actual = named(table, field.name());
      if (actual == null) {
        differences.add("the table has no column `" + name + "`");
        continue;
      }
      Type type = field.type();
      if (type.isNestedType() && type.typeId() == actual.type().typeId()) {
        List<NestedField> inner = actual.type().asNestedType().fields();
        compare(
            name + ".",
            type.asNestedType().fields(),
            inner,
            mayBeWider,
            mayBeUndeclared,
            differences);
      } else if (!type.equals(actual.type())
          && !(mayBeWider && Widening.isWider(actual.type(), type))) {
        differences.add("`" + name + "` is " + actual.type() + " in the table, not " + type);
      }
      if (field.isRequired() && actual.isOptional() && !mayBeWider) {
        differences.add("`" + name + "` may be null in the table");
      }
    }
    for (NestedField field : table) {
      if (named(declared, field.name()) == null && !mayBeUndeclared.test(field)) {
        differences.add("the table also has column `" + parent + field.name() + "`");
      }
    }
  }

  private static @Nullable NestedField named(List<NestedField> fields, String name) {
    return fields.stream()
        .filter(field -> field.name().equalsIgnoreCase(name))
        .min(Comparator.comparing(field -> !field.name().equals(name)))
        .orElse(null);
  }

  // Both parsers recurse.
  private static void requireShallow(String text) {
    int depth = 0;
    for (int i = 0; i < text.length(); i++) {
      char symbol = text.charAt(i);
      if ("<({[".indexOf(symbol) >= 0 && ++depth > MAX_DEPTH) {
        throw invalid("its brackets are nested more than " + MAX_DEPTH + " deep");
      } else if (">)}]".indexOf(symbol) >= 0) {
        depth = Math.max(0, depth - 1);
      }
    }
  }

  private static RuntimeException invalid(String reason) {
    return ErrorCode.INVALID_SCHEMA.exception(
        "Cannot use the schema argument: %s. Pass DDL such as 'id bigint, name string', or"
            + " Iceberg's schema JSON.",
        reason);
  }
}
