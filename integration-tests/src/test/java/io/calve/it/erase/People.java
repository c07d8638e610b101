package io.calve.it.erase;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.StoredBytes;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;

/** The table {@code t} of ids and addresses, of which one is to be erased. */
record People(Lake lake) {
  /** It sorts first, so that it is also a bound, and is short enough to be one whole. */
  static final String GONE = "a-gone.test";

  static final String WHERE = "email = \"" + GONE + "\"";

  /** Has the rows 1 to 4 in one file; row 2 is the one to erase. */
  People create(String clauses) {
    lake.sql("CREATE TABLE ${ns}.t (id int, email string) USING iceberg " + clauses);
    return insert("t", "(1, 'b'), (2, '" + GONE + "'), (3, 'c'), (4, 'd')");
  }

  People insert(String table, String rows) {
    lake.sql("INSERT INTO ${ns}." + table + " SELECT /*+ COALESCE(1) */ * FROM VALUES " + rows);
    return this;
  }

  People alter(String table, String... changes) {
    Stream.of(changes).forEach(change -> lake.sql("ALTER TABLE ${ns}." + table + " " + change));
    return this;
  }

  List<Row> erase(String table, String where, String more) {
    return lake.sql("CALL system.erase_rows('${ns}." + table + "', '" + where + "'" + more + ")");
  }

  /** Erases from {@code t}, and checks that a dry run said the same and changed nothing. */
  List<Row> erase(String where) {
    Object before = Lake.files(home());
    List<Row> rehearsed = erase("t", where, ", dry_run => true");
    assertThat((Object) Lake.files(home())).isEqualTo(before);
    List<Row> results = erase("t", where, "");
    assertThat(counts(rehearsed))
        .as(remaining(rehearsed) + remaining(results))
        .isEqualTo(counts(results));
    return results;
  }

  /** Erases, and proves it from the bytes of every table of the namespace. */
  List<Row> eraseWithoutTrace(String where) {
    assertThat(traces()).isNotEmpty();
    List<Row> results = erase(where);
    assertThat(remaining(results)).isEmpty();
    assertThat(results.get(0).<String>getAs("status")).isEqualTo("erased");
    assertThat(traces()).isEmpty();
    return results;
  }

  List<Path> traces() {
    return StoredBytes.holding(home(), GONE);
  }

  /** The ids in a table, or in what follows its name in a FROM clause. */
  String ids(String from) {
    return String.join(" ", lake.rows("SELECT id FROM ${ns}." + from));
  }

  Path home() {
    return lake.folderOf("t").getParent();
  }

  /** Such as {@code t erased 1 1 2}: the records, the files and the snapshots. */
  static List<String> counts(List<Row> results) {
    return results.stream()
        .map(
            row ->
                "%s %s %d %d %d"
                    .formatted(
                        row.getString(0).replaceAll(".*\\.", ""),
                        row.getString(1),
                        row.getLong(2),
                        row.getLong(3),
                        row.getLong(4)))
        .toList();
  }

  static String remaining(List<Row> results) {
    return results.stream()
        .flatMap(row -> Lake.texts(row, "remaining").stream())
        .collect(Collectors.joining("\n"));
  }
}
