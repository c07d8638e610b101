package io.calve.catalog;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Runs a call on every table of a namespace, a few side by side. */
public final class EachTable {
  private static final int SIDE_BY_SIDE = 4;

  private EachTable() {}

  /**
   * Gives the results in the order of the names. One table's failure does not stop the others; the
   * call fails afterwards, naming each one.
   *
   * @param verb completes "Cannot ... a table", such as "expire"
   * @param action gives empty for a table that it passes over
   */
  public static <R> List<R> in(
      Catalogs catalogs,
      NamespaceName namespace,
      String verb,
      Function<TableName, Optional<R>> action) {
    Map<String, CalveException> failures = new ConcurrentSkipListMap<>();
    Function<TableName, Optional<R>> guarded =
        name -> {
          try {
            return action.apply(name);
          } catch (Exception e) {
            failures.put(name.toString(), Failures.coded(verb + " " + name, e));
            return Optional.empty();
          }
        };
    List<R> results =
        Threads.of(catalogs.spark())
            .atMost(SIDE_BY_SIDE)
            .map(catalogs.list(namespace), guarded)
            .stream()
            .flatMap(Optional::stream)
            .toList();
    if (failures.isEmpty()) {
      return results;
    }
    CalveException all =
        ErrorCode.TABLES_FAILED.exception(
            "Cannot %s %d of the tables in %s; the other %d are done. Mend these and call again:%s",
            verb,
            failures.size(),
            namespace,
            results.size(),
            failures.entrySet().stream()
                .map(failure -> "\n- " + failure.getKey() + ": " + failure.getValue().getMessage())
                .collect(Collectors.joining()));
    failures.values().forEach(all::addSuppressed);
    throw all;
  }

  /** Puts notes about the namespace as a whole on its first result. */
  public static <R> List<R> notedOnFirst(
      List<R> results, List<String> notes, BiFunction<R, List<String>, R> withNotes) {
    List<R> noted = new ArrayList<>(results);
    if (!noted.isEmpty()) {
      noted.set(0, withNotes.apply(noted.get(0), notes));
    }
    return List.copyOf(noted);
  }
}
