package io.calve.call;

import io.calve.error.ErrorCode;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;

/** The checked values of one call. */
public final class Arguments {
  private final Map<Parameter<?>, Object> values = new HashMap<>();

  /** Checks every value before anything runs. {@code given} has no entry for a NULL. */
  Arguments(Procedure<?> procedure, Map<String, Object> given, ZoneId zone) {
    given.forEach(
        (name, value) -> {
          Parameter<?> parameter = procedure.parameter(name);
          values.put(parameter, parameter.type().reader().read(parameter.name(), value, zone));
        });
    for (Parameter<?> parameter : procedure.parameters()) {
      if (parameter.isRequired() && !values.containsKey(parameter)) {
        throw ErrorCode.MISSING_ARGUMENT.exception(
            "%s needs the argument %s, which is absent or NULL. Pass %s => ...: %s",
            procedure.name(), parameter.name(), parameter.name(), parameter.description());
      }
    }
  }

  /** The value of a required parameter. */
  public <T> T get(Parameter<T> parameter) {
    return find(parameter).orElseThrow();
  }

  @SuppressWarnings("unchecked") // Each value came from its own parameter's reader.
  public <T> Optional<T> find(Parameter<T> parameter) {
    return Optional.ofNullable((T) values.get(Objects.requireNonNull(parameter)));
  }

  /** Passes a value on to an action's setter, so that the default stays the action's own. */
  public <T> void ifGiven(Parameter<T> parameter, Consumer<? super T> setter) {
    find(parameter).ifPresent(setter);
  }
}
