package io.calve.job;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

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
