package io.calve.register;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Undoes a load: removes its files from the table in one commit, and lets them be registered again.
 * Later commits stay, and no file is deleted. After any failure it is safe to execute it again.
 */
public final class UnregisterFiles extends TableAction<UnregisterFiles> {
  /**
   * What a call did or, in a dry run, would do.
   *
   * @param removedFilesCount loaded files whose rows left the table
   * @param snapshotId null if no snapshot was committed
   * @param forgottenFilesCount files that can now be registered again, with or without rows
   */
  public record Result(
      long removedFilesCount,
      long removedRecordsCount,
      @Nullable Long snapshotId,
      long forgottenFilesCount,
      List<String> notes) {}

  private final List<String> sources = new ArrayList<>();
  private @Nullable Long snapshotId;
  private @Nullable String branch;
  private boolean dryRun;

  /** Internal: use {@code CalveActions.unregisterFiles}. */
  public UnregisterFiles(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** These files, and those below these folders or globs. They need not exist any more. */
  public UnregisterFiles source(String... paths) {
    return source(List.of(paths));
  }

  /** Like {@link #source(String...)}. */
  public UnregisterFiles source(Collection<String> paths) {
    sources.addAll(SourceFormat.paths(paths));
    return with("source", sources);
  }

  /** The files of the load that committed this snapshot; with a source, those that match both. */
  public UnregisterFiles snapshotId(long id) {
    this.snapshotId = id;
    return with("snapshot_id", id);
  }

  /** The branch to remove the files from. */
  public UnregisterFiles branch(String name) {
    this.branch = RegisterFiles.text("branch", name);
    return with("branch", name);
  }

  /** Gives the same result and changes nothing. */
  public UnregisterFiles dryRun(boolean enabled) {
    this.dryRun = enabled;
    return with("dry_run", enabled);
  }

  /** Runs the action. It fails only with a {@link io.calve.error.CalveException}. */
  public Result execute() {
    return this.<Result>run(
            RegisterProcedures.UNREGISTER_FILES,
            "unregister files of",
            runner -> runner.onName(this::unregister))
        .get(0);
  }

  private Result unregister(TableName name) {
    if (sources.isEmpty() && snapshotId == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "unregister_files needs source or snapshot_id. list_registered_files shows both for each file.");
    }
    LedgerQuery query = new LedgerQuery(List.copyOf(sources), snapshotId, null);
    return TargetTable.retrying(
        catalogs.load(name),
        branch,
        dryRun,
        "unregister files of " + name,
        target -> new UnregisterAttempt(target, query, branch != null).run(dryRun));
  }
}
