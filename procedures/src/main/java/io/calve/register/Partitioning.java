package io.calve.register;

import io.calve.error.ErrorCode;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** A partition spec by column names, before there is a schema to bind it to. */
record Partitioning(List<Term> terms) {
  /** The transforms that can be asked for. */
  enum Kind {
    IDENTITY,
    YEAR,
    MONTH,
    DAY,
    HOUR,
    BUCKET,
    TRUNCATE;

    /** By any name that Spark or Iceberg has for it. */
    static Kind named(String name) {
      return switch (name.toLowerCase(Locale.ROOT)) {
        case "identity" -> IDENTITY;
        case "year", "years" -> YEAR;
        case "month", "months" -> MONTH;
        case "day", "days", "date" -> DAY;
        case "hour", "hours", "date_hour" -> HOUR;
        case "bucket" -> BUCKET;
        case "truncate" -> TRUNCATE;
        default ->
            throw ErrorCode.INVALID_PARTITIONING.exception(
                "There is no partition transform `%s`. In partitioned_by use a column, or years,"
                    + " months, days, hours, bucket or truncate.",
                name);
      };
    }
  }

  /**
   * One partition field.
   *
   * @param size the number of buckets or the width; otherwise 0
   * @param name the field's name, if it is not Iceberg's usual one
   */
  record Term(Kind kind, int size, String column, @Nullable String name) {
    static Term identity(String column) {
      return new Term(Kind.IDENTITY, 0, column, null);
    }

    @Override
    public String toString() {
      String function = kind.name().toLowerCase(Locale.ROOT);
      return kind == Kind.IDENTITY
          ? column
          : function + "(" + (size > 0 ? size + ", " : "") + column + ")";
    }
  }

  /** Leaves out the void fields that format 1 keeps in place of dropped ones. */
  static Partitioning of(PartitionSpec spec) {
    return new Partitioning(
        spec.fields().stream()
            .filter(field -> !field.transform().isVoid())
            .map(field -> term(spec.schema(), field))
            .toList());
  }

  private static Term term(Schema schema, PartitionField field) {
    String[] parts = field.transform().toString().split("[\\[\\]]", -1);
    return new Term(
        Kind.named(parts[0]),
        parts.length > 1 ? Integer.parseInt(parts[1]) : 0,
        Objects.requireNonNull(schema.findColumnName(field.sourceId())),
        field.name());
  }

  PartitionSpec bind(Schema schema) {
    PartitionSpec.Builder builder = PartitionSpec.builderFor(schema);
    try {
      for (Term term : terms) {
        add(builder, term, column(schema, term));
      }
      return builder.build();
    } catch (IllegalArgumentException | ValidationException e) {
      throw ErrorCode.INVALID_PARTITIONING.exception(
          "Cannot partition by %s: %s. Correct partitioned_by, or give the column another type"
              + " in schema.",
          this, e.getMessage());
    }
  }

  /** Whether the spec splits rows in the same way, whatever its fields' names and order. */
  boolean agreesWith(PartitionSpec spec) {
    return essence(spec.schema()).equals(of(spec).essence(spec.schema()));
  }

  private Set<Term> essence(Schema schema) {
    Set<Term> essence = new HashSet<>();
    for (Term term : terms) {
      NestedField field = find(schema, term.column());
      String column = field == null ? term.column() : schema.findColumnName(field.fieldId());
      essence.add(new Term(term.kind(), term.size(), column, null));
    }
    return essence;
  }

  static @Nullable NestedField find(Schema schema, String column) {
    NestedField exact = schema.findField(column);
    if (exact != null) {
      return exact;
    }
    // Schema.caseInsensitiveFindField throws where any two columns differ only in letter case.
    return schema.idToName().entrySet().stream()
        .filter(entry -> entry.getValue().equalsIgnoreCase(column))
        .map(entry -> schema.findField(entry.getKey()))
        .findFirst()
        .orElse(null);
  }

  private String column(Schema schema, Term term) {
    NestedField field = find(schema, term.column());
    if (field == null) {
      throw ErrorCode.INVALID_PARTITIONING.exception(
          "Cannot partition by %s: there is no column `%s`. The columns are %s. Correct"
              + " partitioned_by, or add the column to schema.",
          this, term.column(), schema.columns().stream().map(NestedField::name).toList());
    }
    return schema.findColumnName(field.fieldId());
  }

  private static void add(PartitionSpec.Builder builder, Term term, String column) {
    String name = Objects.requireNonNullElse(term.name(), column + usualSuffix(term.kind()));
    switch (term.kind()) {
      case IDENTITY -> builder.identity(column, name);
      case YEAR -> builder.year(column, name);
      case MONTH -> builder.month(column, name);
      case DAY -> builder.day(column, name);
      case HOUR -> builder.hour(column, name);
      case BUCKET -> builder.bucket(column, term.size(), name);
      case TRUNCATE -> builder.truncate(column, term.size(), name);
    }
  }

  private static String usualSuffix(Kind kind) {
    return switch (kind) {
      case IDENTITY -> "";
      case TRUNCATE -> "_trunc";
      default -> "_" + kind.name().toLowerCase(Locale.ROOT);
    };
  }

  @Override
  public String toString() {
    return terms.stream().map(Term::toString).collect(Collectors.joining(", ", "(", ")"));
  }
}
