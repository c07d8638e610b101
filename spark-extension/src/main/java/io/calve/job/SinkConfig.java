package io.calve.job;

import io.calve.error.CalveException;
import io.calve.sink.IcebergSink;
import io.calve.text.Keywords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.PartitionSpec;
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
  private static final String CATALOG = "catalogReferenceName";
  private static final String TABLE = "tableIdentifier";
  private static final String SCHEMA = "tableSchema";
  private static final String SPEC = "partitionSpec";
  private static final String RETRY = "retry";
  private static final String COUNT = "retryCount";
  private static final String HANDLER = "exceptionHandler";

  private record Setting(YamlValue origin, Consumer<IcebergSink.Builder> apply) {}

  private final List<Setting> settings = new ArrayList<>();
  private final YamlValue table;
  private final boolean stopsAtError;

  private SinkConfig(YamlValue section) {
    Map<String, YamlValue> keys = section.entries(CATALOG, TABLE, SCHEMA, SPEC, RETRY, HANDLER);
    table = required(section, keys, TABLE);
    // Left empty, as by a template that failed, it must not come to mean the current catalog.
    if (section.entries().containsKey(CATALOG)) {
      YamlValue catalog = required(section, keys, CATALOG);
      String name = catalog.text();
      settings.add(new Setting(catalog, sink -> sink.withCatalogReferenceName(name)));
    }
    String identifier = table.text();
    settings.add(new Setting(table, sink -> sink.withTableIdentifier(identifier)));
    YamlValue schema = keys.get(SCHEMA);
    if (schema != null) {
      String text = YamlSchema.text(schema);
      settings.add(new Setting(schema, sink -> sink.withTableSchema(text)));
    }
    YamlValue spec = keys.get(SPEC);
    if (spec != null) {
      settings.add(new Setting(spec, partitioning(spec)));
    }
    YamlValue retry = keys.get(RETRY);
    YamlValue count = retry == null ? null : retry.entries(COUNT).get(COUNT);
    if (count != null) {
      int times = count(count);
      settings.add(new Setting(count, sink -> sink.withRetry(r -> r.withRetryCount(times))));
    }
    YamlValue handler = keys.get(HANDLER);
    stopsAtError = handler != null && stops(handler);
  }

  /** Reads a file, whose top-level keys other than {@code sink} are left to other programs. */
  public static SinkConfig read(Path file) {
    YamlValue document = YamlValue.parse(file.toString(), TextLines.read(file));
    Map<String, YamlValue> top = document.entries();
    YamlValue sink = required(document, top, "sink").untagged();
    // A key that lost its indentation would otherwise be passed over in silence.
    for (String key :
        List.of(CATALOG, TABLE, SCHEMA, SPEC, RETRY, COUNT, HANDLER, "iceberg-table")) {
      YamlValue stray = top.get(key);
      if (stray != null) {
        throw stray.fault("this key belongs inside sink. Indent it.");
      }
    }
    return new SinkConfig(required(sink, sink.entries("iceberg-table"), "iceberg-table"));
  }

  /** Builds the sink. Its errors are logged, and with {@code fail} the first one closes it. */
  public IcebergSink open(SparkSession spark) {
    CompletableFuture<IcebergSink> built = new CompletableFuture<>();
    built.complete(
        open(
            spark,
            error -> {
              LoggerFactory.getLogger(IcebergSink.class).error("{}", error.getMessage());
              if (stopsAtError) {
                built.join().close();
              }
            }));
    return built.join();
  }

  IcebergSink open(SparkSession spark, Consumer<CalveException> handler) {
    IcebergSink.Builder builder = IcebergSink.builder(spark).withExceptionHandler(handler);
    YamlValue current = table;
    try {
      for (Setting setting : settings) {
        current = setting.origin();
        setting.apply().accept(builder);
      }
      current = table;
      return builder.build();
    } catch (CalveException e) {
      throw current.fault(Terminal.message(e));
    }
  }

  boolean stopsAtError() {
    return stopsAtError;
  }

  private static YamlValue required(YamlValue parent, Map<String, YamlValue> keys, String name) {
    YamlValue value = keys.get(name);
    if (value == null) {
      throw parent.fault("the key " + name + " is missing or empty here. Add it.");
    }
    return value;
  }

  // In [days(ts), bucket(16, id)] YAML cuts at every comma, and joining mends that.
  private static Consumer<IcebergSink.Builder> partitioning(YamlValue spec) {
    String text = spec.items().stream().map(YamlValue::text).collect(Collectors.joining(", "));
    return text.isEmpty() || text.equalsIgnoreCase("unpartitioned")
        ? sink -> sink.withPartitionSpec(PartitionSpec.unpartitioned())
        : sink -> sink.withPartitionSpec(text);
  }

  private static int count(YamlValue value) {
    String text = value.text();
    if (!text.matches("\\+?\\d{1,9}(\\.0)?")) {
      throw value.fault(
          "'" + Cells.text(text) + "' is not a count. Write a whole number, 0 or more.");
    }
    return Integer.parseInt(text.replace(".0", ""));
  }

  private static boolean stops(YamlValue handler) {
    return switch (Keywords.normalize(handler.text())) {
      case "log" -> false;
      case "fail" -> true;
      default ->
          throw handler.fault(
              "'%s' is no handler. Write log to go on after an error, or fail to stop at it."
                  .formatted(Cells.text(handler.text())));
    };
  }
}
