package io.calve.transfer;

import io.calve.catalog.SchemasAndSpecs;
import java.io.Serializable;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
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
public record TransferSpecs(
    Map<Integer, PartitionSpec> source,
    Map<Integer, PartitionSpec> target,
    Map<Integer, PartitionSpec> held,
    Set<Integer> sortOrders)
    implements Serializable {

  public static TransferSpecs of(TableMetadata from, TableMetadata to, TableMetadata holder) {
    TransferSpecs specs =
        new TransferSpecs(new HashMap<>(), new HashMap<>(), new HashMap<>(), new HashSet<>());
    for (PartitionSpec spec : from.specs()) {
      PartitionSpec source = bound(spec, to.schema(), from);
      specs.source.put(spec.specId(), source);
      SchemasAndSpecs.counterpart(spec, to)
          .map(same -> SchemasAndSpecs.bind(same, source.schema()).orElse(same))
          .ifPresent(same -> specs.target.put(spec.specId(), same));
    }
    for (PartitionSpec spec : holder.specs()) {
      specs.held.put(spec.specId(), bound(spec, holder.schema(), holder));
    }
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

  PartitionSpec targetOf(ManifestFile manifest) {
    return Objects.requireNonNull(
        target.get(manifest.partitionSpecId()), "The destination lacks a spec of the source");
  }

  PartitionSpec heldOf(ManifestFile manifest) {
    return Objects.requireNonNull(held.get(manifest.partitionSpecId()));
  }

  boolean keepsOrderOf(ContentFile<?> file) {
    return file.sortOrderId() == null || sortOrders.contains(file.sortOrderId());
  }

  // Under a schema that lacks its column, a partition value has no type and would be lost.
  private static PartitionSpec bound(PartitionSpec spec, Schema preferred, TableMetadata table) {
    Stream<Schema> newestFirst =
        table.schemas().stream().sorted(Comparator.comparingInt(Schema::schemaId).reversed());
    return Stream.concat(Stream.of(preferred), newestFirst)
        .filter(each -> spec.fields().stream().allMatch(f -> each.findType(f.sourceId()) != null))
        .flatMap(each -> SchemasAndSpecs.bind(spec, each).stream())
        .findFirst()
        .orElse(spec);
  }
}
