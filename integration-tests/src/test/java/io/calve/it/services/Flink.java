package io.calve.it.services;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The module {@code flink-server} in a child process, on one of the tests' JDBC catalogs. */
final class Flink implements AutoCloseable {
  private final Path log;
  private final Process process;

  Flink(String catalog) throws IOException {
    Path folder = Files.createTempDirectory(SharedSpark.root(), "flink");
    Path built = SharedSpark.project().resolve("integration-tests/flink-server/target");
    Map<String, String> options = Lake.jdbc(catalog);
    log = folder.resolve("log");
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "@" + SharedSpark.project().resolve("config/spark-java-options"),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx1g",
                "-Djava.io.tmpdir=" + folder,
                "-cp",
                built.resolve("classes") + ":" + built.resolve("dependency") + "/*",
                "io.calve.it.flink.FlinkServer",
                folder.toString(),
                catalog,
                options.get("uri"),
                options.get("warehouse"))
            .redirectError(log.toFile())
            .start();
  }

  /** Gives a command's answer. The time limit only keeps a broken build from hanging. */
  String run(String... words) {
    String command = String.join(" ", words);
    CompletableFuture<Void> limit =
        CompletableFuture.runAsync(this::close, CompletableFuture.delayedExecutor(3, MINUTES));
    try {
      int logged = Files.readString(log).length();
      BufferedWriter input = process.outputWriter();
      input.write(command + "\n");
      input.flush();
      String answer = process.inputReader().readLine();
      if (answer == null || !answer.startsWith("done ")) {
        throw new IllegalStateException(
            "Flink failed to " + command + ": " + Files.readString(log).substring(logged));
      }
      return answer.substring("done ".length());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      limit.cancel(false);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
