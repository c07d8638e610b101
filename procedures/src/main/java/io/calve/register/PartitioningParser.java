package io.calve.register;

import io.calve.register.Partitioning.Term;
import io.calve.register.Partitioning.Transform;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Reads what follows PARTITIONED BY in Spark's DDL: {@code days(ts), bucket(16, id), region}. */
final class PartitioningParser {
  private final String text;
  private int at;

  private PartitioningParser(String text) {
    this.text = text;
  }

  /** Empty text, or {@code ()}, means no partitioning. */
  static Partitioning parse(String text) {
    return new PartitioningParser(text).partitioning();
  }

  static Transform transform(String name) {
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "identity" -> Transform.IDENTITY;
      case "year", "years" -> Transform.YEAR;
      case "month", "months" -> Transform.MONTH;
      case "day", "days", "date" -> Transform.DAY;
      case "hour", "hours", "date_hour" -> Transform.HOUR;
      case "bucket" -> Transform.BUCKET;
      case "truncate" -> Transform.TRUNCATE;
      default ->
          throw RegisterError.INVALID_PARTITIONING.exception(
              "There is no partition transform `%s`. In partitioned_by use a column, or years,"
                  + " months, days, hours, bucket or truncate.",
              name);
    };
  }

  private Partitioning partitioning() {
    boolean enclosed = take('(');
    List<Term> terms = new ArrayList<>();
    if (peek() != (enclosed ? ')' : -1)) {
      do {
        terms.add(term());
      } while (take(','));
    }
    if (enclosed) {
      expect(')');
    }
    if (peek() != -1) {
      throw expected("a comma or the end");
    }
    return new Partitioning(List.copyOf(terms));
  }

  private Term term() {
    String word = column();
    Term term = take('(') ? call(transform(word)) : Term.identity(word);
    if (!Character.isLetter(peek())) {
      return term;
    }
    int start = at;
    if (!identifier().equalsIgnoreCase("as")) {
      at = start;
      throw expected("a comma or the end");
    }
    return new Term(term.transform(), term.size(), term.column(), identifier());
  }

  private Term call(Transform transform) {
    boolean sized = transform == Transform.BUCKET || transform == Transform.TRUNCATE;
    int size = 0;
    if (sized && (Character.isDigit(peek()) || peek() == '-')) {
      size = size();
      expect(',');
    }
    String column = column();
    if (sized && size == 0) {
      expect(',');
      size = size();
    }
    expect(')');
    return new Term(transform, size, column, null);
  }

  private int size() {
    String digits = Character.isDigit(peek()) ? identifier() : "";
    long size = digits.matches("[0-9]{1,10}") ? Long.parseLong(digits) : 0;
    if (size < 1 || size > Integer.MAX_VALUE) {
      at -= digits.length();
      throw expected("a positive number");
    }
    return (int) size;
  }

  private String column() {
    StringBuilder name = new StringBuilder(identifier());
    while (take('.')) {
      name.append('.').append(identifier());
    }
    return name.toString();
  }

  private String identifier() {
    StringBuilder name = new StringBuilder();
    if (take('`')) {
      while (at < text.length() && (text.charAt(at) != '`' || text.startsWith("``", at))) {
        name.append(text.charAt(at));
        at += text.charAt(at) == '`' ? 2 : 1;
      }
      expect('`');
    } else {
      while (at < text.length() && Character.isUnicodeIdentifierPart(text.charAt(at))) {
        name.append(text.charAt(at++));
      }
    }
    if (name.isEmpty()) {
      throw expected("a column name");
    }
    return name.toString();
  }

  private int peek() {
    while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
      at++;
    }
    return at < text.length() ? text.charAt(at) : -1;
  }

  private boolean take(char symbol) {
    boolean found = peek() == symbol;
    if (found) {
      at++;
    }
    return found;
  }

  private void expect(char symbol) {
    if (!take(symbol)) {
      throw expected("'" + symbol + "'");
    }
  }

  private RuntimeException expected(String what) {
    return RegisterError.INVALID_PARTITIONING.exception(
        "Cannot read partitioned_by '%s': expected %s at character %s. Write it as in"
            + " PARTITIONED BY, such as 'days(ts), bucket(16, id)'.",
        text, what, at + 1);
  }
}
