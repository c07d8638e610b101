package io.calve.spark;

import io.calve.call.Procedure;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.jspecify.annotations.Nullable;

/** Parses {@code CALL [catalog.]system.name([name =>] expression, ...)}. */
final class CallSyntax {
  /** Spark's expression parser recurses, and needs time that grows steeply with the depth. */
  private static final int DEEPEST_NESTING = 64;

  private final SqlTokens tokens;
  private final ParserInterface expressions;
  private final List<String> nameParts = new ArrayList<>();
  private final List<CallCommand.Argument> arguments = new ArrayList<>();
  private int at;

  private CallSyntax(String text, ParserInterface expressions) {
    this.tokens = new SqlTokens(text);
    this.expressions = expressions;
  }

  /** Null if the text does not start with CALL and a name. The rest is not read yet. */
  static @Nullable CallSyntax of(String text, ParserInterface expressions) {
    if (!StringUtils.containsIgnoreCase(text, "call")) {
      return null;
    }
    CallSyntax call = new CallSyntax(text, expressions);
    return call.name() ? call : null;
  }

  List<String> nameParts() {
    return nameParts;
  }

  /** Reads the rest of the text as the arguments of a procedure. */
  CallCommand command(Procedure procedure) {
    argumentList();
    return CallCommand.of(procedure, nameParts, arguments);
  }

  private boolean name() {
    if (!tokens.text(0, 0).equalsIgnoreCase("call")) {
      return false;
    }
    at = 1;
    do {
      String part = identifier(at++);
      if (part == null) {
        return false;
      }
      nameParts.add(part);
    } while (accept(SqlBaseLexer.DOT));
    return true;
  }

  private void argumentList() {
    expect(SqlBaseLexer.LEFT_PAREN, "'('");
    if (!accept(SqlBaseLexer.RIGHT_PAREN)) {
      do {
        argument();
      } while (accept(SqlBaseLexer.COMMA));
      expect(SqlBaseLexer.RIGHT_PAREN, "',' or ')'");
    }
    while (tokens.type(at) == SqlBaseLexer.SEMICOLON) {
      at++;
    }
    if (tokens.type(at) != Token.EOF || tokens.hasUnclosedComment()) {
      throw expected("the end of the statement, outside any comment,", at);
    }
  }

  private void argument() {
    String name = tokens.type(at + 1) == SqlBaseLexer.FAT_ARROW ? identifier(at) : null;
    if (name != null) {
      at += 2;
    }
    int first = at;
    skipExpression();
    if (at == first) {
      throw expected("a value", at);
    }
    // Spark orders ? markers by their offsets, so each expression keeps its own.
    String padded = " ".repeat(tokens.get(first).getStartIndex()) + tokens.text(first, at - 1);
    try {
      Expression value = expressions.parseExpression(padded);
      arguments.add(new CallCommand.Argument(name, value));
    } catch (ParseException | StackOverflowError e) {
      // Spark's message quotes the whole text, and with it any credential among the properties.
      throw expected("a constant expression, with text in single quotes,", first);
    }
  }

  private void skipExpression() {
    for (int depth = 0; tokens.type(at) != Token.EOF; at++) {
      int type = tokens.type(at);
      boolean closes = type == SqlBaseLexer.RIGHT_PAREN || type == SqlBaseLexer.RIGHT_BRACKET;
      if (depth == 0 && (closes || type == SqlBaseLexer.COMMA || type == SqlBaseLexer.SEMICOLON)) {
        return;
      }
      if (closes) {
        depth--;
      } else if ((type == SqlBaseLexer.LEFT_PAREN || type == SqlBaseLexer.LEFT_BRACKET)
          && ++depth > DEEPEST_NESTING) {
        throw expected("at most " + DEEPEST_NESTING + " levels of brackets", at);
      }
    }
  }

  /** Keywords count too: {@code table} and {@code system} are some. */
  private @Nullable String identifier(int index) {
    String text = tokens.text(index, index);
    if (tokens.type(index) == SqlBaseLexer.BACKQUOTED_IDENTIFIER) {
      return text.substring(1, text.length() - 1).replace("``", "`");
    }
    return text.matches("\\w+") ? text : null;
  }

  private boolean accept(int type) {
    boolean found = tokens.type(at) == type;
    if (found) {
      at++;
    }
    return found;
  }

  private void expect(int type, String what) {
    if (!accept(type)) {
      throw expected(what, at);
    }
  }

  private CalveException expected(String what, int index) {
    Token token = tokens.get(index);
    String name = nameParts.get(nameParts.size() - 1);
    return ErrorCode.SYNTAX_ERROR.exception(
        "Cannot parse the call of %s: expected %s at line %d, column %d. Write CALL"
            + " system.%s(value, name => value, ...).",
        name, what, token.getLine(), token.getCharPositionInLine() + 1, name);
  }
}
