package io.calve.it.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import io.calve.it.support.StoredBytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

@EverySparkLine
class MaskTest {
  private static final String MASK = ", mask => map('email', 'concat(\"user\", id)')";
  private static final String REFRESH = ", if_exists => 'replace'";

  private final Lake lake = Lake.fresh();

  @ParameterizedTest
  @CsvSource({
    "1,parquet,copy-on-write",
    "2,orc,merge-on-read",
    "2,avro,merge-on-read",
    "3,parquet,merge-on-read"
  })
  void noOriginalValueReachesTheCopy(int format, String fileFormat, String deletes) {
    lake.run(
        "CREATE TABLE ${ns}.t (id int, email string, phone string, home struct<street: string, zip: int>) USING iceberg PARTITIONED BY (email) TBLPROPERTIES ('format-version' = %d, 'write.format.default' = '%s', 'write.delete.mode' = '%s')"
            .formatted(format, fileFormat, deletes),
        "INSERT INTO ${ns}.t VALUES (1, 'a@secret', 'p-secret', ('s-secret', 7)), (2, 'a@secret', 'p-secret', NULL), (3, 'a@secret', '', NULL)",
        "DELETE FROM ${ns}.t WHERE id = 3",
        "ALTER TABLE ${ns}.t DROP COLUMN phone");
    lake.sql(copy("t", "c", ""));
    lake.sql(
        copy(
            "t",
            "c",
            REFRESH + ", mask => map('EMAIL', 'concat(\"user\", id)', 'home.street', 'NULL')"));

    assertThat(lake.rows("SELECT * FROM ${ns}.c"))
        .containsExactly("1|user1|[null,7]", "2|user2|null");
    assertThat(lake.rows("SELECT id FROM ${ns}.c WHERE email = 'user2'")).containsExactly("2");
    assertThat(StoredBytes.holding(lake.folderOf("c"), "secret")).isEmpty();
    assertThat(
            lake.one("CALL system.verify_table('${ns}.c', deep => true)").<String>getAs("status"))
        .isEqualTo("ok");
    lake.run(
        "ALTER TABLE ${ns}.c ADD COLUMN more string", "UPDATE ${ns}.c SET more = 'x' WHERE id = 1");
    assertThat(lake.rows("SELECT id, more FROM ${ns}.c")).containsExactly("1|x", "2|null");
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST", "HADOOP"})
  void aRefreshKeepsTheMaskAndWritesOnlyWhatChanged(CatalogKind kind) {
    Lake in = Lake.fresh(kind);
    people(in, "t");
    in.run("INSERT INTO ${ns}.t VALUES (3, 'c@secret')", copy("t", "c", MASK));
    List<String> ofThird = in.rows("SELECT _file FROM ${ns}.c WHERE id = 3");
    in.run(
        "DELETE FROM ${ns}.t WHERE id = 1",
        "ALTER TABLE ${ns}.t ADD COLUMN more int",
        "INSERT INTO ${ns}.t VALUES (4, 'd@secret', 1)",
        "INSERT INTO ${ns}.c VALUES (9, 'test')");

    assertThat(Lake.notes(in.one(copy("t", "c", REFRESH)))).contains("wrote 2 files, and kept 1");
    assertThat(in.rows("SELECT * FROM ${ns}.c"))
        .containsExactly("2|user2|null", "3|user3|null", "4|user4|1");
    assertThat(in.rows("SELECT _file FROM ${ns}.c WHERE id = 3")).isEqualTo(ofThird);
    assertThat(Lake.files(in.folderOf("c").resolve("data"))).hasSize(3);
    assertThat(Lake.notes(in.one(copy("t", "c", REFRESH)))).contains("wrote 0 files, and kept 3");

    in.sql(copy("t", "c", REFRESH + ", where => 'id > 2', mask => map('email', '\"x\"')"));
    assertThat(in.rows("SELECT id, email FROM ${ns}.c")).containsExactly("3|x", "4|x");
    in.sql(copy("t", "c", REFRESH + ", mask => map()"));
    assertThat(in.rows("SELECT email FROM ${ns}.c")).containsExactly("c@secret", "d@secret");
  }

  @Test
  void aMaskThatDoesNotFitIsRefusedWithNothingLeft() {
    lake.sql(
        "CREATE TABLE ${ns}.t (id int NOT NULL, email string, tags array<struct<v: string>>) USING iceberg");
    lake.sql("INSERT INTO ${ns}.t VALUES (1, 'a@secret', NULL)");
    Map<String, String> words =
        Map.of(
            "'emial', 'email'", "email",
            "'id', 'email'", "INT",
            "'id', '3000000000'", "does not fit",
            "'id', 'NULL'", "does not fit",
            "'email', 'max(email)'", "one value",
            "'email', '(SELECT 1)'", "subquery",
            "'email', 'email FROM t; --'", "expression",
            "'tags.v', 'email'", "transform");
    words.forEach(
        (mask, word) ->
            lake.refused(
                copy("t", "c", ", mask => map(" + mask + ")"), "CALVE_INVALID_MASK", word));
    lake.refused(
        copy("t", "c", MASK + ", where => 'email > \"a\"'"), "CALVE_INVALID_MASK", "where");
    assertThat(lake.exists("c")).isFalse();
    assertThat(Lake.files(lake.folderOf("t").resolveSibling("c"))).isEmpty();
    assertThat(lake.sql("CALL system.list_snapshot_tables('${ns}.t')")).isEmpty();
  }

  @Test
  void anEnvironmentStaysMaskedWhileItsSourceChanges() {
    lake.run(
        "CREATE NAMESPACE ${ns}.p",
        "CREATE NAMESPACE ${ns}.p.sales",
        "CREATE NAMESPACE ${ns}.p.marts");
    people(lake, "p.sales.people");
    people(lake, "p.sales.former");
    lake.run(
        "ALTER TABLE ${ns}.p.sales.former DROP COLUMN email",
        "CREATE TABLE ${ns}.p.marts.plain USING iceberg AS SELECT 1 AS id",
        "CREATE VIEW ${ns}.p.marts.v AS SELECT email FROM ${ns}.p.sales.people JOIN ${ns}.p.marts.plain USING (id)",
        copy("p.**", "e.**", ", views => true" + MASK));
    assertThat(lake.rows("SELECT * FROM ${ns}.e.marts.v")).containsExactly("user1");
    assertThat(lake.rows("SELECT _file LIKE '%/p/marts/%' FROM ${ns}.e.marts.plain"))
        .containsExactly("true");

    people(lake, "p.marts.fresh");
    lake.run(
        "ALTER TABLE ${ns}.p.marts.plain ADD COLUMN email string",
        "UPDATE ${ns}.p.marts.plain SET email = 'z@secret'",
        "DROP VIEW ${ns}.p.marts.v",
        copy("p.**", "e.**", REFRESH));
    assertThat(lake.rows("SELECT email FROM ${ns}.e.marts.fresh"))
        .containsExactly("user1", "user2");
    Path home = lake.folderOf("e.marts.fresh").getParent().getParent();
    assertThat(StoredBytes.holding(home, "secret")).isEmpty();

    Object before = Lake.files(home);
    people(lake, "outside");
    lake.sql("CREATE VIEW ${ns}.p.marts.leak AS SELECT * FROM ${ns}.outside");
    lake.refused(
        copy("p.**", "e.**", REFRESH + ", views => true"), "CALVE_INVALID_MASK", "leak", "outside");
    lake.sql("ALTER TABLE ${ns}.p.sales.people RENAME COLUMN email TO mail");
    lake.refused(copy("p.**", "e.**", REFRESH), "CALVE_INVALID_MASK", "email is gone");
    lake.sql("ALTER TABLE ${ns}.p.sales.people ADD COLUMN email string");
    lake.refused(
        copy("p.**", "e.**", REFRESH + MASK), "CALVE_INVALID_MASK", "mail was once named email");
    assertThat((Object) Lake.files(home)).isEqualTo(before);

    assertThat(Lake.notes(lake.sql(copy("p.**", "open.**", ", views => true")).get(0)))
        .contains("still reads " + lake.name("outside"));
    lake.refused(
        copy("p.marts.*", "open.marts.*", ", if_exists => 'skip'" + MASK),
        "CALVE_INVALID_MASK",
        "skip");
  }

  @Test
  void maskedValuesNeverReachTheSource() {
    people(lake, "t");
    lake.run(copy("t", "c", MASK), "DELETE FROM ${ns}.c WHERE id = 1", copy("c", "d", ""));
    lake.refused("CALL system.publish_snapshot_table('${ns}.c')", "CALVE_MASKED_COPY", "email");
    lake.refused("CALL system.restore_table('${ns}.d', '${ns}.t')", "CALVE_MASKED_COPY");
    lake.run(
        "CALL system.drop_snapshot_table('${ns}.d')",
        "CALL system.detach_snapshot_table('${ns}.c')");
    lake.refused("CALL system.restore_table('${ns}.c', '${ns}.t')", "CALVE_MASKED_COPY");
    assertThat(lake.rows("SELECT email FROM ${ns}.t")).containsExactly("a@secret", "b@secret");
  }

  @Test
  void anErasureByAMaskedColumnSaysThatTheCopyNeedsARefresh() {
    people(lake, "t");
    lake.sql(copy("t", "c", MASK));
    String erase = "CALL system.erase_rows('${ns}.t', 'email IN (\"a@secret\", \"user2\")')";
    assertThat(statuses(erase)).containsExactly("erased", "incomplete");
    assertThat(statuses(erase)).containsExactly("unchanged", "incomplete");
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("1", "2");
    lake.sql(copy("t", "c", REFRESH));
    assertThat(statuses(erase)).containsExactly("unchanged", "skipped");
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("2");
    assertThat(statuses("CALL system.erase_rows('${ns}.t', 'id = 2')"))
        .containsExactly("erased", "erased");
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).isEmpty();
  }

  private List<String> statuses(String call) {
    return lake.sql(call).stream().map(row -> row.<String>getAs("status")).toList();
  }

  private static void people(Lake in, String table) {
    in.sql(
        "CREATE TABLE ${ns}."
            + table
            + " USING iceberg AS SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a@secret'), (2, 'b@secret') v(id, email)");
  }

  private static String copy(String from, String to, String more) {
    return "CALL system.snapshot_table('${ns}.%s', '${ns}.%s'%s)".formatted(from, to, more);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST"})
  void everyLaterCopyIntoAMaskedNamespaceIsMasked(CatalogKind kind) {
    Lake in = Lake.fresh(kind);
    in.run("CREATE NAMESPACE ${ns}.p", "CREATE NAMESPACE ${ns}.p.mart");
    people(in, "p.t");
    in.run(
        "CREATE VIEW ${ns}.p.mart.v AS SELECT email FROM ${ns}.p.t",
        copy("p.**", "d.**", ", views => true" + MASK));

    in.refused(copy("p.mart.*", "d.mart.*", REFRESH + ", views => true"), "CALVE_INVALID_MASK");
    people(in, "p.mart.x");
    in.run(
        "DROP VIEW ${ns}.p.mart.v",
        "DROP TABLE ${ns}.d.t",
        copy("p.*", "d.*", REFRESH),
        copy("p.mart.*", "d.mart.*", REFRESH),
        "CREATE TABLE ${ns}.d.y SHALLOW CLONE ${ns}.p.t",
        "CREATE TABLE ${ns}.d.z SHALLOW CLONE ${ns}.d.y");

    for (String name : List.of("t", "mart.v", "mart.x", "y", "z")) {
      assertThat(in.rows("SELECT email FROM ${ns}.d." + name)).containsExactly("user1", "user2");
    }
    assertThat(in.rows("SELECT DISTINCT _file LIKE '%/d/y/%' FROM ${ns}.d.z"))
        .containsExactly("true");
    in.run("CALL system.drop_snapshot_table('${ns}.d.**')", copy("p.**", "d.**", ""));
    assertThat(in.rows("SELECT email FROM ${ns}.d.t")).containsExactly("a@secret", "b@secret");
  }

  @Test
  void noValueStaysInTheNameOfAFolderOrOfABorrowedOne() throws IOException {
    lake.run(
        "INSERT OVERWRITE DIRECTORY '${dir}/in/email=secret' USING parquet SELECT 1 AS id",
        "CALL system.register_files('${ns}.t', '${dir}/in/email=secret')",
        copy("t", "c", ""),
        "INSERT INTO ${ns}.c VALUES (2, 'secret')",
        copy("t", "c", REFRESH + MASK));

    assertThat(lake.rows("SELECT * FROM ${ns}.c")).containsExactly("1|user1");
    assertThat(StoredBytes.holding(lake.folderOf("c"), "secret")).isEmpty();
    try (Stream<Path> all = Files.walk(lake.folderOf("c"))) {
      assertThat(all).noneMatch(path -> path.toString().contains("secret"));
    }
  }

  @Test
  void theFilesOfADroppedTableInItsFolderAreNamed() {
    people(lake, "t");
    lake.run("CREATE TABLE ${ns}.c DEEP CLONE ${ns}.t", "DROP TABLE ${ns}.c");

    assertThat(Lake.notes(lake.one(copy("t", "c", MASK)))).contains("may have real values");
    assertThat(Lake.notes(lake.one(copy("t", "d", MASK)))).doesNotContain("real values");
  }

  @Test
  void aTableThatWasBuiltAmongMaskedCopiesIsNotPublished() {
    people(lake, "p.t");
    lake.run(
        copy("p.*", "d.*", MASK),
        "CREATE TABLE ${ns}.d.n USING iceberg AS SELECT * FROM ${ns}.d.t");

    lake.refused(
        "CALL system.publish_snapshot_table('${ns}.d.*', exclude => '${ns}.d.t')",
        "CALVE_MASKED_COPY",
        "d.n");
    assertThat(lake.exists("p.n")).isFalse();
  }
}
