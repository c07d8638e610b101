package io.calve.spark;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.antlr.v4.runtime.BailErrorStrategy;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.antlr.v4.runtime.misc.ParseCancellationException;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.Trees;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.DereferenceContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.IdentifierReferenceContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.QualifiedNameContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser.StarContext;

/** Finds the tables of a query in Spark's parse tree, which keeps their places in the text. */
final class QueryRedirection {
  private QueryRedirection() {}

  static Optional<String> apply(
      SparkSession spark, String query, Function<List<String>, Optional<String>> redirect) {
    SqlTokens tokens = new SqlTokens(query);
    Map<ParserRuleContext, String> edits =
        new TreeMap<>(Comparator.comparing(node -> node.getStart().getStartIndex()));
    List<String> tables = new ArrayList<>();
    List<ParseTree> nodes;
    try {
      nodes = Trees.getDescendants(parse(tokens));
      for (ParseTree node : nodes) {
        if (node instanceof IdentifierReferenceContext name) {
          String text = tokens.between(name.start.getStartIndex(), name.stop.getStopIndex() + 1);
          List<String> parts =
              Seqs.toList(spark.sessionState().sqlParser().parseMultipartIdentifier(text));
          redirect.apply(parts).ifPresent(other -> edits.put(name, other));
          tables.add(plain(name));
        }
      }
    } catch (ParseException | ParseCancellationException e) {
      return Optional.empty();
    }
    // In prod.orders.id, the namespace would no longer be that of the table.
    for (ParseTree node : nodes) {
      if (qualifiesAColumn(node)
          && node instanceof ParserRuleContext name
          && tables.stream().anyMatch(table -> isOneName(table, plain(name)))) {
        edits.put(name, tokens.between(name.stop.getStartIndex(), name.stop.getStopIndex() + 1));
      }
    }
    StringBuilder edited = new StringBuilder();
    int copied = 0;
    for (Map.Entry<ParserRuleContext, String> edit : edits.entrySet()) {
      edited.append(tokens.between(copied, edit.getKey().start.getStartIndex()));
      edited.append(edit.getValue());
      copied = edit.getKey().stop.getStopIndex() + 1;
    }
    return Optional.of(
        edited.append(tokens.between(copied, query.codePointCount(0, query.length()))).toString());
  }

  private static ParseTree parse(SqlTokens tokens) {
    SqlBaseParser parser = new SqlBaseParser(tokens.stream());
    parser.removeErrorListeners();
    parser.setErrorHandler(new BailErrorStrategy());
    ParseTree query = parser.query();
    if (parser.getCurrentToken().getType() != Token.EOF) {
      throw new ParseCancellationException();
    }
    return query;
  }

  private static boolean qualifiesAColumn(ParseTree node) {
    return node instanceof DereferenceContext
        ? node.getParent() instanceof DereferenceContext
        : node instanceof QualifiedNameContext && node.getParent() instanceof StarContext;
  }

  /** Whether both have a namespace, and one is the end of the other. */
  private static boolean isOneName(String table, String qualifier) {
    return table.contains(".")
        && qualifier.contains(".")
        && (("." + table).endsWith("." + qualifier) || qualifier.endsWith("." + table));
  }

  /** In capitals, as the lexer has it. */
  private static String plain(ParseTree name) {
    return StringUtils.remove(name.getText(), '`');
  }
}
