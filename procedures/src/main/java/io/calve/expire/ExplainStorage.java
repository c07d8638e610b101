package io.calve.expire;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Tells why each byte of a table is kept. It reads manifests, lists no folder and changes nothing.
 */
public final class ExplainStorage extends TableAction.OnLists<ExplainStorage> {
  /**
   * The bytes of one table. Each of its own data and delete files counts once, under the first of
   * the five kinds that applies.
   *
   * @param currentBytes what the current snapshot reads
   * @param taggedBytes what a tag, or the head of another branch, reads
   * @param pinnedBytes what a copy of the table reads
   * @param historyBytes what another snapshot that the policy keeps reads
   * @param reclaimableBytes what {@link ExpireByPolicy} would free now
   * @param borrowedBytes the data and delete files that the table names and does not own
   * @param metadataBytes metadata files, manifest lists, manifests, statistics and the ledger
   */
  public record Result(
      String table,
      long currentBytes,
      long taggedBytes,
      long pinnedBytes,
      long historyBytes,
      long reclaimableBytes,
      long borrowedBytes,
      long metadataBytes,
      List<String> notes) {}

  private Clock clock = Clock.systemUTC();

  /** Use {@code CalveActions.explainStorage}. */
  public ExplainStorage(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** The time as of which the stored policy says what is reclaimable. */
  public ExplainStorage clock(Clock source) {
    clock = Objects.requireNonNull(source, "clock");
    return this;
  }

  /**
   * A result for the table, or for each Iceberg table of {@code ns.*} in the order of their names.
   */
  public List<Result> execute() {
    ExpiryArguments request = new ExpiryArguments(Map.of(), true, false, false, clock.instant());
    return run(
        ExpireProcedures.EXPLAIN_STORAGE,
        StorageBreakdown.VERB,
        runner -> runner.onTables(found -> List.of(StorageBreakdown.of(found, request).bytes())));
  }
}
