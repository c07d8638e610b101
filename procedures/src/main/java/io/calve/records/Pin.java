package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableName;
import io.calve.error.CalveException;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a copy's files on its source: a tag, and a property that names the copy. Either half
 * alone still counts as a pin, and so does one whose property cannot be read.
 *
 * @param name the tag's name
 * @param taggedSnapshotId null if the tag is gone
 * @param record null if the property is gone or cannot be read
 * @param fault why there is no record
 */
public record Pin(
    String name,
    @Nullable Long taggedSnapshotId,
    @Nullable PinRecord record,
    @Nullable String fault) {
  private static final String TAG_PREFIX = "calve-pin-";

  private static final Pattern TAG = Pattern.compile(TAG_PREFIX + "[0-9a-f]{16}");

  /** The pins on a table, by name. Never fails on a damaged one. */
  public static List<Pin> all(TableMetadata table) {
    Stream<String> recorded =
        RecordKind.PIN.keysIn(table).stream()
            .filter(key -> !RecordKind.isAnothers(table, key))
            .map(key -> nameFor(key.substring(RecordKind.PIN.key().length())));
    return Stream.concat(recorded, table.refs().keySet().stream().filter(Pin::isPinTag))
        .distinct()
        .sorted()
        .map(name -> read(table, name))
        .toList();
  }

  public static Optional<Pin> find(TableMetadata table, String name) {
    return all(table).stream().filter(pin -> pin.name.equals(name)).findFirst();
  }

  /** Whether a ref has the name of a pin's tag. */
  public static boolean isPinTag(String ref) {
    return TAG.matcher(ref).matches();
  }

  /** The name of the pin for the copy whose mark has this id. */
  public static String nameFor(String id) {
    return TAG_PREFIX + id;
  }

  /** The pins' copies, for a message. */
  public static String copyLabels(List<Pin> pins) {
    return pins.stream()
        .map(pin -> pin.copyLabel() + " (pin " + pin.name + ")")
        .collect(Collectors.joining(", "));
  }

  /** Whether the tag is gone or was moved, so that the copy's files are no longer protected. */
  public boolean tagLost() {
    return taggedSnapshotId == null || (record != null && record.snapshotId() != taggedSnapshotId);
  }

  /** The copy's recorded name, for a message. */
  public String copyLabel() {
    return record == null ? "an unknown copy" : record.copy().toString();
  }

  /** Whether the record says that this pin was made for the table with this UUID. */
  public boolean isFor(String copyUuid) {
    return record != null && record.copyUuid().equals(copyUuid);
  }

  /** The pin's record, and that of its copy's publications, which is of no use without it. */
  public Set<String> properties() {
    return Set.of(
        propertyOf(name), RecordKind.PUBLICATIONS.key() + name.substring(TAG_PREFIX.length()));
  }

  static String propertyOf(String name) {
    return RecordKind.PIN.key() + name.substring(TAG_PREFIX.length());
  }

  private static Pin read(TableMetadata table, String name) {
    SnapshotRef ref = table.ref(name);
    Long tagged = ref == null ? null : ref.snapshotId();
    String property = propertyOf(name);
    try {
      PinRecord record = RecordKind.PIN.read(table, property).map(PinRecord::parse).orElse(null);
      return new Pin(
          name, tagged, record, record == null ? "The property " + property + " is gone." : null);
    } catch (CalveException e) {
      return new Pin(name, tagged, null, e.getMessage());
    }
  }

  /**
   * What a source knows of one copy: the value of a pin's property.
   *
   * @param copy the name that the copy had when it was made or last refreshed
   * @param metadataFolder where the copy's metadata files were put
   * @param droppedAt when an expiry first found that the copy had left its catalog
   */
  public record PinRecord(
      TableName copy,
      String copyUuid,
      String metadataFolder,
      long snapshotId,
      Instant createdAt,
      @Nullable Instant expiresAt,
      @Nullable Instant droppedAt) {
    static PinRecord parse(StoredRecord stored) {
      return new PinRecord(
          TableName.in(stored, "copy"),
          stored.text("copy-uuid"),
          stored.text("metadata-folder"),
          stored.number("snapshot-id"),
          Instant.ofEpochMilli(stored.number("created-at-ms")),
          stored.optionalTime("expires-at-ms"),
          stored.optionalTime("dropped-at-ms"));
    }

    /** The same pin, on the snapshot that has replaced its own. */
    public PinRecord movedTo(long snapshot) {
      return new PinRecord(
          copy, copyUuid, metadataFolder, snapshot, createdAt, expiresAt, droppedAt);
    }

    public PinRecord withDroppedAt(@Nullable Instant time) {
      return new PinRecord(copy, copyUuid, metadataFolder, snapshotId, createdAt, expiresAt, time);
    }

    /** The property that records the pin of this name on a source. */
    public Map<String, String> toProperties(String name, TableMetadata source) {
      ObjectNode json = RecordKind.create().put("source-uuid", source.uuid());
      StoredRecord.put(json, "copy", copy.parts());
      json.put("copy-uuid", copyUuid).put("metadata-folder", metadataFolder);
      json.put("snapshot-id", snapshotId);
      StoredRecord.put(json, "created-at-ms", createdAt);
      StoredRecord.put(json, "expires-at-ms", expiresAt);
      StoredRecord.put(json, "dropped-at-ms", droppedAt);
      return Map.of(Pin.propertyOf(name), RecordKind.PIN.write(json));
    }
  }
}
