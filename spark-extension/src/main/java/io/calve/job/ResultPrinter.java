package io.calve.job;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.text.Sizes;
import io.calve.work.Settings;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Prints results: as tables for people, or as one JSON object a row. */
public record ResultPrinter(PrintStream out, PlainValues cells, boolean isJson) {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN);
  private static final int SCREEN_WIDTH = 100;
  private static final String NOTES = "notes";

  public static ResultPrinter of(SparkSession spark, Flags flags, Terminal terminal) {
    return new ResultPrinter(
        terminal.out(), new PlainValues(Settings.zone(spark)), flags.has(Flags.JSON));
  }

  /** A query's result, with every value as it is. */
  public void table(StructType schema, List<Row> rows) {
    if (isJson) {
      json(schema, rows);
      return;
    }
    List<List<String>> texts = new ArrayList<>();
    rows.forEach(
        row -> texts.add(cells.row(row, schema).values().stream().map(PlainValues::text).toList()));
    grid(List.of(schema.fields()), texts).across().forEach(out::println);
  }

  /** A procedure's result: sizes in units, and notes and lists of files below the table. */
  public void report(StructType schema, List<Row> rows) {
    if (isJson) {
      json(schema, rows);
      return;
    }
    List<StructField> columns = Arrays.stream(schema.fields()).filter(f -> !goesBelow(f)).toList();
    List<List<String>> texts = new ArrayList<>();
    List<String> below = new ArrayList<>();
    for (Row row : rows) {
      Map<String, @Nullable Object> values = cells.row(row, schema);
      List<String> line = human(columns, values);
      texts.add(line);
      String subject = rows.size() > 1 ? " on " + line.get(0) : "";
      for (StructField field : schema.fields()) {
        if (goesBelow(field) && values.get(field.name()) instanceof List<?> items) {
          below.addAll(listing(field, subject, items));
        }
      }
    }
    TextTable grid = grid(columns, texts);
    List<String> across = grid.across();
    boolean tooWide = rows.size() == 1 && across.get(1).length() > SCREEN_WIDTH;
    (tooWide ? grid.down() : across).forEach(out::println);
    below.forEach(out::println);
  }

  private void json(StructType schema, List<Row> rows) {
    try {
      for (Row row : rows) {
        out.println(JSON.writeValueAsString(cells.row(row, schema)));
      }
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static TextTable grid(List<StructField> columns, List<List<String>> texts) {
    return new TextTable(
        columns.stream().map(column -> PlainValues.text(column.name())).toList(),
        columns.stream().map(column -> column.dataType() instanceof NumericType).toList(),
        texts);
  }

  /** Lists of sentences or of paths are too long for a cell. Reasons are a few words. */
  private static boolean goesBelow(StructField field) {
    return field.dataType() instanceof ArrayType && !field.name().equals("reasons");
  }

  /** A line for each item. Structs of more than a path and a reason get a table of their own. */
  private static List<String> listing(StructField field, String subject, List<?> items) {
    String label = (field.name().equals(NOTES) ? "note" : field.name()) + subject + ":";
    if (!items.isEmpty()
        && ((ArrayType) field.dataType()).elementType() instanceof StructType struct
        && struct.size() > 2) {
      List<StructField> fields = List.of(struct.fields());
      List<List<String>> texts =
          items.stream().map(item -> human(fields, (Map<?, ?>) item)).toList();
      return Stream.concat(
              Stream.of(label), grid(fields, texts).across().stream().map("  "::concat))
          .toList();
    }
    return items.stream().map(item -> label + " " + item(item)).toList();
  }

  private static List<String> human(List<StructField> columns, Map<?, ?> values) {
    return columns.stream().map(column -> human(column.name(), values.get(column.name()))).toList();
  }

  private static String human(String column, @Nullable Object value) {
    if (value instanceof Long bytes && (column.endsWith("_bytes") || column.equals("size"))) {
      return Sizes.bytes(bytes);
    }
    return value instanceof List<?> items
        ? items.stream().map(PlainValues::text).collect(Collectors.joining("; "))
        : PlainValues.text(value);
  }

  private static String item(@Nullable Object item) {
    return item instanceof Map<?, ?> fields
        ? fields.values().stream().map(PlainValues::text).collect(Collectors.joining(": "))
        : PlainValues.text(item);
  }
}
