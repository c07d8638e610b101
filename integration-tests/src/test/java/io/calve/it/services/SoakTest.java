package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.Procedures;
import io.calve.call.Procedure;
import io.calve.it.job.Child;
import io.calve.it.services.SoakLog.Fate;
import io.calve.it.support.SharedSpark;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * An appender, a MERGE and every procedure on one table, on PostgreSQL and MinIO, in three
 * processes that are killed at random.
 */
@Tag("slow-services")
class SoakTest {
  private static final long MINUTES = Long.getLong("calve.soak.minutes", 30);
  private static final List<String> ROLES = List.of("append", "merge", "maintain");

  private final Random random = new Random(Long.getLong("calve.safety.seed", 1));
  private final Map<String, String> settings = new TreeMap<>();

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  void noAcknowledgedRowIsLostOrDoubled() throws Exception {
    Minio minio = Minio.start(folder, "lake");
    try (Postgres postgres = new Postgres()) {
      configure(minio, postgres);
      start("create").await().assertSucceeded();
      soak();
      start("read").await().assertSucceeded();
    } finally {
      minio.stop();
    }

    Map<Long, List<Long>> found =
        log("read").lines("found").stream()
            .map(line -> line.split(" "))
            .collect(
                Collectors.groupingBy(
                    row -> Long.valueOf(row[0]),
                    Collectors.mapping(row -> Long.valueOf(row[1]), Collectors.toList())));
    Map<Long, Fate> told = new HashMap<>(log("append").rows());
    told.putAll(log("maintain").rows());
    LongStream.range(-SoakWorker.MERGED_ROWS, 0).forEach(id -> told.put(id, Fate.PRESENT));
    System.out.printf(
        "The soak had %d rows, %d merges and %d calls.%n",
        told.size(), log("merge").lines("merged").size(), log("maintain").lines("called").size());
    assertThat(found.keySet()).isSubsetOf(told.keySet());
    told.forEach(
        (id, fate) ->
            assertThat(found.getOrDefault(id, List.of()))
                .as("row %d, %s", id, fate)
                .hasSizeBetween(fate == Fate.PRESENT ? 1 : 0, fate == Fate.ABSENT ? 0 : 1));
    long merged =
        log("merge").lines("merged").stream().mapToLong(Long::parseLong).max().orElseThrow();
    assertThat(
            LongStream.range(-SoakWorker.MERGED_ROWS, 0)
                .mapToObj(id -> found.get(id).get(0))
                .distinct())
        .singleElement()
        .matches(version -> version >= merged);
    assertThat(
            Stream.of("create", "maintain", "read")
                .flatMap(role -> log(role).lines("failed").stream()))
        .isEmpty();
    assertThat(log("maintain").lines("called"))
        .containsAll(
            Procedures.all().stream()
                .map(Procedure::name)
                .filter(name -> !name.equals("calve_help"))
                .toList());
  }

  private void soak() throws IOException, InterruptedException {
    Map<String, Child> running = new HashMap<>();
    try {
      for (String role : ROLES) {
        running.put(role, start(role));
      }
      for (long end = System.nanoTime() + TimeUnit.MINUTES.toNanos(MINUTES);
          System.nanoTime() < end; ) {
        TimeUnit.SECONDS.sleep(30 + random.nextInt(60));
        String victim = ROLES.get(Math.min(random.nextInt(4), 2));
        assertThat(running.get(victim).process().isAlive()).as(victim).isTrue();
        running.get(victim).process().destroyForcibly().waitFor();
        running.put(victim, start(victim));
      }
    } finally {
      for (Child child : running.values()) {
        child.process().destroyForcibly().waitFor();
      }
    }
  }

  private void configure(Minio minio, Postgres postgres) {
    Map<String, String> catalog = new HashMap<>(minio.administrator());
    catalog.putAll(
        Map.of(
            "type",
            "jdbc",
            "uri",
            postgres.uri(),
            "jdbc.schema-version",
            "V1",
            "warehouse",
            "s3://lake/warehouse",
            "io-impl",
            "org.apache.iceberg.aws.s3.S3FileIO",
            "cache-enabled",
            "false"));
    catalog.forEach((key, value) -> settings.put("spark.sql.catalog.lake." + key, value));
    settings.putAll(
        Map.of(
            "spark.sql.catalog.lake",
            "org.apache.iceberg.spark.SparkCatalog",
            "spark.sql.extensions",
            SharedSpark.ICEBERG + "," + SharedSpark.CALVE,
            "spark.master",
            "local[2]",
            "spark.ui.enabled",
            "false",
            "spark.driver.host",
            "127.0.0.1",
            "spark.sql.shuffle.partitions",
            "2",
            "java.io.tmpdir",
            folder.toString()));
  }

  private Child start(String role) throws IOException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + SharedSpark.project().resolve("config/spark-java-options"),
                "-Xmx1g",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path")
                    + File.pathSeparator
                    + Installed.jar("iceberg-aws-bundle")));
    settings.forEach((key, value) -> command.add("-D" + key + "=" + value));
    command.addAll(List.of(SoakWorker.class.getName(), role, log(role).file().toString()));
    return Child.start(folder, Installed.environment(), command);
  }

  private SoakLog log(String role) {
    return new SoakLog(folder.resolve(role + ".log"));
  }
}
