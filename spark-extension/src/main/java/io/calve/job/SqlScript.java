package io.calve.job;

import io.calve.error.ErrorCode;
import io.calve.spark.SqlTokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.antlr.v4.runtime.Token;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;

/**
 * SQL text cut at its semicolons by Spark's own lexer, so that those in strings and comments stay.
 *
 * @param finished the statements that a semicolon ends
 * @param rest what follows the last semicolon; its text is empty if that is only comments
 * @param isOpen whether the text ends inside a quote or a comment
 */
record SqlScript(List<Statement> finished, Statement rest, boolean isOpen) {
  private static final String NO_BREAK_SPACE = "\u00a0";
  private static final Set<String> QUOTES = Set.of("'", "\"", "`");

  /**
   * One statement.
   *
   * @param before the comments and spaces since the statement before it
   * @param line where its text starts
   */
  record Statement(String before, String text, int line) {}

  /** {@code firstLine} is the number of the text's first line in its file. */
  static SqlScript of(String typed, int firstLine) {
    String text = withPlainSpaces(typed);
    SqlTokens tokens = new SqlTokens(text);
    List<Statement> finished = new ArrayList<>();
    int first = 0;
    int from = 0;
    for (int at = 0; ; at++) {
      int type = tokens.type(at);
      // The lexer passes over a quote that is never closed, and would read its content as SQL.
      boolean openQuote = isOpenQuote(tokens, at);
      if (type != SqlBaseLexer.SEMICOLON && type != Token.EOF && !openQuote) {
        continue;
      }
      Token start = tokens.get(first);
      String before = tokens.between(from, start.getStartIndex());
      int line = firstLine - 1 + start.getLine();
      if (openQuote || (type == Token.EOF && tokens.hasUnclosedComment())) {
        int offset = start.getType() == Token.EOF ? from : start.getStartIndex();
        String skipped = tokens.between(0, offset);
        String open = text.substring(skipped.length());
        String lead = skipped + open.substring(0, open.length() - open.stripLeading().length());
        int openLine = firstLine + (int) lead.chars().filter(c -> c == '\n').count();
        return new SqlScript(finished, new Statement("", open.stripLeading(), openLine), true);
      }
      Statement statement =
          new Statement(before, at == first ? "" : tokens.text(first, at - 1), line);
      if (type == Token.EOF) {
        return new SqlScript(finished, statement, false);
      }
      if (at > first) {
        finished.add(statement);
      }
      first = at + 1;
      from = tokens.get(at).getStopIndex() + 1;
    }
  }

  private static boolean isOpenQuote(SqlTokens tokens, int at) {
    return tokens.type(at) == SqlBaseLexer.UNRECOGNIZED && QUOTES.contains(tokens.text(at, at));
  }

  /** SQL that is pasted from a page has no-break spaces. Those inside quotes are data, and stay. */
  private static String withPlainSpaces(String text) {
    if (!text.contains(NO_BREAK_SPACE)) {
      return text;
    }
    SqlTokens tokens = new SqlTokens(text);
    int[] characters = text.codePoints().toArray();
    for (int at = 0; tokens.type(at) != Token.EOF && !isOpenQuote(tokens, at); at++) {
      if (tokens.text(at, at).equals(NO_BREAK_SPACE)) {
        characters[tokens.get(at).getStartIndex()] = ' ';
      }
    }
    return new String(characters, 0, characters.length);
  }

  /** Every statement of a text that has ended, whose last semicolon may be left out. */
  List<Statement> all(String source) {
    if (isOpen) {
      throw ErrorCode.UNFINISHED_SQL.exception(
          "Cannot run %s: a quote or a comment in the statement at line %d is never closed. Close"
              + " it.",
          source, rest.line());
    }
    List<Statement> all = new ArrayList<>(finished);
    if (!rest.text().isEmpty()) {
      all.add(rest);
    }
    return all;
  }
}
