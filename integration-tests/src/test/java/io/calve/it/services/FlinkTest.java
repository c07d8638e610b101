package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The procedures beside a real Flink job, with each of Iceberg's two sinks. */
@Tag("services")
@ParameterizedClass
@CsvSource({"FlinkSink, 2", "IcebergSink, 3"})
class FlinkTest {
  /** Where the job is while Calve is called. */
  enum Moment {
    /** It commits just before Calve's first attempt to commit, and just after the second. */
    RUNNING,
    /** Stopped at a retained checkpoint, which it must not commit again. */
    COMMITTED,
    /** Stopped at a savepoint, whose files it has yet to commit. */
    PENDING
  }

  /** What became of the state that is restored. */
  enum Loss {
    NONE,
    EXPIRED,
    FOLDER
  }

  private static final String BACKUP = "CALL system.backup_table('${ns}.t', '${ns}.backup')";
  private static final String COPY = "CALL system.snapshot_table('${ns}.t', '${ns}.copy')";
  private static Flink flink;

  @Parameter(0)
  String sink;

  @Parameter(1)
  int formatVersion;

  private Lake lake;
  private UpsertJob job;
  private String checkpoint;

  @BeforeAll
  static void startFlink() throws IOException {
    flink = new Flink(Hooks.unsureLake().catalog());
  }

  @AfterAll
  static void stopFlink() {
    flink.close();
  }

  @BeforeEach
  void writeAHistory() {
    lake = Hooks.unsureLake();
    job = new UpsertJob(flink, lake, sink, formatVersion);
    job.commit();
    job.deleteOneOfTheLastBatch();
    checkpoint = job.commit();
    job.deleteOneOfTheLastBatch();
  }

  @AfterEach
  void stopTheJob() {
    Hooks.reset();
    job.stop();
  }

  @ParameterizedTest
  @EnumSource
  void aCopyOutlivesTheJobsChangesAndFlinksExpiry(Moment moment) {
    callAt(moment, COPY);
    long copied = copiedSnapshot();
    job.check("copy", copied);

    // Now only the copy reads the files that it shares.
    lake.run("UPDATE ${ns}.t SET name = name");
    flinkExpiresTheTable();

    job.check("copy", copied);
  }

  @Test
  void flinksExpiryOfACopyLeavesTheFilesOfItsSource() {
    lake.run(COPY, "UPDATE ${ns}.copy SET name = name");

    flink.run("expire", lake.identifier("copy").toString());

    assertThat(lake.table("copy").snapshots()).hasSize(2);
    job.check();
    job.check("copy", copiedSnapshot());
  }

  @ParameterizedTest
  @EnumSource
  void expiryLeavesWhatTheJobNeedsToResume(Moment moment) throws IOException {
    Path orphan = Files.writeString(lake.folderOf("t").resolve("data/orphan.parquet"), "orphan");
    // With no least age, the files that a running job has open would be orphans too.
    boolean orphans = moment != Moment.RUNNING;
    job.writeNoDeletionVectors();

    Row result = callAt(moment, expiry(", 'orphan-min-age', '0s'", orphans)).get(0);

    assertThat(result.<Long>getAs("deleted_data_files_count")).isPositive();
    assertThat(Files.notExists(orphan)).isEqualTo(orphans);
    flinkExpiresTheTable();
  }

  @ParameterizedTest
  @EnumSource
  void aBackupHoldsOneStateOfTheJobsTable(Moment moment) {
    Row first = callAt(moment, BACKUP).get(0);
    job.check("backup", first.getAs("source_snapshot_id"));

    Row second = lake.one(BACKUP);
    flinkExpiresTheTable();

    assertThat(second.<Long>getAs("unchanged_files_count")).isPositive();
    job.check("backup", second.getAs("source_snapshot_id"));
  }

  @ParameterizedTest
  @EnumSource
  void erasedRowsStayErasedAndNoOthersGo(Moment moment) {
    lake.run(COPY);
    long copied = copiedSnapshot();
    // One row of each batch. The first has also been changed, and so is in an equality delete.
    job.forget(11);
    job.forget(24);
    String erase = "CALL system.erase_rows('${ns}.t', 'id IN (11, 24)')";

    assertThat(callAt(moment, erase))
        .extracting(row -> row.<String>getAs("status"))
        .containsExactly("erased", "erased");

    assertThat(lake.sql(erase))
        .extracting(row -> row.<String>getAs("status"))
        .containsExactly("unchanged", "unchanged");
    flinkExpiresTheTable();
    job.check("copy", copied);
  }

  @ParameterizedTest
  @EnumSource
  void afterARestoreTheJobRewindsToTheBackupsCheckpoint(Loss loss) throws IOException {
    long backedUp = lake.one(BACKUP).getAs("source_snapshot_id");
    job.commit();
    lake.run("UPDATE ${ns}.t SET name = 'spoiled'");
    job.commit();
    job.stop();
    if (loss == Loss.EXPIRED) {
      lake.run(expiry("", false));
      assertThat(lake.table("t").snapshot(backedUp)).isNull();
    } else if (loss == Loss.FOLDER) {
      FileUtils.deleteDirectory(lake.folderOf("t").toFile());
    }

    lake.run("CALL system.restore_table('${ns}.backup', '${ns}.t')");

    job.check("t", backedUp);
    // The job reads the two later batches again, and commits them with the next.
    job.resume(checkpoint);
    job.commit();
    job.check();
    flinkExpiresTheTable();
  }

  /** Shows that the other tests would notice if Calve lost the job's position. */
  @Test
  void withoutItsGraceTheJobFailsOrCommitsTwice() throws IOException {
    job.writeNoDeletionVectors();
    String savepoint = job.savepoint();
    job.stop();
    Map<Path, byte[]> before = new HashMap<>();
    for (Path file : Lake.files(lake.folderOf("t")).keySet()) {
      before.put(file, Files.readAllBytes(file));
    }
    job.resume(savepoint);
    job.stop();
    job.deleteOneOfTheLastBatch();

    lake.run(expiry(", 'writer-grace', '0s'", false));

    job.check();
    // Flink deletes the manifests of a checkpoint once it has committed them, unless it dies first.
    assertThatThrownBy(() -> job.resume(savepoint)).hasMessageContaining("NotFoundException");
    before.keySet().removeIf(Files::exists);
    for (Path file : before.keySet()) {
      Files.write(file, before.get(file));
    }
    job.resume(savepoint);
    assertThat(lake.rows("SELECT name FROM ${ns}.t WHERE id = 33")).contains("name33");
    assertThatThrownBy(job::check).isInstanceOf(AssertionError.class);
  }

  /**
   * A fault of Iceberg's, with no Calve in it: Flink validates a deletion vector against the whole
   * ancestry, and fails if that has lost its first snapshot.
   */
  @Test
  void afterFlinksOwnExpiryTheJobGoesOnUnlessItWritesDeletionVectors() {
    flinkExpiresTheTable();

    if (formatVersion == 3) {
      assertThatThrownBy(job::commit).hasMessageContaining("Cannot determine history");
    } else {
      job.commit();
    }
    job.check();
  }

  /** Makes a call, resumes the job, and reads the table after each. Gives the call's result. */
  private List<Row> callAt(Moment moment, String call) {
    List<Row> result;
    if (moment == Moment.RUNNING) {
      result = callBetweenCommits(call);
      job.stop();
    } else {
      if (moment == Moment.PENDING) {
        checkpoint = job.savepoint();
      }
      job.stop();
      result = lake.sql(call);
    }
    job.check();
    job.resume(checkpoint);
    job.commit();
    job.check();
    return result;
  }

  private List<Row> callBetweenCommits(String call) {
    AtomicInteger commits = new AtomicInteger();
    Runnable rival =
        () -> {
          checkpoint = job.commit();
          commits.incrementAndGet();
        };
    Hooks.aroundCommit(commit -> inOrder(rival, commit));
    Hooks.aroundCommit(commit -> inOrder(commit, rival));
    List<Row> result = lake.sql(call);
    assertThat(commits).as("Flink's commits during the call").hasValue(2);
    // The same job goes on after the call.
    checkpoint = job.commit();
    job.deleteOneOfTheLastBatch();
    return result;
  }

  /** Flink only logs a failed expiry, so this asserts that snapshots and files have gone. */
  private void flinkExpiresTheTable() {
    List<Path> before = List.copyOf(Lake.files(lake.folderOf("t")).keySet());

    flink.run("expire", lake.identifier("t").toString());

    assertThat(lake.table("t").snapshots()).hasSameSizeAs(lake.table("t").refs().values());
    assertThat(before).anyMatch(Files::notExists);
    job.check();
  }

  private long copiedSnapshot() {
    return Long.parseLong(lake.table("copy").properties().get("snapshot.source-snapshot-id"));
  }

  private static String expiry(String morePolicy, boolean orphans) {
    return "CALL system.expire_by_policy('${ns}.t', map('max-age', '0s'%s),".formatted(morePolicy)
        + " force => true, remove_orphans => %s)".formatted(orphans);
  }

  private static void inOrder(Runnable first, Runnable second) {
    first.run();
    second.run();
  }
}
