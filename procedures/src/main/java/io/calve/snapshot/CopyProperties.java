package io.calve.snapshot;

import io.calve.catalog.TableFormat;
import io.calve.error.ErrorCode;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.retention.RetentionPolicy;
import io.calve.snapshot.CopyCall.SnapshotArguments;
import io.calve.text.Keywords;
import io.calve.text.StoredRecord;
import java.time.Instant;
import java.util.Map;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;

/** Which properties a copy inherits, and which a user may give it. */
final class CopyProperties {
  private CopyProperties() {}

  /** Refuses a property that would let the copy harm its source, or that is not a user's to set. */
  static void check(Map<String, String> given) {
    RetentionPolicy.checkProperties(given);
    given.forEach(
        (key, value) -> {
          String reason = refusal(Keywords.normalize(key), Keywords.normalize(value));
          if (!reason.isEmpty()) {
            throw ErrorCode.INVALID_ARGUMENT.exception(
                "properties cannot set %s to '%s': %s.", key, value, reason);
          }
        });
  }

  /** The format version that was asked for, which cannot be older than the source's. */
  static int formatVersion(SnapshotArguments request, int ofSource, int otherwise) {
    String given = request.properties().get(TableProperties.FORMAT_VERSION);
    int version = given == null ? otherwise : NumberUtils.toInt(given.strip());

    if (version < ofSource || version > TableFormat.NEWEST) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "properties cannot set format-version to '%s' on a copy of %s. Pass one from %d to %d.",
          given, request.source(), ofSource, TableFormat.NEWEST);
    }
    return version;
  }

  /** The inherited properties, those that describe the copy, and over both the user's. */
  static Map<String, String> of(
      SnapshotArguments request, CopySource source, Schema schema, Instant createdAt) {
    Map<String, String> properties = CarriedProperties.forCopy(source.properties(), schema);
    properties.put(CopyMark.SOURCE_TABLE, request.source().toString());
    properties.put("snapshot.created-at", createdAt.toString());
    if (source.snapshotId() != null) {
      properties.put(CopyMark.SOURCE_SNAPSHOT_ID, source.snapshotId().toString());
    }
    properties.putAll(request.properties());
    properties.keySet().removeAll(TableProperties.RESERVED_PROPERTIES);
    return properties;
  }

  private static String refusal(String key, String value) {
    if (key.equals(TableProperties.GC_ENABLED) && !value.equals("false")) {
      return "stock tools would then delete the source's files through the copy. Leave it out;"
          + " detach_snapshot_table turns it on once the copy has its own files";
    }
    if (key.startsWith(StoredRecord.PREFIX)) {
      return "calve.* holds Calve's own records. Leave it out";
    }
    if (key.equals("retention.delete-external-files") && !value.equals("false")) {
      return "a copy's external files are its source's. Leave it out";
    }
    if (key.equals(TableProperties.ENCRYPTION_TABLE_KEY)) {
      return "the files that a copy shares are not encrypted. Leave it out";
    }
    if (key.equals("location")) {
      return "it is not a property. Pass the argument location";
    }
    return TableProperties.RESERVED_PROPERTIES.contains(key)
            && !key.equals(TableProperties.FORMAT_VERSION)
        ? "Iceberg reserves it. Leave it out"
        : "";
  }
}
