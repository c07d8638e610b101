package io.calve.it.benchmark;

import io.calve.ingest.list.SourceWalk;
import io.calve.it.support.Lake;
import io.calve.storage.FileSystems;
import io.calve.storage.InputFiles;
import io.calve.storage.OutputFiles;
import io.calve.transfer.ByteCopy;
import io.calve.work.Threads;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;

/** copy_files against a bare copy of the bytes. */
final class LoadRaces {

  private final Storage storage;
  private final Lake lake;
  private int tables;

  LoadRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  void copyIn() throws IOException {
    race("2,000 small files", new Landing(lake, "parquet").write("small", 2000, 0));
    if (storage == Storage.LOCAL) {
      race("32 files of 8 MB", largeFiles(1_000_000));
      race("32 files of 32 MB", largeFiles(4_000_000));
    }
  }

  private Path largeFiles(int rowsEach) throws IOException {
    Path large = lake.dir().resolve("large" + rowsEach);
    lake.spark()
        .range(0, rowsEach, 1, 1)
        .selectExpr("xxhash64(id) AS c0")
        .write()
        .parquet(large.toString());
    Path first =
        Landing.files(large).stream()
            .filter(file -> file.toString().endsWith(".parquet"))
            .findAny()
            .orElseThrow();
    for (int i = 1; i < 32; i++) {
      Files.copy(first, large.resolve(i + ".parquet"));
    }
    return large;
  }

  private void race(String what, Path folder) {
    String source = storage.location(folder);
    new Race("Copy in " + what, storage, this::newTable)
        .beside(
            "register_files, copy_files",
            () ->
                lake.sql(
                    "CALL system.register_files('${ns}.t"
                        + tables
                        + "', '"
                        + source
                        + "', copy_files => true)"))
        .beside("bare parallel copy", () -> bare(source))
        .run();
  }

  private void newTable() {
    if (tables > 0) {
      FileUtils.deleteQuietly(lake.folderOf("t" + tables).resolve("data").toFile());
    }
    lake.sql("CREATE TABLE ${ns}.t" + ++tables + " (" + Landing.SCHEMA + ") USING iceberg");
  }

  /** The floor: list, and copy each file with Calve's own threads and writer. */
  private void bare(String source) {
    Table table = lake.table("t" + tables);
    FileIO io = table.io();
    FileSystems.threadsFor(io, table.location(), Threads.DEFAULT)
        .requests(
            SourceWalk.dataFiles(io, Threads.DEFAULT, source, List.of()),
            file -> {
              ByteCopy.copy(
                  InputFiles.of(io, file.path(), file.length()),
                  file.length(),
                  OutputFiles.of(io, table.locationProvider().newDataLocation(file.name())));
              return file;
            });
  }
}
