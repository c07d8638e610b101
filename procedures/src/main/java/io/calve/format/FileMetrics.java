package io.calve.format;

import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.schema.FieldMatch;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsModes;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.apache.iceberg.util.NaNUtil;
import org.apache.iceberg.util.UnicodeUtil;
import org.jspecify.annotations.Nullable;

/**
 * The statistics of a manifest entry. Spark answers MIN, MAX, COUNT and whole-file DELETEs from
 * them without reading the file, so each one is exact or absent.
 */
public final class FileMetrics {
  private final long rows;
  private final Map<Integer, Long> sizes = new HashMap<>();
  private final Map<Integer, Long> values = new HashMap<>();
  private final Map<Integer, Long> nulls = new HashMap<>();
  private final Map<Integer, Long> nans = new HashMap<>();
  private final Map<Integer, ByteBuffer> lower = new HashMap<>();
  private final Map<Integer, ByteBuffer> upper = new HashMap<>();

  private FileMetrics(long rows) {
    this.rows = rows;
  }

  static Metrics of(CandidateFile candidate) {
    FileMetrics all = new FileMetrics(candidate.footer().rowCount());
    for (FieldMatch match : candidate.binding().byId().values()) {
      if (!match.field().type().isPrimitiveType()
          || match.metricsMode() instanceof MetricsModes.None) {
        continue;
      }
      if (match.column() != null) {
        all.add(match, converted(match, candidate.footer().stats(match.column())));
      } else {
        all.addConstant(match, candidate.constant(match), candidate.binding().complete());
      }
    }
    return new Metrics(all.rows, all.sizes, all.values, all.nulls, all.nans, all.lower, all.upper);
  }

  /**
   * Drops the bounds of a new file that Iceberg 1.10 would take for its MIN or MAX though they are
   * not: one that leaves NaN out, and shortened bytes.
   */
  public static DataFile withoutMisleadingBounds(DataFile file, TableRules rules) {
    if (file.lowerBounds() == null || file.upperBounds() == null) {
      return file;
    }
    Map<Integer, ByteBuffer> lower = new HashMap<>(file.lowerBounds());
    Map<Integer, ByteBuffer> upper = new HashMap<>(file.upperBounds());
    Map<Integer, Long> nans = file.nanValueCounts() == null ? Map.of() : file.nanValueCounts();
    upper.keySet().removeIf(id -> nans.getOrDefault(id, 0L) > 0);
    for (Map<Integer, ByteBuffer> bounds : List.of(lower, upper)) {
      bounds.entrySet().removeIf(bound -> mayBeShortened(rules, bound.getKey(), bound.getValue()));
    }
    Metrics metrics =
        new Metrics(
            file.recordCount(),
            file.columnSizes(),
            file.valueCounts(),
            file.nullValueCounts(),
            file.nanValueCounts(),
            lower,
            upper);
    return DataFiles.builder(rules.spec()).copy(file).withMetrics(metrics).build();
  }

  private static boolean mayBeShortened(TableRules rules, int id, ByteBuffer bound) {
    Type type = rules.schema().findType(id);
    return type != null
        && (type.typeId() == TypeID.BINARY || type.typeId() == TypeID.FIXED)
        && rules.metricsMode(id) instanceof MetricsModes.Truncate truncate
        && bound.remaining() >= truncate.length();
  }

  /** A column that the file lacks stays null, unless a name that it ignores is mapped one day. */
  private void addConstant(FieldMatch match, @Nullable Object value, boolean certain) {
    if (value == null && certain) {
      add(match, new ColumnStats(-1, rows, -1, null, null, true));
    } else if (value != null && !NaNUtil.isNaN(value)) {
      add(match, new ColumnStats(-1, 0, -1, value, value, true));
    }
  }

  private void add(FieldMatch match, ColumnStats stats) {
    Integer id = match.field().fieldId();
    if (stats.bytes() >= 0) {
      sizes.put(id, stats.bytes());
    }
    // Given bounds but no count of nulls, Iceberg assumes none, and a DELETE would drop them.
    if (match.place().repeated() || stats.nulls() < 0) {
      return;
    }
    values.put(id, rows);
    nulls.put(id, stats.nulls());
    if (stats.nans() >= 0) {
      nans.put(id, stats.nans());
    }
    if (!(match.metricsMode() instanceof MetricsModes.Counts)) {
      addBound(match, stats.lower(), stats.exact(), false);
      addBound(match, stats.upper(), stats.exact(), true);
    }
  }

  private static ColumnStats converted(FieldMatch match, ColumnStats stats) {
    Object least = match.bound(stats.lower());
    Object greatest = match.bound(stats.upper());
    return new ColumnStats(
        stats.bytes(), stats.nulls(), stats.nans(), least, greatest, stats.exact());
  }

  private void addBound(FieldMatch match, @Nullable Object value, boolean exact, boolean isUpper) {
    Type type = match.field().type();
    // Iceberg orders UUIDs as signed numbers, and files order them as bytes.
    if (value == null || type.typeId() == TypeID.UUID) {
      return;
    }
    Object bound = exact ? value : null;
    if (match.metricsMode() instanceof MetricsModes.Truncate truncate) {
      if (value instanceof String text) {
        // Spark never takes a bound of text for a value in this mode.
        bound =
            isUpper
                ? UnicodeUtil.truncateStringMax(text, truncate.length())
                : UnicodeUtil.truncateStringMin(text, truncate.length());
      } else if (value instanceof ByteBuffer bytes && bytes.remaining() > truncate.length()) {
        bound = null;
      }
    }
    if (bound != null) {
      (isUpper ? upper : lower).put(match.field().fieldId(), Conversions.toByteBuffer(type, bound));
    }
  }
}
