package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.text.Keywords;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code calve_help}: the declarations themselves, as rows. */
final class HelpProcedure extends Procedure<HelpProcedure.Line> {
  private static final Parameter<String> PROCEDURE =
      Parameter.optional(
          "procedure", ParameterType.TEXT, "all", "The procedure whose arguments to list.");

  record Line(
      String name,
      String type,
      @Nullable String byDefault,
      String description,
      List<String> notes) {}

  HelpProcedure() {
    super(
        "calve_help",
        "Lists the procedures, or the arguments of one.",
        List.of(PROCEDURE),
        List.of(
            ResultColumn.text(
                "name", "A procedure, or an argument in positional order.", Line::name),
            ResultColumn.text("type", "The argument's type, or `procedure`.", Line::type),
            ResultColumn.text(
                "default", "What holds if the argument is not given.", Line::byDefault),
            ResultColumn.text("description", "What it does or means.", Line::description),
            ResultColumn.notes(Line::notes)));
  }

  @Override
  protected List<Line> run(Catalogs catalogs, Arguments arguments) {
    return arguments
        .find(PROCEDURE)
        .map(name -> named(name).parameters().stream().map(HelpProcedure::line).toList())
        .orElseGet(() -> Procedures.all().stream().map(HelpProcedure::line).toList());
  }

  private static Procedure<?> named(String text) {
    String name = Keywords.normalize(text).replaceFirst("^system\\.", "");
    List<String> known = Procedures.all().stream().map(Procedure::name).toList();
    return Procedures.find(name)
        .orElseThrow(
            () ->
                ErrorCode.UNKNOWN_PROCEDURE.exception(
                    "Calve has no procedure %s. %sCALL system.calve_help() lists" + " them all.",
                    text, Keywords.didYouMean(name, known)));
  }

  private static Line line(Procedure<?> procedure) {
    String required =
        procedure.parameters().stream()
            .filter(Parameter::isRequired)
            .map(Parameter::name)
            .collect(Collectors.joining(", "));
    List<String> notes = required.isEmpty() ? List.of() : List.of("Requires " + required + ".");
    return new Line(procedure.name(), "procedure", null, procedure.description(), notes);
  }

  private static Line line(Parameter<?> parameter) {
    return new Line(
        parameter.name(),
        parameter.type().label(),
        Objects.requireNonNullElse(parameter.byDefault(), "required"),
        parameter.description(),
        List.of());
  }
}
