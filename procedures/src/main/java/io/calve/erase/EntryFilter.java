package io.calve.erase;

import io.calve.rows.FileFilters;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.Evaluator;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.InclusiveMetricsEvaluator;
import org.apache.iceberg.expressions.ManifestEvaluator;
import org.apache.iceberg.expressions.Projections;

/** Asks partitions and bounds what they can tell about a condition. Safe to share among threads. */
final class EntryFilter {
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
                  new Evaluator(spec.partitionType(), Projections.strict(spec).project(certain))));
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
