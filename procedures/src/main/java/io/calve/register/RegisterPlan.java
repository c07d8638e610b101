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
import java.util.Set;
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
    return !counts.manifests().isEmpty()
        || corrections.removed(counts).stream().anyMatch(rows -> !rows.files().isEmpty());
  }

  /** What to commit on this version of the table, on which the plan must hold. */
  LoadChange changeFor(TargetTable version) {
    List<Segment> entries = new ArrayList<>(counts.entries());
    // A rival may have replaced or unregistered such a file. The next call looks at it again.
    if (!corrections.touched().isEmpty() && version.hasLedgerOf(target)) {
      entries.add(Segment.of(corrections.touched(), null));
    }
    // A rival may have borrowed from other folders since.
    Map<String, String> all = new HashMap<>(properties);
    all.putAll(Borrowing.record(version.metadata(), borrowed));
    return new LoadChange(
        schema, all, snapshotId, counts.manifests(), corrections.removed(counts), entries);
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
            && areStillNew(later, arguments));
  }

  private boolean areStillNew(TargetTable later, RegisterArguments arguments) {
    boolean isPlain =
        !arguments.force()
            && counts.replaced().isEmpty()
            && later.hasLedgerOf(target)
            && later.onlyGrewSince(target);
    return (isPlain && later.ledger().onlyGrewBeside(counts.entries()))
        || (returning(later, arguments, counts, 1).isEmpty()
            && !arguments
                .knownTo(later)
                .includeAny(later.io(), counts.entries(), corrections.earlier()));
  }

  /**
   * The keys of files that must not go in place. Other clients know a file by its path alone: where
   * a retained snapshot has removed that, Iceberg's own expiry would delete the file, and a
   * compaction that read its old rows would bring those back.
   */
  static Set<String> returning(
      TargetTable table, RegisterArguments arguments, IngestCounts counts, int most) {
    boolean isForced = arguments.force() || !counts.replaced().isEmpty();
    return table.exists() ? table.ledger().returning(counts.entries(), isForced, most) : Set.of();
  }

  /** The properties that bear on how files are checked and written. */
  private static Map<String, String> settings(TableMetadata table) {
    Map<String, String> settings = new HashMap<>(table.properties());
    settings.keySet().removeIf(key -> key.startsWith(StoredRecord.PREFIX));
    return settings;
  }
}
