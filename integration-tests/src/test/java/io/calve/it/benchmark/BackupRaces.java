package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;

/** backup_table against a bare parallel copy, and a later backup against CREATE TABLE AS SELECT. */
final class BackupRaces {
  private static final int FILES = 400;
  private static final int ROWS_PER_FILE = 25_000;
  private static final int STREAMS = 32;

  private final Storage storage;
  private final Lake lake;
  private int turn;

  BackupRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  void run() {
    lake.sql("CREATE TABLE ${ns}.t (id BIGINT, hash BIGINT, note STRING) USING iceberg");
    for (int batch = 0; batch < 4; batch++) {
      insert(FILES / 4);
    }
    Path namespace = lake.folderOf("t").getParent();
    Runnable reset =
        () -> {
          FileUtils.deleteQuietly(namespace.resolve("x" + turn).toFile());
          turn++;
        };
    new Race("First backup of 400 files, 10 million rows", storage, reset)
        .with("backup_table", () -> backUp("x" + turn), () -> dataFiles(namespace))
        .with("bare parallel copy", () -> copyFiles(namespace), () -> dataFiles(namespace))
        .run();

    backUp("b");
    Race later =
        new Race(
                "Later backup, after one file in 200 was added",
                storage,
                () -> {
                  reset.run();
                  backUp("b");
                  insert(FILES / 200);
                })
            .beside("backup_table", () -> backUp("b"));
    // At 20 ms a request, one turn of it would take a minute.
    if (storage == Storage.LOCAL) {
      later.beside(
          "CREATE TABLE AS SELECT",
          () ->
              lake.sql("CREATE TABLE ${ns}.x" + turn + " USING iceberg AS SELECT * FROM ${ns}.t"));
    }
    later.run();
  }

  /** The same races for a copy with files of its own. */
  void deepCopy() {
    lake.sql("CREATE TABLE ${ns}.t (id BIGINT, hash BIGINT, note STRING) USING iceberg");
    insert(FILES);
    Path namespace = lake.folderOf("t").getParent();
    String call =
        "CALL system.snapshot_table('${ns}.t', '${ns}.%s', copy_files => true, pin => false, if_exists => 'replace')";
    Runnable reset = () -> FileUtils.deleteQuietly(namespace.resolve("x" + turn++).toFile());
    new Race("Deep copy of 400 files, 10 million rows", storage, reset)
        .with(
            "snapshot_table",
            () -> lake.sql(call.formatted("x" + turn)),
            () -> dataFiles(namespace))
        .with("bare parallel copy", () -> copyFiles(namespace), () -> dataFiles(namespace))
        .run();
    new Race(
            "Its refresh, after one file in 200 was added",
            storage,
            () -> {
              reset.run();
              lake.sql(call.formatted("c"));
              insert(FILES / 200);
            })
        .beside("snapshot_table", () -> lake.sql(call.formatted("c")))
        .beside(
            "CREATE TABLE AS SELECT",
            () ->
                lake.sql("CREATE TABLE ${ns}.x" + turn + " USING iceberg AS SELECT * FROM ${ns}.t"))
        .run();
  }

  private void insert(int files) {
    lake.sql(
        "INSERT INTO ${ns}.t SELECT id, xxhash64(id), string(xxhash64(id, 1)) FROM range(0, %d, 1, %d)"
            .formatted((long) files * ROWS_PER_FILE, files));
  }

  private void backUp(String name) {
    lake.sql("CALL system.backup_table('${ns}.t', '${ns}." + name + "')");
  }

  private Object dataFiles(Path namespace) {
    return Lake.files(namespace.resolve("x" + turn + "/data")).values().stream().sorted().toList();
  }

  /** It too must read the manifests to learn the paths. */
  private void copyFiles(Path namespace) {
    Table table = lake.table("t");
    List<String> paths = new ArrayList<>();
    table.newScan().planFiles().forEach(task -> paths.add(task.file().location()));
    String folder = storage.location(namespace.resolve("x" + turn + "/data"));
    Threads.DEFAULT.atMost(STREAMS).forEach(paths, path -> copy(table.io(), path, folder));
  }

  private static void copy(FileIO io, String path, String folder) {
    try (InputStream in = io.newInputFile(path).newStream();
        OutputStream out =
            OutputFiles.of(io, folder + path.substring(path.lastIndexOf('/')))
                .createOrOverwrite()) {
      IOUtils.copy(in, out, 1 << 18);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
