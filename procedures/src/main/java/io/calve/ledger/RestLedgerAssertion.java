package io.calve.ledger;

import java.time.Duration;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;

/**
 * Makes a REST catalog refuse a commit whose ledger is out of date. It cannot assert a property,
 * and checks only the refs that a commit sets.
 *
 * <p>From format 2 on, a snapshot with a parent is refused unless its sequence number is the next,
 * which is enough. Elsewhere every commit moves either main or a tag, and asserts the other.
 */
public final class RestLedgerAssertion {
  // It matters only to calls that were already running, and keeps its snapshot from expiry.
  private static final long TAG_AGE_MILLIS = Duration.ofDays(1).toMillis();

  private RestLedgerAssertion() {}

  /** For a commit whose snapshot the builder already has. */
  public static void around(
      TableMetadata base, TableMetadata.Builder builder, Snapshot added, String branch) {
    if (base.formatVersion() > 1 && base.currentSnapshot() != null) {
      return;
    }
    SnapshotRef tag =
        SnapshotRef.tagBuilder(added.snapshotId()).maxRefAgeMs(TAG_AGE_MILLIS).build();
    if (branch.equals(SnapshotRef.MAIN_BRANCH)) {
      requireIfAbsent(base, builder, Ledger.FENCE, tag);
    } else {
      requireIfAbsent(
          base,
          builder,
          SnapshotRef.MAIN_BRANCH,
          SnapshotRef.branchBuilder(added.snapshotId()).build());
      builder.setRef(Ledger.FENCE, tag);
    }
  }

  /**
   * Asserts that a ref is still absent, by setting and removing it. The commit asserts those that
   * exist.
   */
  private static void requireIfAbsent(
      TableMetadata base, TableMetadata.Builder builder, String name, SnapshotRef passing) {
    if (base.ref(name) == null) {
      builder.setRef(name, passing).removeRef(name);
    }
  }
}
