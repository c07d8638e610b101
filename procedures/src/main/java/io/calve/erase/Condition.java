package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.ColumnPairing;
import io.calve.columns.Namesakes;
import io.calve.columns.SchemaHistory;
import io.calve.error.CalveException;
import io.calve.records.Mask;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.ManifestEvaluator;
import org.apache.iceberg.expressions.Projections;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * The {@code where} of an erasure, bound to the field ids of one table. So it finds a column under
 * every name and type that it has had, in any snapshot.
 */
final class Condition {
  /** A test of rows, and the filters that say which files it could be true for. */
  record Compiled(RowFiles.Test test, Schema schema, FileFilters filters) {
    EntryFilter filter(Map<Integer, PartitionSpec> specs) {
      return new EntryFilter(specs, schema, filters);
    }
  }

  /**
   * The condition for the files of one time.
   *
   * @param namesakes the same on the columns that earlier had the names of those that it reads, by
   *     what they are called now
   */
  record Reading(Compiled compiled, Map<Namesakes.Label, Compiled> namesakes) {}

  private final TableHandle table;
  private final TableMetadata state;
  private final RowPredicate predicate;
  private final Schema fields;
  private final Compiled asWritten;
  private final Compiled compiled;

  private Condition(
      TableHandle table, RowPredicate predicate, Schema fields, @Nullable Compiled asWritten) {
    this.table = table;
    this.state = table.metadata();
    this.predicate = predicate;
    this.fields = fields;
    this.asWritten =
        asWritten == null ? compile(predicate, SchemaHistory.forSpark(fields), null) : asWritten;
    this.compiled = compileFor(SchemaHistory.forSpark(fields));
  }

  /** Refuses a condition that does not fit the table, or is not deterministic. */
  static Condition on(TableHandle table, RowPredicate predicate) {
    return new Condition(table, predicate, SchemaHistory.allFields(table.metadata()), null);
  }

  /** The same on another table of the family, whose columns may have gone their own way. */
  Condition carriedTo(TableHandle other) {
    return new Condition(
        other, predicate, new ColumnPairing(state, other.metadata()).of(fields), asWritten);
  }

  /** The masked columns of another table that it reads, whose values there it cannot find. */
  List<String> maskedIn(TableMetadata other) {
    Schema known = SchemaHistory.forSpark(fields);
    // A copy's columns have the ids that they have here, and either may have been renamed since.
    return Mask.columnsOf(other).stream()
        .filter(
            column ->
                Stream.concat(Stream.of(known), other.schemas().stream())
                    .flatMap(schema -> Stream.ofNullable(schema.findField(column)))
                    .map(Types.NestedField::fieldId)
                    .filter(id -> known.findField(id) != null)
                    .anyMatch(id -> !predicate.fitsWithout(table.spark(), known, Set.of(id))))
        .toList();
  }

  /** The top-level columns that it reads. */
  Schema columns() {
    return compiled.test().columns();
  }

  /**
   * @param types the table's fields, as {@link SchemaHistory#typedAs} gives them for that time
   */
  Reading under(Schema types) {
    Schema schema = SchemaHistory.forSpark(SchemaHistory.typedAs(fields, types));
    Map<Namesakes.Label, Compiled> namesakes = new LinkedHashMap<>();
    for (Namesakes each : Namesakes.of(state, schema, columns())) {
      try {
        namesakes.put(each.label(), compile(predicate.lenient(), each.schema(), each.guard()));
      } catch (CalveException otherFields) {
        // A struct of other fields holds nothing that the condition could mean.
      }
    }
    return new Reading(
        schema.sameSchema(compiled.schema()) ? compiled : compileFor(schema), namesakes);
  }

  private Compiled compileFor(Schema schema) {
    if (schema.sameSchema(asWritten.schema())) {
      return asWritten;
    }
    boolean hasItsTypes =
        asWritten.test().columns().columns().stream()
            .allMatch(column -> column.type().equals(schema.findType(column.name())));
    return compile(hasItsTypes ? predicate : predicate.lenient(), schema, null);
  }

  private Compiled compile(RowPredicate where, Schema schema, @Nullable String guard) {
    FileFilters filters = where.filters(table.spark(), schema);
    return new Compiled(
        RowFiles.get().compile(table.spark(), where, schema, guard), schema, filters);
  }

  /**
   * Asks partitions and bounds what they can tell about a condition. Safe to share among threads.
   */
  static final class EntryFilter {
    private final InclusiveMetricsEvaluator bounds;
    private final Map<Integer, ForSpec> bySpec = new HashMap<>();

    private record ForSpec(ManifestEvaluator manifests, Evaluator possible, Evaluator certain) {}

    /** The schema need not be one that the table has had: its field ids decide. */
    EntryFilter(Map<Integer, PartitionSpec> specs, Schema schema, FileFilters filters) {
      this.bounds = new InclusiveMetricsEvaluator(schema, filters.possible());
      Expression possible = Binder.bind(schema.asStruct(), filters.possible(), true);
      Expression certain = Binder.bind(schema.asStruct(), filters.certain(), true);
      specs.forEach(
          (id, spec) -> {
            Expression inclusive = Projections.inclusive(spec).project(possible);
            bySpec.put(
                id,
                new ForSpec(
                    ManifestEvaluator.forPartitionFilter(inclusive, spec, true),
                    new Evaluator(spec.partitionType(), inclusive),
                    new Evaluator(
                        spec.partitionType(), Projections.strict(spec).project(certain))));
          });
    }

    boolean mayMatch(ManifestFile manifest) {
      return of(manifest.partitionSpecId()).manifests().eval(manifest);
    }

    boolean mayMatch(ManifestRow entry) {
      return mayMatch(entry.partition()) && boundsMayMatch(entry);
    }

    boolean boundsMayMatch(ManifestRow entry) {
      return bounds.eval(entry.metrics());
    }

    /** Whether the entry's partition or a bound may itself be a matching value of these columns. */
    boolean mayShowMatch(ManifestRow entry, Schema columns) {
      return TypeUtil.indexById(columns.asStruct()).values().stream()
          .anyMatch(
              field ->
                  entry.file().constants().containsKey(field.fieldId())
                      || entry.atEachBound(field).stream().anyMatch(bounds::eval));
    }

    boolean mayMatch(ManifestRow.Partition partition) {
      return of(partition.specId()).possible().eval(partition.values());
    }

    boolean matchesWhole(ManifestRow.Partition partition) {
      return of(partition.specId()).certain().eval(partition.values());
    }

    private ForSpec of(int specId) {
      return Objects.requireNonNull(bySpec.get(specId));
    }
  }
}
