package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.it.support.StoredBytes;
import io.calve.it.support.Sweep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.function.Failable;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Beside a writer that wins race after race, a further attempt does not read the table again. */
class BusyTableTest {
  private static final int LOST_RACES = 4;

  private final AtomicInteger appended = new AtomicInteger();
  private final AtomicBoolean isAppending = new AtomicBoolean();

  @AfterEach
  void reset() {
    Hooks.reset();
  }

  @ParameterizedTest(name = "format {0}, {1}")
  @MethodSource
  void aFurtherAttemptOpensNoOldManifest(
      int format, String call, String table, String oldRows, boolean keepsNewRows) {
    assertThat(oldManifestsOpened(format, call, table, LOST_RACES, oldRows, keepsNewRows))
        .isEqualTo(oldManifestsOpened(format, call, table, 1, oldRows, keepsNewRows));
  }

  @Sweep
  @ParameterizedTest(name = "format {0}, {1}")
  @MethodSource
  void norDoesItInTheOtherFormats(
      int format, String call, String table, String oldRows, boolean keepsNewRows) {
    aFurtherAttemptOpensNoOldManifest(format, call, table, oldRows, keepsNewRows);
  }

  static Stream<Arguments> aFurtherAttemptOpensNoOldManifest() {
    return calls(2);
  }

  static Stream<Arguments> norDoesItInTheOtherFormats() {
    return Stream.concat(calls(1), calls(3));
  }

  private static Stream<Arguments> calls(int format) {
    return Stream.of(
        Arguments.of(format, "erase_rows('${ns}.t', 'id = 4')", "t", "1 2 3", true),
        Arguments.of(format, "publish_snapshot_table('${ns}.c')", "t", "1 2 4 5", true),
        Arguments.of(format, "unregister_files('${ns}.t', '${dir}/in')", "t", "3 4", true),
        Arguments.of(format, "repair_table('${ns}.t', drop_lost => true)", "t", "1 2 3", true),
        Arguments.of(format, "detach_snapshot_table('${ns}.c')", "c", "1 2 4 5", true),
        Arguments.of(format, "restore_table('${ns}.c', '${ns}.t')", "t", "1 2 4 5", false));
  }

  @ParameterizedTest
  @CsvSource({"JDBC, .metadata.json", "REST, .avro"})
  void anErasureTakesTheMatchingRowsThatTheWriterAdds(CatalogKind kind, String written) {
    Lake lake = Hooks.lake(kind);
    lake.sql(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'b'), (2, 'a-gone.test') AS v(id, email)");
    Hooks.beforeWrite(
        written,
        1000,
        () ->
            appending(
                LOST_RACES,
                number ->
                    lake.sql(
                        "INSERT INTO ${ns}.t VALUES (%d, '%s')"
                            .formatted(100 + number, number == 2 ? "a-gone.test" : "b"))));

    Row result = lake.one("CALL system.erase_rows('${ns}.t', 'email = \"a-gone.test\"')");

    Hooks.reset();
    assertThat(result.<String>getAs("status")).isEqualTo("erased");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "101", "103", "104");
    assertThat(lake.rows("SELECT id FROM ${ns}.t.changes"))
        .containsExactly("1", "101", "103", "104");
    assertThat(StoredBytes.holding(lake.folderOf("t"), "a-gone.test")).isEmpty();
  }

  @EverySparkLine
  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void oldRowsGoBesideAWriterWhoseFilesHaveNoBounds(String mode) {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.run(
        "CREATE TABLE ${ns}.t (id int, ts timestamp) USING iceberg PARTITIONED BY (bucket(1, id)) TBLPROPERTIES ('write.delete.mode' = '"
            + mode
            + "', 'write.metadata.metrics.default' = 'none', 'retention.row-max-age' = '100d', 'retention.row-time-column' = 'ts')",
        "INSERT INTO ${ns}.t VALUES (1, TIMESTAMP '2020-01-01'), (2, current_timestamp()), (3, NULL)");
    Hooks.beforeWrite(
        ".metadata.json",
        1000,
        () ->
            appending(
                2,
                number ->
                    lake.sql(
                        "INSERT INTO ${ns}.t VALUES ("
                            + (100 + number)
                            + ", current_timestamp())")));
    Set<String> written = ConcurrentHashMap.newKeySet();
    Hooks.beforeWrite(".parquet", 1000, () -> written.add(isAppending.get() ? "" : Hooks.path()));

    lake.sql("CALL system.expire_by_policy('${ns}.t')");

    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("101", "102", "2", "3");
    assertThat(written).filteredOn(path -> !path.isEmpty()).hasSize(1);
    assertThat(lake.table("t").properties()).doesNotContainKey("write.delete.isolation-level");
  }

  /** The append has read the table before the call's commit, and opens its manifests after that. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "erase_rows('${ns}.c', 'id = 1') | 101 2",
        "detach_snapshot_table('${ns}.c') | 1 101 2"
      })
  void anAppendThatIsCommittingStillFindsItsManifests(String call, String rows) throws Exception {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(1, 3, 1, 1)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    CompletableFuture<Snapshot> head = new CompletableFuture<>();
    IntConsumer slowAppend =
        number -> {
          lake.sql("INSERT INTO ${ns}.c VALUES (101)");
          head.complete(lake.table("c").currentSnapshot());
          Failable.run(() -> Thread.sleep(2000));
        };
    Hooks.beforeWrite(
        ".metadata.json", 1000, () -> appending(Hooks.path().contains("/c/") ? 1 : 0, slowAppend));
    CompletableFuture<List<Row>> running =
        CompletableFuture.supplyAsync(() -> lake.sql("CALL system." + call));

    Snapshot replaced = head.get(1, TimeUnit.MINUTES);
    while (!running.isDone() && lake.table("c").snapshot(replaced.snapshotId()) != null) {
      Thread.sleep(20);
    }
    Thread.sleep(300);

    assertThat(Lake.local(replaced.manifestListLocation())).exists();
    running.join();
    assertThat(Lake.local(replaced.manifestListLocation())).doesNotExist();
    assertThat(String.join(" ", lake.rows("SELECT id FROM ${ns}.c"))).isEqualTo(rows);
  }

  @Test
  void aLargeLoadWritesItsLedgerOnceAndStillLearnsOfTheWritersFiles() throws IOException {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.sql("CREATE TABLE ${ns}.t USING iceberg AS SELECT 0L AS id");
    Path first = Lake.local(lake.rows("SELECT file_path FROM ${ns}.t.files").get(0));
    Path in = Files.createDirectories(lake.dir().resolve("in"));
    for (int file = 0; file < 20_001; file++) {
      Files.createLink(in.resolve(file + ".parquet"), first);
    }
    Path other =
        Files.copy(
            first, Files.createDirectories(lake.dir().resolve("other")).resolve("a.parquet"));
    DataFile rivals =
        DataFiles.builder(PartitionSpec.unpartitioned())
            .withPath("file:" + other)
            .withFileSizeInBytes(Files.size(other))
            .withRecordCount(1)
            .build();
    AtomicInteger ledgers = new AtomicInteger();
    Hooks.beforeWrite(".ledger", 1000, ledgers::incrementAndGet);
    Hooks.beforeWrite(
        ".metadata.json",
        1000,
        () -> appending(1, number -> lake.table("t").newFastAppend().appendFile(rivals).commit()));
    String load = "CALL system.register_files('${ns}.t', array('${dir}/in'%s))";

    assertThat(lake.one(load.formatted("")).<Long>getAs("added_files_count")).isEqualTo(20_001);

    assertThat(List.of(appended.get(), ledgers.get())).containsExactly(1, 1);
    assertThat(lake.one(load.formatted(", '${dir}/other'")).<Long>getAs("already_registered_count"))
        .isEqualTo(20_002);
    assertThat(lake.rows("SELECT count(*) FROM ${ns}.t")).containsExactly("20003");
  }

  private int oldManifestsOpened(
      int format, String call, String table, int races, String oldRows, boolean keepsNewRows) {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    lake.spark().range(1, 3, 1, 1).write().parquet(lake.dir().resolve("in").toString());
    lake.run(
        "CREATE TABLE ${ns}.t (id bigint) USING iceberg TBLPROPERTIES ('format-version' = '%d', 'commit.retry.min-wait-ms' = '1')"
            .formatted(format),
        "CALL system.register_files('${ns}.t', '${dir}/in')",
        "INSERT INTO ${ns}.t SELECT * FROM range(3, 5, 1, %d)"
            .formatted(call.startsWith("repair") ? 2 : 1));
    if (call.startsWith("repair")) {
      Lake.local(lake.rows("SELECT _file FROM ${ns}.t WHERE id = 4").get(0)).toFile().delete();
    }
    if (call.contains(".c'")) {
      lake.run(
          "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
          "UPDATE ${ns}.c SET id = 5 WHERE id = 3");
    }
    AtomicInteger opened = new AtomicInteger();
    for (String manifest : lake.rows("SELECT path FROM ${ns}." + table + ".manifests")) {
      Hooks.beforeRead(manifest, 1000, () -> opened.addAndGet(isAppending.get() ? 0 : 1));
    }
    appended.set(0);
    Hooks.beforeWrite(
        ".metadata.json",
        1000,
        () ->
            appending(
                Hooks.path().contains("/" + table + "/") ? races : 0,
                number -> write(lake, table, 100 + number)));

    lake.sql("CALL system." + call);

    Hooks.reset();
    assertThat(appended).hasValue(races);
    String rows = "SELECT id FROM ${ns}." + table;
    assertThat(String.join(" ", lake.rows(rows + " WHERE id < 100"))).isEqualTo(oldRows);
    assertThat(lake.rows(rows + " WHERE id > 100"))
        .hasSize(keepsNewRows ? races : 0)
        .doesNotHaveDuplicates();
    lake.sql("INSERT INTO ${ns}." + table + " VALUES (0)");
    if (format == 3) {
      assertThat(lake.rows("SELECT _row_id FROM ${ns}." + table)).doesNotHaveDuplicates();
    }
    assertThat(lake.table(table).snapshots()).extracting(Snapshot::sequenceNumber).isSorted();
    assertThat(
            lake.one("CALL system.verify_table('${ns}." + table + "')")
                .<Long>getAs("damaged_files_count"))
        .isZero();
    return opened.get();
  }

  /** Every other row comes through register_files, which also changes the ledger. */
  private static void write(Lake lake, String table, int id) {
    if (id % 2 == 1) {
      lake.sql("INSERT INTO ${ns}.%s VALUES (%d)".formatted(table, id));
    } else {
      lake.spark()
          .range(id, id + 1, 1, 1)
          .write()
          .parquet(lake.dir().resolve("in" + id).toString());
      lake.sql("CALL system.register_files('${ns}.%s', '${dir}/in%d')".formatted(table, id));
    }
  }

  private void appending(int most, IntConsumer append) {
    if (appended.get() < most && isAppending.compareAndSet(false, true)) {
      append.accept(appended.incrementAndGet());
      isAppending.set(false);
    }
  }
}
