package io.calve.register;

import io.calve.editor.ListedManifest;
import io.calve.ledger.Segment;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.Schema;

/**
 * All that one commit changes.
 *
 * @param manifests of the files to add, written with {@code snapshotId}
 * @param removed the earlier loads whose files leave the branch
 * @param entries for the ledger
 * @param returnsPath whether it adds a path that it, or an earlier commit of the branch, removes
 */
record LoadChange(
    Schema schema,
    Map<String, String> properties,
    long snapshotId,
    List<ListedManifest> manifests,
    List<LoadedRows> removed,
    List<Segment> entries,
    boolean returnsPath) {
  List<DataFile> removedFiles() {
    return removed.stream().flatMap(rows -> rows.files().stream()).toList();
  }

  List<DeleteFile> removedVectors() {
    return removed.stream().flatMap(rows -> rows.vectors().stream()).toList();
  }
}
