package io.calve.ledger;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.storage.Location;
import io.calve.text.StoredRecord;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The table property that names the ledger's files, and so commits together with the data.
 *
 * @param generation counts the snapshots that were committed with the ledger
 * @param segments the newest first
 */
record LedgerProperty(
    String tableUuid,
    String folder,
    long generation,
    LedgerProperty.Coverage coverage,
    List<Segment> segments) {
  static final String PROPERTY = "calve.ledger";

  /** The value with which a user accepts that the ledger starts again. */
  static final String REBUILD = "rebuild";

  private static final int VERSION = 2;
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-[0-9a-f-]{36}\\.ledger");

  static LedgerProperty parse(String json) {
    try {
      return parse(StoredRecord.parse("the table property " + PROPERTY, json, VERSION));
    } catch (NumberFormatException e) {
      throw damaged();
    } catch (CalveException e) {
      throw ErrorCode.DAMAGED_RECORD.isCodeOf(e) ? damaged() : e;
    }
  }

  private static LedgerProperty parse(StoredRecord stored) {
    String uuid = stored.text("table-uuid");
    String folder = stored.text("folder");
    List<Segment> segments = new ArrayList<>();
    for (StoredRecord segment : stored.records("segments")) {
      String name = segment.text("name");
      long length = segment.number("length");
      if (generationOf(name).isEmpty() || length <= 0) {
        throw damaged();
      }
      segments.add(
          Segment.stored(
              Location.join(folder, name),
              uuid,
              length,
              segment.number("entries"),
              segment.flag("forgets")));
    }
    List<Long> heads = stored.texts("heads").stream().map(Long::valueOf).toList();
    Coverage coverage = new Coverage(stored.number("sequence-number"), heads);
    LedgerProperty property =
        new LedgerProperty(uuid, folder, stored.number("generation"), coverage, segments);
    if (stored.number("checksum") != checksum(property.content((int) stored.number("version")))) {
      throw damaged();
    }
    return property;
  }

  /** Where a segment that this generation is the first to name is written. */
  static String newLocation(String folder, long generation) {
    return Location.join(folder, generation + "-" + UUID.randomUUID() + ".ledger");
  }

  /** Empty if the name is not a segment's. */
  static OptionalLong generationOf(String name) {
    Matcher matcher = NAME.matcher(name);
    return matcher.matches()
        ? OptionalLong.of(Long.parseLong(matcher.group(1)))
        : OptionalLong.empty();
  }

  String toJson() {
    ObjectNode json = content(VERSION);
    return json.put("checksum", checksum(json)).toString();
  }

  private ObjectNode content(int version) {
    ObjectNode json =
        StoredRecord.create(version)
            .put("table-uuid", tableUuid)
            .put("folder", folder)
            .put("generation", generation)
            .put("sequence-number", coverage.sequenceNumber());
    ArrayNode heads = json.putArray("heads");
    coverage.heads().forEach(head -> heads.add(head.toString()));
    ArrayNode files = json.putArray("segments");
    for (Segment segment : segments) {
      ObjectNode file =
          files
              .addObject()
              .put("name", segment.name())
              .put("length", segment.length())
              .put("entries", segment.entries());
      if (segment.forgets()) {
        file.put("forgets", true);
      }
    }
    return json;
  }

  private static long checksum(ObjectNode content) {
    CRC32 crc = new CRC32();
    crc.update(content.toString().getBytes(StandardCharsets.UTF_8));
    return crc.getValue();
  }

  private static CalveException damaged() {
    return lost("the table property " + PROPERTY + " was altered");
  }

  static CalveException lost(String why) {
    return ErrorCode.LEDGER_LOST.exception(
        "Cannot tell which files the table has registered, because its ledger is lost: %s. Without"
            + " it rows could be added twice. Restore it, or start a new one from the table's"
            + " retained history with ALTER TABLE ... SET TBLPROPERTIES ('%s' = '%s'); first move"
            + " away source files that were copied or rewritten, or whose removal from the table"
            + " has expired.",
        why, PROPERTY, REBUILD);
  }

  /**
   * How much of a table's history the ledger has taken in, whoever wrote it.
   *
   * @param sequenceNumber every snapshot up to this one is covered
   * @param heads these snapshots and their ancestors are covered too; format 1 has no sequence
   */
  record Coverage(long sequenceNumber, List<Long> heads) {
    static final Coverage NOTHING = new Coverage(0, List.of());

    /** Covers all that the table holds, and the snapshot that is about to be committed. */
    static Coverage of(TableMetadata table, @Nullable Snapshot next) {
      List<Snapshot> unnumbered =
          table.snapshots().stream().filter(snapshot -> snapshot.sequenceNumber() == 0).toList();
      Set<Long> heads = new TreeSet<>();
      unnumbered.forEach(snapshot -> heads.add(snapshot.snapshotId()));
      unnumbered.stream()
          .filter(snapshot -> snapshot.parentId() != null)
          .forEach(snapshot -> heads.remove(snapshot.parentId()));
      if (next != null) {
        heads.add(next.snapshotId());
      }
      return new Coverage(table.lastSequenceNumber(), List.copyOf(heads));
    }

    boolean covers(long sequence) {
      return sequence > 0 && sequence <= sequenceNumber;
    }

    /** The ids of the snapshots that are known to be covered, including some that have expired. */
    Set<Long> snapshotIds(TableMetadata table) {
      Set<Long> covered = new HashSet<>();
      for (Long head : heads) {
        Long id = head;
        while (id != null && covered.add(id)) {
          Snapshot snapshot = table.snapshot(id);
          id = snapshot == null ? null : snapshot.parentId();
        }
      }
      for (Snapshot snapshot : table.snapshots()) {
        if (covers(snapshot.sequenceNumber())) {
          covered.add(snapshot.snapshotId());
        }
      }
      return covered;
    }
  }
}
