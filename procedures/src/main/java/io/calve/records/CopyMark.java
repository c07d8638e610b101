package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.rows.RowPredicate;
import io.calve.storage.Snapshots;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Snapshot;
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
 * @param gaveUpAt when a repair last gave files up, which publishing must not take for changes
 * @param ownFiles whether it was made with {@code copy_files}, and so shares none
 */
public record CopyMark(
    String uuid,
    String id,
    List<String> ancestors,
    List<CopyMark.SourcePin> pins,
    @Nullable Instant expiresAt,
    boolean dropping,
    @Nullable Instant gaveUpAt,
    boolean ownFiles) {
  /**
   * The property with the name that the source had. Like the next, it is for people and outlasts a
   * detach.
   */
  public static final String SOURCE_TABLE = "snapshot.source-table";

  public static final String SOURCE_SNAPSHOT_ID = "snapshot.source-snapshot-id";

  /** The start of each tag that keeps a state of a copy that was published. */
  public static final String BASE_TAG_PREFIX = "calve-base-";

  /** The table's mark, if it is a copy. A mark that is damaged or too new is a coded error. */
  public static Optional<CopyMark> of(TableMetadata table) {
    return RecordKind.COPY.read(table).map(CopyMark::parse);
  }

  /** The condition that a copy was made with, in the column names that its source had then. */
  public static Optional<RowPredicate> conditionOf(TableMetadata copy) {
    return RecordKind.CONDITION.read(copy).map(RowPredicate::parse);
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

  /** In the summary of what stands for a copy's first snapshot: the copy's id. */
  public static final String FIRST_OF = "calve.first-of-copy";

  /** Whether a snapshot is the one that the call made, or stands for that. */
  public boolean beganWith(Snapshot snapshot) {
    return snapshot.parentId() == null
        && (Snapshots.text(snapshot, FIRST_OF).equals(id)
            || StringUtils.substringAfterLast(String.valueOf(snapshot.manifestListLocation()), "/")
                .contains(filePrefix(id)));
  }

  /** What is in the path of every file that the call with this id writes. */
  public static String filePrefix(String id) {
    return "calve-" + id;
  }

  /** The start of the name of each manifest that this call copied from the source. */
  public static String importedPrefix(String id) {
    return filePrefix(id) + "-source-";
  }

  public static boolean isBaseTag(String ref) {
    return ref.startsWith(BASE_TAG_PREFIX);
  }

  public String toJson() {
    ObjectNode json = RecordKind.create().put("uuid", uuid).put("id", id);
    StoredRecord.put(json, "ancestors", ancestors);
    SourcePin.put(json, pins);
    StoredRecord.put(json, "expires-at-ms", expiresAt);
    StoredRecord.put(json, "gave-up-at-ms", gaveUpAt);
    if (dropping) {
      json.put("dropping", true);
    }
    if (ownFiles) {
      json.put("own-files", true);
    }
    return RecordKind.COPY.write(json);
  }

  public CopyMark withDropping(boolean begun) {
    return new CopyMark(uuid, id, ancestors, pins, expiresAt, begun, gaveUpAt, ownFiles);
  }

  public CopyMark givingUp(Instant now) {
    return new CopyMark(uuid, id, ancestors, pins, expiresAt, dropping, now, ownFiles);
  }

  static CopyMark parse(StoredRecord stored) {
    return new CopyMark(
        stored.text("uuid"),
        stored.text("id"),
        stored.texts("ancestors"),
        SourcePin.parse(stored),
        stored.optionalTime("expires-at-ms"),
        stored.flag("dropping"),
        stored.optionalTime("gave-up-at-ms"),
        stored.flag("own-files"));
  }

  /**
   * Where a copy's pin is.
   *
   * @param source the name that the source had then
   */
  public record SourcePin(TableName source, String sourceUuid, String name) {
    public static List<SourcePin> parse(StoredRecord stored) {
      return stored.records("pins").stream()
          .map(
              pin ->
                  new SourcePin(
                      TableName.in(pin, "source"), pin.text("source-uuid"), pin.text("name")))
          .toList();
    }

    public static void put(ObjectNode record, List<SourcePin> pins) {
      ArrayNode array = record.putArray("pins");
      for (SourcePin pin : pins) {
        ObjectNode json = array.addObject();
        StoredRecord.put(json, "source", pin.source.parts());
        json.put("source-uuid", pin.sourceUuid).put("name", pin.name);
      }
    }
  }
}
