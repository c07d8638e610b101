package io.calve.spark;

import io.calve.call.Procedure;
import java.util.ArrayList;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.jspecify.annotations.Nullable;

/** Parses {@code CALL [catalog.]system.name([name =>] expression, ...)}. */
record CallSyntax(SqlCursor sql, List<String> nameParts) {
  /** Null if the text does not start with CALL and a name. The rest is not read yet. */
  static @Nullable CallSyntax of(String text, ParserInterface expressions) {
    if (!StringUtils.containsIgnoreCase(text, "call")) {
      return null;
    }
    SqlCursor sql = new SqlCursor(text, expressions);
    List<String> name = sql.accept("call") ? sql.name() : List.of();
    return name.isEmpty() ? null : new CallSyntax(sql, name);
  }

  /** Reads the rest of the text as the arguments of a procedure. */
  CallCommand command(Procedure procedure) {
    String name = nameParts.get(nameParts.size() - 1);
    sql.reading("the call of " + name, "CALL system." + name + "(value, name => value, ...)");
    List<CallCommand.Argument> arguments = new ArrayList<>();
    sql.expect(SqlBaseLexer.LEFT_PAREN, "'('");
    if (!sql.accept(SqlBaseLexer.RIGHT_PAREN)) {
      do {
        String label = sql.peek(1) == SqlBaseLexer.FAT_ARROW ? sql.identifier() : null;
        if (label != null) {
          sql.accept(SqlBaseLexer.FAT_ARROW);
        }
        arguments.add(new CallCommand.Argument(label, sql.expression()));
      } while (sql.accept(SqlBaseLexer.COMMA));
      sql.expect(SqlBaseLexer.RIGHT_PAREN, "',' or ')'");
    }
    sql.expectEnd();
    return CallCommand.of(procedure, nameParts, arguments);
  }
}
