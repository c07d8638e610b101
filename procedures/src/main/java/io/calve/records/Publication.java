package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.storage.Ancestry;
import io.calve.storage.Summaries;
import io.calve.text.StoredRecord;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * One commit that applied a copy's changes to its source.
 *
 * @param snapshotId of that commit, with its sequence number and time for when it has expired
 * @param copySnapshotId the copy's state that was published, and is the base from then on; null if
 *     the copy had no snapshot
 * @param fieldIds the source's ids for those of the copy's fields that have another there
 */
public record Publication(
    String branch,
    long snapshotId,
    long sequenceNumber,
    long timestampMillis,
    @Nullable Long copySnapshotId,
    int copySchemaId,
    Map<Integer, Integer> fieldIds) {

  /** Whether a state of the source has a publication's changes. */
  enum Presence {
    PRESENT,
    ABSENT,
    /** The history that would tell has expired. */
    UNKNOWN
  }

  /**
   * Follows the head's ancestry, so that a rollback, a fast-forward and a cherry-pick all count.
   */
  Presence in(TableMetadata source, String target, @Nullable Snapshot head) {
    Presence presence = head == null ? Presence.UNKNOWN : byAncestry(source, head);
    if (presence != Presence.UNKNOWN) {
      return presence;
    } else if (target.equals(branch)) {
      return Presence.PRESENT;
    } else if (head == null) {
      return Presence.ABSENT;
    }
    SnapshotRef own = source.ref(branch);
    if (own != null
        && SnapshotUtil.isAncestorOf(head.snapshotId(), own.snapshotId(), source::snapshot)) {
      return Presence.PRESENT;
    }
    // Two branches of a table that was empty share no snapshot.
    boolean unrelated =
        source.snapshot(snapshotId) != null
            && SnapshotUtil.oldestAncestorOf(head.snapshotId(), source::snapshot).parentId()
                == null;
    return unrelated ? Presence.ABSENT : Presence.UNKNOWN;
  }

  private Presence byAncestry(TableMetadata source, Snapshot head) {
    Snapshot oldest = head;
    for (Snapshot each : Ancestry.of(source, head)) {
      if (each.snapshotId() == snapshotId
          || Objects.equals(Ancestry.parentOf(each), snapshotId)
          || Summaries.text(each, SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP)
              .equals(Long.toString(snapshotId))) {
        return Presence.PRESENT;
      }
      oldest = each;
    }
    boolean reachesPast =
        sequenceNumber > 0
            ? oldest.sequenceNumber() < sequenceNumber
            : oldest.timestampMillis() < timestampMillis;
    return reachesPast ? Presence.ABSENT : Presence.UNKNOWN;
  }

  static Publication parse(StoredRecord stored) {
    Map<Integer, Integer> ids = new TreeMap<>();
    stored
        .records("field-ids")
        .forEach(id -> ids.put((int) id.number("copy"), (int) id.number("source")));
    return new Publication(
        stored.text("branch"),
        stored.number("snapshot-id"),
        stored.number("sequence-number"),
        stored.number("timestamp-ms"),
        stored.optionalNumber("copy-snapshot-id"),
        (int) stored.number("copy-schema-id"),
        ids);
  }

  void writeTo(ObjectNode json) {
    json.put("branch", branch).put("snapshot-id", snapshotId);
    json.put("sequence-number", sequenceNumber).put("timestamp-ms", timestampMillis);
    json.put("copy-snapshot-id", copySnapshotId).put("copy-schema-id", copySchemaId);
    ArrayNode ids = json.putArray("field-ids");
    fieldIds.forEach((copy, source) -> ids.addObject().put("copy", copy).put("source", source));
  }
}
