package io.calve.register;

import io.calve.ledger.Segment;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Schema;

/**
 * All that one commit changes.
 *
 * @param manifests of the files to add, written with {@code snapshotId}
 * @param bytes the size of those files
 * @param removed the earlier loads whose files leave the branch
 * @param entries for the ledger
 */
record LoadChange(
    Schema schema,
    Map<String, String> properties,
    long snapshotId,
    List<ManifestFile> manifests,
    long bytes,
    List<LoadedRows> removed,
    List<Segment> entries) {
  List<DataFile> removedFiles() {
    return removed.stream().flatMap(rows -> rows.files().stream()).toList();
  }

  List<DeleteFile> removedVectors() {
    return removed.stream().flatMap(rows -> rows.vectors().stream()).toList();
  }

  boolean needsSnapshot() {
    return !manifests.isEmpty() || removed.stream().anyMatch(rows -> !rows.files().isEmpty());
  }
}
