package io.calve.format.rewrite;

import io.calve.format.CandidateFile;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.StoredRows;
import io.calve.format.content.HybridCalendar;
import io.calve.format.content.StoredValues.InexactValue;
import io.calve.format.schema.FieldMatch;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type.TypeID;
import org.jspecify.annotations.Nullable;

/**
 * A file's rows as records of the table, in Iceberg's internal form. Throws {@link
 * RefusalException} at a value that the table cannot hold exactly.
 */
public final class TableRows implements Rows {
  private final CandidateFile candidate;
  private final FileBytes bytes;
  private final int[] columns;
  private final StoredRows rows;
  private final GenericRecord emptyRow;
  private final Map<Integer, GenericRecord> emptyStructs = new HashMap<>();
  private final Map<Integer, ZoneId> hybridZones = new HashMap<>();
  private @Nullable FieldMatch rebased;
  private long count;

  /** Reads the table's top-level columns at these positions, and leaves the others null. */
  public TableRows(CandidateFile candidate, BitSet columns) {
    this.candidate = candidate;
    this.bytes = candidate.file().bytes();
    this.columns = columns.stream().toArray();
    this.emptyRow = GenericRecord.create(candidate.rules().schema());
    BitSet stored = new BitSet();
    for (FieldMatch match : candidate.binding().byId().values()) {
      Column column = match.column();
      if (column != null && columns.get(match.place().top())) {
        prepare(match, column);
        if (!match.place().nested()) {
          stored.set(match.position());
        }
      }
    }
    this.rows = candidate.footer().rows(stored);
  }

  public static Problem nullInRequired(FieldMatch match) {
    return match.problem(Kind.NULL_IN_REQUIRED, "is required, but holds null in the file");
  }

  public static @Nullable ZoneId hybridCalendar(Footer footer, Column column) {
    boolean dated = column.type().is(TypeID.DATE) || column.type().is(TypeID.TIMESTAMP);
    return dated ? footer.hybridCalendar(column) : null;
  }

  @Override
  public @Nullable Record next() {
    if (Thread.currentThread().isInterrupted()) {
      throw new UncheckedIOException(new InterruptedIOException("Stopped reading " + bytes.path()));
    }
    @Nullable Object[] stored = bytes.decode(rows::next);
    if (stored == null) {
      if (count != candidate.footer().rowCount()) {
        throw BadContentException.damaged("it does not hold the number of rows that it claims");
      }
      return null;
    }
    count++;
    Record row = emptyRow.copy();
    for (int position : columns) {
      row.set(position, field(candidate.binding().columns().get(position), stored));
    }
    return row;
  }

  /** A field in which a value has so far been moved to the Gregorian calendar. */
  public @Nullable FieldMatch rebased() {
    return rebased;
  }

  @Override
  public void close() {
    bytes.decode(
        () -> {
          rows.close();
          return rows;
        });
  }

  private void prepare(FieldMatch match, Column column) {
    ZoneId zone = hybridCalendar(candidate.footer(), column);
    if (zone != null) {
      hybridZones.put(match.field().fieldId(), zone);
    }
    if (match.field().type().isStructType()) {
      GenericRecord empty = GenericRecord.create(match.field().type().asStructType());
      emptyStructs.put(match.field().fieldId(), empty);
    }
  }

  private @Nullable Object field(FieldMatch match, @Nullable Object[] siblings) {
    return match.column() == null
        ? candidate.constant(match)
        : value(match, siblings[match.position()]);
  }

  private @Nullable Object value(FieldMatch match, @Nullable Object stored) {
    if (stored == null) {
      if (match.field().isRequired()) {
        throw new RefusalException(nullInRequired(match));
      }
      return null;
    }
    return switch (match.field().type().typeId()) {
      case STRUCT -> struct(match, (Object[]) stored);
      case LIST -> list(match.children().get(0), (List<?>) stored);
      case MAP -> map(match, (List<?>) stored);
      default -> primitive(match, stored);
    };
  }

  private Record struct(FieldMatch match, @Nullable Object[] stored) {
    Record struct = Objects.requireNonNull(emptyStructs.get(match.field().fieldId())).copy();
    for (int i = 0; i < match.children().size(); i++) {
      struct.set(i, field(match.children().get(i), stored));
    }
    return struct;
  }

  private Object list(FieldMatch element, List<?> stored) {
    List<@Nullable Object> values = new ArrayList<>(stored.size());
    for (Object value : stored) {
      values.add(value(element, value));
    }
    return values;
  }

  private Object map(FieldMatch match, List<?> stored) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (Object entry : stored) {
      Object[] pair = (Object[]) entry;
      map.put(field(match.children().get(0), pair), field(match.children().get(1), pair));
    }
    if (map.size() < stored.size()) {
      throw new RefusalException(
          match.problem(Kind.VALUE_WOULD_CHANGE, "holds a map with the same key twice"));
    }
    return map;
  }

  private Object primitive(FieldMatch match, Object stored) {
    Object value = stored;
    ZoneId zone = hybridZones.isEmpty() ? null : hybridZones.get(match.field().fieldId());
    if (zone != null) {
      value = HybridCalendar.toGregorian(stored, zone);
      rebased = value.equals(stored) ? rebased : match;
    }
    value = value instanceof InexactValue ? value : match.conversion().apply(value);
    if (value instanceof InexactValue inexact) {
      Problem problem = match.problem(Kind.VALUE_WOULD_CHANGE, inexact.finding());
      throw new RefusalException(
          stored instanceof Number ? problem.suchAs(stored.toString()) : problem);
    }
    return value;
  }
}
