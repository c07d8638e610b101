package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.Writer;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.commons.io.FileUtils;

/** Loads of CSV and JSON against Spark's own unchecked INSERT from the same files. */
final class TextRaces {
  private static final String COLUMNS =
      "id bigint, name string, zip string, price decimal(9,2), day date, at timestamp, score double";
  private static final String CSV = "%d,\"%s, Ltd\",%s,%s,%s,%s,%s\n";
  private static final String JSON =
      "{\"id\":%d,\"name\":\"%s, Ltd\",\"zip\":\"%s\",\"price\":%s,\"day\":\"%s\",\"at\":\"%s\",\"score\":%s}\n";

  private final Lake lake = Storage.LOCAL.lake();
  private int tables;

  void run() throws IOException {
    for (String format : List.of("csv", "json")) {
      race(format, "1,000 files of 100 KB", 1000, 100_000);
      race(format, "one file of 1 GB", 1, 1_000_000_000);
    }
  }

  private void race(String format, String what, int files, long bytesEach) throws IOException {
    String title = "Load " + format + ", " + what;
    if (Race.isLeftOut(title)) {
      return;
    }
    Path folder = Files.createDirectories(lake.dir().resolve(format + files));
    Random random = new Random(1);
    for (int i = 0; i < files; i++) {
      write(folder.resolve(i + "." + format), format.equals("csv"), bytesEach, random);
    }
    lake.sql(
        "CREATE OR REPLACE TEMPORARY VIEW delivery (%s) USING %s OPTIONS (path '%s', header 'true')"
            .formatted(COLUMNS, format, folder));
    Supplier<Object> rows = () -> lake.rows("SELECT count(*), sum(hash(*)) FROM ${ns}.t" + tables);
    new Race(title, Storage.LOCAL, this::newTable)
        .with(
            "register_files",
            () ->
                lake.sql(
                    "CALL system.register_files('${ns}.t%d', '%s', format => '%s')"
                        .formatted(tables, folder, format)),
            rows)
        .with(
            "INSERT INTO ... SELECT",
            () -> lake.sql("INSERT INTO ${ns}.t" + tables + " SELECT * FROM delivery"),
            rows)
        .run();
    FileUtils.deleteQuietly(folder.toFile());
  }

  private void newTable() {
    if (tables > 0) {
      FileUtils.deleteQuietly(lake.folderOf("t" + tables).resolve("data").toFile());
    }
    lake.sql("CREATE TABLE ${ns}.t" + ++tables + " (" + COLUMNS + ") USING iceberg");
  }

  private static void write(Path file, boolean isCsv, long bytes, Random random)
      throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      out.write(isCsv ? "id,name,zip,price,day,at,score\n" : "");
      for (long written = 0; written < bytes; ) {
        Instant at = Instant.ofEpochSecond(1_767_225_600L + random.nextInt(30_000_000));
        String line =
            (isCsv ? CSV : JSON)
                .formatted(
                    random.nextLong(1L << 40),
                    Long.toString(random.nextLong(1L << 50), 36),
                    Integer.toString(100_000 + random.nextInt(100_000)).substring(1),
                    BigDecimal.valueOf(random.nextInt(1_000_000), 2),
                    LocalDate.ofInstant(at, ZoneOffset.UTC),
                    at,
                    random.nextInt(1_000_000) / 1000.0);
        out.write(line);
        written += line.length();
      }
    }
  }
}
