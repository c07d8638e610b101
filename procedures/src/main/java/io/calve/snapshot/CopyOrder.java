package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.error.Failures;
import io.calve.ownership.Family;
import java.util.function.ToIntFunction;

/** A pinned copy can be neither dropped nor detached, so the copies of it go first. */
final class CopyOrder {
  private CopyOrder() {}

  /** For {@link TableRunner#inRounds}. A table that cannot be read fails in its own turn. */
  static ToIntFunction<TableName> furthestFirst(Catalogs catalogs) {
    return name -> {
      try {
        return catalogs
            .find(name)
            .map(table -> -Family.distanceFromOrigin(table.metadata()))
            .orElse(0);
      } catch (RuntimeException e) {
        Failures.rethrowIfCancelled(e);
        return 0;
      }
    };
  }
}
