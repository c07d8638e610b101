package io.calve.recover;

import io.calve.format.content.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.ValueType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.NaNUtil;
import org.jspecify.annotations.Nullable;

/**
 * Compares the rows of one file with its manifest entry. Bounds need only enclose the values, as
 * writers shorten them. Counts are compared for top-level columns alone: below those, writers
 * differ on whether a null parent counts.
 */
final class MetricsCheck {
  private final ContentFile<?> entry;
  private final Footer footer;
  private final ColumnIds ids;
  private final List<ColumnTally> leaves = new ArrayList<>();

  MetricsCheck(ContentFile<?> entry, Footer footer, ColumnIds ids) {
    this.entry = entry;
    this.footer = footer;
    this.ids = ids;
    addLeaves(footer.layout().columns(), List.of(), List.of());
  }

  void add(@Nullable Object[] row) {
    for (ColumnTally leaf : leaves) {
      Object value = row;
      for (int position : leaf.positions) {
        value = value == null ? null : ((Object[]) value)[position];
      }
      leaf.add(value);
    }
  }

  boolean holdAfter(long rows) {
    // add_files records -1 rows for an Avro file.
    return (entry.recordCount() < 0 || entry.recordCount() == rows)
        && leaves.stream().allMatch(leaf -> leaf.withinBounds && countsHold(leaf, rows));
  }

  private boolean countsHold(ColumnTally leaf, long rows) {
    return leaf.positions.length > 1
        || (holds(entry.valueCounts(), leaf.id, rows)
            && holds(entry.nullValueCounts(), leaf.id, leaf.nulls)
            && holds(entry.nanValueCounts(), leaf.id, leaf.nans));
  }

  private static boolean holds(@Nullable Map<Integer, Long> counts, int id, long found) {
    Long recorded = counts == null ? null : counts.get(id);
    return recorded == null || recorded < 0 || recorded == found;
  }

  private void addLeaves(List<Column> columns, List<String> names, List<Integer> positions) {
    for (int position = 0; position < columns.size(); position++) {
      Column column = columns.get(position);
      List<String> name = ListUtils.union(names, List.of(column.name()));
      List<Integer> place = ListUtils.union(positions, List.of(position));
      Integer id = ids.idOf(footer.layout(), column, name);
      if (column.type().kind() == ValueType.Kind.STRUCT) {
        addLeaves(column.children(), name, place);
      } else if (id != null && column.type().natural() != null) {
        // Otherwise the stored values have another calendar, zone or unit than their bounds.
        boolean bounded =
            column.type().kind() == ValueType.Kind.PRIMITIVE
                && !column.type().inPlace().isEmpty()
                && footer.hybridCalendar(column) == null;
        leaves.add(
            new ColumnTally(
                id,
                place.stream().mapToInt(Integer::intValue).toArray(),
                bounded ? bound(entry.lowerBounds(), id, column.type().natural()) : null,
                bounded ? bound(entry.upperBounds(), id, column.type().natural()) : null));
      }
    }
  }

  /** A bound has the table's type at that time, which may be wider than the file's. */
  private static @Nullable Object bound(
      @Nullable Map<Integer, ByteBuffer> bounds, int id, Type.PrimitiveType stored) {
    ByteBuffer bytes = bounds == null ? null : bounds.get(id);
    if (bytes == null) {
      return null;
    }
    boolean isNumber = bytes.remaining() == Integer.BYTES || bytes.remaining() == Long.BYTES;
    return switch (stored.typeId()) {
      case INTEGER, LONG, DATE, TIMESTAMP ->
          isNumber ? Conversions.<Object>fromByteBuffer(Types.LongType.get(), bytes) : null;
      case FLOAT, DOUBLE ->
          isNumber ? Conversions.<Object>fromByteBuffer(Types.DoubleType.get(), bytes) : null;
      case BOOLEAN, DECIMAL ->
          bytes.hasRemaining() ? Conversions.<Object>fromByteBuffer(stored, bytes) : null;
      default -> bytes;
    };
  }

  private static final class ColumnTally {
    private final int id;
    private final int[] positions;
    private final @Nullable Object lower;
    private final @Nullable Object upper;
    private long nulls;
    private long nans;
    private boolean withinBounds = true;

    ColumnTally(int id, int[] positions, @Nullable Object lower, @Nullable Object upper) {
      this.id = id;
      this.positions = positions;
      this.lower = lower;
      this.upper = upper;
    }

    void add(@Nullable Object value) {
      if (value == null) {
        nulls++;
      } else if (NaNUtil.isNaN(value)) {
        nans++;
      } else if (lower != null || upper != null) {
        // Text is ordered as its bytes are, and a shortened bound need not be valid UTF-8.
        Object ordered =
            value instanceof String text
                ? ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8))
                : value;
        withinBounds &= compare(ordered, lower) >= 0 && compare(ordered, upper) <= 0;
      }
    }

    /** Zero also where the two cannot be compared, as with no bound or one that is NaN. */
    private static int compare(Object value, @Nullable Object bound) {
      if (value instanceof BigDecimal decimal && bound instanceof BigDecimal limit) {
        return decimal.compareTo(limit);
      } else if (value instanceof Number number && bound instanceof Long limit) {
        return Long.compare(number.longValue(), limit);
      } else if (value instanceof Number number && bound instanceof Double limit) {
        return number.doubleValue() < limit ? -1 : number.doubleValue() > limit ? 1 : 0;
      } else if (value instanceof ByteBuffer bytes && bound instanceof ByteBuffer limit) {
        return Comparators.unsignedBytes().compare(bytes, limit);
      }
      return value instanceof Boolean flag && bound instanceof Boolean limit
          ? Boolean.compare(flag, limit)
          : 0;
    }
  }
}
