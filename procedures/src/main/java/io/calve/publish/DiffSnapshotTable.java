package io.calve.publish;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.Projection;
import io.calve.columns.SchemaChange;
import io.calve.format.names.NameReview;
import io.calve.ownership.Dependents;
import io.calve.records.CopyMark;
import io.calve.rows.FrozenTable;
import io.calve.rows.SparkRows;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.expressions.Expressions;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** {@code diff_snapshot_table}: how a copy differs from its base, as a multiset of rows. */
public final class DiffSnapshotTable extends TableAction.OnLists<DiffSnapshotTable> {
  /**
   * An updated row is in neither of the other counts.
   *
   * @param sourceChanged whether the source has had a commit other than a compaction, or a change
   *     of its schema, since the base; null if it is no Iceberg table or was not found
   */
  public record Result(
      String table,
      long insertedRecordsCount,
      long deletedRecordsCount,
      long updatedRecordsCount,
      List<String> schemaChanges,
      @Nullable Boolean sourceChanged,
      List<String> notes) {}

  private List<String> key = List.of();
  private @Nullable String view;
  private String branch = SnapshotRef.MAIN_BRANCH;

  /** Use {@code CalveActions.diffSnapshotTable}. */
  public DiffSnapshotTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** The columns by which a delete and an insert pair up. By default the identifier fields. */
  public DiffSnapshotTable key(List<String> columns) {
    this.key = List.copyOf(columns);
    return this;
  }

  /** Creates or replaces a temporary view of the changed rows, with {@code _change_type}. */
  public DiffSnapshotTable view(String name) {
    this.view = name;
    return this;
  }

  /** Compares with what was last published to this branch of the source. By default main. */
  public DiffSnapshotTable branch(String name) {
    this.branch = name.strip();
    return this;
  }

  /** Changes no table. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /** Compares each copy. A table that was created among them has only inserts. */
  public List<Result> executeAll() {
    return run(
        PublishProcedures.DIFF_SNAPSHOT_TABLE,
        "compare",
        runner -> {
          if (view != null) {
            requireOneTable("A view has the columns of one table. Leave view out.");
          }
          if (!isOnMany()) {
            return runner.onName(name -> diff(catalogs.load(name)));
          }
          Environment tables = new Environment(catalogs, runner.choice());
          Map<TableName, Supplier<Result>> work = new HashMap<>();
          tables.copies().forEach(copy -> work.put(copy.name(), () -> diff(copy)));
          tables
              .newTables()
              .forEach(table -> work.put(table.table().name(), () -> describe(table)));
          runner.note(tables.notes());
          Function<TableName, List<Result>> each =
              name -> Stream.ofNullable(work.get(name)).map(Supplier::get).toList();
          return runner.onNames(each, each);
        });
  }

  private Result describe(NewTable table) {
    boolean isTaken = catalogs.kindOf(table.name()) != Catalogs.TableKind.MISSING;
    return new Result(
        table.table().name().toString(),
        table.countRows(),
        0,
        0,
        SchemaChange.between(new Schema(), table.table().metadata().schema()).stream()
            .map(SchemaChange::text)
            .toList(),
        isTaken,
        List.of(
            "It is a new table"
                + (isTaken ? ", and its name is taken by " : ". Publishing creates ")
                + table.name()
                + "."));
  }

  private Result diff(TableHandle copy) {
    CopyMark mark = CopyMark.require(copy, "compare");
    TableHandle source = CopyBase.loadSource(copy, mark).orElse(null);
    TableMetadata state = copy.metadata();
    Schema schema = state.schema();
    List<Integer> keyIds = RowIdentity.keyIds(copy, key);
    RowIdentity pairing = keyIds.isEmpty() ? null : RowIdentity.ofFields(schema, keyIds);
    String viewName = view == null ? null : ChangesView.check(view, schema);
    CopyBase base = CopyBase.of(copy, mark, source, branch);

    SparkSession spark = catalogs.spark();
    int lastId =
        Math.max(state.lastColumnId(), source == null ? 0 : source.metadata().lastColumnId());
    ComparedState before = base.as(spark, schema, id -> id, lastId);
    ComparedState after =
        ComparedState.of(
            FrozenTable.of(copy, state).under(Projection.of(schema, schema, id -> id, lastId)));
    FileDifference files = FileDifference.between(before, after, Expressions.alwaysTrue());
    RowChanges.Counts counts;
    try (SparkRows rows = new SparkRows(spark)) {
      counts =
          Jobs.of(spark)
              .described(
                  "compare " + copy.name() + " with its base",
                  () -> new RowChanges(rows, schema, before, after, files).count(pairing));
    }
    if (viewName != null) {
      SparkRows staged = new SparkRows(spark);
      ChangesView.create(
          spark, viewName, new RowChanges(staged, schema, before, after, files), pairing, staged);
    }
    return new Result(
        copy.name().toString(),
        counts.inserted(),
        counts.deleted(),
        counts.updated(),
        SchemaChange.between(base.table().schema(), schema).stream()
            .map(SchemaChange::text)
            .toList(),
        source == null ? null : base.sourceHasChanged(source.metadata(), branch),
        notes(copy, source != null));
  }

  private static List<String> notes(TableHandle copy, boolean hasSource) {
    List<String> notes = new ArrayList<>(NameReview.notes(copy.metadata(), copy.io()));
    notes.addAll(Dependents.warnings(copy.metadata()));
    if (!hasSource) {
      notes.add(
          "The source is not an Iceberg table or was not found, so source_changed is unknown.");
    }
    return List.copyOf(notes);
  }
}
