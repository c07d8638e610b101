package io.calve.it.job;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A program that a test started. Closing it ends it, if it still runs. */
public record Child(Process process, Path out, Path err) implements AutoCloseable {
  /** Long enough for a first build on a slow machine. */
  private static final int PATIENCE_MINUTES = 10;

  /** Starts a program in a folder. Its input is empty. */
  public static Child start(Path folder, Map<String, String> environment, List<String> command)
      throws IOException {
    Path out = Files.createTempFile(SharedSpark.root(), "out", ".txt");
    Path err = Files.createTempFile(SharedSpark.root(), "err", ".txt");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(out.toFile())
            .redirectError(err.toFile());
    builder.environment().putAll(environment);
    Process process = builder.start();
    process.getOutputStream().close();
    return new Child(process, out, err);
  }

  /** Runs a program to its end. */
  public static Outcome run(Path folder, Map<String, String> environment, List<String> command)
      throws IOException {
    try (Child child = start(folder, environment, command)) {
      return child.await();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException(command.get(0));
    }
  }

  public static Outcome run(Path folder, String... command) throws IOException {
    return run(folder, Map.of(), List.of(command));
  }

  public Outcome await() throws IOException, InterruptedException {
    boolean ended = process.waitFor(PATIENCE_MINUTES, TimeUnit.MINUTES);
    assertThat(ended).as(Files.readString(err)).isTrue();
    return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
  }

  @Override
  public void close() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }
}
