package io.calve.it.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * A Flink job that upserts into the table {@code t}, and the rows that the table must have.
 *
 * <p>Batch n has the keys from 10n. Some of them no later batch touches, so a lost commit shows. An
 * upsert that is committed twice would hide itself, so {@link #deleteOneOfTheLastBatch} removes a
 * row behind the job's back, which the second commit would bring back.
 */
final class UpsertJob {
  private final Flink flink;
  private final Lake lake;
  private final String sink;
  private final int formatVersion;
  private final Map<Long, String> committed = new TreeMap<>();
  private final Map<Long, String> pending = new HashMap<>();
  private final Map<Long, Map<Long, String>> states = new HashMap<>();
  private long batch;
  private boolean drafts = true;

  UpsertJob(Flink flink, Lake lake, String sink, int formatVersion) {
    this.flink = flink;
    this.lake = lake;
    this.sink = sink;
    this.formatVersion = formatVersion;
    lake.run(
        "CREATE TABLE ${ns}.t (id BIGINT NOT NULL, name STRING) USING iceberg PARTITIONED BY"
            + " (bucket(2, id)) TBLPROPERTIES ('format-version'='%d')".formatted(formatVersion));
    flink.run("start", lake.identifier("t").toString(), sink);
  }

  /** From now on. Once a snapshot has expired, by whatever engine, Flink cannot commit one. */
  void writeNoDeletionVectors() {
    drafts = formatVersion < 3;
  }

  /** Writes a batch and commits it. Gives the retained checkpoint. */
  String commit() {
    write();
    String checkpoint = flink.run("checkpoint");
    settle();
    return checkpoint;
  }

  /** Writes a batch into a savepoint. Flink commits it only when a job resumes from there. */
  String savepoint() {
    write();
    return flink.run("savepoint");
  }

  void stop() {
    flink.run("stop");
  }

  void resume(String from) {
    flink.run("resume", lake.identifier("t").toString(), sink, from);
    settle();
  }

  /** With Spark, whose snapshot also hides the job's last commit from the head. */
  void deleteOneOfTheLastBatch() {
    long id = batch * 10 + 3;
    lake.run("DELETE FROM ${ns}.t WHERE id = " + id);
    committed.remove(id);
    remember();
  }

  /** Expects a row in no state, past or present. */
  void forget(long id) {
    committed.remove(id);
    states.values().forEach(state -> state.remove(id));
  }

  /** Asserts that the table has exactly what was committed. */
  void check() {
    check("t", committed);
  }

  /** Asserts that a table has the rows that {@code t} had in a snapshot. */
  void check(String table, long snapshotId) {
    check(table, states.get(snapshotId));
  }

  private void check(String table, Map<Long, String> expected) {
    lake.refresh(table);
    String query = "SELECT * FROM ${ns}." + table;
    assertThat(lake.rows(query)).as(table).isEqualTo(texts(expected, row -> true));
    assertThat(lake.rows(query + " WHERE id IN (12, 20, 23, 24, 34) OR name = 'changed'"))
        .as(table + " with a filter")
        .isEqualTo(texts(expected, row -> row.matches("(12|20|23|24|34)\\|.*|.*\\|changed")));
  }

  /**
   * Inserts five rows, and changes one and deletes one of the batch before. The first row comes as
   * a draft too, which Flink deletes by its position.
   */
  private void write() {
    long first = ++batch * 10;
    Map<Long, String> rows = new TreeMap<>(Map.of(first - 9, "changed", first - 8, ""));
    for (long id = first; id < first + 5; id++) {
      rows.put(id, "name" + id);
    }
    StringBuilder command = new StringBuilder(drafts ? "write " + first + "=draft" : "write");
    rows.forEach((id, name) -> command.append(" " + id + "=" + name));
    flink.run(command.toString());
    pending.putAll(rows);
  }

  private void settle() {
    committed.putAll(pending);
    committed.values().removeIf(String::isEmpty);
    pending.clear();
    lake.refresh("t");
    remember();
  }

  private void remember() {
    states.put(lake.table("t").currentSnapshot().snapshotId(), new TreeMap<>(committed));
  }

  private static List<String> texts(Map<Long, String> rows, Predicate<String> which) {
    return rows.entrySet().stream()
        .map(row -> row.getKey() + "|" + row.getValue())
        .filter(which)
        .sorted()
        .toList();
  }
}
