package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.copy.CopyError;
import io.calve.copy.PinRecord;
import io.calve.copy.Pins;
import io.calve.copy.SourcePin;

/** The pin of one call. */
record Pinning(TableHandle source, SourcePin pin, PinRecord record) {

  void set() {
    Pins.set(source, pin.name(), record);
  }

  /**
   * Checks that the pin still stands, and sets it again if it can. A REST catalog lets an expiry
   * that was planned before the pin remove its snapshot all the same.
   */
  void check() {
    try {
      source.refresh();
    } catch (RuntimeException e) {
      TableHandle reloaded =
          source
              .catalogs()
              .find(source.name())
              .filter(table -> pin.sourceUuid().equals(table.metadata().uuid()))
              .orElseThrow(
                  () ->
                      CopyError.CANNOT_PIN.exception(
                          e,
                          "Cannot pin %s: it was dropped or renamed during the call. Name a table"
                              + " that exists.",
                          source.name()));
      Pins.set(reloaded, pin.name(), record);
      return;
    }
    set();
  }
}
