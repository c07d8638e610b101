package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.transfer.StateChoice;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The checked arguments for the backup of one table. */
public record BackupArguments(
    Catalogs catalogs,
    TableName source,
    TableName table,
    @Nullable String location,
    Map<String, String> properties,
    StateChoice state,
    boolean dryRun) {

  /** Completes "Cannot ...". */
  String what() {
    return "back up " + source + " to " + table;
  }
}
