package io.calve.it.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Iceberg's REST servlet in a child process, which ends with this one. */
public final class RestCatalogServer {
  private static Process process;
  private static String uri;

  private RestCatalogServer() {}

  public static synchronized String uri() {
    if (process == null) {
      Path built = SharedSpark.project().resolve("integration-tests/rest-server/target");
      String classpath = built.resolve("classes") + ":" + built.resolve("dependency") + "/*";
      try {
        process =
            new ProcessBuilder(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-XX:+UseSerialGC",
                    "-Xmx512m",
                    "-cp",
                    System.getProperty("calve.restServerClasspath", classpath),
                    "io.calve.it.rest.RestServer",
                    SharedSpark.root().resolve("rest").toString(),
                    SharedSpark.root().resolve("rest.db").toString())
                .redirectError(SharedSpark.root().resolve("rest.log").toFile())
                .start();
        String port = process.inputReader().readLine();
        if (port == null) {
          throw new IllegalStateException(
              "The REST catalog did not start: "
                  + Files.readString(SharedSpark.root().resolve("rest.log")));
        }
        uri = "http://127.0.0.1:" + port;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return uri;
  }
}
