package io.calve.it.safety;

import java.util.EnumSet;
import java.util.Set;

/** One call to storage or to a catalog. The target is a path, a statement or a route. */
record Step(Kind kind, String target) {
  enum Kind {
    OPEN,
    STAT,
    LIST,
    CREATE,
    /** Closes a new file, which stores its content. */
    FINISH,
    RENAME,
    DELETE,
    /** Reads from the catalog. */
    LOAD,
    /** Changes the catalog. */
    COMMIT
  }

  private static final Set<Kind> READS = EnumSet.of(Kind.OPEN, Kind.STAT, Kind.LIST, Kind.LOAD);

  boolean changesSomething() {
    return !READS.contains(kind);
  }

  @Override
  public String toString() {
    return kind + " " + target.replaceFirst("^/.*?/(warehouse|landing)/", "");
  }
}
