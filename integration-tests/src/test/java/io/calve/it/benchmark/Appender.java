package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Table;

/** Appends one file a second to a table, as a streaming job does, until it is closed. */
final class Appender implements AutoCloseable {
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
  private final Future<?> running;

  /**
   * @param like a file of the partition {@code part=0}, which each new one is a copy of
   */
  Appender(Table table, Path like) {
    Metrics metrics =
        new Metrics(
            1L,
            null,
            null,
            null,
            null,
            Map.of(1, ByteBuffer.allocate(8)),
            Map.of(1, ByteBuffer.allocate(8)));
    Runnable append =
        () -> {
          try {
            Path path =
                Files.createDirectories(Lake.local(table.location()).resolve("data"))
                    .resolve(UUID.randomUUID() + ".parquet");
            Files.copy(like, path);
            DataFile file =
                DataFiles.builder(table.spec())
                    .withPath(path.toString())
                    .withPartitionPath("part=0")
                    .withFileSizeInBytes(Files.size(path))
                    .withMetrics(metrics)
                    .build();
            table.newFastAppend().appendFile(file).commit();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    running = timer.scheduleAtFixedRate(append, 0, 1, TimeUnit.SECONDS);
  }

  /** Fails if the writer has. */
  @Override
  public void close() {
    boolean failed = running.isDone();
    timer.shutdown();
    try {
      timer.awaitTermination(1, TimeUnit.MINUTES);
      if (failed) {
        running.get();
      }
    } catch (InterruptedException | ExecutionException e) {
      throw new IllegalStateException("The writer has failed", e);
    }
  }
}
