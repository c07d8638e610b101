package io.calve.register;

import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Undoes a load: removes its files from the table in one commit, and lets them be registered again.
 * Later commits stay, and no file is deleted. After any failure it is safe to execute it again.
 */
public final class UnregisterFiles {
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

  private final Catalogs catalogs;
  private final String table;
  private final List<String> sources = new ArrayList<>();
  private @Nullable Long snapshotId;
  private @Nullable String branch;
  private boolean dryRun;

  /** Internal: use {@code CalveActions.unregisterFiles}. */
  public UnregisterFiles(Catalogs catalogs, String table) {
    this.catalogs = catalogs;
    this.table = table;
  }

  /** These files, and those below these folders or globs. They need not exist any more. */
  public UnregisterFiles source(String... paths) {
    return source(List.of(paths));
  }

  /** Like {@link #source(String...)}. */
  public UnregisterFiles source(Collection<String> paths) {
    sources.addAll(SourceFormat.paths(paths));
    return this;
  }

  /** The files of the load that committed this snapshot; with a source, those that match both. */
  public UnregisterFiles snapshotId(long id) {
    this.snapshotId = id;
    return this;
  }

  /** The branch to remove the files from. */
  public UnregisterFiles branch(String name) {
    this.branch = RegisterFiles.text("branch", name);
    return this;
  }

  /** Gives the same result and changes nothing. */
  public UnregisterFiles dryRun(boolean enabled) {
    this.dryRun = enabled;
    return this;
  }

  /** Runs the action. It fails only with a {@link io.calve.error.CalveException}. */
  public Result execute() {
    if (sources.isEmpty() && snapshotId == null) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "unregister_files needs source or snapshot_id. list_registered_files shows both for each"
              + " file.");
    }
    LedgerQuery query = new LedgerQuery(List.copyOf(sources), snapshotId, null);
    String what = "unregister files of " + table;
    return Failures.coded(
        what,
        () ->
            TargetTable.retrying(
                catalogs.load(catalogs.resolve(table)),
                branch,
                dryRun,
                what,
                target -> new UnregisterAttempt(target, query, branch != null).run(dryRun)));
  }
}
