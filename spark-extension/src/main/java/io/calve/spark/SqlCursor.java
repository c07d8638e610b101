package io.calve.spark;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.jspecify.annotations.Nullable;

/** A place in some {@link SqlTokens}, for the statements that Calve parses itself. */
final class SqlCursor {
  /** Spark's expression parser recurses, and needs time that grows steeply with the depth. */
  private static final int DEEPEST_NESTING = 64;

  private final SqlTokens tokens;
  private final ParserInterface expressions;
  private String statement = "";
  private String usage = "";
  private int at;

  SqlCursor(String text, ParserInterface expressions) {
    this.tokens = new SqlTokens(text);
    this.expressions = expressions;
  }

  /** Says what the statement is and how to write it, for the errors from here on. */
  void reading(String what, String how) {
    statement = what;
    usage = how;
  }

  /** The type of the token that lies so many ahead. */
  int peek(int ahead) {
    return tokens.type(at + ahead);
  }

  boolean accept(int type) {
    boolean found = peek(0) == type;
    at += found ? 1 : 0;
    return found;
  }

  /** Takes all of these words, or none. */
  boolean accept(String... words) {
    for (int i = 0; i < words.length; i++) {
      if (!tokens.text(at + i, at + i).equalsIgnoreCase(words[i])) {
        return false;
      }
    }
    at += words.length;
    return true;
  }

  void expect(int type, String what) {
    if (!accept(type)) {
      throw expected(what);
    }
  }

  void expectEnd() {
    while (peek(0) == SqlBaseLexer.SEMICOLON) {
      at++;
    }
    if (peek(0) != Token.EOF || tokens.hasUnclosedComment()) {
      throw expected("the end of the statement, outside any comment,");
    }
  }

  /** Keywords count too: {@code table} and {@code system} are some. */
  @Nullable String identifier() {
    String text = tokens.text(at, at);
    if (accept(SqlBaseLexer.BACKQUOTED_IDENTIFIER)) {
      return text.substring(1, text.length() - 1).replace("``", "`");
    }
    return text.matches("\\w+") && accept(peek(0)) ? text : null;
  }

  /** The parts of a dotted name. None if no name stands here. */
  List<String> name() {
    List<String> parts = new ArrayList<>();
    do {
      String part = identifier();
      if (part == null) {
        return List.of();
      }
      parts.add(part);
    } while (accept(SqlBaseLexer.DOT));
    return parts;
  }

  /** An expression, which ends before a comma, a closing bracket or a token of these types. */
  Expression expression(int... ends) {
    int first = at;
    skipExpression(ends);
    if (at == first) {
      throw expected("a value");
    }
    // Spark orders ? markers by their offsets, so each expression keeps its own.
    String padded = " ".repeat(tokens.get(first).getStartIndex()) + tokens.text(first, at - 1);
    try {
      return expressions.parseExpression(padded);
    } catch (ParseException | StackOverflowError e) {
      // Spark's message quotes the whole text, and with it any credential among the properties.
      at = first;
      throw expected("a constant expression, with text in single quotes,");
    }
  }

  CalveException expected(String what) {
    Token token = tokens.get(at);
    return ErrorCode.SYNTAX_ERROR.exception(
        "Cannot parse %s: expected %s at line %d, column %d. Write %s.",
        statement, what, token.getLine(), token.getCharPositionInLine() + 1, usage);
  }

  private void skipExpression(int... ends) {
    for (int depth = 0; peek(0) != Token.EOF; at++) {
      int type = peek(0);
      boolean closes = type == SqlBaseLexer.RIGHT_PAREN || type == SqlBaseLexer.RIGHT_BRACKET;
      boolean separates = type == SqlBaseLexer.COMMA || type == SqlBaseLexer.SEMICOLON;
      if (depth == 0 && (closes || separates || ArrayUtils.contains(ends, type))) {
        return;
      }
      if (closes) {
        depth--;
      } else if ((type == SqlBaseLexer.LEFT_PAREN || type == SqlBaseLexer.LEFT_BRACKET)
          && ++depth > DEEPEST_NESTING) {
        throw expected("at most " + DEEPEST_NESTING + " levels of brackets");
      }
    }
  }
}
