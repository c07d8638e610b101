package io.calve.format.schema;

import io.calve.format.CandidateFile;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.TableRules;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.ValueType;
import io.calve.format.names.NameMappings.ScopedName;
import io.calve.format.names.NamesInFiles.ColumnInFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Matches a file's columns to the table's by name, and asks whether Iceberg would do the same. */
public final class SchemaBinder {
  private static final String RESERVED =
      "has the name of one of Iceberg's metadata columns, which Spark would read in its place";

  private final TableRules rules;
  private final FileLayout layout;
  private final Map<Integer, FieldMatch> byId = new LinkedHashMap<>();
  private final List<Problem> problems = new ArrayList<>();
  private final Set<ColumnInFile> aliases = new HashSet<>();
  private boolean complete = true;

  public SchemaBinder(TableRules rules, FileLayout layout) {
    this.rules = rules;
    this.layout = layout;
  }

  public SchemaBinding bind() {
    List<FieldMatch> columns = struct(rules.schema().asStruct(), layout.columns(), null, "");
    if (problems.isEmpty() && columns.stream().allMatch(match -> match.column() == null)) {
      problems.add(new Problem(Kind.NO_COMMON_COLUMN, null, "the file has no column of the table"));
    }
    for (FieldMatch match : columns) {
      if (MetadataColumns.isMetadataColumn(match.field().name())) {
        problems.add(match.problem(Kind.RESERVED_NAME, RESERVED));
      }
    }
    for (String obstacle : layout.obstacles()) {
      String found = obstacle + ", which Iceberg cannot read in place";
      problems.add(new Problem(Kind.NEEDS_CONVERSION, null, found));
    }
    return new SchemaBinding(columns, byId, List.copyOf(problems), Set.copyOf(aliases), complete);
  }

  /**
   * @param prefix the path of the struct as the name mapping knows it, up to the final dot
   */
  private List<FieldMatch> struct(
      Types.StructType struct,
      List<Column> columns,
      FieldMatch.@Nullable Place parent,
      String prefix) {
    int[] positions = new int[struct.fields().size()];
    Arrays.fill(positions, -1);
    FieldsByName.Scope scope = rules.names().in(struct);
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      int field = scope.find(parent == null ? topLevelName(column) : column.name());
      if (field < 0) {
        extra(column, parent, prefix);
      } else if (positions[field] >= 0) {
        String other = columns.get(positions[field]).name();
        String found = "is in the file twice, as `" + other + "` and `" + column.name() + "`";
        problems.add(new Problem(Kind.AMBIGUOUS_NAME, struct.fields().get(field).name(), found));
      } else {
        positions[field] = i;
      }
    }
    List<FieldMatch> matches = new ArrayList<>();
    for (int i = 0; i < positions.length; i++) {
      Types.NestedField field = struct.fields().get(i);
      FieldMatch.Place place =
          parent == null
              ? new FieldMatch.Place(field.fieldId(), field.name(), i, false, false)
              : inside(parent, field, parent.repeated());
      if (positions[i] < 0) {
        matches.add(missing(field, place));
      } else {
        Column column = columns.get(positions[i]);
        checkIdentity(field, place, column, prefix, scoped(parent, column.name()));
        matches.add(present(field, place, column, positions[i]));
      }
    }
    return matches;
  }

  private String topLevelName(Column column) {
    List<String> names = rules.options().sparkColumns();
    if (names != null
        && layout.format() == FileFormat.ORC
        && column.name().matches("_col\\d{1,9}")) {
      int position = Integer.parseInt(column.name().substring("_col".length()));
      return position < names.size() ? names.get(position) : column.name();
    }
    return column.name();
  }

  private void extra(Column column, FieldMatch.@Nullable Place parent, String prefix) {
    complete = false;
    String name = parent == null ? column.name() : parent.name() + "." + column.name();
    if (!layout.hasFieldIds()) {
      MappedField mapped = rules.names().mapping().find(prefix + column.name());
      int id = mapped == null || mapped.id() == null ? ColumnInFile.IGNORED : mapped.id();
      aliases.add(new ColumnInFile(scoped(parent, column.name()), id));
    }
    if (!rules.options().ignoreExtraColumns() && MetadataColumns.isMetadataColumn(name)) {
      problems.add(new Problem(Kind.RESERVED_NAME, name, RESERVED));
    } else if (!rules.options().ignoreExtraColumns() && !FieldsByName.isPandasIndex(name)) {
      problems.add(
          InferredField.of(column) == null
              ? unsupported(name, column)
              : new Problem(Kind.EXTRA_COLUMN, name, "is in the file but not in the table"));
    } else if (wouldBeRead(column, prefix + column.name())) {
      String found = "is not in the table, but Iceberg would take it for a field that is";
      problems.add(new Problem(Kind.NEEDS_CONVERSION, name, found));
    }
  }

  private boolean wouldBeRead(Column column, String path) {
    MappedField mapped = rules.names().mapping().find(path);
    Integer id = layout.hasFieldIds() || mapped == null ? column.fieldId() : mapped.id();
    return (id != null
            && (rules.schema().findField(id) != null || MetadataColumns.isMetadataColumn(id)))
        || column.children().stream().anyMatch(c -> wouldBeRead(c, path + "." + c.name()));
  }

  private static Problem unsupported(String name, Column column) {
    Column culprit = column;
    while (culprit.type().kind() != ValueType.Kind.UNSUPPORTED) {
      culprit =
          culprit.children().stream()
              .filter(child -> InferredField.of(child) == null)
              .findFirst()
              .orElseThrow();
    }
    if (culprit.type().equals(ValueType.VARIANT)) {
      return variant(name, "holds a variant");
    }
    String found = "holds " + culprit.type().label() + ", for which Spark's Iceberg has no type";
    return new Problem(Kind.UNSUPPORTED_COLUMN, name, found);
  }

  private static Problem variant(String name, String found) {
    return new Problem(Kind.VARIANT, name, found + ", and Calve registers no variants");
  }

  /** A folder may still give a top-level column, so those are judged file by file. */
  private FieldMatch missing(Types.NestedField field, FieldMatch.Place place) {
    FieldMatch match = match(field, place, null, -1, List.of(), value -> value);
    Problem problem = place.nested() ? CandidateFile.absence(match) : null;
    if (problem != null) {
      problems.add(problem);
    } else if (place.repeated() && layout.format() == FileFormat.PARQUET) {
      String found = "is missing from the file, and selected alone would empty its array or map";
      problems.add(match.problem(Kind.NEEDS_FILLING, found));
    }
    return match;
  }

  private FieldMatch present(
      Types.NestedField field, FieldMatch.Place place, Column column, int position) {
    Type type = field.type();
    if (type.isNestedType() && column.type().kind().name().equals(type.typeId().name())) {
      // The mapping lists nested names under every name of their parent, so its own will do.
      List<FieldMatch> children = children(type.asNestedType(), column, place, place.name() + ".");
      return match(field, place, column, position, children, value -> value);
    }
    if (type.isVariantType() && column.type().kind() != ValueType.Kind.ALWAYS_NULL) {
      problems.add(variant(place.name(), "is a variant in the table"));
      return match(field, place, column, position, List.of(), value -> value);
    }
    TypeFit fit =
        TypeFit.of(asRead(column.type(), type), type, place.name(), rules.options().driverZone());
    if (fit.problem() != null) {
      problems.add(fit.problem());
    }
    return match(field, place, column, position, List.of(), fit.conversion());
  }

  /** Under a TIMESTAMP column, Spark takes the numbers of Parquet's local times for instants. */
  private ValueType asRead(ValueType stored, Type wanted) {
    Types.TimestampType instant = Types.TimestampType.withZone();
    boolean inUtc =
        rules.options().sparkColumns() != null
            && layout.format() == FileFormat.PARQUET
            && Types.TimestampType.withoutZone().equals(stored.natural())
            && instant.equals(wanted);
    return inUtc ? new ValueType(stored.kind(), stored.label(), instant, stored.inPlace()) : stored;
  }

  private List<FieldMatch> children(
      Type.NestedType type, Column column, FieldMatch.Place place, String prefix) {
    if (type.isStructType()) {
      List<FieldMatch> fields = struct(type.asStructType(), column.children(), place, prefix);
      if (fields.stream().allMatch(match -> match.column() == null)) {
        String found = "has none of the table's fields, so Iceberg would read it as null";
        problems.add(new Problem(Kind.NEEDS_FILLING, place.name(), found));
      }
      return fields;
    }
    List<FieldMatch> parts = new ArrayList<>();
    for (Types.NestedField part : type.fields()) {
      int i = parts.size();
      FieldMatch.Place inner = inside(place, part, true);
      checkIdentity(part, inner, column.children().get(i), prefix, scoped(place, part.name()));
      parts.add(present(part, inner, column.children().get(i), i));
    }
    return parts;
  }

  /** Iceberg goes by embedded ids if the file has any, and else by the case-sensitive mapping. */
  private void checkIdentity(
      Types.NestedField field,
      FieldMatch.Place place,
      Column column,
      String prefix,
      ScopedName name) {
    String found = null;
    if (layout.hasFieldIds()) {
      if (!Objects.equals(column.fieldId(), field.fieldId())) {
        found =
            (column.fieldId() == null ? "has no field id" : "has field id " + column.fieldId())
                + " in the file and id "
                + field.fieldId()
                + " in the table, and Iceberg reads this file by ids";
      }
    } else {
      MappedField mapped = rules.names().mapping().find(prefix + name.name());
      aliases.add(new ColumnInFile(name, field.fieldId()));
      if (rules.namesInFiles().reserves(name, field.fieldId())) {
        found =
            "has a name that earlier files of the table use for a dropped, renamed or ignored column";
      } else if (mapped != null && !Objects.equals(mapped.id(), field.fieldId())) {
        found = "is given to another field by the table's name mapping";
      }
    }
    if (found != null) {
      problems.add(new Problem(Kind.NEEDS_CONVERSION, place.name(), found));
    }
  }

  private FieldMatch match(
      Types.NestedField field,
      FieldMatch.Place place,
      @Nullable Column column,
      int position,
      List<FieldMatch> children,
      UnaryOperator<Object> conversion) {
    int id = field.fieldId();
    FieldMatch match =
        new FieldMatch(field, place, column, position, children, conversion, rules.metricsMode(id));
    byId.put(id, match);
    return match;
  }

  private static ScopedName scoped(FieldMatch.@Nullable Place parent, String name) {
    return new ScopedName(parent == null ? ScopedName.TOP : parent.id(), name);
  }

  private static FieldMatch.Place inside(
      FieldMatch.Place parent, Types.NestedField field, boolean repeated) {
    return new FieldMatch.Place(
        field.fieldId(), parent.name() + "." + field.name(), parent.top(), true, repeated);
  }

  /**
   * How one file schema fits the table, worked out once for all the files that share it.
   *
   * @param columns one match for each top-level column of the table
   * @param byId every match, at any depth
   * @param aliases every column of a file without field ids, and the field that it stands for
   * @param complete whether the table has a field for every column of the file
   */
  public record SchemaBinding(
      List<FieldMatch> columns,
      Map<Integer, FieldMatch> byId,
      List<Problem> problems,
      Set<ColumnInFile> aliases,
      boolean complete) {}
}
