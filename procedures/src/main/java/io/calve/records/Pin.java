package io.calve.records;

import io.calve.error.CalveException;
import java.util.List;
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
}
