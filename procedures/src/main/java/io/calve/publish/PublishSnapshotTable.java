package io.calve.publish;

import io.calve.catalog.Catalogs;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.work.Jobs;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code publish_snapshot_table}: applies a copy's changes to its source in one commit, and keeps
 * what the source did meanwhile.
 */
public final class PublishSnapshotTable {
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

  private final Catalogs catalogs;
  private final String table;
  private List<String> key = List.of();
  private @Nullable String branch;
  private boolean dryRun;

  /** Use {@code CalveActions.publishSnapshotTable}. */
  public PublishSnapshotTable(Catalogs catalogs, String table) {
    this.catalogs = catalogs;
    this.table = table;
  }

  /** The columns whose values both sides may not have added. By default the identifier fields. */
  public PublishSnapshotTable key(List<String> columns) {
    this.key = List.copyOf(columns);
    return this;
  }

  /** The branch of the source to commit to. One that does not exist starts from main. */
  public PublishSnapshotTable branch(String name) {
    if (name.isBlank()) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "branch cannot be empty. Name one, or leave it out.");
    }
    this.branch = name.strip();
    return this;
  }

  /** Gives the same counts and the same conflicts, and changes nothing. */
  public PublishSnapshotTable dryRun(boolean only) {
    this.dryRun = only;
    return this;
  }

  /** A conflict changes nothing. A second call applies only what the copy has changed since. */
  public Result execute() {
    return Failures.coded(
        "publish " + table,
        () ->
            Jobs.of(catalogs.spark())
                .described(
                    "publish " + table,
                    () ->
                        new Publishing(catalogs.load(catalogs.resolve(table)), key, branch)
                            .run(dryRun)));
  }
}
