package io.calve.register;

import io.calve.format.CandidateFile;
import io.calve.format.FileCheck;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.schema.FieldMatch;
import io.calve.format.schema.SchemaBinder.SchemaBinding;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.types.Comparators;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/** Compares a file with the counts and bounds that manifests have for its rows. */
final class RecordedMetrics {
  // Writers shorten the bounds of text and bytes, and differ on the sign of a zero.
  private static final Set<TypeID> LOOSE =
      Set.of(TypeID.STRING, TypeID.BINARY, TypeID.FIXED, TypeID.UUID, TypeID.FLOAT, TypeID.DOUBLE);

  private RecordedMetrics() {}

  /** Only what both sides state can differ. */
  static boolean differ(FileCheck check, SourceFile file, List<DataFile> recorded) {
    Footer footer = file.footer();
    if (footer == null
        || footer.rowCount() != recorded.stream().mapToLong(DataFile::recordCount).sum()) {
      return true;
    }
    SchemaBinding binding = new CandidateFile(check.rules(), file, footer, Map.of()).binding();
    Set<String> converted =
        binding.problems().stream()
            .map(problem -> String.valueOf(problem.column()))
            .collect(Collectors.toSet());
    for (FieldMatch match : binding.byId().values()) {
      Column column = match.column();
      if (column != null
          && match.field().type().isPrimitiveType()
          && !match.place().nested()
          && !converted.contains(match.place().name())
          && footer.hybridCalendar(column) == null
          && differ(match, footer.stats(column), recorded)) {
        return true;
      }
    }
    return false;
  }

  private static boolean differ(FieldMatch match, ColumnStats stats, List<DataFile> recorded) {
    int id = match.field().fieldId();
    Type.PrimitiveType type = match.field().type().asPrimitiveType();
    List<Long> nulls = ofEach(recorded, DataFile::nullValueCounts, id);
    if (stats.nulls() >= 0
        && !nulls.isEmpty()
        && stats.nulls() != nulls.stream().mapToLong(Long::longValue).sum()) {
      return true;
    }
    Comparator<Object> order = Comparators.forType(type);
    return stats.exact()
        && (differ(
                type,
                order,
                match.bound(stats.lower()),
                ofEach(recorded, DataFile::lowerBounds, id))
            || differ(
                type,
                order.reversed(),
                match.bound(stats.upper()),
                ofEach(recorded, DataFile::upperBounds, id)));
  }

  /** The order puts the outer of two bounds first. */
  private static boolean differ(
      Type type, Comparator<Object> order, @Nullable Object bound, List<ByteBuffer> recorded) {
    if (bound == null || recorded.isEmpty()) {
      return false;
    }
    Object outer =
        recorded.stream()
            .map(bytes -> Conversions.<Object>fromByteBuffer(type, bytes))
            .min(order)
            .orElseThrow();
    int comparison = order.compare(bound, outer);
    boolean zeros =
        bound instanceof Number one
            && outer instanceof Number other
            && one.doubleValue() == 0
            && other.doubleValue() == 0;
    return !zeros && (LOOSE.contains(type.typeId()) ? comparison < 0 : comparison != 0);
  }

  /** None, unless every file has the metric. */
  private static <T> List<T> ofEach(
      List<DataFile> files, Function<DataFile, @Nullable Map<Integer, T>> metric, int id) {
    List<T> values =
        files.stream()
            .flatMap(file -> Stream.ofNullable(metric.apply(file)))
            .flatMap(all -> Stream.ofNullable(all.get(id)))
            .toList();
    return values.size() == files.size() ? values : List.of();
  }
}
