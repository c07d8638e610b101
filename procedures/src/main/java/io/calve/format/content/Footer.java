package io.calve.format.content;

import io.calve.format.content.FileLayout.Column;
import java.io.Closeable;
import java.io.IOException;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one data file says about itself, and the way to its rows. */
public interface Footer {
  FileLayout layout();

  long rowCount();

  /** Where row groups or stripes start, in ascending order; empty if unknown. */
  List<Long> splitOffsets();

  /** The count of nulls holds only for a column outside arrays and maps. */
  ColumnStats stats(Column column);

  /** Whether the column is certain to have a value wherever its parent has one. */
  default boolean provesNoNull(Column column) {
    return false;
  }

  /** Why Iceberg cannot read this file in place, whichever columns the table has. */
  default @Nullable String obstacle() {
    return null;
  }

  /** Why Iceberg cannot read this column of this file in place, though its type fits. */
  default @Nullable String obstacle(Column column) {
    return null;
  }

  /** The column's encodings that the running Iceberg reads in place, and 1.10 does not. */
  default List<String> newEncodings(Column column) {
    return List.of();
  }

  /**
   * The writer's zone, if this date or timestamp column is in the {@link HybridCalendar} and may
   * hold values old enough for that to matter.
   */
  @Nullable ZoneId hybridCalendar(Column column);

  /** Whether pandas wrote this top-level column as its index. */
  default boolean isPandasIndex(String name) {
    return false;
  }

  /** Reads the top-level columns at these positions. The others may come as null. */
  StoredRows rows(BitSet positions);

  /**
   * What a footer proves about one column over the whole file. A count is -1 and a bound is null
   * where it proves nothing.
   *
   * @param nulls counts the rows where an enclosing struct is null too
   * @param exact whether the bounds are values of the column, rather than shortened ones
   */
  record ColumnStats(
      long bytes,
      long nulls,
      long nans,
      @Nullable Object lower,
      @Nullable Object upper,
      boolean exact) {
    public static final ColumnStats UNKNOWN = new ColumnStats(-1, -1, -1, null, null, false);
  }

  /**
   * The rows of a file. A row or a struct is an {@code Object[]}, an array is a {@code List}, and a
   * map is a {@code List} of key and value pairs, each an {@code Object[]}. A primitive is in
   * Iceberg's internal form of its natural type, or is {@link StoredValues.InexactValue}.
   */
  interface StoredRows extends Closeable {
    /** Returns null after the last row. */
    @Nullable Object @Nullable [] next() throws IOException;
  }
}
