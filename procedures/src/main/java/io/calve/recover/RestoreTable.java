package io.calve.recover;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.transfer.StateChoice;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code restore_table}: puts a state of a backup or a copy back, as a new table or in the table
 * that it was made of. Afterwards the table needs nothing of its source.
 */
public final class RestoreTable {
  /**
   * The restore of one table.
   *
   * @param snapshotId the table's current snapshot afterwards; null in a dry run
   * @param copiedBytes the size of the copied files at the source
   */
  public record Result(
      String table,
      @Nullable Long snapshotId,
      long copiedFilesCount,
      long copiedBytes,
      List<String> notes) {}

  private final Catalogs catalogs;
  private final String source;
  private final String table;
  private final StateChoice.Given states = new StateChoice.Given();
  private @Nullable String location;
  private boolean dryRun;

  /** Use {@code CalveActions.restoreTable}. */
  public RestoreTable(Catalogs catalogs, String source, String table) {
    this.catalogs = catalogs;
    this.source = source;
    this.table = table;
  }

  /**
   * Restores this snapshot of the source, or the backup of this snapshot of the original table. At
   * most one of this, {@link #ref} and {@link #asOf} may be set.
   */
  public RestoreTable snapshotId(long id) {
    states.put("snapshot_id", new StateChoice.Id(id));
    return this;
  }

  /** Restores this tag of the source, or the head of this branch. */
  public RestoreTable ref(String name) {
    states.put("ref", new StateChoice.Ref(name));
    return this;
  }

  /** Restores the state that the source had at this time. */
  public RestoreTable asOf(Instant time) {
    states.put("as_of", new StateChoice.AsOf(time));
    return this;
  }

  /** The folder of a new table. For a namespace, the folder in which each gets its own. */
  public RestoreTable location(String folder) {
    this.location = folder;
    return this;
  }

  /** Gives the counts, and changes nothing. */
  public RestoreTable dryRun(boolean only) {
    this.dryRun = only;
    return this;
  }

  /** Gives a result for each table. */
  public List<Result> execute() {
    StateChoice state = states.of(source);
    return new TableRunner(catalogs, "restore from")
        .onPairs(
            source,
            table,
            location,
            pair -> RestoreAttempt.run(catalogs, pair, state, dryRun),
            pair ->
                new Result(
                    pair.table().toString(),
                    null,
                    0,
                    0,
                    List.of(pair.source() + " is not an Iceberg table, and was NOT restored.")));
  }
}
