package io.calve.it.job;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.calve.it.sink.Samples;
import io.calve.it.support.Eventually;
import io.calve.it.support.SharedSpark;
import io.calve.it.support.Sweep;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs scripts/calve as a user would: from elsewhere, through a link, in the C locale. */
@Sweep
class ScriptTest {
  @TempDir Path temporary;
  private Path folder;
  private Path link;
  private Map<String, String> environment;

  @BeforeEach
  void linkTheScript() throws IOException {
    folder = Files.createDirectory(temporary.resolve("mes données"));
    link =
        Files.createSymbolicLink(
            folder.resolve("calve"), SharedSpark.project().resolve("scripts/calve"));
    Path scratch = Files.createDirectory(temporary.resolve("tmp"));
    environment =
        Map.of(
            "LC_ALL",
            "C",
            "CALVE_JAVA_OPTS",
            "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + scratch);
  }

  @Test
  void theDemoPlaysEverySceneAndLeavesNothingBehind() throws Exception {
    Outcome demo = Child.run(folder, environment, command("demo"));

    assertThat(demo.status()).as(demo.err()).isZero();
    assertThat(demo.out())
        .contains("snapshot_table(", "imported_files_count")
        .contains("register_files(", "added_files_count")
        .contains("expire_by_policy(", "freed_bytes")
        .contains("publish_snapshot_table(", "UPDATE_AFTER", "CALVE_PUBLISH_CONFLICT")
        .doesNotContain("${home}", "-- refused");
    assertThat(demo.err()).doesNotContain("WARN", "INFO", "Exception");
    assertThat(temporary.resolve("tmp")).isDirectoryNotContaining("glob:**/calve-demo*");
  }

  @Test
  void aWatcherStopsCleanlyOnSigtermAndItsWarehouseLasts() throws Exception {
    Files.writeString(
        folder.resolve("sink.yaml"), "sink:\n  iceberg-table:\n    tableIdentifier: orders\n");
    Samples.land(folder.resolve("reçu"), 1);
    List<String> watch =
        command("watch", "--warehouse", "w", "--config", "sink.yaml", "--source", "reçu", "--json");
    try (Child watcher = Child.start(folder, environment, watch)) {
      Eventually.holds(() -> Files.size(watcher.out()) > 0 || !watcher.process().isAlive());
      watcher.process().destroy();
      Outcome stopped = watcher.await();

      assertThat(stopped.row().get("added_files_count").asInt()).isEqualTo(1);
      assertThat(stopped.err()).endsWith("Stopped.\n");
    }

    String extensions = "spark.sql.extensions";
    String statements =
        "SELECT name, 'é' AS e FROM orders; SET " + extensions + "; SELECT 1 FROM none";
    String configured = extensions + "=" + SharedSpark.CALVE + ",com.example.Own";
    Outcome sql =
        Child.run(
            folder,
            environment,
            command("--warehouse", "w", "sql", "--json", "--conf", configured, "-e", statements));

    assertThat(sql.status()).isEqualTo(1);
    assertThat(sql.err().lines()).hasSizeLessThan(6).anyMatch(line -> line.contains("`none`"));
    List<JsonNode> rows = new Outcome(0, sql.out(), sql.err()).rows();
    assertThat(rows.get(0)).hasToString("{\"name\":\"n1\",\"e\":\"é\"}");
    assertThat(rows.get(1).get("value").asText().split(","))
        .containsExactly("com.example.Own", SharedSpark.ICEBERG, SharedSpark.CALVE);
  }

  private List<String> command(String... arguments) {
    return Stream.concat(Stream.of(link.toString()), Stream.of(arguments)).toList();
  }
}
