package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a source knows of one copy: the value of a pin's property.
 *
 * @param copy the name that the copy had when it was made or last refreshed
 * @param metadataFolder where the copy's metadata files were put
 */
public record PinRecord(
    TableName copy,
    String copyUuid,
    String metadataFolder,
    long snapshotId,
    Instant createdAt,
    @Nullable Instant expiresAt) {

  static PinRecord parse(StoredRecord stored) {
    return new PinRecord(
        TableName.in(stored, "copy"),
        stored.text("copy-uuid"),
        stored.text("metadata-folder"),
        stored.number("snapshot-id"),
        Instant.ofEpochMilli(stored.number("created-at-ms")),
        stored.optionalTime("expires-at-ms"));
  }

  /** The same pin, on the snapshot that has replaced its own. */
  public PinRecord movedTo(long snapshot) {
    return new PinRecord(copy, copyUuid, metadataFolder, snapshot, createdAt, expiresAt);
  }

  /** The property that records the pin of this name on a source. */
  public Map<String, String> toProperties(String name, TableMetadata source) {
    ObjectNode json = RecordKind.create().put("source-uuid", source.uuid());
    StoredRecord.put(json, "copy", copy.parts());
    json.put("copy-uuid", copyUuid).put("metadata-folder", metadataFolder);
    json.put("snapshot-id", snapshotId);
    StoredRecord.put(json, "created-at-ms", createdAt);
    StoredRecord.put(json, "expires-at-ms", expiresAt);
    return Map.of(Pin.propertyOf(name), RecordKind.PIN.write(json));
  }
}
