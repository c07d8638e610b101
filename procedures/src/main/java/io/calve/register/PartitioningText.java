package io.calve.register;

import io.calve.catalog.SparkInternals;
import io.calve.error.ErrorCode;
import io.calve.register.Partitioning.Kind;
import io.calve.register.Partitioning.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.Transform;

/**
 * Reads {@code partitioned_by} with Spark's parser. The argument allows more than Spark's DDL: any
 * letter in a bare name, {@code bucket(id, 16)}, and {@code days(ts) AS day}. So every word is
 * quoted first, functions get a prefix that Spark has no rules for, and an alias becomes a call.
 */
final class PartitioningText {
  private static final String LETTER = "\\p{javaUnicodeIdentifierPart}";
  private static final String NAME = "(?:`[^`]*+`)++|" + LETTER + "++";
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<=[^\\s,.(])\\s*+(?i:as)(?!"
              + LETTER
              + ")\\s*+("
              + NAME
              + ")|("
              + NAME
              + ")(\\s*+\\()?");
  private static final String ALIAS = "alias";

  private PartitioningText() {}

  /** Empty text, or {@code ()}, means no partitioning. */
  static Partitioning parse(String text) {
    String list = text.strip().replaceFirst("(?s)^\\((.*)\\)$", "$1");
    if (list.isBlank()) {
      return new Partitioning(List.of());
    }

    String ddl = TOKEN.matcher(list).replaceAll(token -> Matcher.quoteReplacement(quote(token)));
    List<Term> terms = new ArrayList<>();
    for (Transform transform :
        SparkInternals.get().parseTransforms(ddl).orElseThrow(() -> invalid(text))) {
      List<String> arguments =
          Stream.of(transform.arguments())
              .map(
                  each ->
                      each instanceof NamedReference name
                          ? String.join(".", name.fieldNames())
                          : "")
              .toList();
      if (arguments.contains("")) {
        throw invalid(text);
      } else if (transform.name().equals(ALIAS)) {
        Term named = terms.remove(terms.size() - 1);
        terms.add(new Term(named.kind(), named.size(), named.column(), arguments.get(0)));
      } else {
        terms.add(
            term(Kind.named(StringUtils.removeStart(transform.name(), "_")), arguments, text));
      }
    }
    return new Partitioning(List.copyOf(terms));
  }

  private static String quote(MatchResult token) {
    if (token.group(1) != null) {
      return ", " + ALIAS + "(" + quote("", token.group(1)) + ")";
    }
    return token.group(3) == null ? quote("", token.group(2)) : quote("_", token.group(2)) + "(";
  }

  private static String quote(String prefix, String name) {
    return "`" + prefix + (name.startsWith("`") ? name.substring(1) : name + "`");
  }

  private static Term term(Kind kind, List<String> arguments, String text) {
    boolean sized = kind == Kind.BUCKET || kind == Kind.TRUNCATE;
    if (arguments.size() != (sized ? 2 : 1)) {
      throw invalid(text);
    } else if (!sized) {
      return new Term(kind, 0, arguments.get(0), null);
    }
    int at = StringUtils.isNumeric(arguments.get(0)) ? 0 : 1;
    int size = NumberUtils.toInt(arguments.get(at), 0);
    if (size < 1) {
      throw invalid(text);
    }
    return new Term(kind, size, arguments.get(1 - at), null);
  }

  private static RuntimeException invalid(String text) {
    return ErrorCode.INVALID_PARTITIONING.exception(
        "Cannot read partitioned_by '%s'. Write it as in PARTITIONED BY, such as 'days(ts),"
            + " bucket(16, id)': columns and transforms between commas, with a positive number for"
            + " bucket and truncate.",
        text);
  }
}
