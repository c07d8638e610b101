package io.calve.ingest;

import io.calve.format.CandidateFile;
import io.calve.format.Problem;
import io.calve.format.content.ValueType;
import io.calve.format.schema.FieldMatch;
import io.calve.format.text.TextFormat;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A change to a column that lets a file in, and that Iceberg allows without rewriting a row.
 *
 * @param type the wider type; null if the column is to allow nulls
 */
public record Widening(String column, Type.@Nullable PrimitiveType type) implements Serializable {
  /** The widening that does away with a file's problem, if there is one. */
  static Optional<Widening> mending(Problem problem, CandidateFile file, boolean mayRewrite) {
    Schema schema = file.rules().schema();
    return file.binding().byId().values().stream()
        .filter(
            match ->
                match.place().name().equals(problem.column())
                    && !isFixed(schema, match.field().fieldId()))
        .findFirst()
        .flatMap(
            match ->
                switch (problem.kind()) {
                  case MISSING_COLUMN, NULL_IN_REQUIRED ->
                      Optional.of(new Widening(match.place().name(), null))
                          .filter(
                              unused ->
                                  !schema.identifierFieldIds().contains(match.field().fieldId()));
                  case NEEDS_CONVERSION, VALUE_WOULD_CHANGE -> promoting(match, mayRewrite);
                  default -> Optional.empty();
                });
  }

  /** The same for text, where only the value that did not fit shows what is needed. */
  static Optional<Widening> mending(Problem problem, Schema schema, TextFormat format) {
    String name = problem.column();
    Types.NestedField field = name == null ? null : schema.findField(name);
    String value = problem.example();
    if (name == null || field == null || isFixed(schema, field.fieldId())) {
      return Optional.empty();
    } else if (problem.kind() == Problem.Kind.NULL_IN_REQUIRED) {
      return Optional.of(new Widening(name, null))
          .filter(unused -> !schema.identifierFieldIds().contains(field.fieldId()));
    }
    int scale = field.type() instanceof Types.DecimalType decimal ? decimal.scale() : 0;
    return Stream.of(
            Types.LongType.get(),
            Types.DoubleType.get(),
            Types.DecimalType.of(Math.max(18, scale), scale),
            Types.DecimalType.of(38, scale))
        .filter(
            type ->
                problem.kind() == Problem.Kind.VALUE_WOULD_CHANGE && isWider(type, field.type()))
        .filter(type -> value != null && format.fits(type, value))
        .findFirst()
        .map(type -> new Widening(name, type));
  }

  private static Optional<Widening> promoting(FieldMatch match, boolean mayRewrite) {
    ValueType stored = match.column() == null ? null : match.column().type();
    Type.PrimitiveType wider = stored == null ? null : stored.natural();
    return stored != null
            && wider != null
            && (mayRewrite || stored.inPlace().contains(wider.typeId()))
            && isWider(wider, match.field().type())
        ? Optional.of(new Widening(match.place().name(), wider))
        : Optional.empty();
  }

  /** Whether Iceberg promotes a column of one type to the other. */
  public static boolean isWider(Type wider, Type than) {
    return wider.isPrimitiveType()
        && than.isPrimitiveType()
        && !wider.equals(than)
        && TypeUtil.isPromotionAllowed(than, wider.asPrimitiveType());
  }

  /** Iceberg changes neither the key of a map, nor anything in it. */
  private static boolean isFixed(Schema schema, int fieldId) {
    Map<Integer, Integer> parents = TypeUtil.indexParents(schema.asStruct());
    int id = fieldId;
    for (Integer parent = parents.get(id); parent != null; parent = parents.get(id)) {
      if (schema.findType(parent) instanceof Types.MapType map && map.keyId() == id) {
        return true;
      }
      id = parent;
    }
    return false;
  }

  /** Completes "Pass widen_columns => true to ...". */
  String advice() {
    return type == null ? "let the column hold nulls" : "make the column " + ValueType.label(type);
  }
}
