package io.calve.spark;

import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.error.CalveException;
import io.calve.snapshot.SnapshotProcedures;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.CreateMap;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.SqlBaseLexer;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.jspecify.annotations.Nullable;
import scala.Some;
import scala.Tuple2;

/** {@code CREATE TABLE ... CLONE}, which is a call of {@code snapshot_table}. */
final class CloneStatement {
  private static final String USAGE =
      "CREATE [OR REPLACE] TABLE [IF NOT EXISTS] t {SHALLOW | DEEP} CLONE s [VERSION AS OF v | TIMESTAMP AS OF ts] [LOCATION '...'] [TBLPROPERTIES (...)]";
  private static final int[] CLAUSES = {SqlBaseLexer.LOCATION, SqlBaseLexer.TBLPROPERTIES};

  private final List<CallCommand.Argument> arguments = new ArrayList<>();

  private CloneStatement(List<String> table, boolean replaces, boolean skips, boolean isDeep) {
    add("table", text(table));
    add("if_exists", replaces ? "replace" : skips ? "skip" : "fail");
    add("copy_files", isDeep);
  }

  /** Null if the text is no such statement. The rest is read when the supplier is asked. */
  static @Nullable Supplier<LogicalPlan> in(String text, ParserInterface expressions) {
    if (!StringUtils.containsIgnoreCase(text, "clone")) {
      return null;
    }
    SqlCursor sql = new SqlCursor(text, expressions);
    boolean replaces = sql.accept("create", "or", "replace", "table");
    if (!replaces && !sql.accept("create", "table")) {
      return null;
    }
    boolean skips = sql.accept("if", "not", "exists");
    List<String> table = sql.name();
    boolean isDeep = sql.accept("deep", "clone");
    if (table.isEmpty() || (!isDeep && !sql.accept("shallow", "clone"))) {
      return null;
    }
    return () -> {
      sql.reading("the CLONE", USAGE);
      if (replaces && skips) {
        throw sql.expected("only one of OR REPLACE and IF NOT EXISTS");
      }
      return new CloneStatement(table, replaces, skips, isDeep).parse(sql);
    };
  }

  /**
   * Takes the clone of an Iceberg table back from Delta's parser, which claims every SHALLOW CLONE.
   * Its plan is read by position, since Delta's classes may be absent.
   */
  static LogicalPlan claim(SparkSession spark, LogicalPlan plan) {
    if (!plan.nodeName().equals("CloneTableStatement")) {
      return plan;
    }
    LogicalPlan from = (LogicalPlan) plan.productElement(0);
    boolean travels = from.nodeName().equals("TimeTravel");
    List<String> source = nameOf(travels ? from.productElement(0) : from);
    List<String> table = nameOf(plan.productElement(1));
    if (table.isEmpty() || !isIcebergTable(spark, source)) {
      return plan;
    }
    CloneStatement clone =
        new CloneStatement(
            table, (Boolean) plan.productElement(3), (Boolean) plan.productElement(2), false);
    if (travels) {
      clone.addIfSet("as_of", from.productElement(1));
      clone.addIfSet("snapshot_id", from.productElement(2));
    }
    clone.addIfSet("location", plan.productElement(6));
    List<Expression> properties = new ArrayList<>();
    for (Tuple2<?, ?> pair :
        Seqs.toList(((scala.collection.Map<?, ?>) plan.productElement(5)).toList())) {
      properties.addAll(List.of(literal(pair._1()), literal(pair._2())));
    }
    return clone.command(source, properties);
  }

  private LogicalPlan parse(SqlCursor sql) {
    List<String> source = sql.name();
    if (source.isEmpty()) {
      throw sql.expected("the source's name");
    }
    sql.accept("for");
    if (sql.accept("version", "as", "of") || sql.accept("system_version", "as", "of")) {
      Expression version = sql.expression(CLAUSES);
      add(
          version instanceof Literal && version.toString().matches("\\d+") ? "snapshot_id" : "ref",
          version);
    } else if (sql.accept("timestamp", "as", "of") || sql.accept("system_time", "as", "of")) {
      add("as_of", sql.expression(CLAUSES));
    }
    List<Expression> properties = new ArrayList<>();
    while (ArrayUtils.contains(CLAUSES, sql.peek(0))) {
      if (sql.accept("location")) {
        add("location", sql.expression(CLAUSES));
      } else {
        readProperties(sql, properties);
      }
    }
    sql.expectEnd();
    return command(source, properties);
  }

  private static void readProperties(SqlCursor sql, List<Expression> keysAndValues) {
    sql.accept("tblproperties");
    sql.expect(SqlBaseLexer.LEFT_PAREN, "'('");
    do {
      List<String> bare = sql.name();
      keysAndValues.add(
          bare.isEmpty() ? sql.expression(SqlBaseLexer.EQ) : literal(String.join(".", bare)));
      sql.expect(SqlBaseLexer.EQ, "'='");
      Expression value = sql.expression();
      keysAndValues.add(
          value instanceof Literal known && known.value() != null
              ? literal(value.toString())
              : value);
    } while (sql.accept(SqlBaseLexer.COMMA));
    sql.expect(SqlBaseLexer.RIGHT_PAREN, "',' or ')'");
  }

  private LogicalPlan command(List<String> source, List<Expression> properties) {
    add("source_table", text(source));
    if (!properties.isEmpty()) {
      add("properties", new CreateMap(Seqs.of(properties)));
    }
    return CallCommand.of(SnapshotProcedures.SNAPSHOT_TABLE, List.of(), arguments);
  }

  private void add(String name, Object value) {
    arguments.add(
        new CallCommand.Argument(name, value instanceof Expression given ? given : literal(value)));
  }

  private void addIfSet(String name, Object option) {
    if (option instanceof Some<?> some) {
      add(name, some.value());
    }
  }

  private static boolean isIcebergTable(SparkSession spark, List<String> name) {
    // Delta names a table by its path in this way.
    if (name.isEmpty() || name.get(name.size() - 1).contains("/")) {
      return false;
    }
    try {
      Catalogs catalogs = Catalogs.of(spark, null);
      return catalogs.find(catalogs.resolve(text(name))).isPresent();
    } catch (CalveException leftToDelta) {
      return false;
    }
  }

  private static List<String> nameOf(Object relation) {
    if (relation instanceof SubqueryAlias resolved) {
      return ListUtils.union(
          Seqs.toList(resolved.identifier().qualifier()), List.of(resolved.alias()));
    }
    return relation instanceof UnresolvedRelation named
        ? Seqs.toList(named.multipartIdentifier())
        : List.of();
  }

  private static String text(List<String> name) {
    return name.stream().map(NamespaceName::quote).collect(Collectors.joining("."));
  }

  private static Expression literal(Object value) {
    return Literal$.MODULE$.apply(value);
  }
}
