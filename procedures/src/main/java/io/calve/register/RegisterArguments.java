package io.calve.register;

import io.calve.catalog.TableName;
import io.calve.ingest.OnIncompatible;
import io.calve.ingest.list.FileSource;
import io.calve.ledger.KnownFiles;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * The arguments of one call, parsed.
 *
 * @param retryCount null if the table's properties decide
 * @param skipRejected whether no single file may fail the call
 */
record RegisterArguments(
    TableName table,
    List<FileSource> sources,
    TableShape shape,
    Map<String, String> properties,
    @Nullable String location,
    Map<String, String> partitionFilter,
    OnIncompatible onIncompatible,
    ExtraColumns extraColumns,
    @Nullable String branch,
    @Nullable Integer retryCount,
    boolean dryRun,
    boolean force,
    boolean copyFiles,
    OnChanged onChanged,
    boolean skipRejected) {
  private static final int RETRIES = 3;

  /** Further attempts after a lost race or a storage error, on a table with these properties. */
  int retries(Map<String, String> table) {
    return retryCount == null
        ? PropertyUtil.propertyAsInt(table, TableProperties.COMMIT_NUM_RETRIES, RETRIES)
        : retryCount;
  }

  /** Whether the call goes on without a file that is incompatible. */
  boolean skips() {
    return skipRejected || onIncompatible == OnIncompatible.SKIP;
  }

  /** The files that the call must not add to a table. */
  KnownFiles knownTo(TargetTable target) {
    if (!target.exists()) {
      return KnownFiles.NONE;
    }
    return force
        ? target.ledger().liveOn(target.branch())
        : target.ledger().everHeld(target.branch());
  }
}
