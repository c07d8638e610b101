package io.calve.it.services;

import io.calve.it.job.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** A PostgreSQL server from Debian's package, with a database of its own, on loopback. */
final class Postgres implements AutoCloseable {
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  private final Path folder = Files.createTempDirectory("calve-postgres");
  private final int port = Installed.freePort();

  Postgres() throws IOException {
    if (IS_ROOT) {
      Child.run(folder, "chown", "postgres", ".").assertSucceeded();
    }
    run("initdb", "-D", "data", "-U", "calve", "-A", "trust", "-E", "UTF8", "--no-sync");
    String options = "-p " + port + " -h 127.0.0.1 -k " + folder + " -F";
    run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start");
  }

  String uri() {
    return "jdbc:postgresql://127.0.0.1:" + port + "/postgres?user=calve";
  }

  @Override
  public void close() throws IOException {
    run("pg_ctl", "-D", "data", "-m", "immediate", "stop");
    FileUtils.deleteDirectory(folder.toFile());
  }

  // PostgreSQL refuses to run as root.
  private void run(String program, String... arguments) throws IOException {
    List<String> command =
        new ArrayList<>(IS_ROOT ? List.of("runuser", "-u", "postgres", "--") : List.of());
    try (Stream<Path> versions = Files.list(Path.of("/usr/lib/postgresql"))) {
      command.add(versions.max(Comparator.naturalOrder()).orElseThrow() + "/bin/" + program);
    }
    command.addAll(List.of(arguments));
    Child.run(folder, Map.of(), command).assertSucceeded();
  }
}
