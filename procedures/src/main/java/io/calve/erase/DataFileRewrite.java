package io.calve.erase;

import io.calve.catalog.IcebergVersion;
import io.calve.catalog.TableHandle;
import io.calve.erase.FileWork.FileOfRows;
import io.calve.ledger.Ledger;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.rows.RowFiles;
import io.calve.storage.OutputFiles;
import io.calve.transaction.UncommittedFiles;
import java.io.Serializable;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.types.Types;
import org.apache.spark.TaskContext;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Writes data files again without some rows, each as one file with the rest in their order. A file
 * is written once in a call, also if a rival makes the call plan again.
 */
final class DataFileRewrite {
  /** In the name of every file that an erasure writes. */
  static final String FILE_PREFIX = "calve-erasure-";

  /**
   * What decides the content of a replacement.
   *
   * @param firstRowId branches can differ in it after an upgrade to format 3
   */
  private record Content(
      String path, @Nullable Long firstRowId, Types.StructType columns, long erasedRows) {}

  /** One file to write again, with the columns that its snapshots can read. */
  record Request(DataFile file, PartitionSpec spec, Schema schema, Roaring64NavigableMap erased) {
    private Content content() {
      return new Content(
          file.location(), file.firstRowId(), schema.asStruct(), erased.getLongCardinality());
    }
  }

  private record Job(
      FileOfRows source,
      Schema schema,
      Roaring64NavigableMap erased,
      DataFile like,
      PartitionSpec spec,
      String pathStart)
      implements Serializable {}

  private final TableHandle table;
  private final Map<Content, DataFile> written = new HashMap<>();
  private final UncommittedFiles unused;

  DataFileRewrite(TableHandle table) {
    this.table = table;
    this.unused = new UncommittedFiles(table.io());
  }

  /** Deletes the files that no commit has taken. */
  void discardUnused() {
    unused.discard();
    written.clear();
  }

  /** The replacements, in the order of the requests. */
  List<DataFile> write(List<Request> requests) {
    List<Request> fresh =
        requests.stream().filter(request -> !written.containsKey(request.content())).toList();
    List<Job> jobs = fresh.stream().map(this::job).toList();
    unused.addAll(
        jobs.stream().map(job -> job.like().format().addExtension(job.pathStart())).toList());
    Map<String, String> properties = new HashMap<>(table.metadata().properties());
    MetricsConfig metrics = MetricsConfig.forTable(table.table());
    Iterator<DataFile> files =
        new FileWork(table)
            .map(
                "rewrite the files",
                jobs,
                job -> job.source().size(),
                (opener, job) -> copy(opener, job, properties, metrics))
            .iterator();
    for (Request request : fresh) {
      DataFile file = files.next();
      unused.addAll(List.of(file.location()));
      written.put(request.content(), file);
    }
    return requests.stream().map(request -> written.get(request.content())).toList();
  }

  void keep(Collection<DataFile> files) {
    unused.keep(files.stream().map(DataFile::location).toList());
  }

  private Job job(Request request) {
    PartitionSpec spec = request.spec();
    DataFile file = request.file();
    Schema schema = request.schema();
    Map<Integer, @Nullable Object> constants = FileOfRows.constantsOf(spec, file.partition());
    // The rows move up, so their ids go into the file. Iceberg 1.10 has none for ORC.
    if (file.firstRowId() != null
        && (file.format() != FileFormat.ORC || IcebergVersion.isAtLeast(11))) {
      schema = MetadataColumns.schemaWithRowLineage(schema);
      constants.put(MetadataColumns.ROW_ID.fieldId(), file.firstRowId());
      constants.put(
          MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId(), file.fileSequenceNumber());
    }
    return new Job(
        new FileOfRows(file.location(), file.format(), file.fileSizeInBytes(), constants),
        schema,
        request.erased(),
        file.copyWithoutStats(),
        spec,
        newPath(table, spec, file.partition(), startOfName(file), ""));
  }

  /** The name ties it to the loaded file whose rows it has, so that the load can be taken back. */
  private String startOfName(DataFile file) {
    String digest = PathKeys.digestIn(file.location());
    if (digest != null) {
      return "rewritten-" + digest + "-";
    }
    return table.metadata().properties().containsKey(Ledger.PROPERTY)
        ? PathKeys.namePrefix(
            PathKeys.of(table.io()).key(file.location()), Registration.Placement.REWRITTEN)
        : "";
  }

  /** A new path in the table's data folder. */
  static String newPath(
      TableHandle table, PartitionSpec spec, StructLike partition, String start, String end) {
    String name = start + FILE_PREFIX + UUID.randomUUID() + end;
    LocationProvider locations = table.table().locationProvider();
    return spec.isPartitioned()
        ? locations.newDataLocation(spec, partition, name)
        : locations.newDataLocation(name);
  }

  private static DataFile copy(
      FileWork.Opener opener, Job job, Map<String, String> properties, MetricsConfig metrics) {
    // Spark may run a task twice at once.
    TaskContext task = TaskContext.get();
    DataFile like = job.like();
    String path =
        like.format()
            .addExtension(job.pathStart() + (task == null ? "" : "-" + task.taskAttemptId()));
    RowFiles.Source source =
        opener
            .open(job.source())
            .orElseThrow(() -> new NotFoundException("%s is gone", like.location()));
    FileAppender<?> copy =
        opener
            .rows()
            .copy(
                source,
                job.schema(),
                position -> !job.erased().contains(position),
                new RowFiles.Target(OutputFiles.of(opener.io(), path), properties, metrics));
    return DataFiles.builder(job.spec())
        .copy(like)
        .withPath(path)
        .withFileSizeInBytes(copy.length())
        .withMetrics(copy.metrics())
        .withSplitOffsets(copy.splitOffsets())
        .withFirstRowId(like.firstRowId())
        .build();
  }
}
