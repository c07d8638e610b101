package io.calve.ownership;

import io.calve.catalog.NamespaceName;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.records.Pin;
import io.calve.retention.Hold;
import io.calve.retention.RetentionPolicy.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.iceberg.TableMetadata;

/** Refuses to destroy what a pin or a hold keeps. */
public final class PinsAndHolds {
  private PinsAndHolds() {}

  /**
   * Fails if the table has a hold, or any pin, whatever has become of that pin's copy.
   *
   * @param verb completes "Cannot ... the table"
   */
  public static void check(TableHandle table, String verb) {
    refusal(table, verb, "").ifPresent(ExceptionUtils::rethrow);
  }

  /** What {@link #check} would throw, with more text at its end. */
  public static Optional<CalveException> refusal(TableHandle table, String verb, String more) {
    List<Pin> pins = Pin.all(table.metadata());
    if (!pins.isEmpty()) {
      return Optional.of(
          ErrorCode.TABLE_PINNED.exception(
              "Cannot %s %s: a copy may still read its files: %s. First call drop_snapshot_table or"
                  + " detach_snapshot_table on each copy, or release_snapshot_pin for one that is"
                  + " gone.%s",
              verb, table.name(), Pin.copyLabels(pins), more));
    }
    return hold(table, table.metadata()).map(hold -> held(verb + " " + table.name(), hold, more));
  }

  /** The nearest hold on one state of the table, or on its namespaces. */
  public static Optional<Hold> hold(TableHandle table, TableMetadata state) {
    return Hold.find(scopes(table, state));
  }

  /**
   * Refuses while one state of the table, or a namespace of it, has a hold.
   *
   * @param what completes "Cannot ...", such as "expire prod.orders"
   */
  public static void requireNoHold(TableHandle table, TableMetadata state, String what) {
    hold(table, state)
        .ifPresent(
            hold -> {
              throw held(what, hold, "");
            });
  }

  /** The refusal for a hold, with more text at its end. */
  public static CalveException held(String what, Hold hold, String more) {
    return ErrorCode.TABLE_HELD.exception(
        "Cannot %s: it is under %s. Unset that once the hold has ended.%s",
        what, hold.describe(), more);
  }

  /** Where a policy or a hold can be set: one state of the table, then its namespaces outwards. */
  public static List<Scope> scopes(TableHandle table, TableMetadata state) {
    List<Scope> scopes = new ArrayList<>();
    scopes.add(Scope.table(table.name().toString(), state.properties()));
    for (NamespaceName namespace : table.name().namespace().andParents()) {
      scopes.add(Scope.namespace(namespace.toString(), table.catalogs().properties(namespace)));
    }
    return scopes;
  }
}
