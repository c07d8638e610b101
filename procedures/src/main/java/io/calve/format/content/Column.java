package io.calve.format.content;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A field of a file's schema.
 *
 * @param fieldId the id embedded in the file, if any
 * @param ordinal where the footer keeps this column's statistics, or -1
 * @param children a struct's fields, a list's element, or a map's key and value
 */
public record Column(
    String name,
    @Nullable Integer fieldId,
    int ordinal,
    boolean optional,
    ValueType type,
    List<Column> children) {

  boolean hasFieldIds() {
    return fieldId != null || children.stream().anyMatch(Column::hasFieldIds);
  }
}
