package io.calve.format.text;

import io.calve.format.CandidateFile;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.Problem.RefusalException;
import io.calve.format.TableRules;
import io.calve.format.rewrite.Rows;
import io.calve.format.schema.FieldMatch;
import io.calve.format.schema.FieldsByName;
import io.calve.format.text.TextRecords.Fields;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The rows of a text file, matched to a table by name. It refuses the first that would change. */
public final class TextRows implements Rows {
  private final TableRules rules;
  private final TextSource source;
  private final TextValues values;
  private final Struct top;
  private final TextRecords records;

  /** Turns a value that is not null into that of a field. */
  private interface Conversion {
    @Nullable Object apply(Object value);
  }

  public TextRows(CandidateFile candidate, TextSource source) {
    this.rules = candidate.rules();
    this.source = source;
    this.values = new TextValues(source.format());
    this.top = new Struct(rules.schema().asStruct(), "");
    List<String> positional = new ArrayList<>();
    for (FieldMatch match : candidate.binding().columns()) {
      top.absent.set(match.place().top(), candidate.constant(match));
      if (!candidate.hasFolder(match)) {
        positional.add(match.field().name());
      }
    }
    this.records = source.open(positional);
  }

  @Override
  public @Nullable Record next() {
    if (Thread.currentThread().isInterrupted()) {
      throw new UncheckedIOException(
          new InterruptedIOException("Stopped reading " + source.bytes().path()));
    }
    Fields row = source.next(records);
    try {
      return row == null ? null : top.read(row);
    } catch (RefusalException e) {
      throw new RefusalException(
          e.problem().inLine(top.isMatched ? records.line() : records.lineOfNames()));
    }
  }

  @Override
  public void close() {
    IOUtils.closeQuietly(records);
  }

  private Conversion conversion(Type type, String name) {
    if (type.isStructType()) {
      Struct struct = new Struct(type.asStructType(), name + ".");
      return value ->
          value instanceof Fields fields ? struct.read(fields) : primitive(type, name, value);
    } else if (type instanceof Types.ListType list) {
      Field element = field(list.fields().get(0), name + ".");
      return value ->
          value instanceof List<?> items
              ? items.stream().map(element::read).toList()
              : primitive(type, name, value);
    } else if (type instanceof Types.MapType map) {
      Field key = field(map.fields().get(0), name + ".");
      Field entry = field(map.fields().get(1), name + ".");
      return value ->
          value instanceof Fields fields
              ? map(fields, key, entry, name)
              : primitive(type, name, value);
    }
    return value -> primitive(type, name, value);
  }

  private Field field(Types.NestedField field, String prefix) {
    return new Field(
        prefix + field.name(), field.isRequired(), conversion(field.type(), prefix + field.name()));
  }

  private @Nullable Object primitive(Type type, String name, Object value) {
    Object parsed = values.parse(type, value);
    if (parsed instanceof TextValues.Misfit misfit) {
      String text =
          value instanceof Fields || value instanceof List<?>
              ? JsonRecords.text(value)
              : value.toString();
      throw new RefusalException(new Problem(misfit.kind(), name, misfit.finding()).suchAs(text));
    }
    return parsed;
  }

  private static Object map(Fields fields, Field key, Field value, String name) {
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < fields.names().size(); i++) {
      map.put(key.read(fields.names().get(i)), value.read(fields.values().get(i)));
    }
    if (map.size() < fields.names().size()) {
      throw new RefusalException(
          new Problem(Kind.VALUE_WOULD_CHANGE, name, "holds a map with the same key twice"));
    }
    return map;
  }

  private record Field(String name, boolean isRequired, Conversion conversion) {
    @Nullable Object read(@Nullable Object value) {
      Object converted = value == null ? null : conversion.apply(value);
      if (converted == null && isRequired) {
        throw new RefusalException(
            new Problem(Kind.NULL_IN_REQUIRED, name, "is required, but has no value"));
      }
      return converted;
    }
  }

  /** The table's row, or a struct in it. */
  private final class Struct {
    private final String prefix;
    private final FieldsByName.Scope scope;
    private final List<Field> fields = new ArrayList<>();

    /** The values of the fields that a row does not name. */
    private final GenericRecord absent;

    private @Nullable List<String> names;
    private int[] positions = {};
    private boolean isMatched;

    Struct(Types.StructType type, String prefix) {
      this.prefix = prefix;
      this.scope = rules.names().in(type);
      this.absent = GenericRecord.create(type);
      for (Types.NestedField each : type.fields()) {
        absent.set(
            fields.size(),
            each.writeDefault() == null ? each.initialDefault() : each.writeDefault());
        fields.add(field(each, prefix));
      }
    }

    Record read(Fields given) {
      if (names != given.names() && !given.names().equals(names)) {
        isMatched = false;
        match(given.names());
        isMatched = true;
      }
      Record row = absent.copy();
      for (int i = 0; i < positions.length; i++) {
        Object value = given.values().get(i);
        if (positions[i] >= 0) {
          row.set(positions[i], fields.get(positions[i]).read(value));
        } else if (value != null
            && !rules.options().ignoreExtraColumns()
            && !value.toString().isBlank()) {
          throw new RefusalException(
              new Problem(Kind.UNNAMED_COLUMN, null, "a value lies in a column that has no name")
                  .suchAs("number " + (i + 1)));
        }
      }
      return row;
    }

    private void match(List<String> given) {
      names = given;
      positions = given.stream().mapToInt(scope::find).toArray();
      if (prefix.isEmpty() && IntStream.of(positions).allMatch(position -> position < 0)) {
        Kind kind = source.format().isJson() ? Kind.NO_COMMON_COLUMN : Kind.CSV_LAYOUT;
        throw new RefusalException(
            new Problem(kind, null, "no column of the table is named")
                .suchAs(String.join(", ", given)));
      }
      BitSet found = new BitSet();
      for (int i = 0; i < positions.length; i++) {
        String name = prefix + given.get(i);
        if (positions[i] >= 0 && found.get(positions[i])) {
          throw new RefusalException(
              new Problem(Kind.AMBIGUOUS_NAME, name, "is in the file twice"));
        } else if (positions[i] >= 0) {
          found.set(positions[i]);
        } else if (!given.get(i).isEmpty() && !rules.options().ignoreExtraColumns()) {
          throw new RefusalException(
              MetadataColumns.isMetadataColumn(name)
                  ? new Problem(
                      Kind.RESERVED_NAME, name, "has the name of one of Iceberg's metadata columns")
                  : new Problem(Kind.EXTRA_COLUMN, name, "is in the file but not in the table"));
        }
      }
      for (int i = found.nextClearBit(0); i < fields.size(); i = found.nextClearBit(i + 1)) {
        if (absent.get(i) == null) {
          fields.get(i).read(null);
        }
      }
    }
  }
}
