package io.calve.format;

import io.calve.format.content.BadContentException;
import java.io.Serializable;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * One reason why a file cannot go into a table as it is.
 *
 * @param example what is particular to one file, and so no part of {@link #groupKey}
 * @param line where the row starts in a text file; else 0
 */
public record Problem(
    Kind kind, @Nullable String column, String finding, @Nullable String example, long line)
    implements Serializable {
  private static final int MAX_EXAMPLE = 80;
  private static final String REWRITE =
      "Pass on_incompatible => 'rewrite' to copy the rows into new files of the table.";

  /** The kind of fault, which decides the way out. */
  public enum Kind {
    DAMAGED("Write the file again, or pass on_incompatible => 'skip'."),
    TOO_LARGE("Write the data with a simpler schema or in smaller files."),
    UNREADABLE("Write the file again with common settings, such as gzip or Zstandard."),
    OTHER_FORMAT("Leave format out to accept every format, or narrow the source."),
    EXTRA_COLUMN("Pass extra_columns => 'add' or 'ignore'."),
    UNSUPPORTED_COLUMN("Write it as another type, or pass extra_columns => 'ignore'."),
    VARIANT(
        "Load the file with INSERT INTO ... SELECT on Spark 4, or leave the column out of the table"
            + " and pass extra_columns => 'ignore'."),
    AMBIGUOUS_NAME("Write the file again with names that differ by more than letter case."),
    RESERVED_NAME(
        "Rename it in the files, or leave it out of the table and pass extra_columns => 'ignore'."),
    NO_COMMON_COLUMN("Check that these files belong in this table."),
    MISSING_COLUMN("Add the column to the files, or drop its NOT NULL in the table."),
    NULL_IN_REQUIRED("Correct the rows, or drop the column's NOT NULL in the table."),
    OTHER_TYPE("Write the file again with the table's type, or use a table of the file's type."),
    OTHER_ZONE(
        "No time zone is assumed: write the file again with the table's type, or use a table of"
            + " the file's type."),
    VALUE_WOULD_CHANGE("Correct the value, or use a column type that holds it."),
    FOLDER("Move the file to the folder that matches its rows."),
    NOT_THIS_TEXT("Narrow the source, as with *.csv, or pass on_incompatible => 'skip'."),
    CUT_SHORT("Mend the line, or call again once the file is fully written."),
    ENCODING("Pass the file's encoding, as in options => map('encoding', 'windows-1252')."),
    CSV_LAYOUT(
        "Mend the file, or pass in options what it has: another separator as sep, lines above the header as skipRows, or no header as header = false."),
    LONG_ROW("Check the line for a quote that is never closed, or load the file with Spark."),
    UNNAMED_COLUMN(
        "Name it, or pass extra_columns => 'ignore'. For lines above the header, pass skipRows in options."),
    CSV_QUOTE(
        "Double it, or pass the file's escape or quote in options, such as a backslash as escape."),
    NOT_JSON(
        "Mend the line. A file holds objects, one after the other or in an array. For comments, pass allowComments in options."),
    NUMBER(
        "Correct it, or pass in options the locale of such numbers (as de-DE or en-US), or the nullValue that it stands for."),
    DATE(
        "Correct it, or pass in options its dateFormat or timestampFormat (as dd/MM/yyyy), or the nullValue that it stands for."),
    LOCAL_TIME(
        "Write it with an offset, or pass in options a timeZone that has no such change, as UTC."),
    NEEDS_CONVERSION(REWRITE),
    NEEDS_FILLING(REWRITE),
    NEEDS_SPLITTING(REWRITE);

    private final String remedy;

    Kind(String remedy) {
      this.remedy = remedy;
    }
  }

  public Problem(Kind kind, @Nullable String column, String finding) {
    this(kind, column, finding, null, 0);
  }

  public static Problem of(BadContentException failure) {
    Kind kind =
        switch (failure.reason()) {
          case DAMAGED -> Kind.DAMAGED;
          case TOO_LARGE -> Kind.TOO_LARGE;
          case UNSUPPORTED -> Kind.UNREADABLE;
        };
    return new Problem(kind, null, String.valueOf(failure.getMessage()));
  }

  public Problem suchAs(String text) {
    return new Problem(kind, column, finding, StringUtils.abbreviate(text, MAX_EXAMPLE), line);
  }

  public Problem inLine(long number) {
    return new Problem(kind, column, finding, example, number);
  }

  /** Whether it may only be that the file is not fully written yet. */
  public boolean mayPass() {
    return kind == Kind.DAMAGED || kind == Kind.CUT_SHORT;
  }

  /** The same text for the same fault in any file. */
  public String groupKey() {
    return kind + " " + column + " " + finding;
  }

  public boolean isRewritable() {
    return kind.remedy.equals(REWRITE);
  }

  @Override
  public String toString() {
    String subject =
        (line == 0 ? "" : "line " + line + ": ")
            + (column == null ? "" : "column `" + column + "` ");
    return subject + finding + (example == null ? "" : " (" + example + ")") + ". " + kind.remedy;
  }

  /** Ends the work on a file at the first value that the table cannot take. */
  public static final class RefusalException extends RuntimeException {

    private final Problem problem;

    public RefusalException(Problem problem) {
      super(problem.toString(), null, true, false);
      this.problem = problem;
    }

    public Problem problem() {
      return problem;
    }
  }
}
