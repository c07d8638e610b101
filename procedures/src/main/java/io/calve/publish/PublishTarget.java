package io.calve.publish;

import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.records.CopyMark;
import io.calve.transaction.AuditSession;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** A copy, and the branch of its source that it is published to. */
record PublishTarget(TableHandle copy, CopyMark mark, TableHandle source, String branch) {

  /** Finds the source, and refuses what cannot be published. The branch is null unless given. */
  static PublishTarget of(TableHandle copy, @Nullable String branch) {
    CopyMark mark = CopyMark.require(copy, "publish");
    TableHandle source =
        CopyBase.loadSource(copy, mark)
            .orElseThrow(
                () ->
                    ErrorCode.NO_SOURCE.exception(
                        "Cannot publish %s: its source, %s, is not an Iceberg table or was not found."
                            + " Configure its catalog, or write the rows of diff_snapshot_table's"
                            + " view with SQL.",
                        copy.name(), copy.metadata().property(CopyMark.SOURCE_TABLE, "unknown")));
    TableMetadata state = source.metadata();
    String what = "publish " + copy.name();
    TableFormat.requireKnown(copy.name(), copy.metadata(), what, ErrorCode.NO_SOURCE);
    TableFormat.requirePlain(source.name(), state, what, ErrorCode.NO_SOURCE);
    String target = AuditSession.branch(source.spark(), state, branch, what);
    SnapshotRef ref = state.ref(target);
    if ((ref != null && ref.isTag()) || target.startsWith("calve-")) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "branch cannot be '%s': in %s that is a tag, or a name of Calve's own. Name a branch.",
          target, source.name());
    }
    return new PublishTarget(copy, mark, source, target);
  }

  /** Null if the branch has no rows yet. */
  @Nullable Snapshot headIn(TableMetadata state) {
    return SnapshotUtil.latestSnapshot(state, branch);
  }

  CalveException conflict(String why) {
    return ErrorCode.PUBLISH_CONFLICT.exception(
        "Cannot publish %s to %s because of a conflict, and nothing was changed: %s",
        copy.name(), source.name(), why);
  }
}
