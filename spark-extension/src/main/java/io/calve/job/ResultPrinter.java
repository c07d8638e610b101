package io.calve.job;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.calve.Procedures;
import io.calve.error.CalveException;
import io.calve.text.Sizes;
import io.calve.work.Settings;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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
  void table(StructType schema, List<Row> rows) {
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

  /** Runs a call, and prints the results of the tables that are done if it fails for others. */
  <T> T withPartialResults(Supplier<T> call) {
    try {
      return call.get();
    } catch (CalveException e) {
      Procedures.find(e.procedure())
          .ifPresent(of -> report(of.schema(), of.rows(e.results(Object.class))));
      throw e;
    }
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

  /**
   * Texts in aligned columns.
   *
   * @param numeric for each column, whether it is aligned to the right
   */
  record TextTable(List<String> header, List<Boolean> numeric, List<List<String>> rows) {
    private static final String GAP = "  ";

    /** A line for the header, a rule, and a line for each row. */
    List<String> across() {
      List<Integer> widths = IntStream.range(0, header.size()).mapToObj(this::widthOf).toList();
      List<String> lines = new ArrayList<>();
      lines.add(line(header, widths));
      lines.add(line(widths.stream().map("-"::repeat).toList(), widths));
      rows.forEach(row -> lines.add(line(row, widths)));
      return lines;
    }

    /** A line for each value, beside its column's name, and an empty line between rows. */
    List<String> down() {
      int width = header.stream().mapToInt(TextTable::width).max().orElse(0);
      List<String> lines = new ArrayList<>();
      for (List<String> row : rows) {
        if (!lines.isEmpty()) {
          lines.add("");
        }
        for (int i = 0; i < header.size(); i++) {
          lines.add(header.get(i) + " ".repeat(width - width(header.get(i))) + GAP + row.get(i));
        }
      }
      return lines;
    }

    private int widthOf(int column) {
      int widest = rows.stream().mapToInt(row -> width(row.get(column))).max().orElse(0);
      return Math.max(widest, width(header.get(column)));
    }

    private String line(List<String> cells, List<Integer> widths) {
      List<String> padded = new ArrayList<>();
      for (int i = 0; i < cells.size(); i++) {
        String padding = " ".repeat(widths.get(i) - width(cells.get(i)));
        padded.add(numeric.get(i) ? padding + cells.get(i) : cells.get(i) + padding);
      }
      return String.join(GAP, padded).stripTrailing();
    }

    private static int width(String text) {
      return text.codePointCount(0, text.length());
    }
  }
}
