package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.SeekableInputStream;

/** register_files against add_files. */
final class RegisterRaces {
  private static final int TAIL = 8192;

  private final Storage storage;
  private final Lake lake;
  private final int files;
  private int tables;

  RegisterRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
    this.files = storage == Storage.LOCAL ? 4000 : 1000;
  }

  void flat() throws IOException {
    Path flat = storage.upload(new Landing(lake, "parquet").write("flat", files, 0));
    race("Parquet files, flat", "parquet", flat, () -> create(false))
        .beside("bare loop", () -> bare(flat))
        .run();
  }

  void parquet() throws IOException {
    Landing landing = new Landing(lake, "parquet");
    Path flat = landing.write("flat", files, 0);
    Path earlier = landing.write("earlier", 100, 0);

    race("Parquet files, flat", "parquet", flat, () -> create(false))
        .beside("bare loop", () -> bare(flat))
        .run();
    race(
            "Parquet files in 1,000 folders",
            "parquet",
            landing.write("folders", files, 1000),
            () -> create(true))
        .run();
    race("Parquet files into a table with data", "parquet", flat, () -> createWith(earlier)).run();

    createWith(flat);
    String full = table();
    new Race("The same call again, with nothing new", storage, () -> create(false))
        .beside("register_files, again", () -> register(full, flat))
        .beside("register_files, first", () -> register(table(), flat))
        .run();
  }

  void otherFormats() throws IOException {
    for (String format : new String[] {"orc", "avro"}) {
      Path folder = new Landing(lake, format).write(format, 1000, 0);
      race(format + " files, flat", format, folder, () -> create(false))
          .beside("bare loop", () -> bare(folder))
          .run();
    }
  }

  private Race race(String what, String format, Path folder, Runnable reset) {
    int parallelism = storage == Storage.LOCAL ? 2 : 16;
    String stock =
        "CALL ${catalog}.system.add_files(table => '%s', source_table => '`%s`.`%s`', parallelism => %d)";
    return new Race("Register " + Landing.files(folder).size() + " " + what, storage, reset)
        .with("register_files", () -> register(table(), folder), this::content)
        .with(
            "add_files, parallelism " + parallelism,
            () -> lake.sql(stock.formatted(table(), format, storage.location(folder), parallelism)),
            this::content);
  }

  private void register(String table, Path folder) {
    lake.sql("CALL system.register_files('" + table + "', '" + storage.location(folder) + "')");
  }

  // add_files records no row count for Avro, so the files are compared by path and size.
  private Object content() {
    return lake.rows(
        "SELECT count(*), sum(file_size_in_bytes), sum(hash(regexp_extract(file_path, '/scratch/.*', 0))) FROM "
            + table()
            + ".files");
  }

  private void create(boolean partitioned) {
    tables++;
    String columns = Landing.SCHEMA + (partitioned ? ", part INT" : "");
    lake.sql(
        "CREATE TABLE "
            + table()
            + " ("
            + columns
            + ") USING iceberg"
            + (partitioned ? " PARTITIONED BY (part)" : ""));
  }

  private void createWith(Path folder) {
    create(false);
    register(table(), folder);
  }

  private String table() {
    return lake.name("t" + tables);
  }

  /** The floor: list, read each file's tail and commit, with no decoding and no statistics. */
  private void bare(Path folder) {
    Table table = lake.table("t" + tables);
    String location = storage.location(folder);
    Queue<Entry> entries = new ConcurrentLinkedQueue<>();
    Lister.of(table.io(), location).walk(location, path -> true, Threads.DEFAULT, entries::add);
    Threads.DEFAULT.forEach(entries, entry -> readTail(table, entry));
    AppendFiles append = table.newFastAppend();
    for (Entry entry : entries) {
      append.appendFile(
          DataFiles.builder(table.spec())
              .withPath(entry.path())
              .withFileSizeInBytes(entry.length())
              .withRecordCount(1)
              .build());
    }
    append.commit();
  }

  private static void readTail(Table table, Entry entry) {
    try (SeekableInputStream in =
        table.io().newInputFile(entry.path(), entry.length()).newStream()) {
      in.seek(Math.max(0, entry.length() - TAIL));
      in.readNBytes(TAIL);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
