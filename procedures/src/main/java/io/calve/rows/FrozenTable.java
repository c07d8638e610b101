package io.calve.rows;

import io.calve.catalog.TableHandle;
import io.calve.storage.Manifests;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A table as {@link SparkRows} reads and writes it: one snapshot of one state, under a schema of
 * the caller's choice. Files are read by field id, so that schema may name and order the columns
 * freely, widen them, and have fields with unused ids, which read as their default.
 */
public record FrozenTable(
    TableOperations operations, TableMetadata state, @Nullable Snapshot snapshot, Schema schema) {
  private static final String HIDDEN = "_calve_hidden_";

  /** At the state's current snapshot and schema. The state need not be committed. */
  public static FrozenTable of(TableOperations operations, TableMetadata state) {
    return new FrozenTable(operations, state, state.currentSnapshot(), state.schema());
  }

  /** The same, read through the handle's FileIO. */
  public static FrozenTable of(TableHandle table, TableMetadata state) {
    return of(new FrozenOperations(table.operations(), state).through(table.io()), state);
  }

  /** Null for no rows. */
  public FrozenTable at(@Nullable Snapshot other) {
    return new FrozenTable(operations, state, other, schema);
  }

  public FrozenTable under(Schema other) {
    return new FrozenTable(operations, state, snapshot, other);
  }

  /** With new data files below this folder, whatever the table's properties say. */
  public FrozenTable writingTo(String folder) {
    TableMetadata moved =
        TableMetadata.buildFrom(state)
            .removeProperties(Set.of(TableProperties.WRITE_LOCATION_PROVIDER_IMPL))
            .setProperties(Map.of(TableProperties.WRITE_DATA_LOCATION, folder))
            .build();
    return new FrozenTable(operations, moved, snapshot, schema);
  }

  public FileIO io() {
    return operations.io();
  }

  /**
   * Gives each data file that may hold a matching row, whole and with all its deletes.
   *
   * @param skippedManifests the paths of data manifests that are not opened
   */
  public void plan(Expression filter, Set<String> skippedManifests, Consumer<FileScanTask> each) {
    plan(scan -> scan.filter(filter), skippedManifests, each);
  }

  /** Gives every data file with its column statistics, which a manifest entry needs. */
  public void planWithStatistics(Set<String> skippedManifests, Consumer<FileScanTask> each) {
    plan(TableScan::includeColumnStats, skippedManifests, each);
  }

  /** The same for the files that may hold a matching row. */
  public void planWithStatistics(Expression filter, Consumer<FileScanTask> each) {
    plan(scan -> scan.filter(filter).includeColumnStats(), Set.of(), each);
  }

  private void plan(
      UnaryOperator<TableScan> refine, Set<String> skipped, Consumer<FileScanTask> each) {
    if (snapshot == null) {
      return;
    }
    Table table =
        new View(
            withHiddenColumns(),
            skipped.isEmpty() ? snapshot : Manifests.without(io(), snapshot, skipped),
            false);
    Manifests.forEach(refine.apply(table.newScan()).ignoreResiduals(), each);
  }

  Table forReading() {
    // Spark offers no metadata column of a table that has row ids. Iceberg's readers go by id.
    List<Types.NestedField> columns = new ArrayList<>(withHiddenColumns().columns());
    columns.add(Types.NestedField.from(MetadataColumns.FILE_PATH).withName(SparkRows.FILE).build());
    columns.add(MetadataColumns.ROW_POSITION);
    return new View(new WithPosition(columns), snapshot, false);
  }

  Table forWriting() {
    return new View(schema, snapshot, true);
  }

  static boolean isHidden(String column) {
    return column.startsWith(HIDDEN);
  }

  /** Equality deletes and partitions may need columns that the chosen schema lacks. */
  private Schema withHiddenColumns() {
    Map<Integer, Types.NestedField> hidden = new TreeMap<>();
    for (Schema each : state.schemas()) {
      for (Types.NestedField column : each.columns()) {
        int id = column.fieldId();
        if (schema.findField(id) == null) {
          hidden.put(id, Types.NestedField.from(column).withName(HIDDEN + id).asOptional().build());
        }
      }
    }
    return new Schema(Stream.concat(schema.columns().stream(), hidden.values().stream()).toList());
  }

  /**
   * ORC's reader knows a row's position only under Iceberg's own name, and a scan refuses a table
   * in which it finds a column of that name.
   */
  private static final class WithPosition extends Schema {
    WithPosition(List<Types.NestedField> columns) {
      super(columns);
    }

    @Override
    public Types.@Nullable NestedField findField(String name) {
      return name.equals(MetadataColumns.ROW_POSITION.name()) ? null : super.findField(name);
    }
  }

  /** Its name is unique, because executors cache deletes by the name of their table. */
  private final class View extends BaseTable {

    private final Schema columns;
    private final @Nullable Snapshot head;
    private final Map<Integer, PartitionSpec> specs = new HashMap<>();
    private final SortOrder order;

    View(Schema columns, @Nullable Snapshot head, boolean sorted) {
      super(
          new FrozenOperations(operations, state),
          "calve_" + UUID.randomUUID().toString().replace("-", ""));
      this.columns = columns;
      this.head = head;
      this.order =
          sorted && columns.sameSchema(state.schema()) ? state.sortOrder() : SortOrder.unsorted();
      state.specs().forEach(spec -> specs.put(spec.specId(), spec.toUnbound().bind(columns, true)));
    }

    @Override
    public Schema schema() {
      return columns;
    }

    @Override
    public @Nullable Snapshot currentSnapshot() {
      return head;
    }

    @Override
    public Map<Integer, PartitionSpec> specs() {
      return specs;
    }

    @Override
    public PartitionSpec spec() {
      return Objects.requireNonNull(specs.get(state.defaultSpecId()));
    }

    @Override
    public SortOrder sortOrder() {
      return order;
    }

    @Override
    public Map<Integer, SortOrder> sortOrders() {
      return Map.of(order.orderId(), order);
    }
  }
}
