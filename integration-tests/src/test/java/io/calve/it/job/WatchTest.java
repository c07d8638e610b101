package io.calve.it.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.calve.it.sink.Samples;
import io.calve.it.support.Eventually;
import io.calve.it.support.EverySparkLine;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

class WatchTest {
  private final Lake lake = Lake.fresh();
  private final Path landing = lake.dir().resolve("landing");

  @Test
  @EverySparkLine
  void onceRegistersWhatIsThereInOneCommitAndNothingTwice() throws IOException {
    Samples.land(landing.resolve("region=eu"), 1);
    Files.write(Path.of(Samples.land(landing.resolve("region=us"), 2)), Samples.parquet(2));
    Samples.land(landing.resolve("_temporary"), 3);
    Samples.land(landing.resolve("4.parquet.tmp"), Samples.parquet(4));
    Samples.land(landing.resolve("_SUCCESS"), new byte[0]);
    Samples.land(landing.resolve("README.txt"), "Orders land here.".getBytes(UTF_8));

    JsonNode first = watch("partitionSpec: region", "--once", "--settle", "300ms").row();
    JsonNode second = watch("partitionSpec: region", "--once", "--settle", "300ms").row();

    assertThat(first.get("added_files_count").asInt()).isEqualTo(2);
    assertThat(first.get("ignored_files_count").asInt()).isEqualTo(1);
    assertThat(second.get("already_registered_count").asInt()).isEqualTo(2);
    assertThat(lake.table("t").snapshots()).hasSize(1);
    assertThat(lake.rows("SELECT id, region FROM ${ns}.t")).containsExactly("1|eu", "2|us");
  }

  @Test
  void folderValuesThatTheTableDoesNotTakeAreNoted() {
    Samples.land(landing.resolve("region=eu"), 1);

    assertThat(watch("", "--once").row().get("notes").toString()).contains("partitionSpec: region");
  }

  @Test
  void columnsThatDifferOnlyInLetterCaseDoNotStopIt() {
    lake.run("CREATE TABLE ${ns}.t (id BIGINT, name STRING, a INT)");
    lake.table("t").updateSchema().addColumn("A", Types.IntegerType.get()).commit();
    Samples.land(landing.resolve("region=eu"), 1);

    Outcome outcome = watch("", "--once");

    assertThat(outcome.status()).as(outcome.err()).isZero();
    assertThat(outcome.row().get("notes").toString()).contains("partitionSpec: region");
    assertThat(lake.table("t").currentSnapshot().summary()).containsEntry("total-records", "1");
  }

  @Test
  void anUnfinishedFileWaitsUntilItIsWholeOrItsWriterHasLongBeenSilent() throws IOException {
    Samples.land(landing, 1);
    Samples.land(landing.resolve("2.parquet"), Arrays.copyOf(Samples.parquet(2), 100));
    Path empty = Path.of(Samples.land(landing.resolve("3.parquet"), new byte[0]));

    JsonNode row = watch("", "--once").row();
    assertThat(row.get("waiting_files_count").asInt()).isEqualTo(2);
    assertThat(row.get("rejected_files_count").asInt()).isZero();

    Samples.land(landing, 2);
    Files.setLastModifiedTime(empty, FileTime.from(Instant.now().minus(Duration.ofHours(2))));
    Outcome later = watch("", "--once");
    assertThat(later.status()).isEqualTo(1);
    assertThat(later.err()).contains("[CALVE_FILE_INCOMPLETE]", "3.parquet");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2");
  }

  @Test
  void aRunningWatcherReportsABadFileOnceAndLeavesAFreshAvroFileAlone() throws Exception {
    Samples.land(landing, 1);
    Samples.land(landing.resolve("junk.parquet"), "not data at all".getBytes(UTF_8));
    Samples.land(landing.resolve("2.parquet"), Arrays.copyOf(Samples.parquet(2), 100));
    byte[] avro = Samples.written("avro", "SELECT 9L AS id, 'n9' AS name").get(0);
    Path growing = Files.write(landing.resolve("9.avro"), avro);
    FutureTask<Outcome> running = new FutureTask<>(() -> watch("", "--interval", "20ms"));
    Thread thread = new Thread(running);
    thread.start();
    try {
      Eventually.holds(() -> lake.exists("t"));
      Samples.land(landing, 2);
      Eventually.holds(
          () -> {
            Files.setLastModifiedTime(growing, FileTime.from(Instant.now()));
            return lake.table("t").history().size() == 2;
          });
      Eventually.holds(() -> thread.getState() == Thread.State.TIMED_WAITING);
    } finally {
      thread.interrupt();
    }

    assertThat(running.get().status()).isZero();
    assertThat(running.get().err()).containsOnlyOnce("junk.parquet").endsWith("Stopped.\n");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "2");
  }

  @Test
  void theHandlerFailEndsTheWatchAfterTheGoodFilesAreIn() {
    Samples.land(landing, 1);
    Samples.land(landing.resolve("junk.parquet"), "not data at all".getBytes(UTF_8));

    Outcome outcome = watch("exceptionHandler: fail");

    assertThat(outcome.status()).isEqualTo(1);
    assertThat(outcome.err()).contains("junk.parquet");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1");
  }

  @Test
  void aTableInsideTheFolderIsNotFedItsOwnFiles() {
    lake.run(
        "CREATE TABLE ${ns}.t (id BIGINT, name STRING) LOCATION '${dir}/landing/t'",
        "INSERT INTO ${ns}.t VALUES (7, 'n7')");
    Samples.land(landing, 1);

    assertThat(watch("", "--once").row().get("already_registered_count").asInt()).isZero();
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("1", "7");
  }

  @Test
  void aMissingFolderOrABadConfigFailsBeforeAnythingIsCreated() {
    Outcome noFolder = watch("");
    Outcome badConfig =
        Outcome.withoutSpark("watch", "--config", config("retry: 3"), "--source", "anywhere");

    assertThat(List.of(noFolder.status(), badConfig.status())).containsOnly(1);
    assertThat(noFolder.err()).startsWith("[CALVE_SOURCE_NOT_FOUND]");
    assertThat(badConfig.err()).contains("line 4", "retry");
    assertThat(lake.exists("t")).isFalse();
  }

  @Test
  void aTextFileWaitsWhileItIsFreshOrCutShort() throws IOException {
    String csv = "format: csv\n    options: {sep: '\\t'}";
    Samples.land(landing.resolve("a.csv"), "id\tname\n1\ta\n".getBytes(UTF_8));
    Samples.land(landing.resolve("b.csv"), "id\tname\n2\t\"hal".getBytes(UTF_8));
    Files.writeString(landing.resolve("fresh.csv"), "id\tname\n3\tc\n");
    FutureTask<Outcome> running =
        new FutureTask<>(() -> watch(csv, "--interval", "20ms", "--delete"));
    Thread thread = new Thread(running);
    thread.start();
    try {
      Eventually.holds(() -> !Files.exists(landing.resolve("a.csv")));
      assertThat(lake.rows("SELECT * FROM ${ns}.t")).containsExactly("1|a");
    } finally {
      thread.interrupt();
    }
    Eventually.holds(running::isDone);

    Files.writeString(landing.resolve("b.csv"), "id\tname\n2\t\"half\"\n");
    assertThat(watch(csv, "--once", "--settle", "100ms").status()).isZero();
    lake.refresh("t");
    assertThat(lake.rows("SELECT * FROM ${ns}.t")).containsExactly("1|a", "2|half", "3|c");
  }

  private Outcome watch(String setting, String... flags) {
    Stream<String> common =
        Stream.of("watch", "--json", "--config", config(setting), "--source", landing.toString());
    return Outcome.of(Stream.concat(common, Stream.of(flags)).toArray(String[]::new));
  }

  private String config(String setting) {
    String yaml = "sink:\n  iceberg-table:\n    tableIdentifier: %s\n    %s\n";
    return Samples.land(
        lake.dir().resolve("sink.yaml"), yaml.formatted(lake.name("t"), setting).getBytes(UTF_8));
  }
}
