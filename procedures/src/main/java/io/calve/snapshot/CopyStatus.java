package io.calve.snapshot;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.PinRecord;
import io.calve.snapshot.ListSnapshotTables.Status;
import java.util.List;
import java.util.Optional;

/** What has become of a pin's copy, as far as its recorded name tells. */
record CopyStatus(Status status, List<String> notes) {

  static CopyStatus of(Catalogs catalogs, Pin pin) {
    PinRecord record = pin.record();
    if (record == null) {
      return unreachable("The pin's record cannot be read. " + pin.fault());
    }
    String catalog = record.copy().catalog();
    try {
      if (!catalogs.isIceberg(catalog)) {
        return unreachable(
            "The catalog " + catalog + " is not configured in this Spark application.");
      }
      Optional<TableHandle> copy =
          catalogs.find(record.copy()).filter(table -> pin.isFor(table.metadata().uuid()));
      if (copy.isEmpty()) {
        return new CopyStatus(
            Status.MISSING,
            List.of(
                "No table of that name is this copy. It may have been dropped, but also renamed or"
                    + " hidden from you. If it is gone, call release_snapshot_pin."));
      }
      return new CopyStatus(Status.LIVE, notes(copy.get(), pin));
    } catch (RuntimeException e) {
      return unreachable("The copy cannot be loaded: " + Failures.describe(e));
    }
  }

  private static List<String> notes(TableHandle copy, Pin pin) {
    Optional<CopyMark> mark = CopyMark.of(copy.metadata());
    if (mark.isEmpty()) {
      return List.of(
          "The table is no longer marked as a copy. If a detach was interrupted, call it again.");
    }
    if (mark.get().dropping()) {
      return List.of(
          "A drop of the copy is running or was interrupted. Call drop_snapshot_table again.");
    }
    return mark.get().pins().stream().anyMatch(used -> used.name().equals(pin.name()))
        ? Dependents.warnings(copy.metadata())
        : List.of(
            "The copy does not use this pin: a refresh is running or was interrupted. Call it again.");
  }

  private static CopyStatus unreachable(String why) {
    return new CopyStatus(Status.UNREACHABLE, List.of(why));
  }
}
