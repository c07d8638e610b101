package io.calve.snapshot;

import io.calve.catalog.FolderTable;
import io.calve.catalog.TableHandle;
import io.calve.columns.SchemasAndSpecs;
import io.calve.editor.SnapshotEditor;
import io.calve.editor.SnapshotTotals;
import io.calve.error.CloudErrors;
import io.calve.error.ErrorCode;
import io.calve.ingest.FolderImport;
import io.calve.ingest.FolderImport.Folder;
import io.calve.ingest.SourceReader;
import io.calve.ingest.list.FileSource;
import io.calve.rows.RowPredicate;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.transaction.NewFilePaths;
import io.calve.transfer.StateChoice;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.spark.SparkSchemaUtil;
import org.apache.spark.sql.types.Metadata;
import org.jspecify.annotations.Nullable;

/** A Hive or Spark table, whose files go through the checks of {@code register_files}. */
final class FolderSource implements CopySource {
  private static final int DEFAULT_FORMAT = 2;
  private static final String DECLARED_TYPE = "__CHAR_VARCHAR_TYPE_STRING";
  private static final Pattern CHAR = Pattern.compile("(?i)\\bchar\\(");

  /** What the metastore and Spark keep about the source itself. */
  private static final Pattern BOOKKEEPING =
      Pattern.compile(
          "(?i)(spark\\.sql\\.|avro\\.schema\\.|schema\\.name-mapping|last_modified_|transient_|bucketing_|num).*"
              + "|external|path|serialization\\.format|totalSize|rawDataSize|column_stats_accurate");

  private final SnapshotArguments request;
  private final FolderTable table;
  private final FolderKinds kinds;
  private final List<Folder> folders;
  private final SchemasAndSpecs layout;
  private final boolean copiesFiles;
  private SourceReader reader = SourceReader.OWN;

  FolderSource(SnapshotArguments request, FolderTable table, boolean copiesFiles) {
    this.copiesFiles = copiesFiles;
    this.request = request;
    this.table = table;
    this.kinds = new FolderKinds(request.source(), table);
    kinds.check();
    if (request.state().isChosen()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Cannot copy an earlier state of %s: it is not an Iceberg table, and keeps no history. Leave"
              + " out snapshot_id, ref and as_of.",
          request.source());
    }
    this.layout = convert();
    this.folders =
        table.partitionColumns().isEmpty()
            ? List.of(folder(new FolderTable.Partition(Map.of(), table.storage())))
            : table.partitions().get().stream().map(this::folder).toList();
  }

  @Override
  public SchemasAndSpecs layout() {
    return layout;
  }

  @Override
  public Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>(table.properties());
    properties
        .entrySet()
        .removeIf(
            entry -> entry.getValue() == null || BOOKKEEPING.matcher(entry.getKey()).matches());
    return properties;
  }

  @Override
  public List<String> folders() {
    List<String> all = new ArrayList<>(List.of(table.storage().location()));
    folders.forEach(folder -> all.add(folder.location()));
    return all;
  }

  @Override
  public @Nullable Long snapshotId() {
    return null;
  }

  @Override
  public Optional<TableHandle> pinnable() {
    return Optional.empty();
  }

  @Override
  public Optional<String> findFile(Predicate<String> matches) {
    return Optional.empty();
  }

  @Override
  public void keepOnly(RowPredicate where) {
    throw ErrorCode.UNSUPPORTED_SOURCE.exception(
        "Cannot copy a part of %s: where needs an Iceberg table. Copy it whole, and then copy that"
            + " copy with where.",
        request.source());
  }

  @Override
  public void mask(ColumnMask mask) {
    throw ErrorCode.UNSUPPORTED_SOURCE.exception(
        "Cannot mask %s: mask needs an Iceberg table. Copy it to where its values may be seen, and then copy that copy with the mask.",
        request.source());
  }

  @Override
  public boolean mayRewrite() {
    return true;
  }

  @Override
  public boolean copiesFiles() {
    return copiesFiles;
  }

  @Override
  public void prepare(CopyDestination destination, List<String> notes) {
    FileIO own = destination.transaction().paths().storage().listing();
    if (copiesFiles) {
      reader =
          SourceReader.forCopying(
              request.catalogs(),
              request.table(),
              own,
              destination.empty(),
              folders().stream().map(folder -> FileSource.file(folder, null)).toList());
    }
    try {
      inspectFolder(reader.beside(own, destination.empty()), notes);
    } catch (RuntimeException e) {
      throw CloudErrors.isDenial(e) && !copiesFiles
          ? destination.cannotRead(request.source(), table.storage().location(), e)
          : e;
    }
  }

  @Override
  public Content write(CopyDestination destination, SnapshotEditor editor, List<String> notes) {
    TableMetadata copy = destination.empty();
    NewFilePaths paths = destination.transaction().paths();
    // Rewritten files go where the clean-up after a crash looks for them.
    TableMetadata target =
        TableMetadata.buildFrom(copy)
            .setProperties(Map.of(TableProperties.WRITE_DATA_LOCATION, paths.dataFolder()))
            .build();
    FolderImport.Result result =
        FolderImport.run(
            request.catalogs().spark(),
            request.source().toString(),
            paths,
            target,
            editor.id(),
            folders,
            new FolderImport.Way(
                reader.beside(paths.storage().io(), copy),
                copiesFiles,
                copiesFiles ? destination.ownFiles() : List.of()),
            request.executor());
    describe(notes);
    notes.addAll(result.notes());

    editor.list(result.manifests());
    return new Content(
        result.properties(),
        SnapshotTotals.of(result.manifests()).dataFiles(),
        0,
        copiesFiles ? 0 : result.bytes());
  }

  private void inspectFolder(FileIO io, List<String> notes) {
    List<String> subfolders = new ArrayList<>();
    String location = table.storage().location();
    Lister.of(io, location)
        .children(
            location,
            child -> {
              kinds.check(child);
              Optional.of(child)
                  .filter(FolderSource::isVisibleFolder)
                  .map(Entry::name)
                  .ifPresent(subfolders::add);
            });
    if (!subfolders.isEmpty() && table.partitionColumns().isEmpty()) {
      notes.add(
          "Subfolders such as "
              + subfolders.get(0)
              + " are no part of the table, and were left out.");
    } else if (!subfolders.isEmpty() && folders.isEmpty()) {
      notes.add(
          "The catalog lists no partition, so the copy is empty. MSCK REPAIR TABLE finds them.");
    }
  }

  private void describe(List<String> notes) {
    notes.add(
        copiesFiles
            ? "The copy has files of its own."
            : "A Hive or Spark table cannot be pinned: overwriting or dropping "
                + request.source()
                + " deletes files of the copy. copy_files => true or detach_snapshot_table gives it its own.");
    if (request.state() instanceof StateChoice.CurrentAt) {
      notes.add("The source keeps no history, so it was copied as it was when its turn came.");
    }
    List<String> padded = paddedColumns();
    if (!padded.isEmpty()) {
      notes.add(
          "Iceberg has no CHAR type, so the copy has a string for "
              + String.join(", ", padded)
              + ". It keeps the spaces that pad a value in the files, and no longer ignores them"
              + " in a comparison: compare with rtrim(...).");
    }
    if (table.bucketed()) {
      notes.add("The copy is not bucketed: Iceberg's buckets use another hash.");
    }
  }

  /** Spark's catalog gives a CHAR column as a string, with its declared type in the metadata. */
  private List<String> paddedColumns() {
    return Arrays.stream(table.schema().fields())
        .filter(
            field -> {
              Metadata metadata = field.metadata();
              return CHAR.matcher(
                      metadata.contains(DECLARED_TYPE)
                          ? metadata.getString(DECLARED_TYPE)
                          : field.dataType().catalogString())
                  .find();
            })
        .map(field -> "`" + field.name() + "`")
        .toList();
  }

  private static boolean isVisibleFolder(Entry child) {
    return child.isFolder() && !child.name().startsWith("_") && !child.name().startsWith(".");
  }

  private Folder folder(FolderTable.Partition partition) {
    FolderTable.Storage storage = partition.storage();
    return new Folder(storage.location(), partition.values(), kinds.format(storage));
  }

  private SchemasAndSpecs convert() {
    int format = CopyProperties.formatVersion(request, 1, DEFAULT_FORMAT);
    for (String column : table.schema().fieldNames()) {
      if (MetadataColumns.isMetadataColumn(column)) {
        throw ErrorCode.RESERVED_COLUMN_NAME.exception(
            "Cannot copy %s: in place of its column `%s`, Spark would read Iceberg's metadata column of"
                + " that name. Copy its rows with CREATE TABLE ... AS SELECT, and another name.",
            request.source(), column);
      }
    }
    try {
      // Nothing enforces NOT NULL on a folder's files.
      Schema schema = SparkSchemaUtil.convert(table.schema().asNullable());
      PartitionSpec.Builder spec = PartitionSpec.builderFor(schema);
      table.partitionColumns().forEach(spec::identity);
      return SchemasAndSpecs.of(
          TableMetadata.newTableMetadata(
              schema,
              spec.build(),
              "-",
              Map.of(TableProperties.FORMAT_VERSION, Integer.toString(format))));
    } catch (UnsupportedOperationException
        | IllegalArgumentException
        | IllegalStateException
        | ValidationException e) {
      throw ErrorCode.UNSUPPORTED_SOURCE.exception(
          e,
          "Cannot copy %s: Iceberg cannot express its schema (%s). Copy its rows with CREATE TABLE ..."
              + " AS SELECT, and a cast.",
          request.source(),
          e.getMessage());
    }
  }
}
