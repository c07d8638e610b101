package io.calve.retention;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Recognises the commits of streaming writers. After a restart each walks back from the branch's
 * head to its own last commit, and writes a batch twice if the chain breaks before that.
 */
public final class StreamingWriters {
  private static final String FLINK_JOB = "flink.job-id";
  private static final String FLINK_OPERATOR = "flink.operator-id";
  private static final String FLINK_CHECKPOINT = "flink.max-committed-checkpoint-id";
  private static final String SPARK_QUERY = "spark.sql.streaming.queryId";
  private static final List<String> KAFKA_OFFSETS =
      List.of("kafka.connect.offsets", "kafka.connect.control.offsets");

  private StreamingWriters() {}

  /** The writers that would take a snapshot with this summary for their own. */
  public static List<String> of(Map<String, String> summary) {
    List<String> writers = new ArrayList<>();
    if (summary.containsKey(FLINK_JOB) && summary.containsKey(FLINK_CHECKPOINT)) {
      String operator = summary.get(FLINK_OPERATOR);
      writers.add(
          "Flink job "
              + summary.get(FLINK_JOB)
              + (operator == null ? "" : " operator " + operator));
    }
    if (summary.containsKey(SPARK_QUERY)) {
      writers.add("Spark streaming query " + summary.get(SPARK_QUERY));
    }
    for (String key : summary.keySet()) {
      for (String prefix : KAFKA_OFFSETS) {
        if (key.startsWith(prefix)) {
          // The rest of the key names the control topic and the consumer group.
          String connector = key.substring(prefix.length()).replaceFirst("^\\.", " ");
          writers.add("Kafka Connect sink" + connector);
        }
      }
    }
    return writers;
  }
}
