package io.calve.it.register;

import static io.calve.it.register.Landing.assertCounts;
import static io.calve.it.register.Landing.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.work.Threads;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RivalsTest {
  @AfterEach
  void reset() {
    Hooks.reset();
  }

  @ParameterizedTest
  @CsvSource({
    "JDBC, 2, false, main, main",
    "JDBC, 1, true, x, y",
    "REST, 2, true, main, main",
    "REST, 2, true, x, y",
    "REST, 2, false, x, y",
    "REST, 2, false, main, y",
    "REST, 2, false, x, main",
    "REST, 1, true, x, y",
    "REST, 1, true, main, y",
    "REST, 1, true, x, main",
  })
  void ofTwoCallsAtOnceOnlyOneAddsAFile(
      CatalogKind kind, int format, boolean hasRows, String branch, String rivalBranch) {
    Landing in = new Landing(Hooks.lake(kind));
    in.withTable("TBLPROPERTIES ('format-version'='" + format + "')");
    if (hasRows) {
      in.file("0.parquet", 0);
      in.register();
    }
    in.file("a.parquet", 1);
    in.file("b.parquet", 2);
    Hooks.justBeforeCommit(() -> in.registerOnly("a.parquet", "branch => '" + rivalBranch + "'"));

    assertCounts(in.register("branch => '" + branch + "'", "retry_count => 1"), "added=1");

    assertCounts(in.register(), "added=0 already_registered=" + (hasRows ? 3 : 2));
    assertThat(in.lake().table("t").snapshots()).hasSize(hasRows ? 3 : 2);
    assertThat(in.lake().table("t").history()).allMatch(entry -> isOnMain(in, entry.snapshotId()));
    assertThat(in.ids("VERSION AS OF '" + branch + "'")).contains(2L).doesNotHaveDuplicates();
    Leftovers.assertNone(in.lake());
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST"})
  void ofTwoCallsThatCreateATableTheLoserAddsTheRest(CatalogKind kind) {
    Landing in = new Landing(Hooks.lake(kind));
    in.file("a.parquet", 1);
    in.file("b.parquet", 2);
    Hooks.justBeforeCommit(() -> in.registerOnly("a.parquet"));

    assertCounts(in.register(), "added=1 already_registered=1");

    assertThat(in.ids()).containsExactly(1L, 2L);
    Leftovers.assertNone(in.lake());
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST"})
  void anUnrelatedWriterCostsAnAttemptButNoSecondReading(CatalogKind kind) {
    Landing in = new Landing(Hooks.lake(kind)).withTable("");
    in.file("a.parquet", 1);
    AtomicInteger reads = new AtomicInteger();
    Runnable writer = () -> in.lake().table("t").newFastAppend().commit();

    Hooks.justBeforeCommit(writer);
    in.lake().refused(call("retry_count => 0"), "CALVE_COMMIT_CONFLICT", "retry_count");
    Leftovers.assertNone(in.lake());
    Hooks.beforeWrite(".ledger", 2, writer);
    Hooks.beforeRead("a.parquet", 9, reads::incrementAndGet);
    in.register("retry_count => 2");

    assertThat(reads).hasValue(1);
    assertThat(in.ids()).containsExactly(1L);
    Leftovers.assertNone(in.lake());
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "REST"})
  void filesAreCheckedAgainAfterTheTableChangesShape(CatalogKind kind) {
    Landing in = new Landing(Hooks.lake(kind)).withTable("");
    Lake lake = in.lake();
    in.file("a.parquet", 1);
    Hooks.beforeRead("a.parquet", 1, () -> lake.table("t").updateSpec().addField("name").commit());
    in.register();
    assertThat(lake.rows("SELECT partition.name FROM ${ns}.t.files")).containsExactly("n1");

    in.file("b.parquet", 2);
    Hooks.beforeRead(
        "b.parquet",
        1,
        () ->
            lake.table("t")
                .updateSchema()
                .allowIncompatibleChanges()
                .addRequiredColumn("qty", Types.IntegerType.get())
                .commit());
    lake.refused(call(), "CALVE_INCOMPATIBLE_FILES", "qty");
    Leftovers.assertNone(lake);
  }

  @Test
  void aLedgerThatARivalHasJustReplacedIsNotLost() {
    Landing in = new Landing(Hooks.lake(CatalogKind.JDBC));
    in.file("a.parquet", 1);
    in.register();
    in.file("b.parquet", 2);
    in.file("c.parquet", 3);
    Hooks.beforeRead(".ledger", 1, () -> in.registerOnly("b.parquet"));

    assertCounts(in.register(), "added=1 already_registered=2");
    assertThat(in.ids()).containsExactly(1L, 2L, 3L);
  }

  @Test
  void addFilesAtTheLastMomentIsNoticed() {
    Landing in = new Landing(Hooks.lake(CatalogKind.JDBC)).withTable("");
    in.file("a.parquet", 1);
    Hooks.justBeforeCommit(
        () ->
            in.lake().sql("CALL ${catalog}.system.add_files('${ns}.t', '`parquet`.`${dir}/in`')"));

    assertCounts(in.register(), "added=0 already_registered=1");
    assertThat(in.ids()).containsExactly(1L);
  }

  @ParameterizedTest
  @EnumSource(names = {"JDBC", "HADOOP", "REST"})
  void manyThreadsOnOneFolderAddEachFileOnce(CatalogKind kind) {
    Landing in = new Landing(Lake.fresh(kind));
    List<Long> ids = LongStream.range(0, 6).boxed().toList();
    ids.forEach(id -> in.file(id + ".parquet", id));

    List<Long> added =
        Threads.DEFAULT.map(
            ids,
            id ->
                in.registerOnly("[" + id + (id + 1) % 6 + "].parquet", "retry_count => 20")
                    .getAs("added_files_count"));

    assertThat(added.stream().mapToLong(Long::longValue).sum()).isEqualTo(6);
    in.lake().refresh("t");
    assertThat(in.ids()).isEqualTo(ids);
  }

  private static boolean isOnMain(Landing in, long snapshotId) {
    return SnapshotUtil.currentAncestorIds(in.lake().table("t")).contains(snapshotId);
  }
}
