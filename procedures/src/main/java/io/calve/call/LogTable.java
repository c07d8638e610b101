package io.calve.call;

import io.calve.catalog.Attempts;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.editor.StagedSnapshot;
import io.calve.error.ErrorCode;
import io.calve.format.rewrite.RecordFiles;
import io.calve.records.RecordKind;
import io.calve.retention.PolicyKey;
import io.calve.rows.FrozenTable;
import io.calve.transaction.Staging;
import io.calve.transaction.TableTransaction;
import io.calve.transaction.UncommittedFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * One of the log's two tables. Rows go into one file until the next commit. Not for several
 * threads.
 */
final class LogTable {
  /** Every call of every job appends to it. */
  private static final int RETRIES = 100;

  private final TableHandle table;
  private final List<String> names;
  private final Schema columns;
  private final PartitionSpec spec;
  private UncommittedFiles written;
  private @Nullable DataWriter<StructLike> writer;

  /** Creates the table and its namespace, if they are missing. Refuses one that is no log. */
  LogTable(Catalogs catalogs, TableName name, Schema wanted) {
    this.table =
        Attempts.of(Map.of())
            .commit(
                "create " + name,
                attempt -> catalogs.find(name).orElseGet(() -> create(catalogs, name, wanted)));
    this.names = wanted.columns().stream().map(Types.NestedField::name).toList();
    this.written = new UncommittedFiles(table.io());
    TableMetadata state = table.metadata();
    RecordKind.RUN_LOG.check(state, RecordKind.RUN_LOG.key());
    TableFormat.requirePlain(name, state, "log to " + name, ErrorCode.LOG_UNREACHABLE);
    this.columns = state.schema().select(names);
    Optional<PartitionSpec> plain =
        state.specs().stream().filter(each -> each.fields().isEmpty()).findFirst();
    boolean fits =
        wanted.columns().stream()
                .allMatch(
                    each ->
                        each.type()
                            .toString()
                            .equals(String.valueOf(columns.findType(each.name()))))
            && state.schema().columns().stream().allMatch(Types.NestedField::isOptional);
    if (!fits || plain.isEmpty()) {
      throw ErrorCode.LOG_UNREACHABLE.exception(
          "%s is not a table that Calve made for its log. Set %s to a name that is free.",
          name, RunLog.SETTING);
    }
    this.spec = plain.get();
  }

  /** The values are in the order of the wanted columns. */
  void add(@Nullable Object... values) {
    if (writer == null) {
      String path =
          table.table().locationProvider().newDataLocation(UUID.randomUUID() + ".parquet");
      writer = RecordFiles.create(written.create(path), columns, spec);
    }
    GenericRecord row = GenericRecord.create(columns);
    for (int i = 0; i < values.length; i++) {
      row.setField(names.get(i), values[i]);
    }
    writer.write(row);
  }

  void commit() {
    DataWriter<StructLike> full = writer;
    writer = null;
    if (full == null) {
      return;
    }
    String what = "log to " + table.name();
    try {
      full.close();
      table
          .attempts()
          .unlessSet(RETRIES)
          .commit(what, attempt -> append(table.refresh(), full.toDataFile(), what));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      written.discard();
      written = new UncommittedFiles(table.io());
    }
  }

  private Snapshot append(TableMetadata base, DataFile file, String what) {
    try (TableTransaction transaction =
        TableTransaction.on(table, base, what).committing(written)) {
      StagedSnapshot staged =
          new StagedSnapshot(
              FrozenTable.of(table, base).operations(),
              base,
              SnapshotRef.MAIN_BRANCH,
              transaction.files());
      Snapshot added = staged.swap(List.of(), List.of(file));
      transaction.commit(
          TableMetadata.buildFrom(base).setBranchSnapshot(added, SnapshotRef.MAIN_BRANCH).build());
      staged.tidy();
      return added;
    }
  }

  private static TableHandle create(Catalogs catalogs, TableName name, Schema schema) {
    name.requireOwnFolder();
    catalogs.create(name.namespace());
    Map<String, String> properties =
        Map.of(
            RecordKind.RUN_LOG.key(),
            RecordKind.RUN_LOG.bare(),
            PolicyKey.COMPACT_SMALL_FILES.property(),
            "true",
            TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED,
            "true");
    try (Staging staging = Staging.in(catalogs);
        TableTransaction transaction =
            TableTransaction.creating(
                catalogs,
                name,
                staging.of(name, null, PartitionSpec.builderFor(schema).build(), properties))) {
      transaction.commit(transaction.base());
    } catch (AlreadyExistsException byARival) {
      return catalogs.load(name);
    }
    return catalogs.load(name);
  }
}
