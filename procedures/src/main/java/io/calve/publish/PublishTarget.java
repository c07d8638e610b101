package io.calve.publish;

import io.calve.catalog.Encryption;
import io.calve.catalog.IcebergVersion;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.records.CopyMark;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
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
    if (Math.max(state.formatVersion(), copy.metadata().formatVersion())
            > IcebergVersion.NEWEST_FORMAT
        || Encryption.isOn(state)) {
      throw ErrorCode.NO_SOURCE.exception(
          "Cannot publish %s: %s is encrypted, or one of them has a table format above %d. Write the"
              + " rows with SQL.",
          copy.name(), source.name(), IcebergVersion.NEWEST_FORMAT);
    }
    String target = branch == null ? defaultBranch(source) : branch;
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

  /** Where Spark's own writes of this session go. */
  private static String defaultBranch(TableHandle source) {
    return source.metadata().propertyAsBoolean(TableProperties.WRITE_AUDIT_PUBLISH_ENABLED, false)
        ? source.spark().conf().get("spark.wap.branch", SnapshotRef.MAIN_BRANCH)
        : SnapshotRef.MAIN_BRANCH;
  }
}
