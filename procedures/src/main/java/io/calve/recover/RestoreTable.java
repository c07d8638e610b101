package io.calve.recover;

import io.calve.call.TableAction;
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
public final class RestoreTable extends TableAction.OnPatterns<RestoreTable> {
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

  private final String source;
  private final String table;
  private final StateChoice.Given states = new StateChoice.Given();
  private @Nullable String location;
  private boolean dryRun;

  /** Use {@code CalveActions.restoreTable}. */
  public RestoreTable(Catalogs catalogs, String source, String table) {
    super(catalogs, "source_table", source);
    this.source = source;
    this.table = table;
    with("table", table);
  }

  /**
   * Restores this snapshot of the source, or the backup of this snapshot of the original table. At
   * most one of this, {@link #ref} and {@link #asOf} may be set.
   */
  public RestoreTable snapshotId(long id) {
    states.put("snapshot_id", new StateChoice.Id(id));
    return with("snapshot_id", id);
  }

  /** Restores this tag of the source, or the head of this branch. */
  public RestoreTable ref(String name) {
    states.put("ref", new StateChoice.Ref(name));
    return with("ref", name);
  }

  /** Restores the state that the source had at this time. */
  public RestoreTable asOf(Instant time) {
    states.put("as_of", new StateChoice.AsOf(time));
    return with("as_of", time);
  }

  /** The folder of a new table. For a namespace, the folder in which each gets its own. */
  public RestoreTable location(String folder) {
    this.location = folder;
    return with("location", folder);
  }

  /** Gives the counts, and changes nothing. */
  public RestoreTable dryRun(boolean only) {
    this.dryRun = only;
    return with("dry_run", only);
  }

  /** Gives a result for each table. */
  public List<Result> execute() {
    return run(
        RecoverProcedures.RESTORE_TABLE,
        "restore from",
        runner -> {
          StateChoice state = states.of(source);
          return runner.onPairs(
              table,
              location,
              pair -> RestoreAttempt.run(catalogs, pair, state, dryRun),
              pair ->
                  passedOver(
                      pair, pair.source() + " is not an Iceberg table, and was NOT restored."),
              dryRun
                  ? pair ->
                      passedOver(
                          pair,
                          "It would be created, with its namespace, and get every file. Those are not counted. "
                              + TableRunner.DRY_RUN)
                  : null);
        });
  }

  private static Result passedOver(TableRunner.Pair pair, String note) {
    return new Result(pair.table().toString(), null, 0, 0, List.of(note));
  }
}
