package io.calve.call;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.error.Secrets;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * What the log may hold of a call: no secret, no condition and no value of a row. An error's text
 * can quote any of these, so only its code is logged.
 */
record LoggedValues(Procedure procedure) {
  private static final String MASK = "***";
  private static final ObjectMapper JSON = new ObjectMapper();

  String arguments(Map<String, Object> given) {
    Map<String, @Nullable Object> logged = new LinkedHashMap<>();
    given.forEach(
        (name, value) ->
            logged.put(
                name,
                switch (name) {
                  case "where" -> MASK;
                  case "properties", "mask" ->
                      value instanceof Map<?, ?> map ? plain(List.copyOf(map.keySet())) : MASK;
                  default -> plain(value);
                }));
    return JSON.valueToTree(logged).toString();
  }

  /** Without its notes and its rejected files, which the log has elsewhere. */
  @Nullable String result(@Nullable Row row, Map<String, String> policy) {
    Map<String, @Nullable Object> logged = new LinkedHashMap<>();
    for (int i = 0; row != null && i < row.size(); i++) {
      logged.put(procedure.columns().get(i).name(), plain(row.get(i)));
    }
    logged.keySet().removeAll(List.of("notes", "rejected"));
    if (!policy.isEmpty()) {
      logged.put("policy", plain(policy));
    }
    return logged.isEmpty() ? null : JSON.valueToTree(logged).toString();
  }

  List<String> notes(Row result) {
    return ((List<?>) result.get(result.size() - 1))
        .stream()
            .map(note -> text(note.toString().replaceFirst("(?s)(its condition, ).*", "$1" + MASK)))
            .toList();
  }

  /** The name of a partition's folder may be the very value that is erased. */
  String text(String text) {
    String plain = text.indexOf('=') < 0 && text.indexOf('@') < 0 ? text : Secrets.redact(text);
    return procedure.name().equals("erase_rows")
        ? plain.replaceAll("(/[^/=]+=)[^/]*(?=/)", "$1" + MASK)
        : plain;
  }

  private @Nullable Object plain(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      map.forEach(
          (key, each) ->
              entries.put(
                  String.valueOf(key),
                  Secrets.redact(key + "=x").endsWith(MASK) ? MASK : plain(each)));
      return entries;
    } else if (value instanceof Collection<?> list) {
      return list.stream().limit(100).map(this::plain).toList();
    }
    return value == null || value instanceof Number || value instanceof Boolean
        ? value
        : text(value.toString());
  }
}
