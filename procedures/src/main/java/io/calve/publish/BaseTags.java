package io.calve.publish;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.records.Publications;
import io.calve.storage.Snapshots;
import io.calve.transaction.TableTransaction;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The tags with which a copy keeps the states that were published, since each may be its base. */
final class BaseTags {
  private BaseTags() {}

  /** Tags a state that is about to be published. A tag that no record names does no harm. */
  static void keep(TableHandle copy, String copyId, long snapshotId) {
    keep(
        copy,
        snapshotId,
        state ->
            CopyMark.of(state)
                .filter(mark -> mark.id().equals(copyId) && !mark.dropping())
                .isPresent());
  }

  /** The same in a table that is about to become a copy. */
  static void keepIn(TableHandle table, long snapshotId) {
    keep(table, snapshotId, state -> true);
  }

  private static void keep(TableHandle copy, long snapshotId, Predicate<TableMetadata> isTheSame) {
    copy.refresh();
    TableTransaction.update(
        copy,
        "publish " + copy.name(),
        (state, builder) -> {
          if (!isTheSame.test(state) || state.snapshot(snapshotId) == null) {
            throw ErrorCode.COMMIT_CONFLICT.exception(
                "Cannot publish %s: it was refreshed, expired or dropped during the call. Call again.",
                copy.name());
          }
          if (state.ref(nameFor(snapshotId)) == null) {
            builder.setRef(nameFor(snapshotId), Snapshots.lastingTag(snapshotId));
          }
        });
  }

  /**
   * Removes the tags that the record does not name. One on a later state stays, as a call may be
   * publishing that.
   */
  static void prune(TableHandle copy, Publications record, Snapshot published) {
    Set<String> named =
        record.newestFirst().stream()
            .flatMap(each -> Stream.ofNullable(each.copySnapshotId()))
            .map(BaseTags::nameFor)
            .collect(Collectors.toSet());
    TableTransaction.update(
        copy,
        "remove old tags of " + copy.name(),
        (state, builder) -> {
          List<String> needless =
              all(state)
                  .filter(tag -> !named.contains(tag))
                  .filter(
                      tag ->
                          Snapshots.timeOf(state.snapshot(state.ref(tag).snapshotId()))
                              < Snapshots.timeOf(published))
                  .toList();
          if (!needless.isEmpty() && PinsAndHolds.hold(copy, state).isEmpty()) {
            needless.forEach(builder::removeRef);
          }
        });
  }

  /** By its tag first, because erasing rows moves a tag to a snapshot without them. */
  static @Nullable Snapshot find(TableMetadata copy, long snapshotId) {
    SnapshotRef tag = copy.ref(nameFor(snapshotId));
    return Snapshots.find(copy, tag == null ? snapshotId : tag.snapshotId());
  }

  static Stream<String> all(TableMetadata copy) {
    return copy.refs().keySet().stream().filter(CopyMark::isBaseTag);
  }

  private static String nameFor(long snapshotId) {
    return CopyMark.BASE_TAG_PREFIX + snapshotId;
  }
}
