package io.calve.recover;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.Failures;
import io.calve.storage.Absence;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/**
 * Checks that every file of every retained snapshot exists at its recorded size, and that Calve's
 * own records hold. It changes nothing, and reports damage instead of failing. A request that
 * storage denies or fails is never taken for damage: it fails the call.
 */
public final class VerifyTable extends TableAction.OnLists<VerifyTable> {
  private static final int MOST_PROBLEMS = 1000;

  /** Whether anything is wrong with a table. */
  public enum Status {
    OK,
    DAMAGED
  }

  /** What a damaged file is to its table. */
  public enum FileKind {
    DATA,
    DELETES,
    MANIFEST,
    MANIFEST_LIST,
    STATISTICS,
    /** One of Calve's own records, or the table's metadata file. */
    RECORD
  }

  /** What is wrong with a file. */
  public enum Fault {
    MISSING,
    WRONG_SIZE,
    UNREADABLE,
    /** It decodes, but its rows contradict the counts or bounds in its manifest. */
    WRONG_METRICS
  }

  /**
   * One damaged file.
   *
   * @param path for a record that is no file, the name of its table property or tag
   * @param records the rows or deletes that it holds or names; null if the table does not say
   * @param current whether the table's current snapshot needs it
   */
  public record Finding(
      String path, FileKind kind, Fault problem, @Nullable Long records, boolean current) {}

  /**
   * The outcome for one table.
   *
   * @param problems the first 1,000, those of the current snapshot before the others
   */
  public record Result(
      String table,
      Status status,
      long checkedFilesCount,
      long damagedFilesCount,
      long damagedSnapshotsCount,
      List<Finding> problems,
      List<String> notes) {}

  private boolean deep;

  /** Use {@code CalveActions.verifyTable}. */
  public VerifyTable(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** Also decodes every file, and compares its rows with the manifest's counts and bounds. */
  public VerifyTable deep(boolean enabled) {
    deep = enabled;
    return this;
  }

  /** Runs on one table. */
  public Result execute() {
    requireOneTable("Call executeAll().");
    return executeAll().get(0);
  }

  /** Runs on each Iceberg table. */
  public List<Result> executeAll() {
    return run(
        RecoverProcedures.VERIFY_TABLE,
        "verify",
        runner ->
            runner.onNames(
                name -> verify(name, each -> Optional.of(catalogs.load(each))).stream().toList(),
                name -> verify(name, catalogs::find).stream().toList()));
  }

  private Optional<Result> verify(TableName name, Function<TableName, Optional<TableHandle>> load) {
    Optional<TableHandle> found;
    try {
      found = load.apply(name);
    } catch (NotFoundException | UncheckedIOException e) {
      return Optional.of(withoutMetadata(name, e));
    }
    return found.map(this::verify);
  }

  private Result verify(TableHandle found) {
    Inspection inspection = new Inspection(found, deep);
    DamageSurvey.Damage damage = inspection.run(found.metadata(), MOST_PROBLEMS);
    return new Result(
        found.name().toString(),
        damage.isNone() ? Status.OK : Status.DAMAGED,
        damage.checkedCount(),
        damage.filesCount(),
        damage.snapshots().size(),
        damage.files().stream().map(VerifyTable::finding).toList(),
        VerifyNotes.of(found, inspection, damage));
  }

  /** The catalog does not say which file it missed, except in its message. */
  private static Result withoutMetadata(TableName name, RuntimeException failure) {
    // Iceberg's parser is a relocated Jackson.
    boolean malformed =
        ExceptionUtils.getThrowableList(failure).stream()
            .anyMatch(cause -> cause.getClass().getName().contains(".jackson."));
    if (!malformed && !Absence.caused(failure)) {
      throw failure;
    }
    Fault fault = malformed ? Fault.UNREADABLE : Fault.MISSING;
    Finding finding = new Finding(name.toString(), FileKind.RECORD, fault, null, true);
    String note =
        "The table's metadata file is lost (%s), so nothing else was checked. restore_table makes the table anew from a backup."
            .formatted(Failures.describe(failure));
    return new Result(name.toString(), Status.DAMAGED, 1, 1, 0, List.of(finding), List.of(note));
  }

  private static Finding finding(DamagedFile file) {
    return new Finding(
        file.path(),
        file.kind(),
        Fault.valueOf(file.state().name()),
        file.records(),
        file.current());
  }
}
