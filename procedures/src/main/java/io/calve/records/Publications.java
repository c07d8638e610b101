package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.storage.Summaries;
import io.calve.text.StoredRecord;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * What a source remembers of one copy's publications. It changes in the same commit as the rows, so
 * no change is applied twice.
 *
 * @param copyId the id in the copy's mark, which a refresh changes
 * @param newestFirst the last few
 * @param complete false once older ones were forgotten
 */
public record Publications(String copyId, List<Publication> newestFirst, boolean complete) {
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
                        .noneMatch(each -> Summaries.text(each, SUMMARY_KEY).equals(copyId))));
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
}
