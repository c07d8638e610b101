package io.calve.retention;

import io.calve.error.ErrorCode;
import io.calve.retention.RetentionPolicy.Scope;
import io.calve.text.Keywords;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The values that a call gives, and for each key the nearest stored one. */
final class PolicySettings {
  private final Map<PolicyKey, Setting> called = new EnumMap<>(PolicyKey.class);
  private final Map<PolicyKey, Setting> stored = new EnumMap<>(PolicyKey.class);
  private final Scope table;
  private final boolean force;

  /** The scopes are the table, then its namespaces from the nearest outwards. */
  PolicySettings(Map<String, String> call, List<Scope> scopes, boolean force) {
    this.table = scopes.get(0);
    this.force = force;
    new TreeMap<>(call).forEach((key, text) -> put(called, new Setting(key, text, "in the call")));
    for (Scope scope : scopes) {
      Map<PolicyKey, Setting> own = new EnumMap<>(PolicyKey.class);
      for (Map.Entry<String, String> property : scope.properties().entrySet()) {
        if (PolicyKey.isProperty(property.getKey())) {
          put(own, new Setting(property.getKey(), property.getValue(), placeOf(scope)));
        }
      }
      own.forEach(stored::putIfAbsent);
    }
  }

  boolean force() {
    return force;
  }

  Optional<Setting> called(PolicyKey key) {
    return Optional.ofNullable(called.get(key));
  }

  Optional<Setting> stored(PolicyKey key) {
    return Optional.ofNullable(stored.get(key));
  }

  boolean isOnTable(Setting setting) {
    return setting.place().equals(placeOf(table));
  }

  /** A property of the table that is Iceberg's own. */
  <T> Optional<Limit.Value<T>> iceberg(String property, Function<Setting, T> reader) {
    return Optional.ofNullable(table.properties().get(property))
        .map(text -> value(new Setting(property, text, placeOf(table)), reader));
  }

  /** The call's value, else the stored one, else the default. Each that is given is checked. */
  <T> T nearest(PolicyKey key, Function<Setting, T> reader) {
    T ifNotCalled = reader.apply(stored(key).orElse(byDefault(key)));
    return called(key).map(reader).orElse(ifNotCalled);
  }

  <T extends Comparable<T>> Limit<T> limit(PolicyKey key, Function<Setting, T> reader) {
    return new Limit<>(
        called(key).map(setting -> value(setting, reader)).orElse(null),
        stored(key).map(setting -> value(setting, reader)).orElse(null),
        null,
        force);
  }

  static Setting byDefault(PolicyKey key) {
    return new Setting(key.key(), key.defaultText(), "by default");
  }

  private static <T> Limit.Value<T> value(Setting setting, Function<Setting, T> reader) {
    return new Limit.Value<>(reader.apply(setting), setting);
  }

  private static String placeOf(Scope scope) {
    return "on " + scope.description();
  }

  private static String hint(String key) {
    String prefix = PolicyKey.isProperty(key) ? PolicyKey.PREFIX : "";
    return Keywords.closest(PolicyKey.withoutPrefix(key), PolicyKey.keys())
        .map(meant -> "Did you mean " + prefix + meant + "? ")
        .orElse("The keys are " + String.join(", ", PolicyKey.keys()) + ". ");
  }

  private static void put(Map<PolicyKey, Setting> settings, Setting setting) {
    PolicyKey key =
        PolicyKey.named(setting.key())
            .orElseThrow(
                () ->
                    ErrorCode.UNKNOWN_POLICY_KEY.exception(
                        "%s, set to '%s' %s, is not a key of a retention policy. %sMend or remove it.",
                        setting.key(), setting.text(), setting.place(), hint(setting.key())));
    Setting other = settings.put(key, setting);
    if (other != null && !other.text().equals(setting.text())) {
      throw setting.refused(
          "It is also set there as %s, to '%s'. Set it once".formatted(other.key(), other.text()));
    }
  }

  /**
   * A number or a duration of which more keeps more, as the call and the stored policy set it.
   *
   * @param stored from a {@code retention.*} property
   * @param iceberg from Iceberg's own property or a branch's own retention
   */
  record Limit<T extends Comparable<T>>(
      @Nullable Value<T> called,
      @Nullable Value<T> stored,
      @Nullable Value<T> iceberg,
      boolean force) {
    record Value<T>(T amount, Setting setting) {}

    /** Adds Iceberg's value, or replaces it, as a branch's own replaces its table's. */
    Limit<T> withIceberg(@Nullable Value<T> value) {
      return value == null ? this : new Limit<>(called, stored, value, force);
    }

    boolean isSet() {
      return winner() != null;
    }

    T orElse(T fallback) {
      Value<T> winner = winner();
      return winner == null ? fallback : winner.amount();
    }

    /** Says so if the stored policy overrules the call. */
    List<String> notes() {
      Value<T> winner = winner();
      if (called == null || winner == null || winner.equals(called)) {
        return List.of();
      }
      return List.of(winner.setting().overrules(called.setting()));
    }

    private @Nullable Value<T> winner() {
      return force && called != null ? called : greater(called, greater(stored, iceberg));
    }

    private @Nullable Value<T> greater(@Nullable Value<T> first, @Nullable Value<T> second) {
      if (first == null || second == null) {
        return first == null ? second : first;
      }
      return second.amount().compareTo(first.amount()) > 0 ? second : first;
    }
  }
}
