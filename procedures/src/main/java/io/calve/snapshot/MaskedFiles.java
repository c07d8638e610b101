package io.calve.snapshot;

import io.calve.columns.SchemaHistory;
import io.calve.editor.ListedManifest;
import io.calve.editor.ManifestWriters;
import io.calve.editor.SnapshotEditor;
import io.calve.error.ErrorCode;
import io.calve.rows.FrozenOperations;
import io.calve.rows.FrozenTable;
import io.calve.rows.SparkRows;
import io.calve.storage.Absence;
import io.calve.storage.FileIdentity;
import io.calve.storage.Manifests;
import io.calve.text.Sizes;
import io.calve.transaction.NewFilePaths;
import io.calve.transaction.TableTransaction;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Writes the live rows of a source with a mask. Each file of the source gets files of its own, in a
 * folder that is named after a hash of all that decides their content, and after their number of
 * rows. A refresh keeps such a folder if the copy still has all of its rows.
 *
 * <p>Iceberg's writer keeps rows apart only by partition, so that name is one more partition field
 * while it writes. The field's id is too high for any table's column.
 */
final class MaskedFiles {
  private static final String ORIGIN = "calve_origin";
  private static final int ORIGIN_ID = 2_000_000_000;
  private static final Pattern FOLDER =
      Pattern.compile("/" + ORIGIN + "=([0-9a-f]{32})-(\\d+)/[^/]+$");
  private static final int FILES_PER_JOB = 10_000;

  private final SparkSession spark;
  private final FrozenTable source;
  private final ColumnMask mask;
  private final @Nullable MatchingRows part;
  private final CopyDestination destination;
  private final TableMetadata copy;

  MaskedFiles(
      SparkSession spark,
      FrozenTable source,
      ColumnMask mask,
      @Nullable MatchingRows part,
      CopyDestination destination) {
    this.spark = spark;
    this.source = source;
    this.mask = mask;
    this.part = part;
    this.destination = destination;
    this.copy = destination.empty();
  }

  /** Gives the copy's manifests. */
  List<ListedManifest> write(SnapshotEditor editor, List<String> notes) {
    Map<String, List<FileScanTask>> wanted = byOrigin();
    List<DataFile> files = new ArrayList<>();
    held()
        .forEach(
            (origin, kept) -> {
              if (wanted.remove(origin) != null) {
                files.addAll(kept);
              }
            });
    int kept = files.size();
    for (List<String> some : Jobs.slices(List.copyOf(wanted.keySet()), FILES_PER_JOB)) {
      Map<String, List<FileScanTask>> slice = new HashMap<>(wanted);
      slice.keySet().retainAll(Set.copyOf(some));
      files.addAll(Jobs.of(spark).described("write the masked rows", () -> rewrite(slice)));
    }
    notes.add(
        "The copy shares no file. This call wrote %s, and kept %d."
            .formatted(Sizes.files(files.size() - kept), kept));
    try (ManifestWriters writers = editor.writers("").fullAt(ManifestWriters.targetBytes(copy))) {
      files.forEach(writers::add);
      return writers.finish();
    }
  }

  private Map<String, List<FileScanTask>> byOrigin() {
    Schema schema = source.schema();
    // A column that is added later changes nothing in a file.
    String rules =
        String.join(
            "\n",
            mask.describe(),
            copy.spec().specId() + " " + copy.spec(),
            IntStream.rangeClosed(1, copy.lastColumnId())
                .filter(id -> schema.findField(id) == null)
                .boxed()
                .toList()
                .toString(),
            schema.sameSchema(source.state().schema()) ? "" : schema.toString());
    String condition = part == null ? "" : part.describe();
    Map<String, List<FileScanTask>> byPath = new LinkedHashMap<>();
    source.planWithStatistics(
        part == null ? Expressions.alwaysTrue() : part.possible(),
        task ->
            byPath.computeIfAbsent(task.file().location(), path -> new ArrayList<>()).add(task));
    Map<String, List<FileScanTask>> origins = new LinkedHashMap<>();
    for (List<FileScanTask> tasks : byPath.values()) {
      String rows = tasks.stream().map(FileIdentity::ofRows).sorted().toList().toString();
      boolean isWhole = part == null || part.matchesWhole(tasks.get(0));
      origins.merge(
          FileIdentity.hash(rules + rows + (isWhole ? "" : condition)), tasks, ListUtils::union);
    }
    return origins;
  }

  /** The files of the replaced copy that can serve again, by origin. */
  private Map<String, List<DataFile>> held() {
    Map<String, Map<String, DataFile>> byFolder = new HashMap<>();
    List<ManifestFile> manifests =
        ListUtils.union(destination.heldManifests(), destination.firstManifests());
    Predicate<String> owned = manifests.isEmpty() ? path -> false : destination.stillOwned();
    TableTransaction transaction = destination.transaction();
    for (ManifestFile manifest : manifests) {
      Manifests.forEach(
          transaction.io(),
          manifest,
          SchemaHistory.specs(transaction.base()),
          file -> {
            Matcher name = FOLDER.matcher(file.location());
            if (file instanceof DataFile data && name.find() && owned.test(file.location())) {
              byFolder
                  .computeIfAbsent(name.group(1) + "-" + name.group(2), key -> new HashMap<>())
                  .put(file.location(), data.copy());
            }
          });
    }
    List<String> whole =
        transaction
            .paths()
            .storage()
            .threads()
            .filter(
                byFolder.keySet(),
                folder -> isWhole(folder, byFolder.getOrDefault(folder, Map.of()).values()));
    Map<String, List<DataFile>> held = new HashMap<>();
    whole.forEach(
        folder ->
            held.put(
                StringUtils.substringBefore(folder, "-"),
                List.copyOf(byFolder.getOrDefault(folder, Map.of()).values())));
    return held;
  }

  private boolean isWhole(String folder, Collection<DataFile> files) {
    return folder.endsWith("-" + files.stream().mapToLong(DataFile::recordCount).sum())
        && files.stream()
            .allMatch(
                file ->
                    Absence.lengthIfPresent(destination.transaction().io(), file.location())
                        .equals(Optional.of(file.fileSizeInBytes())));
  }

  private List<DataFile> rewrite(Map<String, List<FileScanTask>> origins) {
    try (SparkRows files = new SparkRows(spark)) {
      Dataset<Row> all =
          files.read(source, origins.values().stream().flatMap(List::stream).toList());
      Dataset<Row> rows = part == null ? all : all.filter(part.where().on(all));
      Map<String, Long> counts = new HashMap<>();
      rows.groupBy(SparkRows.FILE)
          .count()
          .collectAsList()
          .forEach(row -> counts.put(row.getString(0), row.getLong(1)));
      List<Row> folders = new ArrayList<>();
      origins.forEach(
          (origin, tasks) -> {
            List<String> paths =
                tasks.stream().map(task -> task.file().location()).distinct().toList();
            long count = paths.stream().mapToLong(path -> counts.getOrDefault(path, 0L)).sum();
            paths.forEach(path -> folders.add(RowFactory.create(path, origin + "-" + count)));
          });
      Dataset<Row> named =
          spark.createDataFrame(
              folders,
              new StructType()
                  .add(SparkRows.FILE, DataTypes.StringType)
                  .add(ORIGIN, DataTypes.StringType));
      Dataset<Row> masked =
          rows.select(
                  Stream.concat(mask.columnsOf(rows), Stream.of(SparkRows.column(SparkRows.FILE)))
                      .toArray(Column[]::new))
              .join(functions.broadcast(named), SparkRows.FILE);
      return files.write(withOrigin(), masked).stream().map(this::withoutOrigin).toList();
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      Throwable cause = ExceptionUtils.getRootCause(e);
      if (cause instanceof ArithmeticException
          || String.valueOf(cause.getMessage())
              .matches("(?is).*(null value appeared|CAST_INVALID).*")) {
        throw ErrorCode.INVALID_MASK.exception(
            e,
            "Cannot copy to %s: a masked value does not fit its column (%s). Nothing was changed. Change the expression.",
            destination.transaction().name(),
            StringUtils.substringBefore(cause.getMessage(), "\n"));
      }
      throw e;
    }
  }

  private FrozenTable withOrigin() {
    NewFilePaths paths = destination.transaction().paths();
    Schema wider =
        new Schema(
            ListUtils.union(
                copy.schema().columns(),
                List.of(Types.NestedField.optional(ORIGIN_ID, ORIGIN, Types.StringType.get()))));
    TableMetadata state =
        TableMetadata.buildFrom(copy)
            .setCurrentSchema(wider, ORIGIN_ID)
            .removeProperties(Set.of(TableProperties.OBJECT_STORE_ENABLED))
            .setProperties(Map.of(TableProperties.METRICS_MODE_COLUMN_CONF_PREFIX + ORIGIN, "none"))
            .build();
    TableOperations operations = new StaticTableOperations(state, paths.storage().io(), null);
    Transaction draft =
        Transactions.newTransaction("masked", new FrozenOperations(operations, state));
    draft.updateSpec().addField(ORIGIN).commit();
    return FrozenTable.of(operations, ((BaseTransaction) draft).currentMetadata())
        .writingTo(paths.dataFolder());
  }

  private DataFile withoutOrigin(DataFile file) {
    return DataFiles.builder(copy.spec())
        .withPath(file.location())
        .withFormat(file.format())
        .withFileSizeInBytes(file.fileSizeInBytes())
        .withPartition(file.partition())
        .withMetrics(
            new Metrics(
                file.recordCount(),
                file.columnSizes(),
                file.valueCounts(),
                file.nullValueCounts(),
                file.nanValueCounts(),
                file.lowerBounds(),
                file.upperBounds()))
        .withSplitOffsets(file.splitOffsets())
        .build();
  }
}
