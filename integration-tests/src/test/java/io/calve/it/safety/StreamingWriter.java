package io.calve.it.safety;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.SnapshotUtil;

/**
 * A writer that stores its position in each snapshot that it commits. After a restart it takes the
 * newest one among the head's ancestors: if that is too late it skips a batch, and if there is none
 * it writes one twice.
 */
enum StreamingWriter {
  QUERY_A("spark.sql.streaming.epochId", Map.of("spark.sql.streaming.queryId", "a")),
  QUERY_B("spark.sql.streaming.epochId", Map.of("spark.sql.streaming.queryId", "b")),
  FLINK(
      "flink.max-committed-checkpoint-id",
      Map.of("flink.job-id", "job", "flink.operator-id", "sink")),
  KAFKA("kafka.connect.offsets.control-iceberg.connect-sink", Map.of());

  private final String positionKey;
  private final Map<String, String> identity;

  StreamingWriter(String positionKey, Map<String, String> identity) {
    this.positionKey = positionKey;
    this.identity = identity;
  }

  /** The position that each writer finds from this snapshot. None if the snapshot is null. */
  static Map<StreamingWriter, String> positions(TableMetadata table, Snapshot head) {
    Map<StreamingWriter, String> found = new EnumMap<>(StreamingWriter.class);
    if (head != null) {
      for (Snapshot ancestor : SnapshotUtil.ancestorsOf(head.snapshotId(), table::snapshot)) {
        Map<String, String> summary = ancestor.summary();
        for (StreamingWriter writer : values()) {
          if (summary.containsKey(writer.positionKey)
              && summary.entrySet().containsAll(writer.identity.entrySet())) {
            found.putIfAbsent(writer, summary.get(writer.positionKey));
          }
        }
      }
    }
    return found;
  }

  /** A position as this writer stores it. Kafka Connect has an offset for each partition. */
  String position(long batch) {
    return this == KAFKA ? "{\"0\":" + batch + "}" : Long.toString(batch);
  }

  Map<String, String> summary(long batch) {
    Map<String, String> summary = new HashMap<>(identity);
    summary.put(positionKey, position(batch));
    return summary;
  }
}
