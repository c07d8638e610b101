package io.calve.spark;

import io.calve.call.Procedures;
import java.util.List;
import org.apache.spark.sql.catalyst.plans.logical.CallArgument;
import org.apache.spark.sql.catalyst.plans.logical.CallStatement;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.NamedArgument;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Takes back a call that Iceberg's parser claimed. When it is listed after Calve it parses first,
 * and claims any CALL that merely contains one of its names, such as {@code system.snapshot}.
 */
final class ClaimIcebergCall extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // By name, so that other statements still work in a Spark that lacks Iceberg.
    return plan.nodeName().equals("CallStatement") ? Statements.claim(plan) : plan;
  }

  private static final class Statements {
    static LogicalPlan claim(LogicalPlan plan) {
      if (!(plan instanceof CallStatement call)) {
        return plan;
      }
      List<String> name = Seqs.toList(call.name());
      List<CallCommand.Argument> arguments =
          Seqs.toList(call.args()).stream().map(Statements::argument).toList();
      return Procedures.find(name)
          .<LogicalPlan>map(procedure -> CallCommand.of(procedure, name, arguments))
          .orElse(plan);
    }

    private static CallCommand.Argument argument(CallArgument argument) {
      String name = argument instanceof NamedArgument named ? named.name() : null;
      return new CallCommand.Argument(name == null ? null : name.replace("`", ""), argument.expr());
    }
  }
}
