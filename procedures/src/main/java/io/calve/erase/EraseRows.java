package io.calve.erase;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.rows.RowPredicate;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Removes the rows that match a condition from the storage of a table, of its copies and of its
 * backups. Every snapshot keeps its other rows and its place in the history.
 */
public final class EraseRows extends TableAction.OnLists<EraseRows> {
  /** What became of one table. */
  public enum Status {
    /** It held matching rows or their values, and no longer does. */
    ERASED,
    /** It held none. */
    UNCHANGED,
    /** Some may still be in storage. */
    INCOMPLETE,
    /** It is one of many, and lacks a column of the condition. */
    SKIPPED
  }

  /**
   * The outcome for one table.
   *
   * @param erasedRecords the matching rows in its data files; a row counts once for each file
   * @param rewrittenFiles the data files that were written again without them
   * @param removedSnapshots each of which gave way to one with a new id
   * @param remaining what may still hold such a row, each with its reason
   */
  public record Result(
      String table,
      Status status,
      long erasedRecords,
      long rewrittenFiles,
      long removedSnapshots,
      List<String> remaining,
      List<String> notes) {}

  private @Nullable String condition;
  private boolean dryRun;

  /** Use {@code CalveActions.eraseRows}. */
  public EraseRows(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /**
   * The rows to erase, as a deterministic Spark SQL condition. It is stored nowhere. A subquery in
   * it is asked once, before any change.
   */
  public EraseRows where(String text) {
    condition = Objects.requireNonNull(text, "where");
    return with("where", text);
  }

  /** Gives the same counts, and changes nothing. */
  public EraseRows dryRun(boolean enabled) {
    dryRun = enabled;
    return with("dry_run", enabled);
  }

  /** A result for each table, and after it one for each of its copies and backups. */
  public List<Result> execute() {
    return run(
        EraseProcedures.ERASE_ROWS,
        TableErasure.VERB,
        runner -> {
          RowPredicate predicate =
              RowPredicate.of(catalogs.spark(), Objects.requireNonNullElse(condition, ""))
                  .withSubqueriesAsked(catalogs.spark());
          return isOnMany()
              ? new ManyErasures(catalogs, predicate, dryRun).run(runner)
              : runner.onTables(found -> new TableFamily(dryRun).erase(found, predicate));
        });
  }
}
