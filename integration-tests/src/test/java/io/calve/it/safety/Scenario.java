package io.calve.it.safety;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;

/**
 * A call that changes something, and the state that it starts from.
 *
 * @param rows the ids in each table after the call, and the positions of any streaming writers
 * @param refusalsOnceDone the codes with which a second call may say that nothing is left to do
 */
record Scenario(
    String name, Consumer<World> setUp, String call, String rows, Set<String> refusalsOnceDone) {
  static final String COPY = "snapshot_table('prod.t', 'test.c')";
  static final String REGISTER = "register_files('prod.t', '${landing}')";
  static final String EXPIRE = expire("prod.t");

  /** The positions after {@link #streamedInto}. */
  static final String POSITIONS = "{QUERY_A=1, QUERY_B=2, FLINK=3}";

  private static final Set<String> NONE = Set.of();
  private static final Set<String> EXISTS = Set.of("CALVE_TABLE_EXISTS");
  private static final Set<String> GONE = Set.of("CALVE_TABLE_NOT_FOUND");

  /** Expires all that can go. */
  static String expire(String table) {
    return "expire_by_policy('%s', map('max-age', '0s'), force => true)".formatted(table);
  }

  static List<Scenario> all() {
    return Stream.of(
            BackupTrials.scenarios(),
            PublishTrials.scenarios(),
            copies(),
            registers(),
            expiries(),
            Erasures.scenarios(),
            RetentionTrials.scenarios())
        .flatMap(List::stream)
        .toList();
  }

  private static List<Scenario> copies() {
    return List.of(
        new Scenario("copy", Scenario::source, COPY, "prod.t=[1, 10] test.c=[1, 10]", EXISTS),
        new Scenario(
            "copy a namespace",
            world -> {
              Writer.create(world, "prod.t", 1).append(1);
              Writer.create(world, "prod.u", 3);
            },
            "snapshot_table('prod.*', 'test.*', if_exists => 'skip')",
            "prod.t=[1] prod.u=[] test.t=[1] test.u=[]",
            NONE),
        new Scenario(
            "copy a Spark table",
            Scenario::sparkTable,
            "snapshot_table('spark_catalog.default.landed', 'test.c')",
            "test.c=[11]",
            EXISTS),
        new Scenario(
            "replace a copy",
            Scenario::divergedCopy,
            "snapshot_table('prod.t', 'test.c', if_exists => 'replace')",
            "prod.t=[30] test.c=[30]",
            NONE),
        new Scenario(
            "copy with its own files",
            Scenario::source,
            "snapshot_table('prod.t', 'test.c', copy_files => true)",
            "prod.t=[1, 10] test.c=[1, 10]",
            EXISTS),
        new Scenario(
            "replace a copy with its own files",
            world -> {
              Writer.create(world, "prod.t", 2).append(1);
              world.run("snapshot_table('prod.t', 'test.c', copy_files => true)");
              new Writer(world, "test.c").append(20);
              new Writer(world, "prod.t").append(30);
            },
            "snapshot_table('prod.t', 'test.c', if_exists => 'replace')",
            "prod.t=[1, 30] test.c=[1, 30]",
            NONE),
        new Scenario(
            "detach",
            Scenario::copyWithStreams,
            "detach_snapshot_table('test.c')",
            "prod.t=[30]{FLINK=3} test.c=[1, 20, 22]{QUERY_A=1, QUERY_B=2}",
            Set.of("CALVE_NOT_A_COPY")),
        new Scenario(
            "drop", Scenario::divergedCopy, "drop_snapshot_table('test.c')", "prod.t=[30]", GONE),
        new Scenario(
            "release a pin",
            Scenario::purgedCopy,
            "release_snapshot_pin('prod.t', '${pin}')",
            "prod.t=[1, 10]",
            Set.of("CALVE_PIN_NOT_FOUND")));
  }

  private static List<Scenario> registers() {
    return ListUtils.union(LoadTrials.scenarios(), firstLoads());
  }

  private static List<Scenario> firstLoads() {
    return List.of(
        new Scenario(
            "register a new table",
            Scenario::land,
            "register_files('prod.t', '${landing}', partitioned_by => 'p')",
            "prod.t=[10, 11]",
            NONE),
        new Scenario(
            "register again",
            Scenario::compactedRegistration,
            REGISTER,
            "prod.t=[1, 10, 11]",
            NONE),
        new Scenario(
            "register with a rewrite",
            world -> {
              Writer.create(world, "prod.t", 3).append(1);
              Landing.file(world, "mixed.parquet", 10, 11);
            },
            "register_files('prod.t', '${landing}', on_incompatible => 'rewrite')",
            "prod.t=[1, 10, 11]",
            NONE));
  }

  private static List<Scenario> expiries() {
    return List.of(
        new Scenario("expire", Scenario::history, EXPIRE, "prod.t=[4, 5]", NONE),
        new Scenario(
            "expire a copy",
            Scenario::rewrittenCopy,
            expire("test.c"),
            "prod.t=[30] test.c=[21]",
            NONE),
        new Scenario(
            "expire a due copy", Scenario::dueCopy, expire("test.c"), "prod.t=[1, 10]", GONE),
        new Scenario(
            "expire with orphans",
            Scenario::orphans,
            "expire_by_policy('prod.t', remove_orphans => true)",
            "prod.t=[1, 10]",
            NONE));
  }

  /** Three writers have each added a row, so that one summary cannot hold all their positions. */
  static Writer streamedInto(Writer table) {
    return table.stream(StreamingWriter.QUERY_A, 1, 1).stream(StreamingWriter.QUERY_B, 2, 2).stream(
        StreamingWriter.FLINK, 3, 3);
  }

  /** The tag {@code earlier} has the rows 1 to 3, and a partition column that was widened since. */
  static void widenedPartition(World world) {
    Writer writer = Writer.create(world, "prod.t", 2);
    BaseTable table = writer.table();
    table.updateSchema().addColumn(Writer.SHELF, Types.IntegerType.get()).commit();
    table.updateSpec().addField(Writer.SHELF).commit();
    writer.append(1, 2, 3);
    table.manageSnapshots().createTag("earlier", writer.snapshotId()).commit();
    table.updateSchema().updateColumn(Writer.SHELF, Types.LongType.get()).commit();
    writer.append(4);
  }

  /** A table with a registered file, a file of its own and a delete file. */
  static Writer source(World world) {
    Writer.create(world, "prod.t", 2).append(1, 3);
    Landing.file(world, "a.parquet", 10);
    world.run(REGISTER);
    return new Writer(world, "prod.t").deleteByPosition(3);
  }

  /** Only the pin keeps the shared files, and only the copy's history names some of them. */
  static void divergedCopy(World world) {
    Writer source = source(world);
    world.run(COPY);
    new Writer(world, "test.c").deletePartition("even").append(20);
    source.table().refresh();
    source.overwrite(30);
  }

  /** Old snapshots with files of their own, one of them registered and so not owned. */
  static Writer history(World world) {
    return source(world).overwrite(4).append(5);
  }

  static void land(World world) {
    Landing.file(world, "a.parquet", 10);
    Landing.file(world, "sub/b.parquet", 11);
  }

  /** Only the ledger still knows that the first file was registered. */
  static void compactedRegistration(World world) {
    source(world).compact();
    world.run(EXPIRE);
    Landing.file(world, "b.parquet", 11);
  }

  /** Like {@link #divergedCopy}, with two writers on the copy and another on its source. */
  private static void copyWithStreams(World world) {
    source(world).stream(StreamingWriter.FLINK, 3);
    world.run(COPY);
    new Writer(world, "test.c")
        .deletePartition("even").stream(StreamingWriter.QUERY_A, 1, 20).stream(
            StreamingWriter.QUERY_B, 2, 22);
    new Writer(world, "prod.t").overwrite(30);
  }

  private static void rewrittenCopy(World world) {
    divergedCopy(world);
    new Writer(world, "test.c").overwrite(21);
  }

  private static void sparkTable(World world) {
    land(world);
    world.sql("DROP TABLE IF EXISTS spark_catalog.default.landed");
    world.sql(
        "CREATE TABLE spark_catalog.default.landed (id BIGINT, p STRING) USING parquet"
            + " LOCATION '${landing}/sub'");
  }

  private static void purgedCopy(World world) {
    source(world);
    world.run(COPY);
    world.catalog().dropTable(TableIdentifier.parse("test.c"), true);
    new Disk(world.warehouse().resolve("test")).restore(Map.of());
  }

  private static void dueCopy(World world) {
    source(world);
    world.run("snapshot_table('prod.t', 'test.c', expires_in => '1ms')");
    new Writer(world, "test.c").append(20);
  }

  private static void orphans(World world) {
    source(world);
    Disk.write(world.warehouse().resolve("prod/t/data/orphan.avro"), new byte[1]);
    Disk.write(world.warehouse().resolve("prod/t/metadata/orphan.avro"), new byte[1]);
    world.disk().age();
  }
}
