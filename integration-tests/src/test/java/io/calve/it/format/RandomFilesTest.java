package io.calve.it.format;

import static io.calve.it.format.RandomColumn.pick;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.Sweep;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Longer runs: {@code -Dcalve.files.seeds=500}, from {@code -Dcalve.files.firstSeed}. */
@Sweep
class RandomFilesTest {
  private static final String[][] WRITER_SETTINGS = {
    {"parquet.writer.version", "v1", "v1", "v2"},
    {"parquet.enable.dictionary", "true", "false"},
    {"parquet.bloom.filter.enabled", "false", "true"},
    {"parquet.block.size", "1", "1048576"},
    {"spark.sql.parquet.writeLegacyFormat", "false", "false", "true"},
    {"spark.sql.parquet.outputTimestampType", "INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"},
    {"spark.sql.parquet.compression.codec", "snappy", "gzip", "zstd", "lz4", "uncompressed"},
    {"spark.sql.orc.compression.codec", "snappy", "zlib", "zstd", "none"},
    {"spark.sql.avro.compression.codec", "snappy", "deflate", "uncompressed"},
  };

  private final Trial trial = new Trial();
  private final Lake lake = trial.lake();
  private final List<RandomColumn> columns = new ArrayList<>();
  private Random random;

  static IntStream seeds() {
    int first = Integer.getInteger("calve.files.firstSeed", 0);
    return IntStream.range(first, first + Integer.getInteger("calve.files.seeds", 10));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void tableEqualsItsFiles(int seed) {
    random = new Random(new SplittableRandom(seed).nextLong());
    for (int i = 2 + random.nextInt(4); i > 0; i--) {
      columns.add(RandomColumn.of("c" + i, random));
    }
    RandomColumn key = pick(random, columns);
    String transform = key.transforms().isEmpty() ? "" : pick(random, key.transforms());
    trial.into(
        "id bigint, " + each(c -> c.name() + " " + c.tableType()),
        transform.isEmpty() ? "" : "PARTITIONED BY (" + transform.formatted(key.name()) + ")");

    List<String> files = new ArrayList<>();
    for (int i = 1 + random.nextInt(3); i > 0; i--) {
      files.add(writeFile(i, key, transform.equals("%s")));
    }
    var result = trial.rewrite();
    assertThat(
            result.<Long>getAs("added_files_count") + result.<Long>getAs("rewritten_files_count"))
        .isEqualTo(files.size());

    var expected =
        lake.spark()
            .sql(
                "SELECT id, %s FROM (%s)"
                    .formatted(
                        each(c -> "CAST(%1$s AS %2$s) %1$s".formatted(c.name(), c.tableType())),
                        String.join(" UNION ALL ", files)));
    lake.spark()
        .createDataFrame(expected.collectAsList(), expected.schema())
        .createOrReplaceTempView("expected");
    compare("SELECT CAST(struct(*) AS STRING) FROM @");
    columns.stream().filter(RandomColumn::isPrimitive).forEach(this::compareColumn);
    for (RandomColumn column : columns) {
      if (column.fileType().startsWith("struct")) {
        String test = pick(random, List.of(".a IS NULL", ".b IS NULL", ".b = 1", " IS NOT NULL"));
        compare("SELECT id FROM @ WHERE " + column.name() + test);
      }
    }
  }

  private void compareColumn(RandomColumn column) {
    // One aggregate that manifests cannot answer would make Spark read the files for all.
    compare(
        "SELECT CAST(%s(%s) AS STRING) FROM @"
            .formatted(pick(random, List.of("min", "max", "count")), column.name()));
    String value = "CAST(" + column.literal(random) + " AS " + column.tableType() + ")";
    String test =
        pick(
            random,
            List.of("= #", "= #", "< #", "<= #", "> #", ">= #", "<> #", "IS NULL", "IS NOT NULL"));
    compare(
        "SELECT id, CAST(%1$s AS STRING) FROM @ WHERE %1$s %2$s"
            .formatted(column.name(), test.replace("#", value)));
  }

  private void compare(String query) {
    List<String> expected = lake.rows(query.replace("@", "expected"));
    trial.withBothReaders(
        () ->
            assertThat(lake.rows(query.replace("@", "${ns}.t")))
                .as("%s over %s", query, columns)
                .isEqualTo(expected));
  }

  /** Writes a file, and returns a query for its rows. */
  private String writeFile(int number, RandomColumn key, boolean identity) {
    boolean onePartition = random.nextInt(3) > 0;
    String keyValue = key.literal(random);
    String values =
        IntStream.range(0, 1 + random.nextInt(5))
            .mapToObj(
                i -> "(" + each(c -> c == key && onePartition ? keyValue : c.literal(random)) + ")")
            .collect(joining(", "));
    // Enough copies of each row for dictionaries and for several row groups.
    String rows =
        "SELECT %d + id AS id, %2$s FROM range(0, %3$d, 1, 1), VALUES %4$s AS v(%2$s)"
            .formatted(
                number * 1000, each(RandomColumn::name), pick(random, List.of(1, 120)), values);
    String folder = "";
    if (identity && onePartition && random.nextBoolean()) {
      String text = lake.one("SELECT CAST(" + keyValue + " AS STRING)").getString(0);
      folder =
          key.name() + "=" + (text == null ? "__HIVE_DEFAULT_PARTITION__" : escape(text)) + "/";
    }
    List<String> stored = new ArrayList<>(List.of("id"));
    for (RandomColumn column : columns) {
      if (column != key || folder.isEmpty()) {
        stored.add(
            random.nextInt(5) == 0
                ? column.name() + " " + column.name().toUpperCase(Locale.ROOT)
                : column.name());
      }
    }
    Collections.shuffle(stored, random);
    OtherFiles.spark(
        trial.file(
            folder + number + "." + pick(random, List.of("parquet", "parquet", "orc", "avro"))),
        "SELECT " + String.join(", ", stored) + " FROM (" + rows + ")",
        Stream.of(WRITER_SETTINGS)
            .flatMap(
                setting -> Stream.of(setting[0], setting[1 + random.nextInt(setting.length - 1)]))
            .toArray(String[]::new));
    return rows;
  }

  private static String escape(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }

  private String each(Function<RandomColumn, String> text) {
    return columns.stream().map(text).collect(joining(", "));
  }
}
