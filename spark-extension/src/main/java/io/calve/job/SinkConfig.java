package io.calve.job;

import io.calve.error.CalveException;
import io.calve.sink.IcebergSink;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.apache.spark.sql.SparkSession;
import org.slf4j.LoggerFactory;

/**
 * A sink's settings from a YAML file. A fault in it is a {@link CalveException} that gives the line
 * and the key.
 *
 * <pre>
 * sink:
 *   iceberg-table:
 *     catalogReferenceName: lake
 *     tableIdentifier: prod.orders
 *     tableSchema: id bigint, ts timestamp
 *     partitionSpec: days(ts)
 *     retry:
 *       retryCount: 3
 *     exceptionHandler: log
 * </pre>
 */
public final class SinkConfig {
  private final SinkSettings settings;

  private SinkConfig(SinkSettings settings) {
    this.settings = settings;
  }

  /** Reads a file, whose top-level keys other than {@code sink} are left to other programs. */
  public static SinkConfig read(Path file) {
    return new SinkConfig(new SinkSettings(file));
  }

  /** Builds the sink. Its errors are logged, and with {@code fail} the first one closes it. */
  public IcebergSink open(SparkSession spark) {
    CompletableFuture<IcebergSink> built = new CompletableFuture<>();
    built.complete(
        settings.open(
            spark,
            error -> {
              LoggerFactory.getLogger(IcebergSink.class).error("{}", error.getMessage());
              if (settings.stopsAtError()) {
                built.join().close();
              }
            }));
    return built.join();
  }
}
