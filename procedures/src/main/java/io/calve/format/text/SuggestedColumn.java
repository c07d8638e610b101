package io.calve.format.text;

import io.calve.format.schema.InferredField;
import io.calve.format.schema.TextType;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What the values of a column, or of a whole file, suggest for a table that is to take them. */
final class SuggestedColumn {
  private final Map<String, SuggestedColumn> fields = new LinkedHashMap<>();
  private @Nullable SuggestedColumn element;
  private TextType type = TextType.ONLY_NULLS;

  /** Returns the number of fields that are new. */
  int add(@Nullable Object value, TextValues values) {
    int added = 0;
    if (value == null || type == TextType.TEXT) {
      return added;
    } else if (value instanceof TextRecords.Fields object) {
      for (int i = 0; i < object.names().size(); i++) {
        added -= fields.size();
        SuggestedColumn field =
            fields.computeIfAbsent(object.names().get(i), name -> new SuggestedColumn());
        added += fields.size() + field.add(object.values().get(i), values);
      }
    } else if (value instanceof List<?> items) {
      element = Objects.requireNonNullElseGet(element, SuggestedColumn::new);
      for (Object item : items) {
        added += element.add(item, values);
      }
    } else {
      type = type.with(values.suggestedBy(value));
    }
    return added;
  }

  /** Values of several shapes become text. */
  InferredField toField(String name) {
    List<InferredField> named = new ArrayList<>();
    fields.forEach(
        (key, field) -> {
          if (!key.isEmpty()) {
            named.add(field.toField(key));
          }
        });
    InferredField scalar = InferredField.textValue(name, type);
    InferredField field =
        named.isEmpty() ? scalar : scalar.union(InferredField.textStruct(name, named));
    return element == null
        ? field
        : field.union(InferredField.textList(name, element.toField("element")));
  }
}
