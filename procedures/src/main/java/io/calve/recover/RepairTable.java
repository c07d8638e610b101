package io.calve.recover;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import java.util.List;
import java.util.Objects;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Mends what {@link VerifyTable} finds. Lost files and manifests come back from a backup, and what
 * cannot is given up only when that is allowed. It deletes no file, changes nothing if it refuses,
 * and is safe to repeat.
 */
public final class RepairTable extends TableAction<RepairTable> {
  /** What became of the table, or in a dry run would have. */
  public enum Status {
    REPAIRED,
    /** Nothing was wrong, or only what the notes say is left alone. */
    UNCHANGED
  }

  /**
   * The outcome.
   *
   * @param droppedFilesCount the files that branches and tags gave up, and lost statistics
   * @param lostRecordsCount the rows in those files, before any deletes
   */
  public record Result(
      String table,
      Status status,
      long restoredFilesCount,
      long droppedFilesCount,
      long lostRecordsCount,
      long removedSnapshotsCount,
      boolean dryRun,
      List<String> notes) {}

  private @Nullable String backup;
  private boolean dropLost;
  private boolean force;
  private boolean dryRun;
  private boolean deep = true;

  /** Use {@code CalveActions.repairTable}. */
  public RepairTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** The table that {@code backup_table} made, from which lost files come back. */
  public RepairTable backup(String name) {
    backup = Objects.requireNonNull(name, "backup");
    return with("backup", name);
  }

  /** Gives up what cannot come back, and the snapshots that need it. */
  public RepairTable dropLost(boolean enabled) {
    dropLost = enabled;
    return with("drop_lost", enabled);
  }

  /** Lets {@link #dropLost} give up deletes too, which brings their rows back. */
  public RepairTable force(boolean enabled) {
    force = enabled;
    return with("force", enabled);
  }

  /** Gives the same counts, and changes nothing. */
  public RepairTable dryRun(boolean enabled) {
    dryRun = enabled;
    return with("dry_run", enabled);
  }

  /** Whether to decode every file, as it does by default, or to compare sizes alone. */
  public RepairTable deep(boolean enabled) {
    deep = enabled;
    return with("deep", enabled);
  }

  /** Runs the repair. */
  public Result execute() {
    return this.<Result>run(
            RecoverProcedures.REPAIR_TABLE,
            "repair",
            runner -> {
              requireOneTable("verify_table tells which ones need a repair.");
              return runner.onName(this::repair);
            })
        .get(0);
  }

  private Result repair(TableName name) {
    TableHandle found = load(name);
    TableName from = backup == null ? null : catalogs.resolve(backup);
    return new TableRepair(
            found, new TableRepair.RepairArguments(from, dropLost, force, dryRun, deep))
        .run();
  }

  private TableHandle load(TableName name) {
    try {
      return catalogs.load(name);
    } catch (NotFoundException e) {
      throw ErrorCode.CANNOT_REPAIR.exception(
          e,
          "Cannot repair %s: its metadata file cannot be opened (%s). If it is lost, call"
              + " restore_table.",
          name,
          Failures.describe(e));
    }
  }
}
