package io.calve.publish;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.records.CopyMark;
import io.calve.work.Jobs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code publish_snapshot_table}: applies a copy's changes to its source in one commit, and keeps
 * what the source did meanwhile.
 */
public final class PublishSnapshotTable extends TableAction.OnLists<PublishSnapshotTable> {
  /** What a call did, or in a dry run would do. */
  public enum Status {
    PUBLISHED,
    /** The copy has no change that the source lacks. */
    UNCHANGED
  }

  /**
   * An updated row counts as one deleted and one inserted.
   *
   * @param table the copy
   * @param snapshotId the source's new snapshot; null if there is none
   */
  public record Result(
      String table,
      Status status,
      @Nullable Long snapshotId,
      long insertedRecordsCount,
      long deletedRecordsCount,
      List<String> notes) {}

  private List<String> key = List.of();
  private @Nullable String branch;
  private boolean dryRun;

  /** Use {@code CalveActions.publishSnapshotTable}. */
  public PublishSnapshotTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** The columns whose values both sides may not have added. By default the identifier fields. */
  public PublishSnapshotTable key(List<String> columns) {
    this.key = List.copyOf(columns);
    return with("key", columns);
  }

  /** The branch of the source to commit to. One that does not exist starts from main. */
  public PublishSnapshotTable branch(String name) {
    if (name.isBlank()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "branch cannot be empty. Name one, or leave it out.");
    }
    this.branch = name.strip();
    return with("branch", name);
  }

  /** Gives the same counts and the same conflicts, and changes nothing. */
  public PublishSnapshotTable dryRun(boolean only) {
    this.dryRun = only;
    return with("dry_run", only);
  }

  /** A conflict changes nothing. A second call applies only what the copy has changed since. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /**
   * Publishes each copy, once none of them has a conflict. A pattern passes over tables that are no
   * copies.
   */
  public List<Result> executeAll() {
    return run(
        PublishProcedures.PUBLISH_SNAPSHOT_TABLE,
        "publish",
        runner -> {
          if (isOnMany() && !dryRun) {
            runner.choice().tables().forEach(name -> publishIfCopy(name, true));
          }
          return runner.onNames(
              name -> List.of(publish(catalogs.load(name), dryRun)),
              name -> publishIfCopy(name, dryRun));
        });
  }

  private List<Result> publishIfCopy(TableName name, boolean onlyChecks) {
    return catalogs
        .find(name)
        .filter(found -> CopyMark.of(found.metadata()).isPresent())
        .map(copy -> publish(copy, onlyChecks))
        .stream()
        .toList();
  }

  private Result publish(TableHandle copy, boolean onlyChecks) {
    return Jobs.of(catalogs.spark())
        .described(
            "publish " + copy.name(), () -> new Publishing(copy, key, branch).run(onlyChecks));
  }
}
