package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.records.Pin;
import io.calve.records.PinRecord;
import io.calve.records.SourcePin;
import io.calve.transaction.Pins;
import org.jspecify.annotations.Nullable;

/** The pin of one call. */
final class PinOfCall {
  private final TableHandle source;
  private final SourcePin pin;
  private final PinRecord record;
  private @Nullable RuntimeException unreadable;

  PinOfCall(TableHandle source, String id, PinRecord record) {

    this.source = source;
    this.pin = new SourcePin(source.name(), source.uuid(), Pin.nameFor(id));
    this.record = record;
  }

  SourcePin pin() {
    return pin;
  }

  void set() {
    Pins.set(source, pin.name(), record);
  }

  /**
   * Asks for the source's present state, for {@link #check}. It changes nothing and never fails.
   */
  void look() {
    try {
      source.refresh();
      unreadable = null;
    } catch (RuntimeException e) {
      unreadable = e;
    }
  }

  /**
   * Checks that the pin stood at the last look, and sets it again if it can. A REST catalog lets an
   * expiry that was planned before the pin remove its snapshot all the same.
   */
  void check() {
    Pins.set(unreadable == null ? source : reload(unreadable), pin.name(), record);
  }

  private TableHandle reload(RuntimeException cause) {
    return source
        .catalogs()
        .find(source.name())
        .filter(table -> pin.sourceUuid().equals(table.metadata().uuid()))
        .orElseThrow(
            () ->
                ErrorCode.CANNOT_PIN.exception(
                    cause,
                    "Cannot pin %s: it was dropped or renamed during the call. Name a table that exists.",
                    source.name()));
  }
}
