package io.calve.ownership;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What makes a table a copy. It holds the table's own UUID, so a table that merely took over a
 * copy's properties is none.
 *
 * @param id of the call that made or last refreshed the copy; its pin and files are named after it
 * @param ancestors the folders of the source, and of the sources before it
 * @param pins the pin on the source, if there is one
 * @param dropping set once a drop has begun, to keep new pins off the table
 */
public record CopyMark(
    String uuid,
    String id,
    List<String> ancestors,
    List<SourcePin> pins,
    @Nullable Instant expiresAt,
    boolean dropping) {

  public static final String PROPERTY = "calve.copy";

  /** The start of each tag that keeps a state of a copy that was published. */
  public static final String BASE_TAG_PREFIX = "calve-base-";

  private static final int VERSION = 1;

  /** The table's mark, if it is a copy. A mark that is damaged or too new is a coded error. */
  public static Optional<CopyMark> of(TableMetadata table) {
    return Optional.ofNullable(table.properties().get(PROPERTY))
        .map(
            json ->
                parse("the property " + PROPERTY + " of the table at " + table.location(), json))
        .filter(mark -> mark.uuid.equals(table.uuid()));
  }

  /**
   * The table's mark, or an error if it is no copy.
   *
   * @param verb completes "Cannot ... the table"
   */
  public static CopyMark require(TableHandle table, String verb) {
    return of(table.metadata())
        .orElseThrow(
            () ->
                ErrorCode.NOT_A_COPY.exception(
                    "Cannot %s %s: it is not a copy. Either snapshot_table did not make it, or it"
                        + " was detached. Name a copy, or treat it as the ordinary table it is.",
                    verb, table.name()));
  }

  /** Whether {@code expires_in} has run out. */
  public boolean isDue(Instant now) {
    return expiresAt != null && !now.isBefore(expiresAt);
  }

  /** What is in the path of every file that the call with this id writes. */
  public static String filePrefix(String id) {
    return "calve-" + id;
  }

  /** The start of the name of each manifest that this call copied from the source. */
  public static String importedPrefix(String id) {
    return filePrefix(id) + "-source-";
  }

  /** The property of a source that records what the copy with this id has published. */
  public static String publicationsProperty(String id) {
    return "calve.published." + id;
  }

  public static boolean isBaseTag(String ref) {
    return ref.startsWith(BASE_TAG_PREFIX);
  }

  public String toJson() {
    ObjectNode json = StoredRecord.create(VERSION).put("uuid", uuid).put("id", id);
    CheckedRecord.put(json, "ancestors", ancestors);
    SourcePin.put(json, pins);
    CheckedRecord.put(json, "expires-at-ms", expiresAt);
    if (dropping) {
      json.put("dropping", true);
    }
    return CheckedRecord.write(json);
  }

  public CopyMark withDropping(boolean begun) {
    return new CopyMark(uuid, id, ancestors, pins, expiresAt, begun);
  }

  private static CopyMark parse(String subject, String json) {
    StoredRecord stored = CheckedRecord.read(subject, json, VERSION);
    return new CopyMark(
        stored.text("uuid"),
        stored.text("id"),
        stored.texts("ancestors"),
        SourcePin.parse(stored),
        CheckedRecord.optionalTime(stored, "expires-at-ms"),
        stored.flag("dropping"));
  }
}
