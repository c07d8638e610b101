package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.ColumnPairing;
import io.calve.columns.SchemaHistory;
import io.calve.error.CalveException;
import io.calve.rows.FileFilters;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The {@code where} of an erasure, bound to the field ids of one table. So it finds a column under
 * every name that it has had, in any snapshot.
 */
public final class Condition {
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
  public static Condition on(TableHandle table, RowPredicate predicate) {
    return new Condition(table, predicate, SchemaHistory.searchable(table.metadata()), null);
  }

  /** The same on a copy or a backup, whose columns may have gone their own way. */
  public Condition carriedTo(TableHandle dependent) {
    return new Condition(
        dependent,
        predicate,
        new ColumnPairing(table, dependent.metadata()).of(compiled.schema()),
        compiled);
  }

  /** The columns that it reads. */
  public Schema columns() {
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
}
