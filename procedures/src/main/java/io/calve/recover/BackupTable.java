package io.calve.recover;

import io.calve.call.TableAction;
import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.records.CarriedProperties;
import io.calve.retention.RetentionPolicy;
import io.calve.transfer.StateChoice;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * {@code backup_table}: keeps a table that shares nothing with its source, and adds a snapshot to
 * it at each call that finds a change. Only new files are copied.
 */
public final class BackupTable extends TableAction.OnPatterns<BackupTable> {
  /**
   * The backup of one table.
   *
   * @param sourceSnapshotId null if the source is empty
   * @param snapshotId of the backup; null in a dry run that would add one
   * @param copiedBytes the size of the copied files at the source
   * @param unchangedFilesCount data files, delete files and deletion vectors that it had already
   */
  public record Result(
      String table,
      @Nullable Long sourceSnapshotId,
      @Nullable Long snapshotId,
      long copiedFilesCount,
      long copiedBytes,
      long unchangedFilesCount,
      List<String> notes) {}

  private final String source;
  private final String table;
  private final Map<String, String> properties = new HashMap<>();
  private @Nullable String location;
  private boolean dryRun;

  /** Use {@code CalveActions.backupTable}. */
  public BackupTable(Catalogs catalogs, String source, String table) {
    super(catalogs, "source_table", source);
    this.source = source;
    this.table = table;
    with("table", table);
  }

  /** The folder of a new backup. For a namespace, the folder in which each gets its own. */
  public BackupTable location(String folder) {
    this.location = folder;
    return with("location", folder);
  }

  /** Sets properties on the backup, over those that it inherits. */
  public BackupTable properties(Map<String, String> more) {
    more.forEach(this::property);
    return this;
  }

  /** Sets one property on the backup. A later value replaces an earlier one. */
  public BackupTable property(String key, String value) {
    if (key == null || value == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "properties cannot set %s to %s. Pass a key and a value.", key, value);
    }
    properties.put(key, value);
    return with("properties", properties);
  }

  /** Gives the counts, and changes nothing. */
  public BackupTable dryRun(boolean only) {
    this.dryRun = only;
    return with("dry_run", only);
  }

  /** Gives a result for each table. The tables of a namespace are taken as of one instant. */
  public List<Result> execute() {
    return run(
        RecoverProcedures.BACKUP_TABLE,
        "back up",
        runner -> {
          CarriedProperties.checkForBackup(properties);
          RetentionPolicy.checkProperties(properties);
          StateChoice state = new StateChoice.Given().of(source);
          return runner.onPairs(
              table,
              location,
              pair -> BackupAttempt.run(catalogs, pair, Map.copyOf(properties), state, dryRun),
              pair ->
                  passedOver(
                      pair, pair.source() + " is not an Iceberg table, and was NOT backed up."),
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
    return new Result(pair.table().toString(), null, null, 0, 0, 0, List.of(note));
  }
}
