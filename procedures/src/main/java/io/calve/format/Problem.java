package io.calve.format;

import io.calve.format.content.BadContentException;
import java.io.Serializable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One reason why a file cannot go into a table as it is. A class, as Kryo cannot copy records. */
public final class Problem implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final int MAX_EXAMPLE = 80;
  private static final String REWRITE =
      "Pass on_incompatible => 'rewrite' to copy the rows into new files of the table.";

  /** The kind of fault, which decides the way out. */
  public enum Kind {
    DAMAGED("Write the file again, or pass on_incompatible => 'skip'."),
    TOO_LARGE("Write the data with a simpler schema or in smaller files."),
    UNREADABLE("Write the file again with common settings, such as Snappy or Zstandard."),
    OTHER_FORMAT("Leave format out to accept every format, or narrow the source."),
    EXTRA_COLUMN("Pass extra_columns => 'add' or 'ignore'."),
    UNSUPPORTED_COLUMN("Write it as another type, or pass extra_columns => 'ignore'."),
    AMBIGUOUS_NAME("Write the file again with names that differ by more than letter case."),
    NO_COMMON_COLUMN("Check that these files belong in this table."),
    MISSING_COLUMN("Add the column to the files, or drop its NOT NULL in the table."),
    NULL_IN_REQUIRED("Correct the rows, or drop the column's NOT NULL in the table."),
    OTHER_TYPE("Write the file again with the table's type, or use a table of the file's type."),
    OTHER_ZONE(
        "No time zone is assumed: write the file again with the table's type, or use a table of"
            + " the file's type."),
    VALUE_WOULD_CHANGE("Correct the value, or use a column type that holds it."),
    FOLDER("Move the file to the folder that matches its rows."),
    NEEDS_CONVERSION(REWRITE),
    NEEDS_FILLING(REWRITE),
    NEEDS_SPLITTING(REWRITE);

    private final String remedy;

    Kind(String remedy) {
      this.remedy = remedy;
    }
  }

  private final Kind kind;
  private final @Nullable String column;
  private final String found;
  private final @Nullable String example;

  Problem(Kind kind, @Nullable String column, String found) {
    this(kind, column, found, null);
  }

  private Problem(Kind kind, @Nullable String column, String found, @Nullable String example) {
    this.kind = kind;
    this.column = column;
    this.found = found;
    this.example = example;
  }

  static Problem of(BadContentException failure) {
    Kind kind =
        switch (failure.reason()) {
          case DAMAGED -> Kind.DAMAGED;
          case TOO_LARGE -> Kind.TOO_LARGE;
          case UNSUPPORTED -> Kind.UNREADABLE;
        };
    return new Problem(kind, null, String.valueOf(failure.getMessage()));
  }

  /** Adds what is particular to one file, and so no part of the group's key. */
  Problem suchAs(String text) {
    boolean brief = text.length() <= MAX_EXAMPLE;
    return new Problem(kind, column, found, brief ? text : text.substring(0, MAX_EXAMPLE) + "...");
  }

  public Kind kind() {
    return kind;
  }

  public @Nullable String column() {
    return column;
  }

  public String found() {
    return example == null ? found : found + " (" + example + ")";
  }

  public String remedy() {
    return kind.remedy;
  }

  /** The same text for the same fault in any file. */
  public String groupKey() {
    return kind + " " + column + " " + found;
  }

  boolean isRewritable() {
    return kind.remedy.equals(REWRITE);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Problem that
        && groupKey().equals(that.groupKey())
        && Objects.equals(example, that.example);
  }

  @Override
  public int hashCode() {
    return groupKey().hashCode();
  }

  @Override
  public String toString() {
    return (column == null ? "" : "column `" + column + "` ") + found() + ". " + remedy();
  }
}
