package io.calve.snapshot;

import io.calve.call.TableRunner;
import io.calve.catalog.Catalogs;
import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Ends every copy of a namespace. A pinned copy can be neither dropped nor detached, so a copy of
 * it in the same namespace goes first.
 */
final class CopiesInNamespace<R> {
  private final Catalogs catalogs;
  private final String verb;
  private final Function<TableHandle, Optional<R>> action;
  private final Map<TableName, Ending> endings = new ConcurrentHashMap<>();

  private CopiesInNamespace(
      Catalogs catalogs, String verb, Function<TableHandle, Optional<R>> action) {
    this.catalogs = catalogs;
    this.verb = verb;
    this.action = action;
  }

  /**
   * As {@link TableRunner#inNamespace}, for the Iceberg tables.
   *
   * @param action gives empty for a table that is no copy
   */
  static <R> List<R> end(
      Catalogs catalogs,
      NamespaceName namespace,
      String verb,
      Function<TableHandle, Optional<R>> action) {
    CopiesInNamespace<R> copies = new CopiesInNamespace<>(catalogs, verb, action);
    return new TableRunner(catalogs, verb)
        .inNamespace(namespace, name -> copies.endingOf(name).result());
  }

  private Ending endingOf(TableName name) {
    return endings.computeIfAbsent(name, Ending::new);
  }

  /** Runs the action on one table once, whichever thread asks first. */
  private final class Ending {
    private final TableName name;
    private boolean taken;
    private Optional<R> result = Optional.empty();
    private @Nullable CalveException failure;

    Ending(TableName name) {
      this.name = name;
    }

    synchronized Optional<R> result() {
      take();
      if (failure != null) {
        throw failure;
      }
      return result;
    }

    private synchronized void take() {
      if (!taken) {
        taken = true;
        try {
          result = catalogs.find(name).flatMap(this::afterItsCopies);
        } catch (Exception e) { // Spark throws its checked exception undeclared.
          failure = Failures.coded(verb + " " + name, e);
        }
      }
    }

    private Optional<R> afterItsCopies(TableHandle table) {
      for (Pin pin : Pin.all(table.metadata())) {
        PinRecord record = pin.record();
        if (record != null
            && record.copy().namespace().equals(name.namespace())
            && catalogs
                .find(record.copy())
                .filter(copy -> pin.isFor(copy.metadata().uuid()))
                .isPresent()) {
          endingOf(record.copy()).take();
        }
      }
      table.refresh();
      return action.apply(table);
    }
  }
}
