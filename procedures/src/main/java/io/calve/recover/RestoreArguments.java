package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.transfer.StateChoice;
import org.jspecify.annotations.Nullable;

/** The checked arguments for the restore of one table. */
public record RestoreArguments(
    Catalogs catalogs,
    TableName source,
    TableName table,
    StateChoice state,
    @Nullable String location,
    boolean dryRun) {

  /** Completes "Cannot ...". */
  String what() {
    return "restore " + table + " from " + source;
  }
}
