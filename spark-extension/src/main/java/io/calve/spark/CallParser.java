package io.calve.spark;

import io.calve.Procedures;
import io.calve.call.Procedure;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.iceberg.spark.ExtendedParser;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.VariableSubstitution;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * Claims a CALL of one of Calve's procedures and a CLONE, and passes all other text on untouched.
 */
class CallParser implements ParserBase {
  // Iceberg 1.11 and later find their own parser by reflection, through this field.
  private final ParserInterface delegate;
  private final SparkSession spark;

  private CallParser(SparkSession spark, ParserInterface delegate) {
    this.spark = spark;
    this.delegate = delegate;
  }

  static ParserInterface around(SparkSession spark, ParserInterface delegate) {
    try {
      return delegate instanceof ExtendedParser
          ? AroundIceberg.of(spark, delegate)
          : new CallParser(spark, delegate);
    } catch (NoClassDefFoundError icebergIsMissing) {
      return new CallParser(spark, delegate);
    }
  }

  @Override
  public ParserInterface delegate() {
    return delegate;
  }

  @Override
  public LogicalPlan parsePlan(String text) throws ParseException {
    return parse(text, delegate::parsePlan);
  }

  @Override
  public LogicalPlan parse(String text, StatementParser others) throws ParseException {
    String substituted = new VariableSubstitution().substitute(text);
    Supplier<LogicalPlan> clone = CloneStatement.in(substituted, delegate);
    if (clone != null) {
      try {
        return CloneStatement.claim(spark, others.parse(text));
      } catch (ParseException
          | NumberFormatException notForDelta) { // It takes no tag as a version.
        return clone.get();
      }
    }
    CallSyntax call = CallSyntax.of(substituted, delegate);
    if (call == null) {
      LogicalPlan own = RulesOfLine.parse(substituted, delegate);
      return own == null ? others.parse(text) : own;
    }
    Optional<Procedure> procedure = Procedures.find(call.nameParts());
    if (procedure.isPresent()) {
      return call.command(procedure.get());
    }
    try {
      return ForeignCalls.claim(spark, others.parse(text));
    } catch (ParseException nobodyKnowsIt) {
      MisspeltProcedure.refuse(call.nameParts());
      throw nobodyKnowsIt;
    }
  }

  @Override
  public Expression parseExpression(String text) throws ParseException {
    return delegate.parseExpression(text);
  }

  @Override
  public TableIdentifier parseTableIdentifier(String text) throws ParseException {
    return delegate.parseTableIdentifier(text);
  }

  @Override
  public FunctionIdentifier parseFunctionIdentifier(String text) throws ParseException {
    return delegate.parseFunctionIdentifier(text);
  }

  @Override
  public Seq<String> parseMultipartIdentifier(String text) throws ParseException {
    return delegate.parseMultipartIdentifier(text).toList();
  }

  @Override
  public LogicalPlan parseQuery(String text) throws ParseException {
    return delegate.parseQuery(text);
  }

  @Override
  public StructType parseTableSchema(String text) throws ParseException {
    return delegate.parseTableSchema(text);
  }

  @Override
  public DataType parseDataType(String text) throws ParseException {
    return delegate.parseDataType(text);
  }

  /** Iceberg 1.10 parses a sort order only if the outermost parser offers to. */
  private static final class AroundIceberg extends CallParser implements ExtendedParser {
    private final ExtendedParser iceberg;

    private AroundIceberg(SparkSession spark, ExtendedParser iceberg) {
      super(spark, iceberg);
      this.iceberg = iceberg;
    }

    static ParserInterface of(SparkSession spark, ParserInterface iceberg) {
      return new AroundIceberg(spark, (ExtendedParser) iceberg);
    }

    @Override
    public List<RawOrderField> parseSortOrder(String text) throws AnalysisException {
      return iceberg.parseSortOrder(text);
    }
  }
}
