package io.calve.recover;

import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.ValueType;
import io.calve.format.names.NameMappings;
import java.io.Serializable;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.TypeUtil;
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

  /**
   * Which field of the table a column of a file is, for comparing it with that field's metrics.
   *
   * @param mapping for files without field ids
   * @param incomparable the fields whose bounds are not in the order or the unit of the stored
   *     values
   */
  record ColumnIds(NameMapping mapping, Set<Integer> incomparable) implements Serializable {
    private static final Set<TypeID> COMPARABLE =
        EnumSet.of(
            TypeID.BOOLEAN,
            TypeID.INTEGER,
            TypeID.LONG,
            TypeID.FLOAT,
            TypeID.DOUBLE,
            TypeID.DATE,
            TypeID.TIMESTAMP,
            TypeID.STRING,
            TypeID.FIXED,
            TypeID.BINARY,
            TypeID.DECIMAL);

    static ColumnIds of(TableMetadata table) {
      Set<Integer> incomparable = new HashSet<>();
      for (Schema schema : table.schemas()) {
        TypeUtil.indexById(schema.asStruct()).values().stream()
            .filter(field -> !COMPARABLE.contains(field.type().typeId()))
            .forEach(field -> incomparable.add(field.fieldId()));
      }
      return new ColumnIds(NameMappings.of(table.properties()), incomparable);
    }

    /** Null if the table does not read the column at these names, or cannot compare it. */
    @Nullable Integer idOf(FileLayout layout, Column column, List<String> names) {
      Integer id = column.fieldId();
      if (!layout.hasFieldIds()) {
        MappedField mapped = mapping.find(names);
        id = mapped == null ? null : mapped.id();
      }
      return id == null || incomparable.contains(id) ? null : id;
    }
  }
}
