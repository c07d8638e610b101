package io.calve.retention;

import java.util.List;
import java.util.Map;
import org.apache.iceberg.SnapshotRef;

/**
 * What a policy does to a table.
 *
 * @param kept every reason to keep each snapshot that stays
 * @param expired why each of the others goes
 * @param newTags the period tags to create
 * @param removedRefs why each ref that has come to its end is removed
 */
public record Decision(
    Map<Long, List<Reason>> kept,
    Map<Long, List<Reason>> expired,
    Map<String, SnapshotRef> newTags,
    Map<String, String> removedRefs,
    List<String> notes) {

  /** Whether carrying it out needs a commit. */
  public boolean changesTable() {
    return !expired.isEmpty() || !newTags.isEmpty() || !removedRefs.isEmpty();
  }
}
