package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.snapshot.Copies;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The ways that wide tables, large files and long conditions take give the same rows as the usual
 * ones.
 */
class LargeShapesTest {
  private final Lake lake = Lake.fresh();

  @ParameterizedTest
  @CsvSource({"id % 6, 12", "id DIV 7000, 6"})
  void partitionsThatOutgrowMemoryGoOnInFurtherFiles(String day, int mostFiles) {
    String noise = "array_join(transform(sequence(1, 16), i -> sha2(concat(id, '-', i), 512)), '')";
    Dataset<Row> rows =
        lake.spark()
            .range(0, 42_000, 1, 1)
            .selectExpr("id", day + " AS day", "unhex(" + noise + ") AS body");
    rows.write().parquet(lake.dir().resolve("in").toString());
    lake.run(
        "CREATE TABLE ${ns}.t (id bigint, day bigint, body binary) USING iceberg PARTITIONED BY (day)"
            + " TBLPROPERTIES ('write.parquet.row-group-size-bytes' = '33554432')",
        "CALL system.register_files('${ns}.t', '${dir}/in', on_incompatible => 'rewrite')");

    String sums = "SELECT day, count(*), sum(hash(id, body)) FROM %s WHERE day >= 0 GROUP BY day";
    assertThat(lake.rows(sums.formatted("${ns}.t")))
        .isEqualTo(lake.rows(sums.formatted("parquet.`${dir}/in`")));
    assertThat(lake.rows("SELECT file_path FROM ${ns}.t.files"))
        .hasSizeBetween(mostFiles > 6 ? 7 : 6, mostFiles);
  }

  @EverySparkLine
  @Test
  void aTaskHasOnePartitionsFileOpenAtATime() {
    Lake hooked = Hooks.lake(CatalogKind.JDBC);
    hooked.run(
        "CREATE TABLE ${ns}.t USING iceberg PARTITIONED BY (bucket(8, id)) AS SELECT id, 'a' AS note FROM range(0, 300, 1, 1)");
    Set<Path> begun = ConcurrentHashMap.newKeySet();
    AtomicLong mostOpen = new AtomicLong();
    Hooks.beforeWrite(
        ".parquet",
        1000,
        () -> {
          begun.add(Lake.local(Hooks.path()));
          mostOpen.accumulateAndGet(
              begun.stream().filter(file -> file.toFile().length() == 0).count(), Math::max);
        });
    try {
      hooked.sql(
          "CALL system.snapshot_table('${ns}.t', '${ns}.c', mask => map('note', 'upper(note)'))");
    } finally {
      Hooks.reset();
    }

    assertThat(begun).hasSize(8);
    assertThat(mostOpen).hasValueBetween(1, 2);
    assertThat(hooked.rows("SELECT note, count(*) FROM ${ns}.c WHERE id > 9 GROUP BY note"))
        .containsExactly("A|290");
  }

  @Test
  void anErasureOfManyRowsFindsTheOneEqualityDelete() throws IOException {
    lake.sql("CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(0, 30000, 1, 1)");
    Copies.deleteByEquality(lake, "t", 7);
    Copies.deleteByEquality(lake, "t", 29_998);

    assertThat(lake.one("CALL system.erase_rows('${ns}.t', 'id < 29997')").<String>getAs("status"))
        .isEqualTo("erased");

    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("29997", "29999");
    assertThat(lake.folderOf("t").resolve("data/equality-7.avro")).doesNotExist();
    assertThat(lake.folderOf("t").resolve("data/equality-29998.avro")).exists();
  }

  @Test
  void anErasureOpensNoLoadedFileForTheSakeOfADetachedCopy() {
    Lake metered = Lake.metered();
    String in = MeteredFileSystem.location(metered.dir().resolve("in"));
    metered.spark().range(0, 8, 1, 4).write().parquet(in);
    metered.run(
        "CALL system.register_files('${ns}.t', '" + in + "')",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "CALL system.detach_snapshot_table('${ns}.c')",
        "INSERT INTO ${ns}.t VALUES (-1)");

    List<MeteredFileSystem.Request> requests =
        requestsOf(metered, "erase_rows('${ns}.t', 'id = -1')");

    assertThat(requests).isNotEmpty().noneMatch(each -> each.path().contains("/in/"));
    assertThat(metered.rows("SELECT id FROM ${ns}.t WHERE id < 2")).containsExactly("0", "1");
  }

  @Test
  void anErasureReadsEachManifestAsOftenHoweverManyFilesWereLoaded() throws IOException {
    assertThat(mostOpensOfAManifestInAnErasure(10_050))
        .isEqualTo(mostOpensOfAManifestInAnErasure(2));
  }

  private static long mostOpensOfAManifestInAnErasure(int files) throws IOException {
    Lake metered = Lake.metered();
    Path in = metered.dir().resolve("in");
    metered.spark().range(0, 1, 1, 1).write().parquet(in.toString());
    Path first =
        FileUtils.listFiles(in.toFile(), new String[] {"parquet"}, false)
            .iterator()
            .next()
            .toPath();
    for (int file = 1; file < files; file++) {
      Files.createLink(in.resolve(file + ".parquet"), first);
    }
    metered.run(
        "CALL system.register_files('${ns}.t', '" + MeteredFileSystem.location(in) + "')",
        "INSERT INTO ${ns}.t VALUES (-1)");

    long most = mostOpensOfAManifest(metered, "erase_rows('${ns}.t', 'id = -1')");

    assertThat(metered.rows("SELECT count(*) FROM ${ns}.t")).containsExactly(files + "");
    assertThat(metered.rows("SELECT id FROM ${ns}.t WHERE id < 0")).isEmpty();
    return most;
  }

  @Test
  void publishingToAnUnchangedSourceDoesNotCompareItsFiles() {
    Lake metered = Lake.metered();
    metered.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(0, 8, 1, 4)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "INSERT INTO ${ns}.c VALUES (3)");

    List<MeteredFileSystem.Request> requests =
        requestsOf(metered, "publish_snapshot_table('${ns}.c')");

    assertThat(requests).isNotEmpty().noneMatch(each -> each.path().contains("-source-"));
    assertThat(metered.rows("SELECT id FROM ${ns}.t WHERE id = 3")).containsExactly("3", "3");
  }

  @Test
  void aLaterPublicationDoesNotReadWhatAnEarlierOneBrought() {
    Lake metered = Lake.metered();
    metered.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(0, 2, 1, 1)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "INSERT INTO ${ns}.t VALUES (-1)",
        "INSERT INTO ${ns}.t VALUES (-2)",
        "INSERT INTO ${ns}.c SELECT id FROM range(10, 20, 1, 1)",
        "CALL system.publish_snapshot_table('${ns}.c')",
        "INSERT INTO ${ns}.c VALUES (15)");

    List<MeteredFileSystem.Request> requests =
        requestsOf(metered, "publish_snapshot_table('${ns}.c')");

    assertThat(requests)
        .filteredOn(each -> each.verb() == MeteredFileSystem.Verb.OPEN)
        .isNotEmpty()
        .noneMatch(each -> each.path().contains("calve-file-"));
    assertThat(metered.rows("SELECT id FROM ${ns}.t WHERE id = 15")).containsExactly("15", "15");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnchangedSourceStillClashesByARowThatTheCopyLacked(boolean isPartial) {
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(0, 8, 1, 2)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c'%s)"
            .formatted(isPartial ? ", where => 'id <> 3'" : ""),
        "CALL system.erase_rows('${ns}.c', 'id = 3')",
        "INSERT INTO ${ns}.c VALUES (3)");

    lake.refused(
        "CALL system.publish_snapshot_table('${ns}.c')",
        "CALVE_PUBLISH_CONFLICT",
        "both added equal rows");

    assertThat(lake.rows("SELECT id FROM ${ns}.t WHERE id = 3")).containsExactly("3");
  }

  private static List<MeteredFileSystem.Request> requestsOf(Lake metered, String call) {
    return MeteredFileSystem.record(() -> metered.sql("CALL system." + call));
  }

  private static long mostOpensOfAManifest(Lake metered, String call) {
    return requestsOf(metered, call).stream()
        .filter(each -> each.verb() == MeteredFileSystem.Verb.OPEN)
        .map(MeteredFileSystem.Request::path)
        .filter(path -> path.endsWith(".avro") && !path.contains("/snap-"))
        .collect(Collectors.groupingBy(path -> path, Collectors.counting()))
        .values()
        .stream()
        .max(Long::compare)
        .orElseThrow();
  }

  @Test
  void aConditionNestsTwoHundredLevelsAndNoMore() {
    lake.sql("CREATE TABLE ${ns}.t USING iceberg AS SELECT id, '(' AS s FROM range(3)");
    String copy = "CALL system.snapshot_table('${ns}.t', '${ns}.c', where => '%s')";
    String deep = "(".repeat(10_000) + "id = 1" + ")".repeat(10_000);

    lake.refused(copy.formatted(deep), "CALVE_INVALID_ARGUMENT", "200 levels");
    lake.refused(
        "CALL system.erase_rows('${ns}.t', '" + deep + "')",
        "CALVE_INVALID_ARGUMENT",
        "200 levels");
    lake.refused(
        copy.formatted("id" + " + 1".repeat(50_000) + " = 1"),
        "CALVE_INVALID_ARGUMENT",
        "Shorten it");

    assertThat(lake.exists("c")).isFalse();
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).hasSize(3);
    lake.sql(
        copy.formatted(
            "(".repeat(200) + "id = 1 AND s <> \"" + "(".repeat(300) + "\"" + ")".repeat(200)));
    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("1");
  }

  @EverySparkLine
  @ParameterizedTest
  @ValueSource(strings = {"%s", "NOT (%s)", "s = 7 OR %s OR s = \"8\" OR id = NULL"})
  void aLongChainOfOrsChoosesWhatAQueryDoes(String form) {
    lake.sql(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT nullif(id, 5) AS id, lpad(id, 4, '0') AS s FROM range(0, 1500, 1, 6)");
    String where =
        form.formatted(
            IntStream.range(0, 450)
                .mapToObj(n -> "id = " + (n < 250 ? n : 2 * n))
                .collect(Collectors.joining(" OR ")));

    Row copy =
        lake.one("CALL system.snapshot_table('${ns}.t', '${ns}.c', where => '" + where + "')");

    assertThat(lake.rows("SELECT * FROM ${ns}.c"))
        .isEqualTo(lake.rows("SELECT * FROM ${ns}.t WHERE " + where));
    assertThat(copy.<Long>getAs("imported_files_count")).isPositive();
  }

  @Test
  void aWideTableIsComparedAndPublished() {
    String columns =
        IntStream.range(0, 120)
            .mapToObj(n -> "string(id + %1$d) AS c%1$d".formatted(n))
            .collect(Collectors.joining(", "));
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, "
            + columns
            + " FROM range(0, 2500, 1, 1)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "UPDATE ${ns}.c SET c119 = 'new' WHERE id = 2400");

    assertThat(
            lake.one("CALL system.diff_snapshot_table('${ns}.c', key => array('id'))")
                .<Long>getAs("updated_records_count"))
        .isOne();
    lake.sql("CALL system.publish_snapshot_table('${ns}.c')");

    assertThat(lake.rows("SELECT id, c0 FROM ${ns}.t WHERE c119 = 'new'"))
        .containsExactly("2400|2400");
  }
}
