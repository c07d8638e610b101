package io.calve.retention;

import java.util.List;
import org.jspecify.annotations.Nullable;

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
