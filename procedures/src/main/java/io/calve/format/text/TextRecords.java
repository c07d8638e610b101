package io.calve.format.text;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a text file, before they have types. A value is a {@code String}, a {@link Literal},
 * a {@code List} of values, or {@link Fields}.
 */
interface TextRecords extends Closeable {
  /** A row, or an object in it. */
  record Fields(List<String> names, List<? extends @Nullable Object> values) {}

  /** A number or a boolean of JSON, as it is spelled. */
  record Literal(String text) {
    @Override
    public String toString() {
      return text;
    }
  }

  /** Returns null after the last row. Empty rows are passed over. */
  @Nullable Fields next() throws IOException;

  /** Where the last row starts, counted from 1. */
  long line();

  /** The names of a file that has a header, once a row was asked for. */
  default List<String> header() {
    return List.of();
  }

  /** Where its names stand. */
  default long lineOfNames() {
    return line();
  }
}
