package io.calve.columns;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.ValidationException;

/**
 * The schemas, specs and sort orders of a table, with their ids. Data files and manifests refer to
 * those ids, so a copy must keep every one of them.
 */
public record SchemasAndSpecs(
    int formatVersion,
    Schema schema,
    List<Schema> schemas,
    int lastColumnId,
    PartitionSpec spec,
    List<PartitionSpec> specs,
    int lastPartitionId,
    SortOrder order,
    List<SortOrder> orders) {
  private static final int NO_PARTITION_ID = 999;

  public static SchemasAndSpecs of(TableMetadata table) {
    return new SchemasAndSpecs(
        table.formatVersion(),
        table.schema(),
        table.schemas(),
        table.lastColumnId(),
        table.spec(),
        table.specs(),
        table.lastAssignedPartitionId(),
        table.sortOrder(),
        table.sortOrders());
  }

  public SchemasAndSpecs withFormatVersion(int version) {
    return new SchemasAndSpecs(
        version, schema, schemas, lastColumnId, spec, specs, lastPartitionId, order, orders);
  }

  /**
   * The layout under an earlier schema, to which today's default spec and order may not bind.
   *
   * @param manifests those of the state, which are read only if the schema differs
   */
  public SchemasAndSpecs under(Schema earlier, Supplier<List<ManifestFile>> manifests) {
    if (earlier.schemaId() == schema.schemaId()) {
      return this;
    }
    Set<Integer> used =
        manifests.get().stream().map(ManifestFile::partitionSpecId).collect(Collectors.toSet());
    List<PartitionSpec> kept = new ArrayList<>(specs);
    kept.removeIf(each -> !used.contains(each.specId()) && bind(each, earlier).isEmpty());
    Optional<PartitionSpec> newest =
        kept.stream()
            .flatMap(each -> bind(each, earlier).stream())
            .max(Comparator.comparingInt(PartitionSpec::specId));
    PartitionSpec boundSpec = bind(spec, earlier).or(() -> newest).orElse(null);
    if (boundSpec == null) {
      int unused = specs.stream().mapToInt(PartitionSpec::specId).max().orElseThrow() + 1;
      boundSpec = PartitionSpec.builderFor(earlier).withSpecId(unused).build();
      kept.add(boundSpec);
    }
    SortOrder boundOrder = bind(order, earlier).orElse(SortOrder.unsorted());
    List<SortOrder> allOrders = new ArrayList<>(orders);
    if (boundOrder.isUnsorted() && orders.stream().noneMatch(SortOrder::isUnsorted)) {
      allOrders.add(boundOrder);
    }
    // Format 1 allows no gap in the ids of partition fields.
    int lastId = formatVersion > 1 ? lastPartitionId : highestFieldId(kept);
    return new SchemasAndSpecs(
        formatVersion,
        earlier,
        schemas,
        lastColumnId,
        boundSpec,
        kept,
        lastId,
        boundOrder,
        allOrders);
  }

  /** A table of this layout with no history. Only Iceberg's parser takes ids as they are given. */
  public TableMetadata emptyTable(String uuid, String location, Map<String, String> properties) {
    String json =
        String.format(
            Locale.ROOT,
            """
            {"format-version": %d, "table-uuid": "", "location": "-", "last-updated-ms": 0,
             "last-sequence-number": 0, "next-row-id": 0,
             "current-schema-id": %d, "schemas": [%s], "last-column-id": %d,
             "default-spec-id": %d, "partition-specs": [%s], "last-partition-id": %d,
             "default-sort-order-id": %d, "sort-orders": [%s]}
            """,
            formatVersion,
            schema.schemaId(),
            json(schemas, SchemaParser::toJson),
            lastColumnId,
            spec.specId(),
            json(specs, PartitionSpecParser::toJson),
            lastPartitionId,
            order.orderId(),
            json(orders, SortOrderParser::toJson));
    return TableMetadata.buildFrom(TableMetadataParser.fromJson(json))
        .assignUUID(uuid)
        .setLocation(location)
        .setProperties(properties)
        .discardChanges()
        .build();
  }

  /** The table's spec that partitions in the same way, if possible the one with the same id. */
  public static Optional<PartitionSpec> counterpart(PartitionSpec spec, TableMetadata table) {
    return table.specs().stream()
        .filter(spec::compatibleWith)
        .min(Comparator.comparing(each -> each.specId() != spec.specId()));
  }

  public static Optional<PartitionSpec> bind(PartitionSpec spec, Schema schema) {
    return valid(() -> spec.toUnbound().bind(schema));
  }

  static Optional<SortOrder> bind(SortOrder order, Schema schema) {
    return valid(() -> order.toUnbound().bind(schema));
  }

  /** Iceberg has no way to ask whether a layout is valid, other than to build it. */
  static <T> Optional<T> valid(Supplier<T> build) {
    try {
      return Optional.of(build.get());
    } catch (ValidationException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static int highestFieldId(List<PartitionSpec> specs) {
    return specs.stream()
        .flatMap(each -> each.fields().stream())
        .mapToInt(PartitionField::fieldId)
        .max()
        .orElse(NO_PARTITION_ID);
  }

  private static <T> String json(List<T> items, Function<T, String> toJson) {
    return items.stream().map(toJson).collect(joining(","));
  }

  /** The spec that the table began with, bound to the oldest schema that has its columns. */
  public Optional<PartitionSpec> firstSpec() {
    PartitionSpec oldest =
        specs.stream().min(Comparator.comparingInt(PartitionSpec::specId)).orElseThrow();
    return schemas.stream()
        .sorted(Comparator.comparingInt(Schema::schemaId))
        .flatMap(each -> bind(oldest, each).stream())
        .findFirst();
  }
}
