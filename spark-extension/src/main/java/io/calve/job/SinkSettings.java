package io.calve.job;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.CalveException;
import io.calve.register.RegisterProcedures.OnChanged;
import io.calve.register.RegisterProcedures.OnIncompatible;
import io.calve.sink.IcebergSink;
import io.calve.text.Keywords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.lang3.BooleanUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.PartitionSpec;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** What a sink's YAML file says. Whatever needs no Spark is checked when the file is read. */
public final class SinkSettings {
  private static final String SECTION = "sink.iceberg-table";
  private static final String TABLE = "tableIdentifier";
  private static final String CATALOG = "catalogReferenceName";

  private record Sink(@JsonProperty("iceberg-table") @Nullable Keys table) {}

  private record Keys(
      @Nullable String catalogReferenceName,
      @Nullable String tableIdentifier,
      @Nullable JsonNode tableSchema,
      @Nullable List<@Nullable String> partitionSpec,
      @Nullable Retry retry,
      @Nullable String exceptionHandler,
      @Nullable String copyFiles,
      @Nullable String onChanged,
      @Nullable String widenColumns,
      @Nullable String onIncompatible,
      @Nullable String format,
      @Nullable Map<String, @Nullable String> options) {}

  private record Retry(@JsonProperty("retryCount") @Nullable String count) {}

  private final YamlFile yaml;
  private final Map<String, Consumer<IcebergSink.Builder>> byKey = new LinkedHashMap<>();
  private final boolean stopsAtError;
  private final boolean copiesFiles;
  private final boolean readsText;

  /** Top-level keys other than {@code sink} are left to other programs. */
  public SinkSettings(Path file) {
    yaml = new YamlFile(file, "sink");
    Keys keys = section();
    String table = required(keys.tableIdentifier(), SECTION, TABLE);
    // Left empty, as by a template that failed, it must not come to mean the current catalog.
    if (yaml.has(SECTION + "." + CATALOG)) {
      String catalog = required(keys.catalogReferenceName(), SECTION, CATALOG);
      byKey.put(CATALOG, sink -> sink.withCatalogReferenceName(catalog));
    }
    byKey.put(TABLE, sink -> sink.withTableIdentifier(table));
    if (keys.tableSchema() != null && !keys.tableSchema().isNull()) {
      String schema = schema(keys.tableSchema());
      byKey.put("tableSchema", sink -> sink.withTableSchema(schema));
    }
    if (keys.partitionSpec() != null) {
      byKey.put("partitionSpec", partitioning(keys.partitionSpec()));
    }
    if (keys.retry() != null && keys.retry().count() != null) {
      int count = count(keys.retry().count());
      byKey.put("retry.retryCount", sink -> sink.withRetry(retry -> retry.withRetryCount(count)));
    }
    copiesFiles = isOn("copyFiles", keys.copyFiles());
    byKey.put("copyFiles", sink -> sink.withCopyFiles(copiesFiles));
    boolean widens = isOn("widenColumns", keys.widenColumns());
    byKey.put("widenColumns", sink -> sink.withWidenColumns(widens));
    String onChanged = mode("onChanged", OnChanged.class, keys.onChanged());
    byKey.put("onChanged", sink -> sink.withOnChanged(onChanged));
    String onIncompatible = mode("onIncompatible", OnIncompatible.class, keys.onIncompatible());
    byKey.put("onIncompatible", sink -> sink.withOnIncompatible(onIncompatible));
    String format = keys.format();
    readsText = format != null && Set.of("csv", "json").contains(Keywords.normalize(format));
    if (format != null) {
      byKey.put("format", sink -> sink.withFormat(format));
    }
    if (keys.options() != null) {
      Map<String, String> options = new HashMap<>();
      // YAML reads the word NULL as nothing.
      keys.options()
          .forEach(
              (name, value) ->
                  options.put(
                      name,
                      required(
                          value,
                          SECTION + ".options." + name,
                          name + ", whose value may need quotes,")));
      String named = required(format, SECTION, "format");
      byKey.put("options", sink -> sink.withFormat(named, options));
    }
    stopsAtError = keys.exceptionHandler() != null && stops(keys.exceptionHandler());
  }

  /** Builds the sink. What its builder refuses is told with the line of the key at fault. */
  public IcebergSink open(SparkSession spark, Consumer<CalveException> handler) {
    IcebergSink.Builder builder = IcebergSink.builder(spark).withExceptionHandler(handler);
    String key = TABLE;
    try {
      for (Map.Entry<String, Consumer<IcebergSink.Builder>> setting : byKey.entrySet()) {
        key = setting.getKey();
        setting.getValue().accept(builder);
      }
      key = TABLE;
      return builder.build();
    } catch (CalveException e) {
      throw fault(key, Terminal.message(e));
    }
  }

  public boolean stopsAtError() {
    return stopsAtError;
  }

  public boolean copiesFiles() {
    return copiesFiles || readsText;
  }

  public boolean readsText() {
    return readsText;
  }

  private Keys section() {
    // A key that lost its indentation would otherwise be passed over in silence.
    List<String> inner = new ArrayList<>(List.of("iceberg-table", "retryCount"));
    List.of(Keys.class.getRecordComponents()).forEach(key -> inner.add(key.getName()));
    inner.removeAll(Set.of("format", "options")); // Other programs may have these.
    for (String key : inner) {
      if (yaml.has(key)) {
        throw yaml.fault(key, "this key belongs inside sink. Indent it.");
      }
    }
    Sink sink = required(yaml.bind(Sink.class), "", "sink");
    return required(sink.table(), "sink", "iceberg-table");
  }

  private <T> T required(@Nullable T value, String parent, String key) {
    if (value == null) {
      throw yaml.fault(parent, "the key " + key + " is missing or empty here. Add it.");
    }
    return value;
  }

  /** Takes text, a list of columns, {@code name: type} keys, or Iceberg's JSON typed as YAML. */
  private String schema(JsonNode schema) {
    if (schema.path("fields").isArray()) {
      unquote(schema);
      return schema.toString();
    }
    List<String> columns = new ArrayList<>();
    for (int i = 0; i < (schema.isArray() ? schema.size() : 1); i++) {
      JsonNode item = schema.isArray() ? schema.get(i) : schema;
      String key = schema.isArray() ? "tableSchema[" + i + "]" : "tableSchema";
      if (item.has("name")
          && item.has("type")
          && !item.get("name").asText().matches("(?i)string|(var)?char\\(.*")) {
        throw fault(
            key + ".name", "write each column as its name, a colon and its type: id: bigint.");
      } else if (item.isObject()) {
        item.properties()
            .forEach(
                column ->
                    columns.add(
                        "`"
                            + column.getKey().replace("`", "``")
                            + "` "
                            + text(column.getValue(), key + "." + column.getKey())));
      } else {
        columns.add(text(item, key));
      }
    }
    return String.join(", ", columns);
  }

  private String text(JsonNode value, String key) {
    if (value.isContainerNode()) {
      throw fault(key, YamlFile.ONE_VALUE);
    }
    return value.asText("");
  }

  /** In Iceberg's JSON the key says what kind a value is, whether or not it has quotes. */
  private static void unquote(JsonNode node) {
    node.forEach(SinkSettings::unquote);
    if (node instanceof ObjectNode object) {
      for (Map.Entry<String, JsonNode> field : object.properties()) {
        String text = field.getValue().asText();
        if (field.getKey().matches("(\\w+-)?id") && text.matches("\\d{1,9}")) {
          field.setValue(object.numberNode(Integer.parseInt(text)));
        } else if (field.getKey().endsWith("required") && text.matches("(?i)true|false")) {
          field.setValue(object.booleanNode(Boolean.parseBoolean(text)));
        }
      }
    }
  }

  // In [days(ts), bucket(16, id)] YAML cuts at every comma, and joining mends that.
  private static Consumer<IcebergSink.Builder> partitioning(List<@Nullable String> parts) {
    String text = parts.stream().map(StringUtils::defaultString).collect(Collectors.joining(", "));
    return text.isEmpty() || text.equalsIgnoreCase("unpartitioned")
        ? sink -> sink.withPartitionSpec(PartitionSpec.unpartitioned())
        : sink -> sink.withPartitionSpec(text);
  }

  private int count(String text) {
    if (!text.matches("\\+?\\d{1,9}(\\.0)?")) {
      throw fault(
          "retry.retryCount",
          "'" + PlainValues.text(text) + "' is not a count. Write a whole number, 0 or more.");
    }
    return Integer.parseInt(text.replace(".0", ""));
  }

  private boolean isOn(String key, @Nullable String text) {
    Boolean value = text == null ? Boolean.FALSE : BooleanUtils.toBooleanObject(text);
    if (value == null) {
      throw fault(key, "'" + PlainValues.text(text) + "' is not a switch. Write true or false.");
    }
    return value;
  }

  private <E extends Enum<E>> String mode(String key, Class<E> modes, @Nullable String text) {
    try {
      return Keywords.parse(modes, key, text == null ? "fail" : text).name();
    } catch (CalveException e) {
      throw fault(key, Terminal.message(e));
    }
  }

  private boolean stops(String handler) {
    return switch (Keywords.normalize(handler)) {
      case "log" -> false;
      case "fail" -> true;
      default ->
          throw fault(
              "exceptionHandler",
              "'%s' is no handler. Write log to go on after an error, or fail to stop at it."
                  .formatted(PlainValues.text(handler)));
    };
  }

  private CalveException fault(String key, String problem) {
    return yaml.fault(SECTION + "." + key, problem);
  }
}
