package io.calve.editor;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.transaction.NewFilePaths;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotParser;
import org.apache.iceberg.io.OutputFile;
import org.jspecify.annotations.Nullable;

/**
 * Snapshots whose manifest lists are written, and whose times and numbers are fixed only as they
 * are committed.
 */
final class SnapshotDrafts {
  private final int format;
  private final NewFilePaths paths;
  private final List<ObjectNode> drafts = new ArrayList<>();

  /** What tells one snapshot from the next. */
  record Numbers(
      long id, @Nullable Long parentId, long sequence, long firstRowId, long nextRowId) {}

  SnapshotDrafts(int format, NewFilePaths paths) {
    this.format = format;
    this.paths = paths;
  }

  void write(
      Numbers numbers,
      int schemaId,
      String operation,
      Map<String, String> summary,
      List<ListedManifest> rows) {
    OutputFile list = paths.newManifestList(numbers.id);
    Map<String, String> header = new HashMap<>();
    header.put("snapshot-id", Long.toString(numbers.id));
    header.put("parent-snapshot-id", String.valueOf(numbers.parentId));
    header.put("format-version", Integer.toString(format));
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("snapshot-id", numbers.id)
        .put("schema-id", schemaId)
        .put("manifest-list", list.location());
    if (numbers.parentId != null) {
      json.put("parent-snapshot-id", numbers.parentId);
    }
    summary.forEach(json.putObject("summary").put("operation", operation)::put);
    if (format > 1) {
      header.put("sequence-number", Long.toString(numbers.sequence));
      json.put("sequence-number", numbers.sequence);
    }
    if (format > 2) {
      header.put("first-row-id", Long.toString(numbers.firstRowId));
      json.put("first-row-id", numbers.firstRowId)
          .put("added-rows", numbers.nextRowId - numbers.firstRowId);
    }
    ManifestListWriter.write(list, format, rows, header, numbers.sequence);
    drafts.add(json);
  }

  /** Raises their sequence numbers to at least this one, and begins their row ids at that. */
  void renumber(long sequence, long rowId) {
    long next = sequence;
    for (ObjectNode json : drafts) {
      if (format > 1) {
        next = Math.max(next, json.get("sequence-number").longValue());
        json.put("sequence-number", next++);
      }
      if (format > 2) {
        long end = json.get("first-row-id").longValue() + json.get("added-rows").longValue();
        json.put("first-row-id", rowId).put("added-rows", Math.max(0, end - rowId));
      }
    }
  }

  List<Snapshot> asOfNow() {
    long now = System.currentTimeMillis();
    return drafts.stream()
        .map(json -> SnapshotParser.fromJson(json.put("timestamp-ms", now).toString()))
        .toList();
  }
}
