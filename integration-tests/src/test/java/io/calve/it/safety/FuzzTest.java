package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.catalog.Catalogs;
import io.calve.format.FolderValue;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import io.calve.ledger.KnownFiles;
import io.calve.ledger.Ledger;
import io.calve.ledger.PathKeys;
import io.calve.spark.CalveExtensions;
import io.calve.text.Durations;
import io.calve.work.Threads;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.execution.SparkSqlParser;
import org.junit.jupiter.api.Test;

/** Whatever Calve parses gives a result or a coded error. */
class FuzzTest {
  private static final List<String> SQL_WORDS =
      words("CALL system . => ? :name /* */ -- map( array( INTERVAL NULL r' x'0 ${a} -> CAST(");
  private static final List<String> DURATIONS =
      List.of("7d", "7 days", "1h 30m", "P7D", "PT1.5S", "P2W", "interval '36' hours", "0.5 w");
  private static final List<String> DURATION_WORDS = words("d h ms weeks P T W S . 1 month , 0");

  private final Fuzzer fuzzer = new Fuzzer();
  private final List<String> passedOn = new ArrayList<>();

  @Test
  void aCallIsParsedOrRefusedOrPassedOnUnchanged() {
    ParserInterface parser = parser();
    fuzzer.run(
        "CALL",
        3000,
        List.of(
            "CALL system.snapshot_table('prod.t', table => 'test.c', properties => map('a', 'b'));",
            "/* nightly */ call `lake`.SYSTEM.`register_files`(?, array('a', \"b\"), force => ?)",
            "CALL system.expire_by_policy(:t, map('max-age', INTERVAL 7 DAYS)) -- daily",
            "CALL system.calve_help()"),
        SQL_WORDS,
        text -> {
          parse(parser, text);
          assertThat(passedOn).isIn(List.of(), List.of(text));
        });
  }

  @Test
  void textThatIsNoCallOfCalveReachesSparkUnchanged() {
    ParserInterface parser = parser();
    List<String> names = Procedures.all().stream().map(Procedure::name).toList();
    List<String> samples =
        List.of(
            "CALL system.snapshot('db.t', 'db.c')",
            "CALL system.expire_snapshots(table => 'db.t', retain_last => 1)",
            "SELECT call, 'é😀' FROM t WHERE id = ? /* open",
            "ALTER TABLE t CREATE TAG `call` RETAIN 7 DAYS");
    Trials trials = new Trials("fuzz, other statements");
    for (int count = 0; count < 3000 * Fuzzer.SCALE; count++) {
      String other = fuzzer.mangle(samples, SQL_WORDS);
      String name = fuzzer.any(names);
      String text =
          fuzzer.any(
              List.of(
                  other,
                  "-- CALL system." + name + "()\n" + other,
                  "SELECT 'CALL system." + name + "()', " + other,
                  "CALL system." + name + "_2(" + other,
                  "CALL other." + name + "(" + other));
      trials.run(
          text,
          () -> {
            parse(parser, text);
            assertThat(passedOn).containsExactly(text);
          });
    }
    trials.assertAllPassed();
  }

  @Test
  void aDurationIsReadOrRefused() {
    fuzzer.run(
        "durations",
        20_000,
        DURATIONS,
        DURATION_WORDS,
        text -> {
          Duration duration = Durations.parse("max-age", text);
          assertThat(duration.isNegative()).isFalse();
          assertThat(Durations.parse("max-age", Durations.format(duration)).toMillis())
              .isEqualTo(duration.toMillis());
        });
  }

  @Test
  void aPolicyIsUsedOrRefused() {
    World world = World.fresh(World.Kind.JDBC);
    Writer.create(world, "prod.t", 2).append(1);
    fuzzer.run(
        "policies",
        1000,
        words(
            "max-age=7d min-snapshots=3 keep-daily=7 keep-weekly=4 keep-monthly=12 keep-yearly=2"
                + " time-zone=UTC+01 writer-grace=P1D staged-max-age=30d orphan-min-age=3d"
                + " compact-deletes-above=20%"),
        words("9 99999 2147483647 . % d w NaN"),
        text -> {
          String[] setting = (text + "=").split("=", -1);
          call(
              world,
              "expire_by_policy",
              Map.of("table", "prod.t", "policy", Map.of(setting[0], setting[1]), "dry_run", true));
        });
  }

  @Test
  void aPartitionSpecIsUsedOrRefused() {
    World world = World.fresh(World.Kind.JDBC);
    String file = FaultyFileSystem.location(Landing.file(world, "a.parquet", 10));
    String schema = "id bigint, p string, ts timestamp, s struct<at: timestamp>, l array<int>";
    fuzzer.run(
        "partition specs",
        1000,
        List.of("p", "bucket(16, id), `p`", "(days(ts), truncate(p, 2) AS short)", "hours(s.at)"),
        words("id p ts s . bucket( truncate( years( as , 2147483647 id_bucket ts_day l"),
        text ->
            call(
                world,
                "register_files",
                Map.of(
                    "table",
                    "prod.t",
                    "source",
                    file,
                    "schema",
                    schema,
                    "partitioned_by",
                    text,
                    "dry_run",
                    true)));
  }

  @Test
  void aPartitionFolderIsUsedOrRefused() {
    World world = World.fresh(World.Kind.JDBC);
    World.Image empty = world.save();
    String source = FaultyFileSystem.location(world.landing());
    byte[] content = Disk.read(Landing.file(world, "a.parquet", 10));
    fuzzer.run(
        "partition folders",
        150,
        words("p=even day=2026-12-24 n=00501 at=2026-12-24%2018%3A00 k=__HIVE_DEFAULT_PARTITION__"),
        words("= %2F %2E%2E %3D %C3 %25 id p . _"),
        text -> {
          world.restore(empty);
          Disk.write(world.landing().resolve(folderName(text)).resolve("a.parquet"), content);
          Row added =
              call(world, "register_files", Map.of("table", "prod.t", "source", source)).get(0);
          assertThat(added.getLong(0)).as("files").isIn(0L, 1L);
          assertThat(added.getLong(1)).as("records").isEqualTo(added.getLong(0));
        });
  }

  @Test
  void aFolderValueIsReadOrNull() {
    Trials trials = new Trials("fuzz, folder values");
    List<String> samples =
        List.of("2026-12-24", "2026-12-24 18:00:00.5+0100", "-12.34", "1e10", "true", "NaN", "7");
    List<String> types =
        words("boolean int long float double date timestamp timestamptz uuid decimal(9,2) binary");
    for (int count = 0; count < 20_000 * Fuzzer.SCALE; count++) {
      String text = fuzzer.mangle(samples, words(": . e E T Z + 99999 -"));
      var type = Types.fromPrimitiveString(fuzzer.any(types));
      trials.run(
          text + " as " + type,
          () -> {
            Object value = FolderValue.parse(type, text, ZoneOffset.UTC);
            assertThat(value == null || type.typeId().javaClass().isInstance(value)).isTrue();
          });
    }
    trials.assertAllPassed();
  }

  @Test
  void aMangledLedgerIsRefusedOrStillKnowsItsFiles() {
    World world = World.fresh(World.Kind.JDBC);
    Scenario.compactedRegistration(world);
    TableMetadata table = world.table("prod.t").operations().current();
    FileIO io = world.table("prod.t").io();
    Path file = Lake.local(Ledger.files(table).get(0));
    byte[] whole = Disk.read(file);
    String key = PathKeys.of(io).key(FaultyFileSystem.location(world.landing()) + "/a.parquet");
    String pointer = table.properties().get(Ledger.PROPERTY);
    fuzzer.run(
        "ledgers",
        1500,
        List.of(pointer),
        words("\"segments\" : [] {} 0 1 \" true"),
        text -> {
          boolean inFile = !text.equals(pointer) && fuzzer.random().nextBoolean();
          Disk.write(file, inFile ? fuzzer.mangle(whole) : whole);
          TableMetadata altered =
              TableMetadata.buildFrom(table)
                  .setProperties(Map.of(Ledger.PROPERTY, inFile ? pointer : text))
                  .build();
          KnownFiles known = Ledger.open(io, altered, Threads.DEFAULT, () -> null).everHeld("main");
          assertThat(known.finder(io).find(key)).as("the registered file").isNotNull();
        });
  }

  /** As much of the text as a file system can hold as the name of a subfolder. */
  private static String folderName(String text) {
    byte[] bytes = StringUtils.left(text, 60).replace('\0', '0').getBytes(StandardCharsets.UTF_8);
    return new String(bytes, StandardCharsets.UTF_8).replaceFirst("^\\.*$", "x");
  }

  /** Goes around Spark's parser and analyzer, which take most of a small call's time. */
  private static List<Row> call(World world, String procedure, Map<String, Object> arguments) {
    return Procedures.find(List.of("system", procedure))
        .orElseThrow()
        .call(Catalogs.of(world.spark(), null), arguments);
  }

  private void parse(ParserInterface parser, String text) {
    passedOn.clear();
    try {
      parser.parsePlan(text);
    } catch (ParseException e) {
      throw new AssertionError("Spark's own error came through", e);
    }
  }

  /** Calve's parser around Spark's, which records each statement instead of parsing it. */
  private ParserInterface parser() {
    ParserInterface spark = new SparkSqlParser();
    Object recorder =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {ParserInterface.class},
            (self, method, arguments) -> {
              if (method.getName().equals("parsePlan")) {
                passedOn.add((String) arguments[0]);
                return new OneRowRelation();
              }
              try {
                return method.invoke(spark, arguments);
              } catch (InvocationTargetException e) {
                throw e.getCause();
              }
            });
    SparkSessionExtensions extensions = new SparkSessionExtensions();
    new CalveExtensions().apply(extensions);
    return extensions.buildParser(SharedSpark.plain(), (ParserInterface) recorder);
  }

  private static List<String> words(String text) {
    return List.of(text.split(" "));
  }
}
