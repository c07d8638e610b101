package io.calve.storage;

import io.calve.storage.AvroBlocks.AvroCursor;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.InvalidNumberEncodingException;
import org.apache.avro.Schema;
import org.apache.hadoop.fs.ChecksumException;
import org.jspecify.annotations.Nullable;

/**
 * Reads a few scalar fields, chosen by Iceberg field id, from each row of Avro files. The rest of a
 * row is stepped over without building any object. Thread-safe.
 *
 * <p>With Avro's own projecting reader, a whole expiry of a history of merged manifests takes half
 * as long again.
 */
final class AvroProjection {
  private static final int MAX_CACHED_SCHEMAS = 256;
  private static final int MAX_DEPTH = 32;

  private final List<Integer> fieldIds;
  private final Map<String, Step> bySchema = new ConcurrentHashMap<>();

  /** The chosen fields of one row, by their position in the projection. Reused for every row. */
  static final class Row {
    private static final long ABSENT = Long.MIN_VALUE;

    private final long[] numbers;
    private final @Nullable String[] texts;

    private Row(int size) {
      numbers = new long[size];
      texts = new String[size];
    }

    private void set(int position, long number) {
      if (position >= 0) {
        numbers[position] = number;
      }
    }

    long number(int position, long ifAbsent) {
      return numbers[position] == ABSENT ? ifAbsent : numbers[position];
    }

    boolean has(int position) {
      return numbers[position] != ABSENT;
    }

    String text(int position) {
      String text = texts[position];
      if (text == null) {
        throw malformed("a row lacks a required field");
      }
      return text;
    }
  }

  private enum Shape {
    NUMBER,
    TEXT,
    BYTES,
    FIXED,
    RECORD,
    UNION,
    REPEATED,
    COUNTS,
    BOUNDS
  }

  /**
   * How to read one value. It is data for one switch, since a call through an interface for each
   * field costs more than reading the field.
   *
   * @param argument the value's position in the row, which is negative if it is stepped over; or
   *     the size of a fixed value
   */
  private record Step(Shape shape, int argument, Step[] parts) {
    static Step of(Shape shape, int argument, Step... parts) {
      return new Step(shape, argument, parts);
    }
  }

  AvroProjection(Integer... fieldIds) {
    this.fieldIds = List.of(fieldIds);
  }

  /** Gives every row of a file to the consumer, or fails: a damaged file never just ends early. */
  void read(InputStream in, Consumer<Row> consumer) throws IOException {
    try (AvroBlocks blocks = new AvroBlocks(in)) {
      if (bySchema.size() > MAX_CACHED_SCHEMAS) {
        bySchema.clear();
      }
      Step[] steps = {bySchema.computeIfAbsent(blocks.schema(), this::compile)};
      Row row = new Row(fieldIds.size());
      while (blocks.next()) {
        Arrays.fill(row.numbers, Row.ABSENT);
        Arrays.fill(row.texts, null);
        readAll(steps, blocks.row(), row);
        consumer.accept(row);
      }
    } catch (EOFException e) {
      throw new AvroBlocks.Damaged("it is cut short");
    } catch (AvroRuntimeException | InvalidNumberEncodingException | ChecksumException e) {
      throw new AvroBlocks.Damaged("its content is damaged: " + e.getMessage());
    }
  }

  /** What a consumer throws for a row that cannot be right. */
  static RuntimeException malformed(String why) {
    return new AvroRuntimeException(why);
  }

  private Step compile(String json) {
    try {
      Schema schema = AvroSchemas.parse(json);
      checkShape(schema, 0, json.length());
      return step(schema, -1);
    } catch (RuntimeException e) {
      throw new AvroRuntimeException("its schema cannot be used", e);
    }
  }

  /**
   * Named types can refer to themselves, or double at each level. No manifest's do.
   *
   * @return what is left of the budget of types
   */
  private static int checkShape(Schema schema, int depth, int budget) {
    if (depth > MAX_DEPTH || budget <= 0) {
      throw new IllegalArgumentException("It is too large or too deep");
    }
    List<Schema> parts =
        switch (schema.getType()) {
          case RECORD -> schema.getFields().stream().map(Schema.Field::schema).toList();
          case UNION -> schema.getTypes();
          case ARRAY -> List.of(schema.getElementType());
          case MAP -> List.of(schema.getValueType());
          default -> List.of();
        };
    int left = budget - 1;
    for (Schema part : parts) {
      left = checkShape(part, depth + 1, left);
    }
    return left;
  }

  private Step step(Schema schema, int position) {
    return switch (schema.getType()) {
      case RECORD ->
          Step.of(
              Shape.RECORD,
              -1,
              schema.getFields().stream()
                  .map(field -> step(field.schema(), position(field)))
                  .toArray(Step[]::new));
      case UNION ->
          Step.of(
              Shape.UNION,
              -1,
              schema.getTypes().stream().map(type -> step(type, position)).toArray(Step[]::new));
      case ARRAY -> array(schema.getElementType());
      case MAP ->
          Step.of(Shape.REPEATED, -1, Step.of(Shape.BYTES, -1), step(schema.getValueType(), -1));
      case INT, LONG, ENUM -> Step.of(Shape.NUMBER, position);
      case STRING -> Step.of(position < 0 ? Shape.BYTES : Shape.TEXT, position);
      case BYTES -> Step.of(Shape.BYTES, position);
      case FIXED -> Step.of(Shape.FIXED, schema.getFixedSize());
      case BOOLEAN -> Step.of(Shape.FIXED, 1);
      case FLOAT -> Step.of(Shape.FIXED, Float.BYTES);
      case DOUBLE -> Step.of(Shape.FIXED, Double.BYTES);
      case NULL -> Step.of(Shape.FIXED, 0);
    };
  }

  private int position(Schema.Field field) {
    return field.getObjectProp("field-id") instanceof Integer id ? fieldIds.indexOf(id) : -1;
  }

  /** Most of a manifest is statistics: arrays of a column's id and either a count or a bound. */
  private Step array(Schema element) {
    List<Schema.Type> parts =
        element.getType() == Schema.Type.RECORD
            ? element.getFields().stream().map(field -> field.schema().getType()).toList()
            : List.of();
    if (parts.equals(List.of(Schema.Type.INT, Schema.Type.BYTES))) {
      return Step.of(Shape.BOUNDS, -1);
    }
    return parts.equals(List.of(Schema.Type.INT, Schema.Type.LONG))
        ? Step.of(Shape.COUNTS, -1)
        : Step.of(Shape.REPEATED, -1, step(element, -1));
  }

  private static void readAll(Step[] steps, AvroCursor in, Row row) throws AvroBlocks.Damaged {
    for (Step declared : steps) {
      // Avro allows no union directly in another.
      Step step = declared.shape == Shape.UNION ? choose(declared.parts, in) : declared;
      switch (step.shape) {
        case NUMBER -> row.set(step.argument, in.number());
        case TEXT -> row.texts[step.argument] = in.text();
        case BYTES -> {
          in.skipSized();
          row.set(step.argument, 1);
        }
        case FIXED -> in.skip(step.argument);
        case COUNTS, BOUNDS -> skipStatistics(in, step.shape == Shape.BOUNDS);
        case REPEATED -> readRepeated(step.parts, in, row);
        default -> readAll(step.parts, in, row);
      }
    }
  }

  private static Step choose(Step[] options, AvroCursor in) throws AvroBlocks.Damaged {
    long index = in.number();
    if (index < 0 || index >= options.length) {
      throw new AvroBlocks.Damaged("a value is of no type that its field allows");
    }
    return options[(int) index];
  }

  private static void skipStatistics(AvroCursor in, boolean bounds) throws AvroBlocks.Damaged {
    for (long count = in.itemsToSkip(); count != 0; count = in.itemsToSkip()) {
      for (long index = 0; index < count; index++) {
        in.number();
        long value = in.number();
        if (bounds) {
          in.skip(value);
        }
      }
    }
  }

  private static void readRepeated(Step[] item, AvroCursor in, Row row) throws AvroBlocks.Damaged {
    for (long count = in.itemsToSkip(); count != 0; count = in.itemsToSkip()) {
      for (long index = 0; index < count; index++) {
        int before = in.remaining();
        readAll(item, in, row);
        if (in.remaining() == before) {
          break; // The items take no bytes, however many there are.
        }
      }
    }
  }
}
