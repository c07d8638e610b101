package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Landing folders of real files: copies of one that Spark wrote, of 20 columns and 100 rows. */
final class Landing {
  private static final List<String> TYPES = List.of("BIGINT", "STRING", "DOUBLE", "INT");
  private static final int COLUMNS = 20;

  /** The columns, as DDL. */
  static final String SCHEMA =
      IntStream.range(0, COLUMNS)
          .mapToObj(i -> "c" + i + " " + type(i))
          .collect(Collectors.joining(", "));

  private final Lake lake;
  private final String format;
  private final byte[] content;

  Landing(Lake lake, String format) throws IOException {
    this.lake = lake;
    this.format = format;
    Path sample = lake.dir().resolve("sample-" + format);
    String[] columns =
        IntStream.range(0, COLUMNS)
            .mapToObj(i -> "CAST(id + " + i + " AS " + type(i) + ") AS c" + i)
            .toArray(String[]::new);
    lake.spark()
        .range(0, 100, 1, 1)
        .selectExpr(columns)
        .write()
        .format(format)
        .save(sample.toString());
    content =
        Files.readAllBytes(
            Lake.files(sample).keySet().stream()
                .filter(file -> file.toString().endsWith(format))
                .findAny()
                .orElseThrow());
  }

  /** A new folder of files, spread over {@code part=N} folders unless {@code folders} is zero. */
  Path write(String name, int files, int folders) {
    Path root = lake.dir().resolve(name);
    try {
      for (int i = 0; i < files; i++) {
        Path folder = folders == 0 ? root : root.resolve("part=" + i % folders);
        if (i < Math.max(1, folders)) {
          Files.createDirectories(folder);
        }
        Files.write(folder.resolve("file-" + i + "." + format), content);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return root;
  }

  static List<Path> files(Path folder) {
    return new ArrayList<>(Lake.files(folder).keySet());
  }

  private static String type(int column) {
    return TYPES.get(column % TYPES.size());
  }
}
