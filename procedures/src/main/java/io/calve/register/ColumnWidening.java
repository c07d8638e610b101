package io.calve.register;

import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.format.CandidateFile;
import io.calve.format.FileCheck;
import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.content.Footer;
import io.calve.format.content.ValueType;
import io.calve.ingest.ReadSettings;
import io.calve.ingest.Widening;
import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.work.Workload;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.UpdateSchema;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.SparkSession;

/** Widens a table's columns, and makes sure that the files it has still read. */
final class ColumnWidening {
  private static final long MOST_OPENED = 1_000;

  /** A file that stores a column as a small or annotated integer, which Iceberg fails to widen. */
  private record NarrowFile(String path, String column, FileFormat format)
      implements Serializable {}

  private ColumnWidening() {}

  /** Passes over a widening whose column the table lacks, or has wide enough. */
  static TableMetadata apply(TableMetadata table, FileIO io, Collection<Widening> widenings) {
    TableMetadata wider = table;
    for (Widening widening : widenings) {
      Types.NestedField field = wider.schema().findField(widening.column());
      Type.PrimitiveType type = widening.type();
      if (field != null && (type == null || Widening.isWider(type, field.type()))) {
        UpdateSchema update =
            new BaseTable(new StaticTableOperations(wider, io), "widened").updateSchema();
        String column = widening.column();
        wider =
            TableShape.withSchema(
                table,
                (type == null
                        ? update.makeColumnOptional(column)
                        : update.updateColumn(column, type))
                    .apply());
      }
    }
    return wider;
  }

  /** Each column that is wider in the second schema, with what it has become. */
  static List<String> widened(Schema before, Schema after) {
    List<String> changes = new ArrayList<>();
    for (int id : new TreeSet<>(before.idToName().keySet())) {
      Types.NestedField old = before.findField(id);
      Types.NestedField now = after.findField(id);
      if (now != null && Widening.isWider(now.type(), old.type())) {
        changes.add(after.findColumnName(id) + " to " + ValueType.label(now.type()));
      }
      if (now != null && old.isRequired() && now.isOptional()) {
        changes.add(after.findColumnName(id) + " to allow nulls");
      }
    }
    return changes;
  }

  /**
   * Looks at the footers of a table's files, if an int becomes a bigint. Iceberg reads a registered
   * file's 8-bit, 16-bit or annotated integer as a bigint only from Parquet, and only row by row.
   *
   * @return why the table must stop using the vectorized Parquet reader, if it must
   */
  static Optional<String> checkFiles(
      TableName name, TableMetadata table, Schema wider, SparkSession spark, ReadSettings reading) {
    List<Integer> ids =
        table.schema().idToName().keySet().stream()
            .filter(
                id ->
                    table.schema().findType(id).equals(Types.IntegerType.get())
                        && Types.LongType.get().equals(wider.findType(id)))
            .toList();
    if (ids.isEmpty() || !table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)) {
      return Optional.empty();
    }
    Map<String, ManifestIndex.Manifest> manifests = new HashMap<>();
    table.refs().values().stream()
        .filter(SnapshotRef::isBranch)
        .forEach(
            ref ->
                ManifestIndex.manifests(
                    reading.io(),
                    table.snapshot(ref.snapshotId()),
                    one -> manifests.put(one.path(), one)));
    List<ManifestIndex.Manifest> data =
        manifests.values().stream().filter(one -> !one.holdsDeletes()).toList();
    FileCheck check = FileCheck.against(table).ignoringExtraColumns();
    Workload.Worker<ManifestIndex.Manifest, NarrowFile> worker =
        some -> narrowFiles(some, check, ids, reading);
    List<NarrowFile> found =
        new Workload<>(
                "check the files of " + name + " for wider columns",
                data,
                ManifestIndex.Manifest::entries,
                MOST_OPENED)
            .run(spark, worker, () -> worker);
    for (NarrowFile file : found) {
      if (file.format() != FileFormat.PARQUET) {
        throw ErrorCode.CANNOT_WIDEN.exception(
            "Cannot widen `%s` of %s: the table's file %s stores it as an integer that Iceberg does"
                + " not read as bigint. First call rewrite_data_files with the option rewrite-all.",
            file.column(), name, file.path());
      }
    }
    return found.stream()
        .findFirst()
        .map(
            file ->
                file.path()
                    + " stores `"
                    + file.column()
                    + "` as an integer that it does not read as bigint");
  }

  /** At most one of each format. */
  private static List<NarrowFile> narrowFiles(
      List<ManifestIndex.Manifest> manifests,
      FileCheck check,
      List<Integer> ids,
      ReadSettings reading) {
    Map<String, Long> files = new ConcurrentHashMap<>();
    reading
        .threads()
        .forEach(manifests, manifest -> ManifestIndex.files(reading.io(), manifest, files::put));
    FileInspector inspector = new FileInspector(reading.io());
    Map<FileFormat, NarrowFile> found = new ConcurrentHashMap<>();
    reading
        .threads()
        .forEach(
            files.entrySet(),
            each ->
                Absence.ifPresent(
                        () ->
                            reading.retrying(
                                "read",
                                each.getKey(),
                                () -> inspector.inspect(each.getKey(), each.getValue())))
                    .flatMap(file -> narrow(file, check, ids))
                    .ifPresent(file -> found.putIfAbsent(file.format(), file)));
    return new ArrayList<>(found.values());
  }

  private static Optional<NarrowFile> narrow(SourceFile file, FileCheck check, List<Integer> ids) {
    Footer footer = file.footer();
    if (footer == null) {
      return Optional.empty();
    }
    return new CandidateFile(check.rules(), file, footer, Map.of())
        .binding().byId().values().stream()
            .filter(
                match ->
                    ids.contains(match.field().fieldId())
                        && match.column() != null
                        && match.column().type().is(Type.TypeID.INTEGER)
                        && !match.column().type().inPlace().contains(Type.TypeID.LONG))
            .findFirst()
            .map(
                match ->
                    new NarrowFile(file.path(), match.place().name(), footer.layout().format()));
  }
}
