package io.calve.it.register;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Row;

/** A landing folder of text files, for the table {@code t}. */
record Delivery(Lake lake, String format) {
  Path put(String name, String text) {
    return put(name, text.getBytes(StandardCharsets.UTF_8));
  }

  Path put(String name, byte[] bytes) {
    try {
      Path file = lake.dir().resolve("in").resolve(name);
      Files.createDirectories(file.getParent());
      return Files.write(file, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void create(String columns) {
    lake.sql("CREATE TABLE ${ns}.t (" + columns + ") USING iceberg");
  }

  Row load(String more) {
    return lake.one(call(more));
  }

  List<String> rows() {
    return lake.rows("SELECT * FROM ${ns}.t");
  }

  String columns() {
    return lake.spark().table(lake.name("t")).schema().simpleString();
  }

  /** The folder's one file has this text, is refused with these words, and changes nothing. */
  void refuses(String text, String more, String... words) {
    refuses(text.getBytes(StandardCharsets.UTF_8), more, words);
  }

  void refuses(byte[] bytes, String more, String... words) {
    put("a." + format, bytes);
    Object before = lake.exists("t") ? Lake.files(lake.folderOf("t")) : null;
    assertThat(lake.refused(call(more), "CALVE_INCOMPATIBLE_FILES", words))
        .hasMessageContaining("a." + format);
    assertThat((Object) (lake.exists("t") ? Lake.files(lake.folderOf("t")) : null))
        .isEqualTo(before);
  }

  String call(String more) {
    return "CALL system.register_files('${ns}.t', '${dir}/in', format => '"
        + format
        + "'"
        + more
        + ")";
  }

  static String options(String pairs) {
    return ", options => map(" + pairs + ")";
  }
}
