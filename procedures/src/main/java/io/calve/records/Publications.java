package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.storage.Snapshots;
import io.calve.text.StoredRecord;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * What a source remembers of one copy's publications. It changes in the same commit as the rows, so
 * no change is applied twice.
 *
 * @param copyId the id in the copy's mark, which a refresh changes
 * @param newestFirst the last few
 * @param complete false once older ones were forgotten
 */
public record Publications(
    String copyId, List<Publications.Publication> newestFirst, boolean complete) {
  /** The key in a published snapshot's summary that holds the copy's id. */
  public static final String SUMMARY_KEY = "calve.published-copy";

  // Each keeps a snapshot of the copy, with its files.
  private static final int MOST_KEPT = 10;

  /** A record that is damaged or too new is a coded error. */
  public static Publications of(TableMetadata source, String copyId) {
    return RecordKind.PUBLICATIONS
        .read(source, RecordKind.PUBLICATIONS.key() + copyId)
        .map(stored -> parse(copyId, stored))
        .orElseGet(
            () ->
                new Publications(
                    copyId,
                    List.of(),
                    source.snapshots().stream()
                        .noneMatch(each -> Snapshots.text(each, SUMMARY_KEY).equals(copyId))));
  }

  static Publications parse(String copyId, StoredRecord stored) {
    return new Publications(
        copyId,
        stored.records("publications").stream().map(Publication::parse).toList(),
        stored.flag("complete"));
  }

  public Publications plus(Publication newest) {
    return new Publications(
        copyId,
        Stream.concat(Stream.of(newest), newestFirst.stream()).limit(MOST_KEPT).toList(),
        complete && newestFirst.size() < MOST_KEPT);
  }

  public Map<String, String> toProperties() {
    ObjectNode json = RecordKind.create().put("complete", complete);
    ArrayNode array = json.putArray("publications");
    newestFirst.forEach(each -> each.writeTo(array.addObject()));
    return Map.of(RecordKind.PUBLICATIONS.key() + copyId, RecordKind.PUBLICATIONS.write(json));
  }

  /**
   * The newest whose changes a branch has, or empty if it has none. A branch that does not exist
   * yet starts from main.
   */
  public Optional<Publication> lastIn(TableName name, TableMetadata source, String branch) {
    Snapshot head = SnapshotUtil.latestSnapshot(source, branch);
    String target = source.ref(branch) == null ? SnapshotRef.MAIN_BRANCH : branch;
    for (Publication each : newestFirst) {
      Publication.Presence presence = each.in(source, target, head);
      if (presence == Publication.Presence.PRESENT) {
        return Optional.of(each);
      } else if (presence == Publication.Presence.UNKNOWN) {
        throw baseLost(
            "the copy was published to the branch %s of %s, and the history that tells whether %s has those changes has expired"
                .formatted(each.branch(), name, branch));
      }
    }
    if (!complete) {
      throw baseLost(name + " no longer has the record of what was last published to " + branch);
    }
    return Optional.empty();
  }

  /** The refusal where the state that a copy is to be compared with cannot be told. */
  public static CalveException baseLost(String why) {
    return ErrorCode.BASE_LOST.exception(
        "Cannot tell what the copy has changed: %s. Refresh it with snapshot_table and if_exists =>"
            + " 'replace', which discards its changes, or write its rows to the source with SQL.",
        why);
  }

  /**
   * One commit that applied a copy's changes to its source.
   *
   * @param snapshotId of that commit, with its sequence number and time for when it has expired
   * @param copySnapshotId the copy's state that was published, and is the base from then on; null
   *     if the copy had no snapshot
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
      for (Snapshot each : Snapshots.ancestry(source, head)) {
        if (each.snapshotId() == snapshotId
            || Objects.equals(each.parentId(), snapshotId)
            || Snapshots.text(each, SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP)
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
}
