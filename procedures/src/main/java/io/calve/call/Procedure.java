package io.calve.call;

import io.calve.call.ResultColumn.Getter;
import io.calve.catalog.Catalogs;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.text.Keywords;
import io.calve.work.Settings;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * A procedure's one declaration, for SQL, {@code calve_help}, the job's flags and the reference. A
 * call hands its arguments to the procedure's Java action, so every default is the action's own.
 *
 * @param parameters in the order of positional arguments
 * @param alarmingStatus a word in the {@code status} column that a scheduler must not take for
 *     success
 * @param body makes the action from checked values, given by parameter name, and gives what runs it
 */
public record Procedure(
    String name,
    String description,
    List<Parameter> parameters,
    List<ResultColumn<?>> columns,
    @Nullable String alarmingStatus,
    boolean changesTables,
    BiFunction<Catalogs, Map<String, Object>, Supplier<List<?>>> body) {
  /**
   * One argument.
   *
   * @param byDefault in words, what holds if it is not given; null if it is required
   */
  public record Parameter(
      String name, ParameterType<?> type, @Nullable String byDefault, String description) {
    public boolean isRequired() {
      return byDefault == null;
    }
  }

  /** The constructor of an action that takes two names. */
  public interface TwoNames<A> {
    A create(Catalogs catalogs, String first, String second);
  }

  /** Declares a procedure whose action is made from its one {@link Builder#subject}. */
  public static <A, R> Builder<A, R> of(
      String name, BiFunction<Catalogs, String, A> create, Function<A, List<R>> execute) {
    return new Builder<>(name, (catalogs, names) -> create.apply(catalogs, names.get(0)), execute);
  }

  /** The same with two subjects. */
  public static <A, R> Builder<A, R> ofTwo(
      String name, TwoNames<A> create, Function<A, List<R>> execute) {
    return new Builder<>(
        name, (catalogs, names) -> create.create(catalogs, names.get(0), names.get(1)), execute);
  }

  public StructType schema() {
    return ResultColumn.schema(columns);
  }

  /** Checks the values, given by parameter name and without the NULLs, and runs the procedure. */
  public List<Row> call(Catalogs catalogs, Map<String, Object> given) {
    return rows(results(catalogs, given));
  }

  /** The same, with the results of its action. */
  public List<?> results(Catalogs catalogs, Map<String, Object> given) {
    Supplier<List<?>> action;
    try {
      action = Failures.coded("run " + name, () -> body.apply(catalogs, checked(catalogs, given)));
    } catch (CalveException e) {
      RunLog.open(catalogs, this, given).endWith(e);
      throw e;
    }
    return Failures.coded("run " + name, action);
  }

  /** The rows for results of its action. */
  @SuppressWarnings("unchecked")
  public List<Row> rows(List<?> results) {
    return ResultColumn.rows((List<ResultColumn<Object>>) (List<?>) columns, List.copyOf(results));
  }

  private Map<String, Object> checked(Catalogs catalogs, Map<String, Object> given) {
    ZoneId zone = Settings.zone(catalogs.spark());
    Map<String, Object> values = new HashMap<>();
    given.forEach(
        (key, value) -> {
          Parameter parameter = parameter(key);
          values.put(parameter.name, parameter.type.reader().read(parameter.name, value, zone));
        });
    for (Parameter parameter : parameters) {
      if (parameter.isRequired() && !values.containsKey(parameter.name)) {
        throw ErrorCode.MISSING_ARGUMENT.exception(
            "%s needs the argument %s, which is absent or NULL. Pass %s => ...: %s",
            name, parameter.name, parameter.name, parameter.description);
      }
    }
    return values;
  }

  /** Whether a row of a result has the {@link #alarmingStatus}. */
  public boolean needsAttention(List<Row> rows) {
    return alarmingStatus != null
        && rows.stream()
            .anyMatch(row -> alarmingStatus.equals(row.get(schema().fieldIndex("status"))));
  }

  /** The parameter for each argument of a call, given its name, or null if it is positional. */
  public List<String> bind(List<@Nullable String> argumentNames) {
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

  private Parameter parameter(String given) {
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

  /**
   * Collects the declaration for an action of type {@code A}, whose results are of type {@code R}.
   */
  public static final class Builder<A, R> {
    private final String name;
    private final BiFunction<Catalogs, List<String>, A> create;
    private final Function<A, List<R>> execute;
    private final List<Parameter> parameters = new ArrayList<>();
    private final List<String> subjects = new ArrayList<>();
    private final Map<String, BiConsumer<A, Object>> setters = new LinkedHashMap<>();
    private final List<ResultColumn<R>> columns = new ArrayList<>();
    private String description = "";
    private @Nullable String alarmingStatus;
    private boolean changesTables;

    public Builder(
        String name, BiFunction<Catalogs, List<String>, A> create, Function<A, List<R>> execute) {
      this.name = name;
      this.create = create;
      this.execute = execute;
    }

    public Builder<A, R> describedAs(String text) {
      description = text;
      return this;
    }

    /** A required name, which goes to the action's constructor. */
    public Builder<A, R> subject(String argument, String meaning) {
      subjects.add(argument);
      parameters.add(new Parameter(argument, ParameterType.TEXT, null, meaning));
      return this;
    }

    /** The subject of an action that takes many tables, and has no destination. */
    public Builder<A, R> tables(String argument, String meaning, BiConsumer<A, List<String>> more) {
      subjects.add(argument);
      return required(
          argument,
          ParameterType.NAMES,
          meaning + " Or `ns.*`, `ns.**`, or an array of names and patterns.",
          (action, names) -> more.accept(action, names.subList(1, names.size())));
    }

    /** Comes after the other arguments. */
    public Builder<A, R> excluding(BiConsumer<A, List<String>> setter) {
      return optional(
          "exclude",
          ParameterType.TEXTS,
          "none",
          "Names or patterns of tables to leave out.",
          setter);
    }

    /** Its calls are logged. */
    public Builder<A, R> changingTables() {
      changesTables = true;
      return this;
    }

    public <T> Builder<A, R> required(
        String argument, ParameterType<T> type, String meaning, BiConsumer<A, T> setter) {
      return optional(argument, type, null, meaning, setter);
    }

    @SuppressWarnings("unchecked") // The value comes from this type's reader.
    public <T> Builder<A, R> optional(
        String argument,
        ParameterType<T> type,
        @Nullable String byDefault,
        String meaning,
        BiConsumer<A, T> setter) {
      parameters.add(new Parameter(argument, type, byDefault, meaning));
      setters.put(argument, (action, value) -> setter.accept(action, (T) value));
      return this;
    }

    /** A switch that is off unless it is given. */
    public Builder<A, R> flag(String argument, String meaning, BiConsumer<A, Boolean> setter) {
      return optional(argument, ParameterType.BOOLEAN, "false", meaning, setter);
    }

    public Builder<A, R> needingAttentionIf(String status) {
      alarmingStatus = status;
      return this;
    }

    public Builder<A, R> text(String column, String meaning, Getter<R, String> getter) {
      return with(ResultColumn.text(column, meaning, getter));
    }

    public Builder<A, R> bigint(String column, String meaning, Getter<R, Long> getter) {
      return with(ResultColumn.bigint(column, meaning, getter));
    }

    public Builder<A, R> bool(String column, String meaning, Getter<R, Boolean> getter) {
      return with(ResultColumn.bool(column, meaning, getter));
    }

    public Builder<A, R> keyword(String column, String meaning, Getter<R, Enum<?>> getter) {
      return with(ResultColumn.keyword(column, meaning, getter));
    }

    public Builder<A, R> timestamp(String column, String meaning, Getter<R, Instant> getter) {
      return with(new ResultColumn<>(column, DataTypes.TimestampType, meaning, getter));
    }

    public Builder<A, R> texts(String column, String meaning, Getter<R, List<String>> getter) {
      return with(
          new ResultColumn<>(
              column, DataTypes.createArrayType(DataTypes.StringType), meaning, getter));
    }

    public Builder<A, R> textMap(
        String column, String meaning, Getter<R, Map<String, String>> getter) {
      return with(
          new ResultColumn<>(
              column,
              DataTypes.createMapType(DataTypes.StringType, DataTypes.StringType),
              meaning,
              getter));
    }

    /** An {@code ARRAY<STRUCT>}, whose fields are declared as the columns of its elements. */
    public <E> Builder<A, R> structs(
        String column, String meaning, Function<R, List<E>> getter, List<ResultColumn<E>> fields) {
      Getter<R, List<Row>> rows = result -> ResultColumn.rows(fields, getter.apply(result));
      return with(
          new ResultColumn<>(
              column, DataTypes.createArrayType(ResultColumn.schema(fields)), meaning, rows));
    }

    /** Ends the declaration with the column that ends every result. */
    public Procedure andNotes(Function<R, List<String>> notes) {
      texts(
          "notes",
          "What you should know.",
          result -> notes.apply(result).stream().map(Secrets::redact).toList());
      return new Procedure(
          name,
          description,
          List.copyOf(parameters),
          List.copyOf(columns),
          alarmingStatus,
          changesTables,
          this::prepare);
    }

    private Builder<A, R> with(ResultColumn<R> column) {
      columns.add(column);
      return this;
    }

    private Supplier<List<?>> prepare(Catalogs catalogs, Map<String, Object> values) {
      A action =
          create.apply(
              catalogs,
              subjects.stream()
                  .map(values::get)
                  .map(
                      value ->
                          String.valueOf(value instanceof List<?> names ? names.get(0) : value))
                  .toList());
      setters.forEach(
          (key, setter) ->
              Optional.ofNullable(values.get(key))
                  .ifPresent(value -> setter.accept(action, value)));
      return () -> execute.apply(action);
    }
  }
}
