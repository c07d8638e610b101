package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.ColumnPairing;
import io.calve.columns.SchemaHistory;
import io.calve.error.CalveException;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate;
import io.calve.rows.RowPredicate.FileFilters;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The {@code where} of an erasure, bound to the field ids of one table. So it finds a column under
 * every name that it has had, in any snapshot.
 */
final class Condition {
  /** The condition on a dropped column that had the name of one that it reads. */
  record Namesake(String column, Compiled compiled) {}

  /** A test of rows, and the filters that say which files it could be true for. */
  record Compiled(RowFiles.Test test, Schema schema, FileFilters filters) {
    EntryFilter filter(Map<Integer, PartitionSpec> specs) {
      return new EntryFilter(specs, schema, filters);
    }
  }

  private final SparkSession spark;
  private final RowPredicate predicate;
  private final TableMetadata table;
  private final Compiled compiled;
  private final List<Namesake> namesakes = new ArrayList<>();

  private Condition(
      TableHandle handle, RowPredicate predicate, Schema schema, @Nullable Compiled ofSource) {
    this.spark = handle.spark();
    this.predicate = predicate;
    this.table = handle.metadata();
    this.compiled =
        ofSource != null && ofSource.schema().sameSchema(schema) ? ofSource : compile(schema, null);
    for (Types.NestedField dropped : SchemaHistory.searchable(table).columns()) {
      for (Types.NestedField used : columns().columns()) {
        if (used.fieldId() != dropped.fieldId()
            && SchemaHistory.displacedName(used.name(), dropped.fieldId())
                .equalsIgnoreCase(dropped.name())) {
          addNamesake(used, dropped);
        }
      }
    }
  }

  /** Refuses a condition that does not fit the table, or is not deterministic. */
  static Condition on(TableHandle table, RowPredicate predicate) {
    return new Condition(table, predicate, SchemaHistory.searchable(table.metadata()), null);
  }

  /** The same on a copy or a backup, whose columns may have gone their own way. */
  Condition carriedTo(TableHandle dependent) {
    return new Condition(
        dependent,
        predicate,
        new ColumnPairing(table, dependent.metadata()).of(compiled.schema()),
        compiled);
  }

  /** The columns that it reads. */
  Schema columns() {
    return compiled.test().columns();
  }

  Compiled compiled() {
    return compiled;
  }

  List<Namesake> namesakes() {
    return namesakes;
  }

  private void addNamesake(Types.NestedField used, Types.NestedField dropped) {
    if (columns().findField(dropped.fieldId()) != null
        || dropped.type().typeId() != used.type().typeId()) {
      return;
    }
    List<Types.NestedField> columns = new ArrayList<>(compiled.schema().columns());
    columns.removeIf(
        column -> column.fieldId() == used.fieldId() || column.fieldId() == dropped.fieldId());
    columns.add(Types.NestedField.from(dropped).withName(used.name()).build());
    try {
      namesakes.add(new Namesake(dropped.name(), compile(new Schema(columns), used.name())));
    } catch (CalveException otherFields) {
      // A struct of other fields holds nothing that the condition could mean.
    }
  }

  private Compiled compile(Schema schema, @Nullable String notNull) {
    FileFilters filters = predicate.filters(spark, schema);
    return new Compiled(RowFiles.get().compile(spark, predicate, schema, notNull), schema, filters);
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
