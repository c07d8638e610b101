package io.calve.it.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Iceberg's REST servlet in a child process, which ends with this one. */
public final class RestCatalogServer {
  private static final List<Process> STARTED = new CopyOnWriteArrayList<>();
  private static String uri;

  private RestCatalogServer() {}

  public static synchronized String uri() {
    if (uri == null) {
      uri =
          start(
              "RestServer",
              "",
              SharedSpark.root().resolve("rest").toString(),
              SharedSpark.root().resolve("rest.db").toString());
    }
    return uri;
  }

  /**
   * Starts one of the servers, and gives its address.
   *
   * @param jar one that it needs besides, or nothing
   */
  public static String start(String server, String jar, String... arguments) {
    Path built = SharedSpark.project().resolve("integration-tests/rest-server/target");
    String classpath = built.resolve("classes") + ":" + built.resolve("dependency") + "/*";
    Path log = SharedSpark.root().resolve(server + ".log");
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx512m",
                "-cp",
                System.getProperty("calve.restServerClasspath", classpath)
                    + (jar.isEmpty() ? "" : ":" + jar),
                "io.calve.it.rest." + server));
    command.addAll(List.of(arguments));
    try {
      Process process = new ProcessBuilder(command).redirectError(log.toFile()).start();
      STARTED.add(process); // It ends once its input is closed, as that of garbage is.
      String port = process.inputReader().readLine();
      if (port == null) {
        throw new IllegalStateException("The REST catalog did not start: " + Files.readString(log));
      }
      return "http://127.0.0.1:" + port;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
