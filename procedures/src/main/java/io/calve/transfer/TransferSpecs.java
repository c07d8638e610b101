package io.calve.transfer;

import io.calve.columns.SchemaHistory;
import io.calve.columns.SchemasAndSpecs;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;

/**
 * The partition specs of a transfer, each bound to a schema that has all its columns.
 *
 * @param source to read the source's manifests with
 * @param target to write them with, by the source's id: the destination may number them otherwise
 * @param held to read the destination's own manifests with
 * @param sortOrders the ids that mean the same order on both sides
 */
record TransferSpecs(
    Map<Integer, PartitionSpec> source,
    Map<Integer, PartitionSpec> target,
    Map<Integer, PartitionSpec> held,
    Set<Integer> sortOrders)
    implements Serializable {
  static TransferSpecs of(TableMetadata from, TableMetadata to, TableMetadata holder) {
    TransferSpecs specs =
        new TransferSpecs(
            SchemaHistory.specs(from, to.schema()),
            new HashMap<>(),
            SchemaHistory.specs(holder),
            new HashSet<>());
    specs.source.forEach(
        (id, spec) ->
            SchemasAndSpecs.counterpart(from.spec(id), to)
                .ifPresent(
                    same ->
                        specs.target.put(
                            id, SchemasAndSpecs.bind(same, spec.schema()).orElse(same))));
    for (SortOrder order : from.sortOrders()) {
      SortOrder same = to.sortOrdersById().get(order.orderId());
      if (same != null && same.sameOrder(order)) {
        specs.sortOrders.add(order.orderId());
      }
    }
    return specs;
  }

  PartitionSpec sourceOf(ManifestFile manifest) {
    return Objects.requireNonNull(source.get(manifest.partitionSpecId()));
  }

  PartitionSpec targetOf(int specId) {
    return Objects.requireNonNull(target.get(specId), "The destination lacks a spec of the source");
  }

  boolean keepsOrderOf(ContentFile<?> file) {
    return file.sortOrderId() == null || sortOrders.contains(file.sortOrderId());
  }
}
