package io.calve.spark;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.antlr.v4.runtime.Token;
import org.apache.commons.collections4.ListUtils;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;

/** Keeps an expression to a shape that Spark's parser and optimizer take in good time. */
final class ConditionShape {
  /** The parser's time grows with the square of the depth. */
  private static final int MOST_DEPTH = 200;

  /** Those for which IN is sure to mean the same as a chain of equalities. */
  private static final Set<DataType> LISTABLE =
      Set.of(
          DataTypes.IntegerType,
          DataTypes.LongType,
          DataTypes.StringType,
          DataTypes.DateType,
          DataTypes.TimestampType);

  private ConditionShape() {}

  /** Gives the text back, or throws if its parentheses, brackets and CASEs nest too deep. */
  static String shallow(String text) {
    SqlTokens tokens = new SqlTokens(text);
    int depth = 0;
    for (int at = 0; tokens.type(at) != Token.EOF; at++) {
      int type = tokens.type(at);
      if (type == SqlBaseLexer.LEFT_PAREN
          || type == SqlBaseLexer.LEFT_BRACKET
          || type == SqlBaseLexer.CASE) {
        depth++;
      } else if (type == SqlBaseLexer.RIGHT_PAREN
          || type == SqlBaseLexer.RIGHT_BRACKET
          || type == SqlBaseLexer.END) {
        depth--;
      }
      if (depth > MOST_DEPTH) {
        throw new IllegalArgumentException(
            "it nests deeper than "
                + MOST_DEPTH
                + " levels. A chain of AND or OR needs no parentheses.");
      }
    }
    return text;
  }

  /**
   * A resolved condition with {@code a = 1 OR a = 2} as {@code a IN (1, 2)}, wherever that stands.
   */
  static Expression withLists(Expression condition) {
    if (!(condition instanceof Or)) {
      return condition.mapChildren(ConditionShape::withLists);
    }
    List<List<Expression>> groups = new ArrayList<>();
    Map<Expression, List<Expression>> bySubject = new HashMap<>();
    for (Expression term : termsOf(condition)) {
      List<Expression> own = new ArrayList<>();
      List<Expression> group =
          term instanceof EqualTo equal && isListable(equal)
              ? bySubject.computeIfAbsent(equal.left().canonicalized(), any -> own)
              : own;
      if (group.isEmpty()) {
        groups.add(group);
      }
      group.add(term);
    }
    return anyOf(
        groups.stream()
            .map(group -> group.size() == 1 ? withLists(group.get(0)) : asList(group))
            .toList());
  }

  /** A balanced tree, because Spark walks expressions by recursion. */
  static Expression anyOf(List<Expression> terms) {
    int half = terms.size() / 2;
    return half == 0
        ? terms.get(0)
        : new Or(anyOf(terms.subList(0, half)), anyOf(terms.subList(half, terms.size())));
  }

  private static List<Expression> termsOf(Expression condition) {
    return condition instanceof Or or
        ? ListUtils.union(termsOf(or.left()), termsOf(or.right()))
        : List.of(condition);
  }

  private static boolean isListable(EqualTo equal) {
    DataType type = equal.left().dataType();
    return equal.right().foldable()
        && type.equals(equal.right().dataType())
        && (LISTABLE.contains(type) || type instanceof DecimalType);
  }

  private static Expression asList(List<Expression> equalities) {
    return new In(
        ((EqualTo) equalities.get(0)).left(),
        Seqs.of(equalities.stream().map(each -> ((EqualTo) each).right()).toList()));
  }
}
