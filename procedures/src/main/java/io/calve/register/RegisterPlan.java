package io.calve.register;

import io.calve.ingest.IngestCounts;
import io.calve.ledger.Segment;
import io.calve.ownership.Borrowing;
import io.calve.register.LoadCommit.LoadChange;
import io.calve.register.RegisterCall.RegisterArguments;
import io.calve.storage.Location;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableMetadata;

/**
 * Checked files, with their manifests written, and what the table needs in order to read them.
 *
 * @param target the table as the files were checked against it, but for added columns
 * @param schema with any added or widened columns
 * @param properties to set in the same commit
 * @param creates whether the commit is to create the table
 */
record RegisterPlan(
    TargetTable target,
    Schema schema,
    Map<String, String> properties,
    List<Location> borrowed,
    long snapshotId,
    IngestCounts counts,
    Corrections corrections,
    boolean creates,
    List<String> notes) {
  boolean needsSnapshot() {
    return !counts.manifests().isEmpty() || !removedPaths().isEmpty();
  }

  /** What to commit on this version of the table, on which the plan must hold. */
  LoadChange changeFor(TargetTable version, boolean isForced) {
    List<Segment> entries = new ArrayList<>(counts.entries());
    // A rival may have replaced or unregistered such a file. The next call looks at it again.
    if (!corrections.touched().isEmpty() && version.hasLedgerOf(target)) {
      entries.add(Segment.of(corrections.touched(), null));
    }
    // A rival may have borrowed from other folders since.
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(Borrowing.record(version.metadata(), borrowed));
    return new LoadChange(
        schema,
        all,
        snapshotId,
        counts.manifests(),
        corrections.removed(counts),
        entries,
        version.exists()
            && version
                .ledger()
                .returnsAny(
                    version.branch(),
                    counts.entries(),
                    removedPaths(),
                    isForced || !counts.replaced().isEmpty()));
  }

  private List<String> removedPaths() {
    return corrections.removed(counts).stream()
        .flatMap(rows -> rows.files().stream())
        .map(DataFile::location)
        .toList();
  }

  /** The rejected files for which a call that is no dry run fails. */
  long fatalRejections(RegisterArguments arguments) {
    long changed = corrections.rejected().size();
    return (corrections.failsCall() ? changed : 0)
        + (arguments.skips() ? 0 : counts.rejections().count() - changed);
  }

  /** Whether the plan would be the same on a later version of the table. */
  boolean holdsOn(TargetTable later, RegisterArguments arguments) {
    TableMetadata then = target.metadata();
    TableMetadata now = later.metadata();
    return target.isSameVersion(later)
        || (then.formatVersion() == now.formatVersion()
            && then.location().equals(now.location())
            && then.currentSchemaId() == now.currentSchemaId()
            && then.lastColumnId() == now.lastColumnId()
            && then.defaultSpecId() == now.defaultSpecId()
            && settings(then).equals(settings(now))
            && !later.branchIsTag()
            && (counts.replaced().isEmpty() || later.onlyGrewSince(target))
            // A widening was checked against the files that the table had.
            && (ColumnWidening.widened(then.schema(), schema).isEmpty()
                || later.hasLedgerOf(target))
            && !arguments
                .knownTo(later)
                .includeAny(later.io(), counts.entries(), corrections.earlier()));
  }

  /** The properties that bear on how files are checked and written. */
  private static Map<String, String> settings(TableMetadata table) {
    Map<String, String> settings = new HashMap<>(table.properties());
    settings.keySet().removeIf(key -> key.startsWith(StoredRecord.PREFIX));
    return settings;
  }
}
