package io.calve.erase;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.Catalogs.TableKind;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.columns.SchemaHistory;
import io.calve.erase.EraseRows.Result;
import io.calve.erase.EraseRows.Status;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Family;
import io.calve.records.BackupMark;
import io.calve.rows.RowPredicate;
import io.calve.text.Sizes;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.TableMetadata;

/**
 * One condition on many tables. They go one at a time and sources first, because an erasure reaches
 * a table's copies and backups by itself.
 */
final class ManyErasures {
  private static final int BACKUPS = 1000;

  private final Catalogs catalogs;
  private final RowPredicate predicate;
  private final boolean dryRun;
  private final Map<TableName, Integer> rounds = new ConcurrentHashMap<>();
  private final Set<String> uuids = ConcurrentHashMap.newKeySet();
  private final Set<String> reached = ConcurrentHashMap.newKeySet();

  ManyErasures(Catalogs catalogs, RowPredicate predicate, boolean dryRun) {
    this.catalogs = catalogs;
    this.predicate = predicate;
    this.dryRun = dryRun;
  }

  List<Result> run(TableRunner<Result> runner) {
    List<CalveException> failures = Collections.synchronizedList(new ArrayList<>());
    List<TableName> fitting =
        Threads.of(catalogs.spark())
            .atMost(4)
            .filter(
                runner.choice().tables(),
                name -> {
                  try {
                    return Failures.coded("look at " + name, () -> survey(name));
                  } catch (CalveException inItsOwnTurn) {
                    Failures.rethrowIfCancelled(inItsOwnTurn);
                    failures.add(inItsOwnTurn);
                    return false;
                  }
                });
    if (fitting.isEmpty()) {
      throw !failures.isEmpty()
          ? failures.get(0)
          : ErrorCode.INVALID_ARGUMENT.exception(
              "Cannot use the argument where: none of the %s has all of its columns. Check their names.",
              Sizes.count(runner.choice().tables().size(), "table"));
    }
    return runner
        .inRounds(name -> rounds.getOrDefault(name, 0))
        .oneAtATime()
        .onNames(name -> erase(name, true), name -> erase(name, false));
  }

  /** Whether it has the condition's columns. */
  private boolean survey(TableName name) {
    TableHandle table = catalogs.find(name).orElse(null);
    if (table == null) {
      return catalogs.kindOf(name) == TableKind.OTHER && otherFits(name);
    }
    TableMetadata state = table.metadata();
    rounds.put(name, BackupMark.of(state).isPresent() ? BACKUPS : Family.distanceFromOrigin(state));
    boolean fits = fits(table);
    if (fits) {
      uuids.add(table.uuid());
    }
    return fits;
  }

  private List<Result> erase(TableName name, boolean isNamed) {
    if (reached.contains(name.toString())) {
      return List.of();
    }
    Optional<TableHandle> table = catalogs.find(name);
    if (table.isEmpty() && catalogs.kindOf(name) == TableKind.OTHER) {
      return List.of(
          otherFits(name)
              ? incomplete(
                  name,
                  "has the condition's columns, and is not an Iceberg table. Rewrite it without the rows.")
              : skipped(name));
    } else if (table.isEmpty() && !isNamed) {
      return List.of();
    }
    TableHandle found = table.orElseGet(() -> catalogs.load(name));
    if (!fits(found)) {
      boolean hadThem =
          found.metadata().schemas().stream()
              .anyMatch(schema -> predicate.fits(catalogs.spark(), SchemaHistory.forSpark(schema)));
      return List.of(
          hadThem
              ? incomplete(
                  name,
                  "had the condition's columns, and has renamed one. Call erase_rows on it, with its present names.")
              : skipped(name));
    }
    List<Result> results = TableFamily.eraseAmong(uuids, found, predicate, dryRun);
    results.forEach(result -> reached.add(result.table()));
    return results;
  }

  /** A column that was dropped may still be in the files. */
  private boolean fits(TableHandle table) {
    return predicate.fits(
        catalogs.spark(), SchemaHistory.forSpark(SchemaHistory.allFields(table.metadata())));
  }

  private boolean otherFits(TableName name) {
    return predicate.fits(catalogs.spark().table(name.toString()));
  }

  private static Result incomplete(TableName name, String why) {
    return new Result(
        name.toString(), Status.INCOMPLETE, 0, 0, 0, List.of(name + " " + why), List.of());
  }

  private static Result skipped(TableName name) {
    return new Result(
        name.toString(),
        Status.SKIPPED,
        0,
        0,
        0,
        List.of(),
        List.of("It lacks a column of the condition."));
  }
}
