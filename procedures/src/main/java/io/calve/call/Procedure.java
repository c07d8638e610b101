package io.calve.call;

import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.text.Keywords;
import io.calve.work.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A procedure's declaration, and a thin call of its action, whose results are of type {@code R}.
 */
public abstract class Procedure<R> {
  private final String name;
  private final String description;
  private final List<Parameter<?>> parameters;
  private final List<ResultColumn<R>> columns;

  protected Procedure(
      String name,
      String description,
      List<Parameter<?>> parameters,
      List<ResultColumn<R>> columns) {
    this.name = name;
    this.description = description;
    this.parameters = parameters;
    this.columns = columns;
  }

  /** Runs the action, and gives a result for each row. */
  protected abstract List<R> run(Catalogs catalogs, Arguments arguments);

  /** The results that SQL only reports, but that a scheduler must not take for success. */
  public List<ExitStatus> exitStatuses() {
    return List.of();
  }

  public final String name() {
    return name;
  }

  public final String description() {
    return description;
  }

  /** In the order of positional arguments. */
  public final List<Parameter<?>> parameters() {
    return parameters;
  }

  public final List<ResultColumn<R>> columns() {
    return columns;
  }

  public final StructType schema() {
    return ResultColumn.schema(columns);
  }

  /** Checks the values, given by parameter name and without the NULLs, and runs the procedure. */
  public final List<Row> call(Catalogs catalogs, Map<String, Object> values) {
    Arguments arguments = new Arguments(this, values, Settings.zone(catalogs.spark()));
    return Failures.coded("run " + name, () -> run(catalogs, arguments)).stream()
        .map(result -> ResultColumn.row(columns, result))
        .toList();
  }

  /** The parameter for each argument of a call, given its name, or null if it is positional. */
  public final List<String> bind(List<@Nullable String> argumentNames) {
    List<String> bound = new ArrayList<>();
    boolean named = false;
    for (String given : argumentNames) {
      if (given == null && named) {
        throw ErrorCode.SYNTAX_ERROR.exception(
            "Argument %d of %s has no name, but follows a named one. Write it as name => value.",
            bound.size() + 1, name);
      }
      if (given == null && bound.size() == parameters.size()) {
        throw ErrorCode.UNKNOWN_ARGUMENT.exception(
            "%s takes at most %d arguments: %s.", name, bound.size(), String.join(", ", names()));
      }
      named = given != null;
      String parameter = (given == null ? parameters.get(bound.size()) : parameter(given)).name();
      if (bound.contains(parameter)) {
        throw ErrorCode.DUPLICATE_ARGUMENT.exception(
            "The argument %s of %s is given twice. Pass it once.", parameter, name);
      }
      bound.add(parameter);
    }
    return bound;
  }

  final Parameter<?> parameter(String given) {
    int index = names().indexOf(Keywords.normalize(given));
    if (index < 0) {
      throw ErrorCode.UNKNOWN_ARGUMENT.exception(
          "%s has no argument %s. %sCALL system.calve_help('%s') lists them all.",
          name, given, Keywords.didYouMean(given, names()), name);
    }
    return parameters.get(index);
  }

  private List<String> names() {
    return parameters.stream().map(Parameter::name).toList();
  }
}
