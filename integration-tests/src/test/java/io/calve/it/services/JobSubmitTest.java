package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.calve.it.job.Child;
import io.calve.it.job.Outcome;
import io.calve.it.sink.Samples;
import io.calve.it.support.CatalogKind;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.IcebergBuild;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The packaged jar under a real spark-submit, with no extension configured. */
@Tag("services")
class JobSubmitTest {
  private final Lake lake = Lake.fresh(CatalogKind.HADOOP);

  @Test
  void theJarIsAJobWhoseStdoutHoldsOnlyItsResult() throws Exception {
    Path landing = lake.dir().resolve("landing");
    List.of(1, 2).forEach(id -> Samples.land(landing, id));

    Outcome done =
        submit("register_files", "--table", lake.name("t"), "--source", "" + landing, "--json");

    assertThat(done.row().get("added_files_count").asInt()).isEqualTo(2);
    assertThat(done.err()).contains("Submitted application: Calve register_files");
    assertThat(lake.rows("SELECT * FROM ${ns}.t")).containsExactly("1|n1", "2|n2");
    assertThat(submit("register_files", "--tabel", "t").status()).isEqualTo(2);
  }

  /** Airflow itself is not run: the DAG file is loaded against stand-ins for its two classes. */
  @Test
  void theDagsDailyCommandExpiresOldHistoryAndOnlyItsManualOneRemovesOrphans() throws Exception {
    lake.run(
        "CREATE TABLE ${ns}.t AS SELECT 1 AS id",
        "INSERT OVERWRITE ${ns}.t VALUES (2)",
        "INSERT OVERWRITE ${ns}.t VALUES (3)");
    backdate(Duration.ofDays(30));
    lake.sql("INSERT INTO ${ns}.t VALUES (4)");
    Path orphan = Path.of(Samples.land(lake.folderOf("t").resolve("data"), 9));
    Files.setLastModifiedTime(orphan, FileTime.from(Instant.now().minus(Duration.ofDays(30))));

    List<JsonNode> tasks = dagTasks();
    assertThat(tasks)
        .extracting(task -> task.get("task").asText() + " " + task.get("schedule").asText())
        .containsExactly("expire_history @daily", "remove_orphans null");

    assertThat(bash(tasks.get(0)).row().get("expired_snapshots_count").asInt()).isEqualTo(2);
    assertThat(orphan).exists();
    assertThat(bash(tasks.get(1)).row().get("deleted_orphan_files_count").asInt()).isEqualTo(1);
    assertThat(orphan).doesNotExist();
    lake.refresh("t");
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("3", "4");
  }

  private List<JsonNode> dagTasks() throws Exception {
    Path project = SharedSpark.project();
    Map<String, String> environment = new HashMap<>(Installed.environment());
    environment.put("CALVE_SPARK_SUBMIT", "'" + String.join("' '", sparkSubmit()) + "'");
    environment.put("CALVE_JAR", Installed.calve().toString());
    environment.put("CALVE_TABLES", lake.name("*"));
    List<String> command =
        List.of(
            Installed.program("python"),
            project
                .resolve("integration-tests/src/test/resources/airflow/list_tasks.py")
                .toString(),
            project.resolve("examples/airflow/calve_retention.py").toString());
    return Child.run(lake.dir(), environment, command).rows();
  }

  private Outcome bash(JsonNode task) throws Exception {
    List<String> command = List.of("bash", "-c", task.get("command").asText());
    return Child.run(lake.dir(), Installed.environment(), command);
  }

  private Outcome submit(String... arguments) throws Exception {
    List<String> command = sparkSubmit();
    command.add(Installed.calve().toString());
    command.addAll(List.of(arguments));
    return Child.run(lake.dir(), Installed.environment(), command);
  }

  private List<String> sparkSubmit() throws Exception {
    String catalog = "spark.sql.catalog." + lake.catalog();
    Path iceberg =
        Path.of(IcebergBuild.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    List<String> command = new ArrayList<>(List.of(Installed.program("spark-submit")));
    command.addAll(List.of("--master", "local[2]", "--jars", iceberg.toString()));
    command.addAll(List.of("--driver-java-options", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("--conf", "spark.ui.enabled=false"));
    for (String key : List.of(catalog, catalog + ".type", catalog + ".warehouse")) {
      command.addAll(List.of("--conf", key + "=" + lake.spark().conf().get(key)));
    }
    return command;
  }

  private void backdate(Duration age) throws IOException {
    Path file = Lake.local(lake.table("t").operations().current().metadataFileLocation());
    String older =
        Pattern.compile("(?<=\"timestamp-ms\")\\s*:\\s*(\\d+)")
            .matcher(Files.readString(file))
            .replaceAll(time -> ":" + (Long.parseLong(time.group(1)) - age.toMillis()));
    Files.writeString(file, older);
    // The version is the same, so the cached table has to go: refreshing it would read nothing.
    lake.sql("REFRESH TABLE ${ns}.t");
  }
}
