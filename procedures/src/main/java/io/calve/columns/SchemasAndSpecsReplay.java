package io.calve.columns;

import static java.util.stream.Collectors.toSet;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;

/**
 * Reaches a layout by ordinary updates to a table, which is all that a REST catalog accepts.
 * Updates cannot choose the ids of specs and sort orders, so this works only where they fall right.
 */
public final class SchemasAndSpecsReplay {
  private final SchemasAndSpecs wanted;
  private final TableMetadata.Builder builder;
  private int lastColumnId;

  private SchemasAndSpecsReplay(TableMetadata base, SchemasAndSpecs wanted) {
    this.wanted = wanted;
    this.builder = TableMetadata.buildFrom(base);
    this.lastColumnId = base.lastColumnId();
  }

  /**
   * Returns {@code base}, which has no snapshots, with the wanted layout, if updates can get there.
   */
  public static Optional<TableMetadata> onto(TableMetadata base, SchemasAndSpecs wanted) {
    return SchemasAndSpecs.valid(() -> new SchemasAndSpecsReplay(base, wanted).replay(base))
        .filter(result -> keepsIds(result, wanted));
  }

  /**
   * Returns {@code base} with its history, with the wanted schemas and specs beside its own, and
   * the wanted ones as its current ones. A spec may get another id. Empty if the two tables have
   * given one partition field id two meanings.
   */
  public static Optional<TableMetadata> merged(TableMetadata base, SchemasAndSpecs wanted) {
    return SchemasAndSpecs.valid(
            () ->
                new SchemasAndSpecsReplay(base, wanted)
                    .add(
                        spec -> SchemasAndSpecs.counterpart(spec, base).isEmpty(),
                        order -> base.sortOrders().stream().noneMatch(order::sameOrder)))
        .filter(SchemasAndSpecsReplay::hasNoClash);
  }

  private TableMetadata replay(TableMetadata base) {
    return withoutStrangers(
        add(
            spec -> !base.specsById().containsKey(spec.specId()),
            order -> !base.sortOrdersById().containsKey(order.orderId())));
  }

  private TableMetadata add(Predicate<PartitionSpec> isNewSpec, Predicate<SortOrder> isNewOrder) {
    builder.upgradeFormatVersion(wanted.formatVersion());
    for (Schema schema : wanted.schemas()) {
      builder.addSchema(schema);
      lastColumnId = Math.max(lastColumnId, schema.highestFieldId());
    }
    wanted.specs().stream()
        .filter(isNewSpec)
        .sorted(Comparator.comparingInt(PartitionSpec::specId))
        .forEach(this::add);
    wanted.orders().stream()
        .filter(isNewOrder)
        .sorted(Comparator.comparingInt(SortOrder::orderId))
        .forEach(this::add);
    builder.setCurrentSchema(wanted.schema(), lastColumnId);
    return builder
        .setDefaultPartitionSpec(wanted.spec())
        .setDefaultSortOrder(wanted.order())
        .build();
  }

  // Format 1 keeps a dropped partition field, with the void transform.
  private static boolean hasNoClash(TableMetadata table) {
    Map<Integer, String> meanings = new HashMap<>();
    return table.specs().stream()
        .flatMap(spec -> spec.fields().stream())
        .filter(field -> !field.transform().isVoid())
        .allMatch(
            field -> {
              String meaning = field.transform() + " " + field.sourceId();
              return meaning.equals(meanings.computeIfAbsent(field.fieldId(), id -> meaning));
            });
  }

  // A spec or an order can only be added while a schema that it binds to is current.
  private void add(PartitionSpec spec) {
    schemas()
        .flatMap(schema -> SchemasAndSpecs.bind(spec, schema).stream())
        .findFirst()
        .ifPresent(
            bound ->
                builder.setCurrentSchema(bound.schema(), lastColumnId).addPartitionSpec(bound));
  }

  private void add(SortOrder order) {
    schemas()
        .filter(schema -> SchemasAndSpecs.bind(order, schema).isPresent())
        .findFirst()
        .ifPresent(
            schema ->
                builder.setCurrentSchema(schema, lastColumnId).addSortOrder(order.toUnbound()));
  }

  private Stream<Schema> schemas() {
    return Stream.concat(Stream.of(wanted.schema()), wanted.schemas().stream());
  }

  /** What the old table added by itself may give other meanings to the same field ids. */
  private TableMetadata withoutStrangers(TableMetadata table) {
    List<Integer> wantedSpecs = wanted.specs().stream().map(PartitionSpec::specId).toList();
    Set<Integer> specs =
        table.specsById().keySet().stream()
            .filter(id -> !wantedSpecs.contains(id))
            .collect(toSet());
    Set<Integer> schemas =
        table.schemas().stream()
            .filter(schema -> wanted.schemas().stream().noneMatch(schema::sameSchema))
            .map(Schema::schemaId)
            .collect(toSet());
    TableMetadata.Builder rest = TableMetadata.buildFrom(table);
    if (!specs.isEmpty()) {
      new MetadataUpdate.RemovePartitionSpecs(specs).applyTo(rest);
    }
    if (!schemas.isEmpty()) {
      new MetadataUpdate.RemoveSchemas(schemas).applyTo(rest);
    }
    return rest.build();
  }

  private static boolean keepsIds(TableMetadata table, SchemasAndSpecs wanted) {
    return table.lastColumnId() >= wanted.lastColumnId()
        && table.defaultSpecId() == wanted.spec().specId()
        && wanted.specs().stream().allMatch(spec -> same(table, spec))
        && wanted.orders().stream().allMatch(order -> same(table, order));
  }

  private static boolean same(TableMetadata table, PartitionSpec spec) {
    PartitionSpec found = table.specsById().get(spec.specId());
    return found != null && found.fields().equals(spec.fields());
  }

  private static boolean same(TableMetadata table, SortOrder order) {
    SortOrder found = table.sortOrdersById().get(order.orderId());
    return found != null && found.sameOrder(order);
  }
}
