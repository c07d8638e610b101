package io.calve.it.safety;

import static org.apache.iceberg.types.Types.NestedField.optional;

import io.calve.it.support.Lake;
import io.calve.it.support.SameThread;
import io.calve.records.BackupRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.DeleteFiles;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.types.Types;

/**
 * An ordinary engine's writes to one table, through Iceberg's own API. A row is an id and a
 * partition that follows from it, so a table's content is a list of ids.
 */
final class Writer {
  static final Schema SCHEMA =
      new Schema(optional(1, "id", Types.LongType.get()), optional(2, "p", Types.StringType.get()));

  private final World world;
  private final BaseTable table;

  Writer(World world, String name) {
    this(world, world.table(name));
  }

  Writer(World world, BaseTable table) {
    this.world = world;
    this.table = table;
  }

  static Writer create(World world, String name, int formatVersion) {
    return create(world, TableIdentifier.parse(name), formatVersion);
  }

  static Writer create(World world, TableIdentifier name, int formatVersion) {
    return new Writer(
        world,
        (BaseTable)
            world
                .catalog()
                .buildTable(name, SCHEMA)
                .withPartitionSpec(PartitionSpec.builderFor(SCHEMA).identity("p").build())
                .withProperty("format-version", Integer.toString(formatVersion))
                .withProperty("commit.retry.min-wait-ms", "1")
                .create());
  }

  static String partitionOf(long id) {
    return id % 2 == 0 ? "even" : "odd";
  }

  BaseTable table() {
    return table;
  }

  long snapshotId() {
    return table.currentSnapshot().snapshotId();
  }

  Writer append(long... ids) {
    return appendTo("main", ids);
  }

  Writer appendTo(String branch, long... ids) {
    AppendFiles append = table.newAppend().scanManifestsWith(SameThread.EXECUTOR).toBranch(branch);
    write(Arrays.stream(ids).boxed().toList()).forEach(append::appendFile);
    append.commit();
    return this;
  }

  /** Replaces every row. */
  Writer overwrite(long... ids) {
    var overwrite = table.newOverwrite().scanManifestsWith(SameThread.EXECUTOR);
    slices().forEach(slice -> overwrite.deleteFile(slice.task().file()));
    write(Arrays.stream(ids).boxed().toList()).forEach(overwrite::addFile);
    overwrite.commit();
    return this;
  }

  /** Removes a partition's files, as a copy-on-write DELETE does. */
  Writer deletePartition(String partition) {
    DeleteFiles delete = table.newDelete().scanManifestsWith(SameThread.EXECUTOR);
    slices().stream()
        .filter(slice -> partition.equals(slice.task().partition().get(0, Object.class).toString()))
        .forEach(slice -> delete.deleteFile(slice.task().file()));
    delete.commit();
    return this;
  }

  /** Writes a position delete, or on format 3 a deletion vector if the file has none yet. */
  Writer deleteByPosition(long id) {
    Reader.Slice slice = sliceOf(id);
    long position =
        slice.idsByPosition().keySet().stream()
            .filter(at -> slice.idsByPosition().get(at) == id)
            .findAny()
            .orElseThrow();
    if (table.operations().current().formatVersion() == 2) {
      return commit(positionDelete(slice.task(), position));
    }
    return slice.task().deletes().isEmpty()
        ? commit(deletionVector(slice.task(), position))
        : deleteByEquality(id);
  }

  Writer deleteByEquality(long id) {
    FileScanTask task = sliceOf(id).task();
    Schema key = table.schema().select("id");
    try {
      EqualityDeleteWriter<Record> writer =
          Avro.writeDeletes(newFile())
              .createWriterFunc(DataWriter::create)
              .rowSchema(key)
              .equalityFieldIds(1)
              .withSpec(task.spec())
              .withPartition(task.partition())
              .buildEqualityWriter();
      writer.write(GenericRecord.create(key).copy("id", id));
      writer.close();
      return commit(writer.toDeleteFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Rewrites all data into one file for each partition. */
  Writer compact() {
    RewriteFiles rewrite =
        table
            .newRewrite()
            .scanManifestsWith(SameThread.EXECUTOR)
            .validateFromSnapshot(snapshotId());
    List<Long> ids = new ArrayList<>();
    for (Reader.Slice slice : slices()) {
      rewrite.deleteFile(slice.task().file());
      ids.addAll(slice.idsByPosition().values());
    }
    write(ids).forEach(rewrite::addFile);
    rewrite.commit();
    return this;
  }

  /** Stock expiry, except that it would also delete the registered files, which it does not own. */
  Writer expireStock(int retainLast) {
    ExpireSnapshots expiry = table.expireSnapshots();
    // A restore can bring a file back, which the incremental clean-up would delete. Naming any
    // snapshot makes Iceberg go by reachability, as Spark's procedure does.
    if (!BackupRecord.all(table.operations().current()).isEmpty()) {
      expiry.expireSnapshotId(0);
    }
    expiry
        .expireOlderThan(Long.MAX_VALUE)
        .retainLast(retainLast)
        .planWith(SameThread.EXECUTOR)
        .executeDeleteWith(SameThread.EXECUTOR)
        .deleteWith(
            path -> {
              if (!Lake.local(path).startsWith(world.landing())) {
                table.io().deleteFile(path);
              }
            })
        .commit();
    return this;
  }

  Writer set(String key, String value) {
    table.updateProperties().set(key, value).commit();
    return this;
  }

  List<Reader.Slice> slices() {
    return table.currentSnapshot() == null
        ? List.of()
        : world.reader().read(table.operations().current(), table.currentSnapshot()).slices();
  }

  private Reader.Slice sliceOf(long id) {
    return slices().stream()
        .filter(slice -> slice.idsByPosition().containsValue(id))
        .findAny()
        .orElseThrow();
  }

  private Writer commit(DeleteFile deletes) {
    table
        .newRowDelta()
        .scanManifestsWith(SameThread.EXECUTOR)
        .validateFromSnapshot(snapshotId())
        .addDeletes(deletes)
        .commit();
    return this;
  }

  private DeleteFile positionDelete(FileScanTask task, long position) {
    try {
      PositionDeleteWriter<Record> writer =
          Avro.writeDeletes(newFile())
              .withSpec(task.spec())
              .withPartition(task.partition())
              .buildPositionWriter();
      writer.write(PositionDelete.<Record>create().set(task.file().location(), position));
      writer.close();
      return writer.toDeleteFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private DeleteFile deletionVector(FileScanTask task, long position) {
    BaseDVFileWriter writer = new BaseDVFileWriter(files(FileFormat.PUFFIN), path -> null);
    try (writer) {
      writer.delete(task.file().location(), position, task.spec(), task.partition());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return writer.result().deleteFiles().get(0);
  }

  private List<DataFile> write(Collection<Long> ids) {
    Map<String, List<Long>> partitions =
        ids.stream()
            .collect(Collectors.groupingBy(Writer::partitionOf, TreeMap::new, Collectors.toList()));
    return partitions.values().stream().map(this::writePartition).toList();
  }

  // Avro, because it is by far the cheapest to write.
  private DataFile writePartition(List<Long> ids) {
    PartitionKey partition = new PartitionKey(table.spec(), table.schema());
    partition.partition(record(ids.get(0)));
    try {
      org.apache.iceberg.io.DataWriter<Record> writer =
          Avro.writeData(newFile())
              .schema(table.schema())
              .createWriterFunc(DataWriter::create)
              .withSpec(table.spec())
              .withPartition(partition)
              .build();
      ids.forEach(id -> writer.write(record(id)));
      writer.close();
      return writer.toDataFile();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Record record(long id) {
    Record record = GenericRecord.create(table.schema());
    record.set(0, id);
    record.set(1, partitionOf(id));
    return record;
  }

  private OutputFile newFile() {
    return files(FileFormat.AVRO).newOutputFile().encryptingOutputFile();
  }

  private OutputFileFactory files(FileFormat format) {
    return OutputFileFactory.builderFor(table, 0, 0).format(format).build();
  }
}
