package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.it.job.Child;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NotebookTest {
  private static final Path NOTEBOOK =
      SharedSpark.project().resolve("examples/notebook/calve.ipynb");

  @Test
  void theNotebookIsStoredWithoutOutputs() throws IOException {
    assertThat(read(NOTEBOOK).findValues("outputs")).isNotEmpty().allMatch(JsonNode::isEmpty);
  }

  @Test
  @Tag("services")
  void theNotebookRunsAllThreeProceduresAndPlots(@TempDir Path folder) throws IOException {
    Map<String, String> environment = new HashMap<>(Installed.environment());
    environment.put("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1");
    List<String> command =
        List.of(
            Installed.program("jupyter-nbconvert"),
            "--execute",
            "--to=notebook",
            "--output-dir=" + folder,
            NOTEBOOK.toString());

    Child.run(folder, environment, command).assertSucceeded();

    JsonNode executed = read(folder.resolve(NOTEBOOK.getFileName()));
    assertThat(executed.findValues("image/png")).hasSize(2);
    assertThat(executed.findValues("text").toString())
        .contains("Added 0, already registered 4.")
        .containsPattern("Expired 3 snapshots, freed [1-9]\\d{4,} bytes")
        .contains("prod.orders: 20000 rows, 10290000 cents")
        .contains("test.orders_snap: 20000 rows, 9990000 cents")
        .contains("Published 3 rows; prod.orders has 20001.");
  }

  @Test
  @Tag("services")
  void inPySparkAnErrorIsItsOneMessage(@TempDir Path folder) throws IOException {
    String script =
        """
        import sys
        from pyspark.sql import SparkSession
        spark = (SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
            .config("spark.jars", sys.argv[1]).config("spark.sql.extensions", "io.calve.spark.CalveExtensions").getOrCreate())
        for call in ["verify_table('nothing')", "undrop_table('t')"]:
            try:
                spark.sql("CALL system." + call)
            except Exception as error:
                print(error)
        """;
    String jars = Installed.calve() + "," + Installed.iceberg("1.12.0");

    String printed =
        Child.run(
                folder,
                Installed.environment(),
                List.of(Installed.program("python"), "-c", script, jars))
            .assertSucceeded()
            .out();

    assertThat(printed.lines())
        .map(line -> line.replaceFirst("] .*", "]"))
        .containsExactly("[CALVE_TABLE_NOT_FOUND]", "[CALVE_UNKNOWN_PROCEDURE]");
  }

  private static JsonNode read(Path notebook) throws IOException {
    return new ObjectMapper().readTree(notebook.toFile());
  }
}
