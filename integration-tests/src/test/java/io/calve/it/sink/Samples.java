package io.calve.it.sink;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Small data files, written once by Spark and then copied to where a test wants them. */
public final class Samples {
  private static final int COUNT = 40;
  private static final List<byte[]> PARQUET = new ArrayList<>();

  private Samples() {}

  /** A Parquet file with one row: this {@code id}, and the {@code name} "n" followed by it. */
  public static synchronized byte[] parquet(int id) {
    if (PARQUET.isEmpty()) {
      PARQUET.addAll(
          written(
              "parquet", "SELECT id, concat('n', id) AS name FROM range(0, " + COUNT + ", 1, 1)"));
    }
    return PARQUET.get(id);
  }

  /** A file of this format for each row of a query that has one partition. */
  public static List<byte[]> written(String format, String query) {
    Lake lake = Lake.fresh();
    Path folder = lake.dir().resolve("samples");
    lake.spark()
        .sql(query)
        .write()
        .option("maxRecordsPerFile", 1)
        .format(format)
        .save(folder.toString());
    List<byte[]> files = new ArrayList<>();
    try {
      for (Path file : Lake.files(folder).keySet()) {
        if (file.toString().endsWith(format)) {
          files.add(Files.readAllBytes(file));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  /** Puts {@link #parquet} into a folder, and gives its path. */
  public static String land(Path folder, int id) {
    return land(folder.resolve(id + ".parquet"), parquet(id));
  }

  /** Writes a file that was last changed five minutes ago, and gives its path. */
  public static String land(Path file, byte[] content) {
    try {
      Files.createDirectories(file.getParent());
      Files.write(file, content);
      Files.setLastModifiedTime(file, FileTime.from(Instant.now().minus(Duration.ofMinutes(5))));
      return file.toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
