package io.calve.spark;

import java.util.List;
import org.apache.iceberg.spark.ExtendedParser;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.internal.VariableSubstitution;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.collection.Seq;

/** Claims a CALL of one of Calve's procedures, and passes all other text on untouched. */
class CallParser implements ParserInterface {
  // Iceberg 1.11 and later find their own parser by reflection, through this field.
  private final ParserInterface delegate;

  private CallParser(ParserInterface delegate) {
    this.delegate = delegate;
  }

  static ParserInterface around(ParserInterface delegate) {
    try {
      return delegate instanceof ExtendedParser
          ? AroundIceberg.of(delegate)
          : new CallParser(delegate);
    } catch (NoClassDefFoundError icebergIsMissing) {
      return new CallParser(delegate);
    }
  }

  @Override
  public LogicalPlan parsePlan(String text) throws ParseException {
    CallCommand call = CallSyntax.parse(new VariableSubstitution().substitute(text), delegate);
    return call == null ? delegate.parsePlan(text) : call;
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
    return delegate.parseMultipartIdentifier(text);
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

    private AroundIceberg(ExtendedParser iceberg) {
      super(iceberg);
      this.iceberg = iceberg;
    }

    static ParserInterface of(ParserInterface iceberg) {
      return new AroundIceberg((ExtendedParser) iceberg);
    }

    @Override
    public List<RawOrderField> parseSortOrder(String text) throws AnalysisException {
      return iceberg.parseSortOrder(text);
    }
  }
}
