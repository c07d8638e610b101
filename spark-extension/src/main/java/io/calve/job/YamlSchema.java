package io.calve.job;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Turns each way to type a schema in YAML into the DDL or the JSON that the sink takes. */
final class YamlSchema {
  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  // An alias can make a value contain itself, or repeat it exponentially often.
  private static final int DEEPEST = 50;
  private static final int MOST_NODES = 200_000;

  private int nodes;

  private YamlSchema() {}

  /** Takes text, a list of columns, {@code name: type} keys, or Iceberg's JSON typed as YAML. */
  static String text(YamlValue schema) {
    if (schema.node() instanceof MappingNode) {
      YamlValue fields = schema.entries().get("fields");
      if (fields != null && fields.node() instanceof SequenceNode) {
        return new YamlSchema().json(schema, 0).toString();
      }
    }
    List<String> columns = new ArrayList<>();
    for (YamlValue item : schema.items()) {
      if (item.node() instanceof MappingNode) {
        columns.addAll(columns(item.entries()));
      } else {
        columns.add(item.text());
      }
    }
    return String.join(", ", columns);
  }

  private static List<String> columns(Map<String, YamlValue> keys) {
    YamlValue name = keys.get("name");
    YamlValue type = keys.get("type");
    if (name != null && type != null && !name.text().matches("(?i)string|(var)?char\\(.*")) {
      throw name.fault("write each column as its name, a colon and its type: id: bigint.");
    }
    List<String> columns = new ArrayList<>();
    keys.forEach(
        (column, itsType) ->
            columns.add("`" + column.replace("`", "``") + "` " + itsType.untagged().text()));
    return columns;
  }

  private JsonNode json(YamlValue value, int depth) {
    if (depth > DEEPEST || ++nodes > MOST_NODES) {
      throw value.fault("the schema is too large, or an alias contains itself. Write it out.");
    }
    if (value.untagged().node() instanceof MappingNode) {
      ObjectNode object = JSON.objectNode();
      value.entries().forEach((key, entry) -> object.set(key, json(entry, key, depth + 1)));
      return object;
    } else if (value.node() instanceof SequenceNode) {
      ArrayNode array = JSON.arrayNode();
      value.items().forEach(item -> array.add(json(item, depth + 1)));
      return array;
    }
    String text = value.text();
    if (value.node().getTag().equals(Tag.INT) && text.matches("-?\\d{1,18}")) {
      return JSON.numberNode(Long.parseLong(text));
    }
    return value.isNull() ? JSON.nullNode() : JSON.textNode(text);
  }

  /** The key says what kind a value is, whether or not it has quotes. */
  private JsonNode json(YamlValue value, String key, int depth) {
    if (key.equals("name") || key.equals("doc")) {
      return JSON.textNode(value.untagged().text());
    } else if (key.matches("(\\w+-)?id") && value.untagged().text().matches("\\d{1,9}")) {
      return JSON.numberNode(Integer.parseInt(value.text()));
    } else if (key.endsWith("required") && value.untagged().text().matches("(?i)true|false")) {
      return JSON.booleanNode(Boolean.parseBoolean(value.text()));
    }
    return json(value, depth);
  }
}
