package io.calve.it.expire;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.GenericStatisticsFile;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.deletes.BaseDVFileWriter;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.OutputFileFactory;

/** Makes random commits of every kind that decides which files are reachable. */
final class RandomHistory {
  private static final int SHOPS = 3;

  private final BaseTable table;
  private final Random random;
  private final String outside;
  private final int format;
  private final List<DataFile> written = new ArrayList<>();
  private long nextId;

  RandomHistory(BaseTable table, Random random, String outside) {
    this.table = table;
    this.random = random;
    this.outside = outside;
    this.format = table.operations().current().formatVersion();
  }

  void step() throws IOException {
    table.refresh();
    String branch = random.nextInt(4) == 0 ? anyBranch() : "main";
    switch (table.currentSnapshot() == null ? 0 : random.nextInt(16)) {
      case 0, 1 ->
          table
              .newAppend()
              .appendFile(file(shop()))
              .appendFile(file(shop()))
              .toBranch(branch)
              .commit();
      case 2 -> table.newFastAppend().appendFile(file(shop())).toBranch(branch).commit();
      case 3, 4 -> table.newReplacePartitions().addFile(file(shop())).toBranch(branch).commit();
      case 5 ->
          table
              .newDelete()
              .deleteFromRowFilter(Expressions.equal("shop", shop()))
              .toBranch(branch)
              .commit();
      case 6, 7 -> deleteRows(branch);
      case 8 -> table.manageSnapshots().setCurrentSnapshot(anySnapshot()).commit();
      case 9 -> stageAndPerhapsPublish();
      case 10 -> changeRefs();
      case 11, 12 -> addAgain(branch);
      case 13 -> table.rewriteManifests().clusterBy(file -> random.nextInt(2)).commit();
      case 14 -> addStatistics();
      default -> deleteByEquality(branch);
    }
  }

  private DataFile file(int shop) {
    long[] ids = {nextId++, nextId++, nextId++};
    DataFile file =
        random.nextInt(6) == 0
            ? Orders.fileIn(outside, table, shop, ids)
            : Orders.file(table, shop, ids);
    written.add(file);
    return file;
  }

  /** Adds a path that was added before, perhaps spelled otherwise and in another partition. */
  private void addAgain(String branch) {
    written.removeIf(file -> !Files.exists(Lake.local(file.location())));
    if (!written.isEmpty()) {
      DataFile old = written.get(random.nextInt(written.size()));
      String path =
          List.of("", "file:", "file://").get(random.nextInt(3)) + Lake.local(old.location());
      if (tasks(branch).stream()
          .noneMatch(task -> Lake.local(task.file().location()).equals(Lake.local(path)))) {
        DataFile again =
            DataFiles.builder(table.spec())
                .withPath(path)
                .withFileSizeInBytes(old.fileSizeInBytes())
                .withRecordCount(old.recordCount())
                .withPartition(Orders.partition(table, shop()))
                .build();
        table.newAppend().appendFile(again).toBranch(branch).commit();
      }
    }
  }

  private void stageAndPerhapsPublish() {
    List<Long> before = snapshotIds();
    table.newAppend().appendFile(file(shop())).set("wap.id", "w" + nextId).stageOnly().commit();
    long staged =
        snapshotIds().stream().filter(id -> !before.contains(id)).findFirst().orElseThrow();
    if (random.nextBoolean()) {
      table.newAppend().appendFile(file(shop())).commit();
    }
    if (random.nextInt(3) > 0) {
      table.manageSnapshots().cherrypick(staged).commit();
    }
  }

  private void changeRefs() {
    String name = "ref" + random.nextInt(4);
    if (!table.refs().containsKey(name)) {
      if (random.nextBoolean()) {
        table.manageSnapshots().createTag(name, anySnapshot()).commit();
      } else {
        table.manageSnapshots().createBranch(name, anySnapshot()).commit();
      }
    } else if (table.refs().get(name).isTag()) {
      table.manageSnapshots().removeTag(name).commit();
    } else {
      table.manageSnapshots().removeBranch(name).commit();
    }
  }

  /** Deletes a row of each of a few files. In format 3 their vectors share one Puffin file. */
  private void deleteRows(String branch) throws IOException {
    List<FileScanTask> targets =
        tasks(branch).stream().filter(task -> random.nextBoolean()).limit(3).toList();
    if (format == 1 || targets.isEmpty()) {
      return;
    }
    RowDelta delta =
        table
            .newRowDelta()
            .toBranch(branch)
            .validateFromSnapshot(table.snapshot(branch).snapshotId());
    if (format == 2) {
      DataFile file = targets.get(0).file();
      PositionDeleteWriter<Record> writer =
          Avro.writeDeletes(newFile(".avro"))
              .withSpec(table.spec())
              .withPartition(file.partition())
              .buildPositionWriter();
      try (writer) {
        writer.write(PositionDelete.<Record>create().set(file.location(), random.nextInt(3)));
      }
      delta.addDeletes(writer.toDeleteFile());
    } else {
      OutputFileFactory puffins =
          OutputFileFactory.builderFor(table, 1, 1).format(FileFormat.PUFFIN).build();
      BaseDVFileWriter writer = new BaseDVFileWriter(puffins, path -> null);
      try (writer) {
        for (FileScanTask task : targets) {
          writer.delete(task.file().location(), random.nextInt(3), table.spec(), task.partition());
          task.deletes().stream()
              .filter(old -> old.format() == FileFormat.PUFFIN)
              .forEach(delta::removeDeletes);
        }
      }
      writer.result().deleteFiles().forEach(delta::addDeletes);
    }
    delta.commit();
  }

  private void deleteByEquality(String branch) throws IOException {
    if (format > 1) {
      EqualityDeleteWriter<Record> writer =
          Avro.writeDeletes(newFile(".avro"))
              .rowSchema(Orders.SCHEMA.select("id"))
              .equalityFieldIds(1)
              .withSpec(table.spec())
              .withPartition(Orders.partition(table, shop()))
              .createWriterFunc(DataWriter::create)
              .buildEqualityWriter();
      try (writer) {
        writer.write(
            GenericRecord.create(Orders.SCHEMA.select("id")).copy("id", random.nextLong(nextId)));
      }
      DeleteFile deletes = writer.toDeleteFile();
      table.newRowDelta().addDeletes(deletes).toBranch(branch).commit();
    }
  }

  /** Gives a snapshot a statistics file, which may be one that another snapshot has too. */
  private void addStatistics() throws IOException {
    long snapshot = anySnapshot();
    if (table.statisticsFiles().stream().anyMatch(file -> file.snapshotId() == snapshot)) {
      return;
    }
    String path;
    if (table.statisticsFiles().isEmpty() || random.nextBoolean()) {
      OutputFile file = newFile(".stats");
      try (var out = file.create()) {
        out.write(new byte[40]);
      }
      path = file.location();
    } else {
      path = table.statisticsFiles().get(0).path();
    }
    table
        .updateStatistics()
        .setStatistics(new GenericStatisticsFile(snapshot, path, 40, 8, List.of()))
        .commit();
  }

  private OutputFile newFile(String suffix) {
    return table.io().newOutputFile(table.location() + "/data/" + UUID.randomUUID() + suffix);
  }

  /** In the order in which the files were written, so that a seed gives one history. */
  private List<FileScanTask> tasks(String branch) {
    Map<Integer, FileScanTask> tasks = new TreeMap<>();
    List<?> order = written.stream().map(file -> Lake.local(file.location())).toList();
    table
        .newScan()
        .useRef(branch)
        .planFiles()
        .forEach(task -> tasks.put(order.indexOf(Lake.local(task.file().location())), task));
    return List.copyOf(tasks.values());
  }

  private String anyBranch() {
    List<String> names =
        table.refs().keySet().stream()
            .filter(name -> table.refs().get(name).isBranch())
            .sorted()
            .toList();
    return names.isEmpty() ? "main" : names.get(random.nextInt(names.size()));
  }

  private long anySnapshot() {
    List<Long> ids = snapshotIds();
    return ids.get(random.nextInt(ids.size()));
  }

  private List<Long> snapshotIds() {
    return table.operations().current().snapshots().stream().map(Snapshot::snapshotId).toList();
  }

  private int shop() {
    return random.nextInt(SHOPS);
  }
}
