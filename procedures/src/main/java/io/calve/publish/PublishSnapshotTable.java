package io.calve.publish;

import io.calve.call.TableAction;
import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.work.Jobs;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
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
    UNCHANGED,
    /** The table was created among the copies, and now has a namesake among their sources. */
    CREATED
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
   * Publishes each copy, and each table that was created among them, once none has a conflict.
   * After a failure between two commits, the same call finishes the rest.
   */
  public List<Result> executeAll() {
    return run(
        PublishProcedures.PUBLISH_SNAPSHOT_TABLE,
        "publish",
        runner -> isOnMany() ? publishAll(runner) : runner.onName(this::publish));
  }

  private Result publish(TableName name) {
    return Objects.requireNonNull(
            publish(name.toString(), List.of(catalogs.load(name)), List.of()).get(name))
        .get();
  }

  private List<Result> publishAll(TableRunner<Result> runner) {
    runner.choice().requireAllListed();
    Environment tables = new Environment(catalogs, runner.choice());
    runner.note(tables.notes());
    tables.newTables().forEach(tables::requireUnmasked);
    Map<TableName, Supplier<Result>> outcomes =
        publish("these tables", tables.copies(), tables.newTables());
    Function<TableName, List<Result>> outcome =
        name -> Stream.ofNullable(outcomes.get(name)).map(Supplier::get).toList();
    return runner.onNames(outcome, outcome);
  }

  private Map<TableName, Supplier<Result>> publish(
      String tables, List<TableHandle> copies, List<NewTable> created) {
    String what = "publish " + tables;
    return Jobs.of(catalogs.spark())
        .described(what, () -> new PublishCall(key, branch, dryRun).run(what, copies, created));
  }
}
