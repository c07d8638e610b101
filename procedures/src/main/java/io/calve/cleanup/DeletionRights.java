package io.calve.cleanup;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.Family;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.reachability.BytesByRank;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.RecordKind;
import io.calve.retention.Hold;
import io.calve.retention.RetentionPolicy.Scope;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/**
 * One state of a table, and what may be deleted in it: the table's own files, unless it is under a
 * hold, a pin has lost its tag, or someone turned its garbage collection off.
 *
 * @param scopes the properties of the table, then of its namespaces from the nearest outwards
 */
public record DeletionRights(
    TableHandle table,
    TableMetadata state,
    List<Scope> scopes,
    Ownership ownership,
    boolean externalFiles) {
  /** Reads the namespaces' properties anew. */
  public static DeletionRights of(TableHandle table, TableMetadata state) {
    Ownership ownership = Ownership.surveyed(state, table.io(), table.threads());
    return new DeletionRights(table, state, PinsAndHolds.scopes(table, state), ownership, false);
  }

  /** Adds the files outside the table's folders, other than those of a copy's sources. */
  public DeletionRights withExternalFiles() {
    return new DeletionRights(table, state, scopes, ownership, true);
  }

  public Optional<Hold> hold() {
    return Hold.find(scopes);
  }

  /** Whether someone other than Calve turned garbage collection off, so that no file may go. */
  public boolean gcIsOff() {
    return !Boolean.parseBoolean(state.property(TableProperties.GC_ENABLED, "true"))
        && CopyMark.of(state).isEmpty()
        && !state
            .property(RecordKind.GC_DISABLED_BY.key(), "")
            .equals(RecordKind.BY_REGISTER_FILES);
  }

  /** Refuses if a pin has lost its tag. The verb completes "Cannot ... the table". */
  public void requirePinsIntact(String verb) {
    for (Pin pin : Pin.all(state)) {
      if (pin.tagLost() && !Family.isAnothers(table, pin)) {
        throw ErrorCode.PIN_WITHOUT_TAG.exception(
            "Cannot %s %s: the tag of pin %s is gone or was moved, so nothing protects the files"
                + " of the copy %s. No file was deleted. Create the tag again on snapshot %s, or drop"
                + " the copy and call release_snapshot_pin.",
            verb,
            table.name(),
            pin.name(),
            pin.copyLabel(),
            pin.record() == null ? "that was copied" : pin.record().snapshotId());
      }
    }
  }

  /** Whether a file that nothing reaches is the table's to delete. */
  public boolean mayDelete(String path) {
    return ownership.mayDelete(path, externalFiles);
  }

  /** {@link #mayDelete} in a form that a Spark task may capture. */
  public BytesByRank.IsOwn deletable() {
    Ownership owner = ownership;
    boolean external = externalFiles;
    return path -> owner.mayDelete(path, external);
  }

  /** Whether a file is the table's own, which Calve's records in its folder are too. */
  public boolean owns(String path) {
    return ownership.owns(path);
  }

  /** What a commit that removes snapshots must record, since those were the evidence for it. */
  Map<String, String> findings() {
    return ownership.findings();
  }
}
