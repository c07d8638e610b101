package io.calve.retention;

import java.util.Map;

/**
 * A table or a namespace, as a place where a policy can be stored.
 *
 * @param description how a message names it, such as {@code namespace lake.prod}
 */
public record Scope(String description, Map<String, String> properties) {
  /** The scope of a table with these properties. */
  public static Scope table(String name, Map<String, String> properties) {
    return new Scope("table " + name, properties);
  }

  /** The scope of a namespace with these properties. */
  public static Scope namespace(String name, Map<String, String> properties) {
    return new Scope("namespace " + name, properties);
  }
}
