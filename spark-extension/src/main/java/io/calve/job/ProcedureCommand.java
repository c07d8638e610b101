package io.calve.job;

import io.calve.call.ParameterType.Shape;
import io.calve.call.Procedure;
import io.calve.call.Procedure.Parameter;
import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.expire.ExpireProcedures;
import io.calve.expire.ExplainTables;
import io.calve.text.Durations;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** A procedure as a subcommand, with a flag for each of its parameters. */
record ProcedureCommand(Procedure procedure) implements Command {
  /** The exit status for a result that needs attention. 1 is a failure, and 2 is wrong usage. */
  private static final int ALARM = 3;

  private static final String CATALOG = "--catalog";
  private static final String HTML = "--html";

  @Override
  public String name() {
    return procedure.name();
  }

  @Override
  public String description() {
    return procedure.description();
  }

  @Override
  public void declare(CommandSpec spec) {
    for (Parameter parameter : procedure.parameters()) {
      spec.addOption(option(parameter).build());
      if (parameter.type().shape() == Shape.SWITCH) {
        spec.addOption(
            Flags.toggle(negated(parameter), "The same as " + flag(parameter) + "=false.")
                .hidden(!"true".equals(parameter.byDefault()))
                .build());
      }
    }
    spec.addOption(
        Flags.single(CATALOG, "NAME", "The catalog for names without one. Default: Spark's.")
            .build());
    if (hasPage()) {
      spec.addOption(
          Flags.single(HTML, "FILE", "Also write the result as a page for a browser.").build());
    }
    if (procedure.alarmingStatus() != null) {
      spec.usageMessage()
          .footer("%nExits with " + ALARM + " if a status is " + procedure.alarmingStatus() + ".");
    }
  }

  @Override
  public Task prepare(Flags flags) {
    Map<String, Object> values = new LinkedHashMap<>();
    for (Parameter parameter : procedure.parameters()) {
      given(parameter, flags)
          .ifPresent(
              value -> {
                // Only a check: the call reads the value again, in the session's time zone.
                parameter.type().reader().read(flag(parameter), value, ZoneOffset.UTC);
                values.put(parameter.name(), value);
              });
    }
    List<String> missing =
        procedure.parameters().stream()
            .filter(parameter -> parameter.isRequired() && !values.containsKey(parameter.name()))
            .map(ProcedureCommand::flag)
            .toList();
    if (!missing.isEmpty()) {
      throw ErrorCode.MISSING_ARGUMENT.exception(
          "%s needs %s. See %s --help.", name(), String.join(" and ", missing), name());
    }
    return (spark, terminal) -> call(spark.get(), values, flags, terminal);
  }

  private int call(SparkSession spark, Map<String, Object> values, Flags flags, Terminal terminal) {
    terminal.tell("Running " + name() + " ...");
    long start = System.nanoTime();
    Catalogs catalogs = Catalogs.of(spark, flags.value(CATALOG).orElse(null));
    ResultPrinter printer = ResultPrinter.of(spark, flags, terminal);
    List<?> results;
    try {
      results =
          printer.withPartialResults(
              () ->
                  ProgressLines.during(spark, terminal, () -> procedure.results(catalogs, values)));
    } catch (CalveException e) {
      if (!e.procedure().isEmpty()) {
        writePage(flags, values, e.results(Object.class), Terminal.message(e));
      }
      throw e;
    }
    List<Row> rows = procedure.rows(results);
    Duration taken = Duration.ofNanos(System.nanoTime() - start);
    terminal.tell("Finished " + name() + " in " + Durations.format(taken) + ".");
    printer.report(procedure.schema(), rows);
    writePage(flags, values, results, "");
    if (procedure.needsAttention(rows)) {
      terminal.tell(
          "A status is " + procedure.alarmingStatus() + ", so the exit status is " + ALARM + ".");
      return ALARM;
    }
    return OK;
  }

  private boolean hasPage() {
    return procedure.equals(ExpireProcedures.EXPLAIN_TABLES);
  }

  private void writePage(Flags flags, Map<String, Object> values, List<?> results, String failure) {
    if (hasPage()) {
      List<ExplainTables.Result> tables =
          results.stream().map(ExplainTables.Result.class::cast).toList();
      flags
          .value(HTML)
          .ifPresent(
              file ->
                  new TablesPage(
                          PlainValues.text(values.get("table")).replaceAll("^.|.$", ""),
                          tables,
                          failure)
                      .write(Path.of(file)));
    }
  }

  private static OptionSpec.Builder option(Parameter parameter) {
    String flag = flag(parameter);
    String label = parameter.type().label();
    String text =
        parameter.description()
            + (parameter.isRequired() ? " Required." : " Default: " + parameter.byDefault() + ".");
    return switch (parameter.type().shape()) {
      case SINGLE -> Flags.single(flag, placeholder(label), text);
      case SWITCH -> Flags.single(flag, "true|false", text).arity("0..1").fallbackValue("true");
      // Several values after one flag, because that is what a shell makes of a glob.
      case LIST -> Flags.repeated(flag, "TEXT", text).arity("1..*");
      case MAP -> Flags.pairs(flag, text);
    };
  }

  private static String placeholder(String type) {
    if (type.startsWith("'")) {
      return type.replace("'", "").replace(", ", "|");
    }
    return type.startsWith("INTERVAL") ? "DURATION" : type.replace("STRING", "TEXT");
  }

  private static Optional<Object> given(Parameter parameter, Flags flags) {
    String flag = flag(parameter);
    if (parameter.type().shape() == Shape.SWITCH && flags.has(negated(parameter))) {
      if (flags.has(flag)) {
        throw ErrorCode.DUPLICATE_ARGUMENT.exception(
            "%s and %s are both given. Pass one.", flag, negated(parameter));
      }
      return Optional.of("false");
    }
    if (!flags.has(flag)) {
      return Optional.empty();
    }
    return Optional.of(
        switch (parameter.type().shape()) {
          case SINGLE, SWITCH -> flags.value(flag).orElse("true");
          case LIST -> flags.values(flag);
          case MAP -> flags.map(flag);
        });
  }

  private static String flag(Parameter parameter) {
    return "--" + parameter.name().replace('_', '-');
  }

  private static String negated(Parameter parameter) {
    return "--no-" + flag(parameter).substring(2);
  }
}
