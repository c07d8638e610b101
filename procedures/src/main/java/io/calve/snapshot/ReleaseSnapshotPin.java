package io.calve.snapshot;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyDrop;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.snapshot.ListSnapshotTables.CopyStatus;
import io.calve.storage.TableStorage;
import io.calve.transaction.Pins;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** {@code release_snapshot_pin}: releases the pin of a copy that was dropped some other way. */
public final class ReleaseSnapshotPin extends TableAction<ReleaseSnapshotPin> {
  /** The pin that was released. */
  public record Result(String sourceTable, String pin, List<String> notes) {}

  private final String pin;
  private boolean force;

  /** Use {@code CalveActions.releaseSnapshotPin}. */
  public ReleaseSnapshotPin(Catalogs catalogs, String source, String pin) {
    super(catalogs, "source_table", source);
    this.pin = pin.strip();
    with("pin", pin);
  }

  /** Releases the pin although its copy may still exist. */
  public ReleaseSnapshotPin force(boolean anyway) {
    this.force = anyway;
    return with("force", anyway);
  }

  public Result execute() {
    return this.<Result>run(
            SnapshotProcedures.RELEASE_SNAPSHOT_PIN,
            "release the pin " + pin + " on",
            runner -> runner.onName(this::release))
        .get(0);
  }

  private Result release(TableName name) {
    TableHandle table = catalogs.load(name);
    Pin found =
        Pin.find(table.metadata(), pin)
            .orElseThrow(
                () ->
                    ErrorCode.PIN_NOT_FOUND.exception(
                        "%s has no pin '%s'; it may be released already. CALL"
                            + " system.list_snapshot_tables('%s') shows its pins.",
                        table.name(), pin, table.name()));
    List<String> notes = new ArrayList<>();
    Optional<String> doubt = doubt(table, found, notes);
    if (doubt.isPresent() && !force) {
      throw ErrorCode.PIN_IN_USE.exception(
          "Cannot release the pin %s on %s, for %s: %s. Call drop_snapshot_table or"
              + " detach_snapshot_table on the copy, or pass force => true if you know it is gone.",
          pin, table.name(), found.copyLabel(), doubt.get());
    }
    doubt.ifPresent(
        why ->
            notes.add(
                String.format(
                    "Released by force, although %s. Expiry on %s can now break %s.",
                    why, table.name(), found.copyLabel())));
    table.refresh();
    Pins.release(table, each -> each.name().equals(pin));
    return new Result(table.name().toString(), pin, List.copyOf(notes));
  }

  /** Why the copy may still exist. That its name is not found proves nothing. */
  private Optional<String> doubt(TableHandle source, Pin found, List<String> notes) {
    PinRecord record = found.record();
    if (record == null) {
      return Optional.of("its record cannot be read (" + found.fault() + ")");
    }
    CopyStatus status = CopyStatus.of(catalogs, found);
    if (status.status() == ListSnapshotTables.Status.LIVE) {
      return Optional.of("the copy still exists");
    }
    try {
      if (status.status() == ListSnapshotTables.Status.MISSING) {
        Optional<TableHandle> namesake = catalogs.find(record.copy());
        if (namesake.isEmpty()) {
          CopyDrop.resume(catalogs, record.copy()).ifPresent(drop -> notes.addAll(drop.notes()));
        } else if (usesPin(namesake.get())) {
          return Optional.of("that table uses the pin, whatever the pin's record says");
        }
      }
      TableStorage storage = source.storage();
      Set<String> owners = storage.metadataFiles(record.metadataFolder(), file -> true).keySet();
      if (!owners.contains(record.copyUuid()) && !owners.contains("")) {
        return Optional.empty();
      }
      return Optional.of(
          "the copy's metadata files are still in "
              + record.metadataFolder()
              + (status.status() == ListSnapshotTables.Status.MISSING
                  ? ", so it may have been renamed or be hidden from you"
                  : ", and its catalog is unreachable"));
    } catch (RuntimeException e) {
      return Optional.of("its metadata files cannot be looked for (" + Failures.describe(e) + ")");
    }
  }

  private boolean usesPin(TableHandle table) {
    return CopyMark.of(table.metadata()).stream()
        .flatMap(mark -> mark.pins().stream())
        .anyMatch(used -> used.name().equals(pin));
  }
}
