package io.calve.records;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Says that an expiry has left nothing in storage to look at, so that later ones need not.
 *
 * @param base the metadata file that the mark was committed on
 * @param policy a digest of the policy under which that holds
 * @param until when an earlier metadata file comes due, if one does
 * @param notes what looking would tell the user
 */
public record UpkeepMark(String base, String policy, @Nullable Instant until, List<String> notes) {
  /** The table's mark, if nothing was committed after it. One that is damaged only costs a look. */
  public static Optional<UpkeepMark> inForce(TableMetadata table) {
    List<TableMetadata.MetadataLogEntry> log = table.previousFiles();
    try {
      return RecordKind.UPKEEP
          .read(table)
          .map(UpkeepMark::parse)
          .filter(mark -> !log.isEmpty() && log.get(log.size() - 1).file().equals(mark.base));
    } catch (CalveException e) {
      if (ErrorCode.DAMAGED_RECORD.isCodeOf(e)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  public Map<String, String> toProperties() {
    ObjectNode json = RecordKind.create().put("base", base).put("policy", policy);
    StoredRecord.put(StoredRecord.put(json, "until-ms", until), "notes", notes);
    return Map.of(RecordKind.UPKEEP.key(), RecordKind.UPKEEP.write(json));
  }

  static UpkeepMark parse(StoredRecord stored) {
    return new UpkeepMark(
        stored.text("base"),
        stored.text("policy"),
        stored.optionalTime("until-ms"),
        stored.texts("notes"));
  }
}
