package io.calve.format.orc;

import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.content.Footer.StoredRows;
import io.calve.format.content.ValueType;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.List;
import org.apache.iceberg.shaded.org.apache.orc.OrcFile;
import org.apache.iceberg.shaded.org.apache.orc.OrcProto;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/** The decoded footer of one ORC file. */
record OrcFooter(
    FileBytes file, FileLayout layout, OrcProto.Footer footer, OrcFile.WriterVersion writer)
    implements Footer {
  @Override
  public long rowCount() {
    return footer.getNumberOfRows();
  }

  @Override
  public List<Long> splitOffsets() {
    return footer.getStripesList().stream()
        .map(OrcProto.StripeInformation::getOffset)
        .sorted()
        .distinct()
        .toList();
  }

  @Override
  public ColumnStats stats(Column column) {
    return OrcStatistics.of(stored(column), column.type(), rowCount(), writer);
  }

  @Override
  public boolean provesNoNull(Column column) {
    return stored(column).hasHasNull() && !stored(column).getHasNull();
  }

  @Override
  public @Nullable String obstacle(Column column) {
    if (OrcStatistics.showsNanoseconds(stored(column))) {
      return "holds nanoseconds, which Iceberg would cut off";
    } else if (isProleptic() && OrcStatistics.mayPrecedeGregorian(stored(column), column.type())) {
      return "may hold dates before 1582, which Iceberg would shift to the Julian calendar";
    } else if (column.type().kind() == ValueType.Kind.STRUCT
        && footer.getRowIndexStride() > 0
        && footer.getTypes(0).getSubtypesList().contains(column.ordinal())
        && hidesNulls(column, false)) {
      return "holds null structs, which a filter IS NULL on one of their fields would skip";
    }
    return null;
  }

  /** Java's writer marks a field as free of nulls even where the struct around it is null. */
  private boolean hidesNulls(Column column, boolean belowNull) {
    if (column.type().kind() != ValueType.Kind.STRUCT) {
      return belowNull && column.children().isEmpty() && provesNoNull(column);
    }
    boolean nulls = belowNull || stored(column).getHasNull();
    return column.children().stream().anyMatch(child -> hidesNulls(child, nulls));
  }

  /** Iceberg's own ORC files claim the hybrid calendar, and hold Gregorian values. */
  @Override
  public @Nullable ZoneId hybridCalendar(Column column) {
    boolean hybrid =
        !isProleptic()
            && !layout.hasFieldIds()
            && writer.getWriterImplementation() == OrcFile.WriterImplementation.ORC_JAVA
            && (column.type().is(TypeID.DATE) || column.type().kind() == ValueType.Kind.WALL_CLOCK);
    return hybrid && OrcStatistics.mayPrecedeGregorian(stored(column), column.type())
        ? ZoneOffset.UTC
        : null;
  }

  @Override
  public StoredRows rows(BitSet positions) {
    return new OrcRows(file, layout.columns(), positions, isProleptic());
  }

  private boolean isProleptic() {
    return footer.getCalendar() == OrcProto.CalendarKind.PROLEPTIC_GREGORIAN;
  }

  /** Some writers leave every count at zero in a file that has no index. */
  private OrcProto.ColumnStatistics stored(Column column) {
    return column.ordinal() < footer.getStatisticsCount()
            && footer.getStatistics(0).getNumberOfValues() == rowCount()
        ? footer.getStatistics(column.ordinal())
        : OrcProto.ColumnStatistics.getDefaultInstance();
  }
}
