package io.calve.format.schema;

import io.calve.format.Problem;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.StoredValues.InexactValue;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.MetricsModes.MetricsMode;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * A field of the table, and the file's column for it.
 *
 * @param column null if the file lacks the field
 * @param position the column's place among its siblings in the file
 * @param children one for each nested field, in the table's order
 * @param conversion for a primitive, from the file's value to the table's
 */
public record FieldMatch(
    Types.NestedField field,
    FieldMatch.Place place,
    @Nullable Column column,
    int position,
    List<FieldMatch> children,
    UnaryOperator<Object> conversion,
    MetricsMode metricsMode) {
  /**
   * @param name the field's full name in the table
   * @param top the position in the table of the column that contains it
   * @param repeated whether it is inside an array or a map
   */
  public record Place(int id, String name, int top, boolean nested, boolean repeated) {}

  public Problem problem(Problem.Kind kind, String found) {
    return new Problem(kind, place.name(), found);
  }

  /** A footer's bound as a value of the table's type, or null if it is none. */
  public @Nullable Object bound(@Nullable Object stored) {
    Object value = stored == null ? null : conversion.apply(stored);
    return value instanceof InexactValue ? null : value;
  }

  /** What a writer stores for a field that it is not given. */
  public @Nullable Object defaultValue() {
    return field.writeDefault() != null ? field.writeDefault() : field.initialDefault();
  }
}
