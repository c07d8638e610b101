package io.calve.format.text;

import com.univocity.parsers.common.TextParsingException;
import com.univocity.parsers.csv.CsvParser;
import com.univocity.parsers.csv.CsvParserSettings;
import com.univocity.parsers.csv.UnescapedQuoteHandling;
import io.calve.format.Problem;
import io.calve.format.Problem.Kind;
import io.calve.format.Problem.RefusalException;
import java.io.IOException;
import java.io.StringReader;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.input.SequenceReader;
import org.apache.commons.lang3.CharUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV file, each with the names of its header. */
final class CsvRecords implements TextRecords {
  /** A last line of our own. If it is not read as one, a quote was never closed. */
  private static final String END = String.valueOf((char) 0xFFFE);

  private static final int MOST_COLUMNS = 20_480;

  private final TextInput input;
  private final TextFormat format;
  private final CsvParser parser;
  private final @Nullable String nullValue;
  private final List<String> positional;
  private @Nullable List<String> names;
  private @Nullable String firstOfHeader;
  private @Nullable String[] cells = {};
  private boolean isPadded;

  /** Whether only the first column has no name, as for the row numbers that pandas writes. */
  private boolean hasIndex;

  private long headerLine;
  private long before;
  private long after;

  /**
   * @param positional the names for a file without a header
   */
  CsvRecords(TextInput input, TextFormat format, List<String> positional) {
    this.input = input;
    this.format = format;
    this.positional = positional;
    this.nullValue = format.options().get("nullValue");
    this.parser = new CsvParser(settings(format));
  }

  /** A column that has no name in the header has an empty one. */
  @Override
  public @Nullable Fields next() {
    boolean found = names == null ? begin() : advance();
    if (!found) {
      return null;
    }
    List<String> header = Objects.requireNonNull(names);
    if (isPadded) {
      unpad();
    }
    if (cells.length != header.size()) {
      throw otherWidth(header.size());
    } else if (firstOfHeader != null
        && firstOfHeader.equals(cells[0])
        && header.size() > 1
        && header.equals(stripped())) {
      throw refusal(new Problem(Kind.CSV_LAYOUT, null, "the header is repeated"));
    }
    for (int i = 0; i < cells.length; i++) {
      String cell = cells[i];
      if (cell != null && cell.indexOf(TextInput.GARBLED) >= 0) {
        throw refusal(TextInput.garbled(header.get(i)));
      } else if (i == 0 && hasIndex && StringUtils.isNumeric(cell)) {
        cells[i] = null;
      } else if (cell != null && (nullValue == null ? cell.isEmpty() : cell.equals(nullValue))) {
        cells[i] = null;
      }
    }
    return new Fields(header, Arrays.asList(cells));
  }

  @Override
  public long line() {
    long breaks = Stream.of(cells).mapToLong(cell -> StringUtils.countMatches(cell, '\n')).sum();
    return Math.max(before + 1, after - breaks);
  }

  @Override
  public List<String> header() {
    return Objects.requireNonNullElse(names, List.of());
  }

  @Override
  public long lineOfNames() {
    return headerLine;
  }

  @Override
  public void close() throws IOException {
    input.close();
  }

  private boolean begin() {
    parser.beginParsing(
        new SequenceReader(
            input,
            new StringReader(format.get("lineSep", "\n") + END + format.get("lineSep", "\n"))));
    for (int left = Integer.parseInt(format.get("skipRows", "0")); left > 0; left--) {
      if (!read()) {
        return false;
      }
    }
    if (!advance()) {
      return false;
    }
    String line = StringUtils.join(cells, ',');
    if (line.indexOf(TextInput.GARBLED) >= 0) {
      throw refusal(
          new Problem(
              Kind.ENCODING,
              null,
              "the file is no text in this encoding, or its name does not show its compression"));
    } else if (cells.length == 1
        && !format.options().containsKey("sep")
        && StringUtils.containsAny(line, ";\t|")) {
      throw refusal(
          new Problem(Kind.CSV_LAYOUT, null, "it has no comma, but what may be another separator")
              .suchAs(line));
    } else if (line.indexOf('\r') >= 0 && format.options().containsKey("lineSep")) {
      throw refusal(new Problem(Kind.CSV_LAYOUT, null, "the lines do not end as lineSep says"));
    } else if (!format.hasNames()) {
      names =
          positional.isEmpty()
              ? IntStream.range(0, cells.length).mapToObj(i -> "_c" + i).toList()
              : positional;
      return true;
    }
    names = stripped();
    firstOfHeader = cells[0];
    headerLine = line();
    hasIndex = names.lastIndexOf("") == 0;
    isPadded =
        !format.options().containsKey("ignoreLeadingWhiteSpace")
            && Stream.of(cells).skip(1).allMatch(cell -> cell != null && cell.startsWith(" "));
    if (format.infers()
        && !format.options().containsKey("header")
        && names.stream().anyMatch(name -> name.matches("-?\\d[\\d.,:/ -]*"))) {
      throw refusal(
          new Problem(
                  Kind.CSV_LAYOUT,
                  null,
                  "it has a number for a name, so it is taken for the header only with header = true")
              .suchAs(line));
    }
    return advance();
  }

  /** Where the header has a space after each separator, that is a part of the separator. */
  private void unpad() {
    for (int i = 1; i < cells.length; i++) {
      String cell = cells[i];
      if (cell != null && cell.startsWith(" \"")) {
        throw refusal(
            new Problem(
                Kind.CSV_QUOTE,
                null,
                "a quote follows a space, which takes the option ignoreLeadingWhiteSpace"));
      }
      cells[i] = StringUtils.removeStart(cell, " ");
    }
  }

  private List<String> stripped() {
    return Stream.of(cells).map(cell -> cell == null ? "" : TextValues.strip(cell)).toList();
  }

  /** Moves to the next row that is not empty. */
  private boolean advance() {
    while (read()) {
      for (String cell : cells) {
        if (cell != null && !cell.isBlank()) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean read() {
    input.startRow();
    before = after;
    cells = new String[0];
    String[] row;
    try {
      row = parser.parseNext();
    } catch (TextParsingException e) {
      throw failure(e);
    }
    if (row == null || (row.length == 1 && END.equals(row[0]))) {
      return false;
    }
    after = parser.getContext().currentLine();
    cells = row;
    String last = row.length == 0 ? null : row[row.length - 1];
    if (last != null && last.contains(END)) {
      throw refusal(new Problem(Kind.CUT_SHORT, null, "a quote is never closed"));
    } else if (last != null && last.endsWith("\r") && input.mayMixEndings()) {
      cells[row.length - 1] = StringUtils.defaultIfEmpty(StringUtils.chop(last), null);
    }
    return true;
  }

  private RuntimeException otherWidth(int wanted) {
    long line = line();
    int count = cells.length;
    String found =
        "the row has %s cells than %s"
            .formatted(
                count < wanted ? "fewer" : "more",
                format.hasNames() ? "the header" : "there are columns");
    Kind kind = count < wanted && !advance() ? Kind.CUT_SHORT : Kind.CSV_LAYOUT;
    return new RefusalException(
        new Problem(kind, null, found).suchAs(count + " and not " + wanted).inLine(line));
  }

  private RuntimeException failure(TextParsingException e) {
    RefusalException ours = ExceptionUtils.throwableOfType(e, RefusalException.class);
    if (ours != null) {
      return ours;
    } else if (e.getCause() instanceof ArrayIndexOutOfBoundsException) {
      return refusal(
          new Problem(
              Kind.TOO_LARGE,
              null,
              "the row has more than the limit of " + MOST_COLUMNS + " columns"));
    }
    return StringUtils.contains(e.getMessage(), "Unescaped quote")
        ? refusal(new Problem(Kind.CSV_QUOTE, null, "a quoted cell has a quote in it"))
        : e;
  }

  private RefusalException refusal(Problem problem) {
    return new RefusalException(problem.inLine(line()));
  }

  private static CsvParserSettings settings(TextFormat format) {
    CsvParserSettings settings = new CsvParserSettings();
    char quote = CharUtils.toChar(format.get("quote", "\""), '\0');
    char escape = CharUtils.toChar(format.get("escape", ""), quote);
    settings.getFormat().setDelimiter(format.get("sep", ","));
    settings.getFormat().setQuote(quote);
    settings.getFormat().setQuoteEscape(escape);

    settings.getFormat().setComment(CharUtils.toChar(format.get("comment", ""), '\0'));
    settings.getFormat().setLineSeparator(format.get("lineSep", "\n"));

    settings.setCommentProcessingEnabled(!format.get("comment", "").isEmpty());
    settings.setIgnoreLeadingWhitespaces(format.isOn("ignoreLeadingWhiteSpace", false));
    settings.setIgnoreTrailingWhitespaces(format.isOn("ignoreTrailingWhiteSpace", false));
    settings.setUnescapedQuoteHandling(UnescapedQuoteHandling.RAISE_ERROR);
    settings.setEmptyValue("");
    settings.setSkipEmptyLines(false);
    settings.setMaxColumns(MOST_COLUMNS);
    settings.setMaxCharsPerColumn(-1);
    settings.setInputBufferSize(TextInput.BUFFER);
    settings.setReadInputOnSeparateThread(false);
    settings.setErrorContentLength(0);
    return settings;
  }
}
