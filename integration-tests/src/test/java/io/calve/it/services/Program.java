package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.commons.lang3.StringUtils;

/** Runs another program to its end. */
final class Program {
  private static final int MINUTES_ALLOWED = 10;

  /** What it printed on both streams, and how it ended. */
  record Outcome(int exit, String output) {
    Outcome assertSucceeded() {
      String loud = output.replaceAll("(?m)^(\\S+ \\S+ INFO |\tat (?!io.calve)).*\\n", "");
      assertThat(exit)
          .withFailMessage("Exit %d after:%n%s", exit, StringUtils.right(loud, 12_000))
          .isZero();
      return this;
    }
  }

  private Program() {}

  static Outcome run(Path folder, String... command) throws IOException {
    return run(folder, Map.of(), List.of(command));
  }

  static Outcome run(Path folder, Map<String, String> environment, List<String> command)
      throws IOException {
    Path log = Files.createTempFile("calve-program", ".log");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    Process process = builder.start();
    try {
      process.getOutputStream().close();
      boolean ended = process.waitFor(MINUTES_ALLOWED, TimeUnit.MINUTES);
      String output = new String(Files.readAllBytes(log), StandardCharsets.UTF_8);
      return new Outcome(ended ? process.exitValue() : -1, output);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(command.get(0));
    } finally {
      process.descendants().forEach(ProcessHandle::destroy);
      process.destroy();
      Files.delete(log);
    }
  }

  /** A loopback port for a server that cannot choose its own. */
  static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
