package io.calve.format.orc;

import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.content.HybridCalendar;
import io.calve.format.content.StoredValues;
import io.calve.format.content.StoredValues.InexactValue;
import io.calve.format.content.ValueType;
import java.math.BigDecimal;
import org.apache.iceberg.shaded.org.apache.orc.OrcFile.WriterVersion;
import org.apache.iceberg.shaded.org.apache.orc.OrcProto;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Takes from ORC's statistics what the version of their writer lets one trust. */
final class OrcStatistics {
  private static final long MILLIS_PER_DAY = 86_400_000L;
  private static final Bounds NONE = new Bounds(null, null, false);

  private record Bounds(@Nullable Object lower, @Nullable Object upper, boolean exact) {}

  private OrcStatistics() {}

  static ColumnStats of(
      OrcProto.ColumnStatistics stored, ValueType type, long rows, WriterVersion writer) {
    if (!stored.hasNumberOfValues()) {
      return ColumnStats.UNKNOWN;
    }
    long values = stored.getNumberOfValues();
    Type natural = type.natural();
    // The first writers merged the bounds of stripes wrongly.
    boolean trusted = values > 0 && writer.includes(WriterVersion.HIVE_8732);
    Bounds bounds = natural != null && trusted ? bounds(stored, natural, writer) : NONE;
    if (bounds.lower() instanceof InexactValue || bounds.upper() instanceof InexactValue) {
      bounds = NONE;
    }
    boolean floating = type.is(TypeID.FLOAT) || type.is(TypeID.DOUBLE);
    return new ColumnStats(
        stored.hasBytesOnDisk() ? stored.getBytesOnDisk() : -1,
        values <= rows ? rows - values : -1,
        floating && (values == 0 || hasNoNaN(stored.getDoubleStatistics())) ? 0 : -1,
        bounds.lower(),
        bounds.upper(),
        bounds.exact());
  }

  static boolean showsNanoseconds(OrcProto.ColumnStatistics stored) {
    OrcProto.TimestampStatistics stats = stored.getTimestampStatistics();
    // Both are stored plus one. Some writers put the last nanosecond for "unknown".
    return (stats.hasMinimumNanos() && (stats.getMinimumNanos() - 1) % 1000 > 0)
        || (hasExactMaximum(stats) && (stats.getMaximumNanos() - 1) % 1000 > 0);
  }

  static boolean mayPrecedeGregorian(OrcProto.ColumnStatistics stored, ValueType type) {
    if (stored.hasNumberOfValues() && stored.getNumberOfValues() == 0) {
      return false;
    } else if (type.is(TypeID.DATE)) {
      OrcProto.DateStatistics stats = stored.getDateStatistics();
      return !stats.hasMinimum() || stats.getMinimum() < HybridCalendar.FIRST_COMMON_DAY;
    } else if (type.is(TypeID.TIMESTAMP) && !stored.hasIntStatistics()) {
      OrcProto.TimestampStatistics stats = stored.getTimestampStatistics();
      long millis = stats.hasMinimumUtc() ? stats.getMinimumUtc() : stats.getMinimum();
      return !(stats.hasMinimumUtc() || stats.hasMinimum())
          || millis / MILLIS_PER_DAY <= HybridCalendar.FIRST_COMMON_DAY + 1;
    }
    return false;
  }

  private static Bounds bounds(OrcProto.ColumnStatistics stored, Type type, WriterVersion writer) {
    return switch (type.typeId()) {
      case BOOLEAN -> booleans(stored);
      case INTEGER, LONG -> integers(stored.getIntStatistics(), type.typeId() == TypeID.LONG);
      case FLOAT, DOUBLE -> doubles(stored.getDoubleStatistics(), type.typeId() == TypeID.DOUBLE);
      case STRING -> strings(stored.getStringStatistics());
      case DATE -> dates(stored.getDateStatistics());
      case TIMESTAMP -> timestamps(stored.getTimestampStatistics());
      case DECIMAL ->
          writer.includes(WriterVersion.ORC_517)
              ? decimals(stored.getDecimalStatistics(), ((Types.DecimalType) type).scale())
              : NONE;
      default -> NONE;
    };
  }

  private static Bounds booleans(OrcProto.ColumnStatistics stored) {
    if (stored.getBucketStatistics().getCountCount() == 0) {
      return NONE;
    }
    long trues = stored.getBucketStatistics().getCount(0);
    return new Bounds(trues == stored.getNumberOfValues(), trues > 0, true);
  }

  private static Bounds integers(OrcProto.IntegerStatistics stats, boolean wide) {
    if (!stats.hasMinimum() || !stats.hasMaximum()) {
      return NONE;
    }
    return wide
        ? new Bounds(stats.getMinimum(), stats.getMaximum(), true)
        : new Bounds((int) stats.getMinimum(), (int) stats.getMaximum(), true);
  }

  private static boolean hasNoNaN(OrcProto.DoubleStatistics stats) {
    return stats.hasSum() && !Double.isNaN(stats.getSum());
  }

  private static Bounds doubles(OrcProto.DoubleStatistics stats, boolean wide) {
    if (!stats.hasMinimum() || !stats.hasMaximum() || !hasNoNaN(stats)) {
      return NONE;
    }
    return new Bounds(floating(stats.getMinimum(), wide), floating(stats.getMaximum(), wide), true);
  }

  /** ORC compares the two zeros as equal, so a bound of zero has no known sign. */
  private static @Nullable Object floating(double bound, boolean wide) {
    if (bound == 0) {
      return null;
    }
    return wide ? (Object) bound : (Object) (float) bound;
  }

  private static Bounds strings(OrcProto.StringStatistics stats) {
    if (!(stats.hasMinimum() || stats.hasLowerBound())
        || !(stats.hasMaximum() || stats.hasUpperBound())) {
      return NONE;
    }
    var lower = stats.hasMinimum() ? stats.getMinimumBytes() : stats.getLowerBoundBytes();
    var upper = stats.hasMaximum() ? stats.getMaximumBytes() : stats.getUpperBoundBytes();
    return new Bounds(
        StoredValues.text(lower.toByteArray()),
        StoredValues.text(upper.toByteArray()),
        stats.hasMinimum() && stats.hasMaximum());
  }

  private static Bounds dates(OrcProto.DateStatistics stats) {
    return stats.hasMinimum() && stats.hasMaximum()
        ? new Bounds(stats.getMinimum(), stats.getMaximum(), true)
        : NONE;
  }

  private static boolean hasExactMaximum(OrcProto.TimestampStatistics stats) {
    return stats.hasMaximumNanos() && stats.getMaximumNanos() != 1_000_000;
  }

  /** Older writers round to milliseconds, and values before 1970 can read back a second off. */
  private static Bounds timestamps(OrcProto.TimestampStatistics stats) {
    if (!stats.hasMinimumUtc()
        || !stats.hasMaximumUtc()
        || !hasExactMaximum(stats)
        || stats.getMinimumUtc() < 0) {
      return NONE;
    }
    return new Bounds(
        timestamp(stats.getMinimumUtc(), stats.hasMinimumNanos() ? stats.getMinimumNanos() - 1 : 0),
        timestamp(stats.getMaximumUtc(), stats.getMaximumNanos() - 1),
        true);
  }

  private static Object timestamp(long millis, int nanos) {
    return StoredValues.timestamp(millis / 1000, millis % 1000 * 1_000_000 + nanos);
  }

  private static Bounds decimals(OrcProto.DecimalStatistics stats, int scale) {
    try {
      return new Bounds(
          decimal(stats.getMinimum(), scale), decimal(stats.getMaximum(), scale), true);
    } catch (ArithmeticException | NumberFormatException e) {
      return NONE;
    }
  }

  private static BigDecimal decimal(String text, int scale) {
    if (text.length() > 100 || text.indexOf('E') >= 0 || text.indexOf('e') >= 0) {
      throw new NumberFormatException("not a decimal of ORC");
    }
    return new BigDecimal(text).setScale(scale);
  }
}
