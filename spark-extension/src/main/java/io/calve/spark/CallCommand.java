package io.calve.spark;

import io.calve.call.Procedure;
import io.calve.catalog.Catalogs;
import io.calve.catalog.IcebergVersion;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.execution.command.RunnableCommand;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.jspecify.annotations.Nullable;
import scala.Enumeration;
import scala.Function1;
import scala.collection.IndexedSeq;
import scala.collection.Seq;
import scala.collection.immutable.Map$;
import scala.runtime.BoxedUnit;

/**
 * The plan of a CALL. Its one child selects the arguments, so Spark resolves them and binds their
 * markers as in any query. Nothing runs before {@link #run}.
 */
final class CallCommand extends LogicalPlan implements RunnableCommand {
  /** An argument as written; a positional one has no name. */
  record Argument(@Nullable String name, Expression value) {}

  private final Procedure<?> procedure;
  private final @Nullable String catalog;
  private final Seq<Attribute> output;
  private final LogicalPlan arguments;
  private Seq<Enumeration.Value> nodePatterns = Seqs.of(List.of());

  private CallCommand(
      Procedure<?> procedure,
      @Nullable String catalog,
      Seq<Attribute> output,
      LogicalPlan arguments) {
    this.procedure = procedure;
    this.catalog = catalog;
    this.output = output;
    this.arguments = arguments;
    Command.$init$(this);
  }

  static CallCommand of(Procedure<?> procedure, List<String> nameParts, List<Argument> arguments) {
    List<@Nullable String> names = new ArrayList<>();
    arguments.forEach(argument -> names.add(argument.name()));
    List<Attribute> output =
        new ArrayList<>(Seqs.toList(DataTypeUtils.toAttributes(procedure.schema())));
    return new CallCommand(
        procedure,
        nameParts.size() == 3 ? nameParts.get(0) : null,
        Seqs.of(output),
        ArgumentPlan.select(
            procedure.bind(names), arguments.stream().map(Argument::value).toList()));
  }

  @Override
  public Seq<Row> run(SparkSession spark) {
    IcebergVersion.check();
    Map<String, Object> values = ArgumentPlan.evaluate(spark, arguments);
    return Seqs.of(procedure.call(Catalogs.of(spark, catalog), values));
  }

  @Override
  public Seq<Attribute> output() {
    return output;
  }

  @Override
  public Seq<LogicalPlan> children() {
    return Seqs.of(List.of(arguments));
  }

  @Override
  public LogicalPlan withNewChildrenInternal(IndexedSeq<LogicalPlan> children) {
    return new CallCommand(procedure, catalog, output, children.head());
  }

  /** Spark's own version looks for a case class's constructor by reflection. */
  @Override
  public LogicalPlan makeCopy(Object[] elements) {
    return new CallCommand(procedure, catalog, output, (LogicalPlan) elements[1]);
  }

  @Override
  public LogicalPlan clone() {
    return new CallCommand(procedure, catalog, output, arguments.clone());
  }

  /** Leaves the arguments out: Spark appends this to its errors, and they may hold credentials. */
  @Override
  public void generateTreeString(
      int depth,
      ArrayList<Object> lastChildren,
      Function1<String, BoxedUnit> append,
      boolean verbose,
      String prefix,
      boolean addSuffix,
      int maxFields,
      boolean printNodeId,
      int indent) {
    append.apply(
        "   ".repeat(indent + depth) + prefix + nodeName() + " " + procedure.name() + "\n");
  }

  @Override
  public int productArity() {
    return 2;
  }

  @Override
  public Object productElement(int index) {
    return index == 0 ? procedure.name() : arguments;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof CallCommand;
  }

  @Override
  public scala.collection.immutable.Map<String, SQLMetric> metrics() {
    return Map$.MODULE$.empty();
  }

  @Override
  public Seq<Enumeration.Value> nodePatterns() {
    return nodePatterns;
  }

  /** How Scala initializes a value that a trait declares. */
  @Override
  public void org$apache$spark$sql$catalyst$plans$logical$Command$_setter_$nodePatterns_$eq(
      Seq<Enumeration.Value> patterns) {
    nodePatterns = patterns;
  }
}
