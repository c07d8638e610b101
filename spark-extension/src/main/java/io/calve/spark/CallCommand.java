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
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * The plan of a CALL. Its one child selects the arguments, so Spark resolves them and binds their
 * markers as in any query. Nothing runs before {@link #run}.
 */
final class CallCommand extends CommandBase {
  /** An argument as written; a positional one has no name. */
  record Argument(@Nullable String name, Expression value) {}

  private final Procedure procedure;
  private final @Nullable String catalog;
  private final Seq<Attribute> output;
  private final LogicalPlan arguments;

  private CallCommand(
      Procedure procedure, @Nullable String catalog, Seq<Attribute> output, LogicalPlan arguments) {
    this.procedure = procedure;
    this.catalog = catalog;
    this.output = output;
    this.arguments = arguments;
  }

  static CallCommand of(Procedure procedure, List<String> nameParts, List<Argument> arguments) {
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

  /** The rule that runs once Spark has resolved all that it can. */
  static LogicalPlan checkArguments(LogicalPlan plan) {
    if (plan instanceof CallCommand call) {
      ArgumentPlan.refuseColumns(call.arguments);
    }
    return plan;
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
  String label() {
    return procedure.name();
  }

  @Override
  LogicalPlan child() {
    return arguments;
  }

  @Override
  LogicalPlan withChild(LogicalPlan child) {
    return new CallCommand(procedure, catalog, output, child);
  }
}
