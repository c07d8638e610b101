package io.calve.retention;

import io.calve.retention.RetentionPolicy.Scope;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * An order to expire and drop nothing.
 *
 * @param origin where it is set, such as {@code namespace lake.prod}
 */
public record Hold(String reason, String origin) {
  /**
   * Finds the nearest hold. Any value is a hold, a blank one too, so a table cannot lift its
   * namespace's. The rest of the policy is not read: a fault there hides no hold.
   *
   * @param scopes the table, then its namespaces from the nearest outwards
   */
  public static Optional<Hold> find(List<Scope> scopes) {
    for (Scope scope : scopes) {
      for (Map.Entry<String, String> property : scope.properties().entrySet()) {
        if (property.getKey().strip().equalsIgnoreCase(PolicyKey.HOLD.property())) {
          return Optional.of(of(property.getValue(), scope.description()));
        }
      }
    }
    return Optional.empty();
  }

  static Hold of(String text, String origin) {
    return new Hold(text.isBlank() ? "no reason given" : text.strip(), origin);
  }

  /** The hold as a phrase for a note or an error. */
  public String describe() {
    return "%s '%s', set on %s".formatted(PolicyKey.HOLD.property(), reason, origin);
  }
}
