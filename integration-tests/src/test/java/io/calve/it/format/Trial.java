package io.calve.it.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.iceberg.DataFile;
import org.apache.spark.sql.Row;

/** Registers the files of one folder into one table, and reads them back with both readers. */
final class Trial {
  private static final String VECTORIZED = "spark.sql.iceberg.vectorization.enabled";
  private static final String REWRITE = ", on_incompatible => 'rewrite'";

  private final Lake lake = Lake.fresh();
  private String arguments = "";

  Lake lake() {
    return lake;
  }

  Path file(String name) {
    return lake.dir().resolve(name);
  }

  /** Creates the table from what follows its name in CREATE TABLE, less {@code USING}. */
  Trial into(String columns, String... clauses) {
    lake.sql("CREATE TABLE ${ns}.t (" + columns + ") USING iceberg " + String.join(" ", clauses));
    return this;
  }

  Trial passing(String more) {
    arguments = ", " + more;
    return this;
  }

  Trial goesInPlace() {
    Row result = lake.one(call(""));
    assertThat(result.<Long>getAs("added_files_count")).isPositive();
    return this;
  }

  /** The plain call is refused with these words, and a rewrite succeeds. */
  Trial needsRewrite(String... words) {
    assertRefused("", words);
    assertThat(rewrite().<Long>getAs("rewritten_files_count")).isPositive();
    return this;
  }

  Row rewrite() {
    return lake.one(call(REWRITE));
  }

  /** Even a rewrite is refused, with these words. */
  void isRefused(String... words) {
    assertRefused("");
    assertRefused(REWRITE, words);
  }

  /** Selects one expression as text, with an optional WHERE clause after it. */
  Trial reads(String expression, String... expected) {
    String[] parts = expression.split(" WHERE ");
    String query =
        "SELECT CAST(%s AS STRING) FROM ${ns}.t WHERE %s"
            .formatted(parts[0], parts.length > 1 ? parts[1] : "true");
    withBothReaders(
        () -> assertThat(lake.rows(query)).as(query).containsExactlyInAnyOrder(expected));
    return this;
  }

  void withBothReaders(Runnable reading) {
    try {
      for (boolean vectorized : new boolean[] {true, false}) {
        lake.spark().conf().set(VECTORIZED, vectorized);
        reading.run();
      }
    } finally {
      lake.spark().conf().unset(VECTORIZED);
    }
  }

  List<DataFile> dataFiles() {
    List<DataFile> files = new ArrayList<>();
    try (var tasks = lake.table("t").newScan().includeColumnStats().planFiles()) {
      tasks.forEach(task -> files.add(task.file().copy()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return files;
  }

  String columnTypes() {
    return lake.spark().table(lake.name("t")).schema().catalogString();
  }

  private void assertRefused(String more, String... words) {
    Object before = lake.exists("t") ? Lake.files(lake.folderOf("t")) : null;
    lake.refused(call(more), "CALVE_INCOMPATIBLE_FILES", words);
    assertThat(lake.exists("t") ? (Object) Lake.files(lake.folderOf("t")) : null).isEqualTo(before);
  }

  private String call(String more) {
    return "CALL ${catalog}.system.register_files('${ns}.t', '${dir}'" + arguments + more + ")";
  }
}
