package io.calve.format.parquet;

import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.content.Footer.StoredRows;
import io.calve.format.content.HybridCalendar;
import io.calve.format.content.ValueType;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The decoded footer of one Parquet file. */
record ParquetFooter(
    FileBytes file, ParquetSchema schema, RowGroups groups, Map<String, String> metadata)
    implements Footer {
  private static final String PANDAS = "pandas";
  // A range index is stored as an object in this list, and has no column.
  private static final Pattern INDEX_COLUMNS =
      Pattern.compile("\"index_columns\"\\s*:\\s*\\[([^\\]{]*)\\]");

  static boolean isOfInterest(String key) {
    return key.equals(PANDAS) || (key.startsWith("org.apache.spark.") && !key.contains(".sql."));
  }

  @Override
  public FileLayout layout() {
    return schema.layout();
  }

  @Override
  public long rowCount() {
    return groups.rows();
  }

  @Override
  public List<Long> splitOffsets() {
    return groups.splitOffsets();
  }

  @Override
  public ColumnStats stats(Column column) {
    return column.ordinal() < 0 ? ColumnStats.UNKNOWN : groups.leaf(column.ordinal()).stats();
  }

  /**
   * Parquet counts only leaves, but no struct is null above a leaf that never is. That does not
   * hold for lists: Polars leaves null lists out of their elements' count.
   */
  @Override
  public boolean provesNoNull(Column column) {
    return column.type().kind() == ValueType.Kind.STRUCT
        ? column.children().stream().anyMatch(this::provesNoNull)
        : stats(column).nulls() == 0;
  }

  @Override
  public @Nullable String obstacle() {
    return groups.obstacle();
  }

  @Override
  public @Nullable String obstacle(Column column) {
    return column.ordinal() < 0 ? null : groups.leaf(column.ordinal()).obstacle();
  }

  @Override
  public List<String> newEncodings(Column column) {
    return column.ordinal() < 0 ? List.of() : groups.leaf(column.ordinal()).newEncodings();
  }

  @Override
  public @Nullable ZoneId hybridCalendar(Column column) {
    if (Types.TimestampType.withoutZone().equals(column.type().natural())) {
      return null;
    }
    boolean int96 = column.type().kind() == ValueType.Kind.UNZONED_INSTANT;
    ZoneId zone = HybridCalendar.ofSpark(metadata::get, int96);
    return zone == null || HybridCalendar.isModern(stats(column).lower()) ? null : zone;
  }

  @Override
  public boolean isPandasIndex(String name) {
    Matcher index = INDEX_COLUMNS.matcher(metadata.getOrDefault(PANDAS, ""));
    return index.find() && index.group(1).contains('"' + name + '"');
  }

  @Override
  public StoredRows rows(BitSet positions) {
    return new ParquetRows(file, schema, positions);
  }
}
