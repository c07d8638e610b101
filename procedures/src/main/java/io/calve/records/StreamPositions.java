package io.calve.records;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.calve.retention.StreamingWriters;
import io.calve.storage.Snapshots;
import io.calve.text.StoredRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * How far each streaming writer had got in one state of a table. After a restart Spark, Flink and
 * Kafka Connect look for their last commit among the head's ancestors, so a snapshot that begins a
 * new ancestry must carry these.
 *
 * <p>A copy or a backup has no such writer. It only stores the positions, for the table that is
 * restored from it.
 *
 * @param summaries the keys of each writer's last commit, the newest first
 */
public record StreamPositions(List<Map<String, String>> summaries) {
  private static final String STORED = "calve.stream-positions";
  private static final List<String> ENGINES =
      List.of("spark.sql.streaming.", "flink.", "kafka.connect.");

  /** Those that the writers would find. */
  public static StreamPositions inForce(TableMetadata table, @Nullable Snapshot state) {
    return inForce(Snapshots.ancestry(table, state));
  }

  /** Those that a copy or a backup has stored. */
  public static StreamPositions stored(TableMetadata table, @Nullable Snapshot state) {
    return stored(Snapshots.ancestry(table, state));
  }

  /** Both kinds. */
  public static StreamPositions of(TableMetadata table, @Nullable Snapshot state) {
    return of(Snapshots.ancestry(table, state));
  }

  /**
   * Whether a ref is a branch that would lose some with these snapshots, so that it needs a new
   * head.
   */
  public static boolean areLost(TableMetadata table, SnapshotRef ref, Set<Long> removed) {
    List<Snapshot> ancestry =
        Snapshots.ancestry(table, ref.isBranch() ? table.snapshot(ref.snapshotId()) : null);
    List<Snapshot> left =
        ancestry.stream().takeWhile(each -> !removed.contains(each.snapshotId())).toList();
    return left.size() < ancestry.size() && !of(left).isSameAs(of(ancestry));
  }

  /** Those in one snapshot's summary. A record that is damaged or too new is a coded error. */
  public static StreamPositions storedIn(Snapshot snapshot) {
    String json = Snapshots.text(snapshot, STORED);
    List<StoredRecord> writers =
        json.isEmpty()
            ? List.of()
            : StoredRecord.parse(STORED + " of snapshot " + snapshot.snapshotId(), json, 1)
                .records("writers");
    return new StreamPositions(writers.stream().map(StoredRecord::textsByKey).toList());
  }

  /** The entry of a summary that stores them; none if there are none. */
  public Map<String, String> toSummary() {
    ObjectNode json = RecordKind.create();
    ArrayNode writers = json.putArray("writers");
    summaries.forEach(each -> each.forEach(writers.addObject()::put));
    return summaries.isEmpty() ? Map.of() : Map.of(STORED, json.toString());
  }

  /**
   * The fewest summaries that put them in force, the head's first. Two writers of one engine use
   * the same keys, and so need two snapshots.
   */
  public List<Map<String, String>> asAncestry() {
    List<Map<String, String>> ancestry = new ArrayList<>(List.of(new TreeMap<>()));
    for (Map<String, String> writer : summaries) {
      int at = ancestry.size();
      while (at > 0 && Collections.disjoint(ancestry.get(at - 1).keySet(), writer.keySet())) {
        at--;
      }
      if (at == ancestry.size()) {
        ancestry.add(new TreeMap<>());
      }
      ancestry.get(at).putAll(writer);
    }
    return ancestry;
  }

  public boolean isSameAs(StreamPositions other) {
    return Set.copyOf(summaries).equals(Set.copyOf(other.summaries));
  }

  private static StreamPositions inForce(List<Snapshot> ancestry) {
    return latest(ancestry.stream().map(Snapshots::summary));
  }

  // Each snapshot of a backup stands for itself: its source may have been rolled back.
  private static StreamPositions stored(List<Snapshot> ancestry) {
    return ancestry.stream()
        .filter(
            each ->
                Snapshots.summary(each).containsKey(STORED)
                    || Snapshots.summary(each).containsKey(BackupMark.SOURCE_SNAPSHOT_ID))
        .findFirst()
        .map(StreamPositions::storedIn)
        .orElseGet(() -> new StreamPositions(List.of()));
  }

  private static StreamPositions of(List<Snapshot> ancestry) {
    return latest(
        Stream.concat(inForce(ancestry).summaries.stream(), stored(ancestry).summaries.stream()));
  }

  private static StreamPositions latest(Stream<Map<String, String>> newestFirst) {
    Set<String> seen = new HashSet<>();
    List<Map<String, String>> latest = new ArrayList<>();
    newestFirst.forEach(
        summary -> {
          for (String engine : ENGINES) {
            Map<String, String> keys =
                new TreeMap<>(summary).subMap(engine, engine + Character.MAX_VALUE);
            if (seen.addAll(StreamingWriters.of(keys))) {
              latest.add(new TreeMap<>(keys));
            }
          }
        });
    return new StreamPositions(latest);
  }
}
