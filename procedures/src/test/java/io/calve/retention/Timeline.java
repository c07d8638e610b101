package io.calve.retention;

import io.calve.retention.Retention.Decision;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.SnapshotRef;

/** Builds a history whose snapshots are numbered from 1, and decides on it. */
final class Timeline {
  final Map<String, String> properties = new HashMap<>();
  final Map<String, String> pins = new HashMap<>();
  final Map<String, SnapshotRef> refs = new TreeMap<>();
  final List<History.Reader> readers = new ArrayList<>();
  final List<History.LogEntry> log = new ArrayList<>();
  private final Map<Long, History.Commit> commits = new LinkedHashMap<>();
  private Marks marks = Marks.NONE;
  private Instant now = Instant.parse("2026-12-25T10:00:00Z");

  static Map<String, String> map(String... pairs) {
    Map<String, String> map = new HashMap<>();
    for (int index = 0; index < pairs.length; index += 2) {
      map.put(pairs[index], pairs[index + 1]);
    }
    return map;
  }

  Timeline now(String instant) {
    now = Instant.parse(instant);
    return this;
  }

  /** Commits to main, each at an instant or so many days ago, such as {@code 7d}. */
  Timeline commits(String... times) {
    for (String time : times) {
      commit("main", time);
    }
    return this;
  }

  /** A branch starts from main. A null branch stages the snapshot. */
  Timeline commit(String branch, String time, String... summary) {
    SnapshotRef parent = refs.getOrDefault(branch == null ? "main" : branch, refs.get("main"));
    long id = commits.size() + 1;
    commits.put(
        id,
        new History.Commit(
            id, parent == null ? null : parent.snapshotId(), at(time), map(summary)));
    return branch == null ? this : move(branch, id, time);
  }

  Timeline move(String branch, long id, String time) {
    refs.put(branch, SnapshotRef.branchBuilder(id).build());
    if (branch.equals("main")) {
      log.add(new History.LogEntry(at(time), id));
    }
    return this;
  }

  Timeline tag(String name, long id) {
    refs.put(name, SnapshotRef.tagBuilder(id).build());
    return this;
  }

  Decision decide(String... call) {
    return decide(false, call);
  }

  Decision decide(boolean force, String... call) {
    RetentionPolicy policy =
        RetentionPolicy.resolve(
            map(call), List.of(RetentionPolicy.Scope.table("t", properties)), force, false);
    return Retention.decide(new History(commits, refs, log, pins, readers, marks), policy, now);
  }

  /** Decides, and carries the decision out as an expiry would. */
  Decision run(String... call) {
    Decision decision = decide(call);
    commits.keySet().removeAll(decision.expired().keySet());
    refs.keySet().removeAll(decision.removedRefs().keySet());
    refs.putAll(decision.newTags());
    marks = decision.marks().without(decision.expired().keySet());
    return decision;
  }

  Timeline later(Duration time) {
    now = now.plus(time);
    return this;
  }

  private Instant at(String time) {
    return time.endsWith("d") ? now.minus(Duration.parse("P" + time)) : Instant.parse(time);
  }
}
