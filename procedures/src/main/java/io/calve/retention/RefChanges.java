package io.calve.retention;

import io.calve.storage.Snapshots;
import io.calve.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.apache.iceberg.SnapshotRef;

/** The period tags that a policy creates, and the refs that it removes. */
final class RefChanges {
  private final History history;
  private final RetentionPolicy policy;
  private final Instant now;
  private final Map<String, SnapshotRef> added = new TreeMap<>();
  private final Map<String, String> removed = new TreeMap<>();
  private final List<String> notes = new ArrayList<>();

  private RefChanges(History history, RetentionPolicy policy, Instant now) {
    this.history = history;
    this.policy = policy;
    this.now = now;
  }

  static RefChanges of(History history, RetentionPolicy policy, Instant now) {
    RefChanges changes = new RefChanges(history, policy, now);
    if (policy.hold().isEmpty()) {
      history.refs().forEach(changes::removeIfAged);
      for (Period period : Period.values()) {
        policy.keep(period).ifPresent(count -> changes.keepLast(period, count));
      }
    }
    return changes;
  }

  Map<String, SnapshotRef> added() {
    return added;
  }

  Map<String, String> removed() {
    return removed;
  }

  List<String> notes() {
    return notes;
  }

  /** The table's refs once the changes are made. */
  Map<String, SnapshotRef> result() {
    Map<String, SnapshotRef> refs = new TreeMap<>(history.refs());
    refs.keySet().removeAll(removed.keySet());
    refs.putAll(added);
    return refs;
  }

  private void removeIfAged(String name, SnapshotRef ref) {
    History.Commit commit = history.commits().get(ref.snapshotId());
    if (commit == null || name.equals(SnapshotRef.MAIN_BRANCH) || isPin(name)) {
      return;
    }
    policy
        .maxRefAge(ref)
        .filter(limit -> Duration.between(commit.at(), now).compareTo(limit) > 0)
        .ifPresent(
            limit -> removed.put(name, "it is past its retention of " + Durations.format(limit)));
  }

  private void keepLast(Period period, int count) {
    long current = period.numberAt(now, policy.zone());
    long oldest = current - count;
    history
        .refs()
        .forEach(
            (name, ref) -> {
              OptionalLong number = period.numberOfTag(name);
              if (number.isEmpty() || !ref.isTag() || isPin(name)) {
                return;
              }
              if (number.getAsLong() < oldest) {
                removed.put(
                    name, "it is older than " + period.key().key() + " " + count + " keeps");
              } else {
                removed.remove(name);
              }
            });
    for (long number = current - 1; number >= oldest; number--) {
      if (!history.refs().containsKey(period.tag(number)) && !tag(period, number)) {
        return;
      }
    }
  }

  /** Tags a period's closing state. False if that is not known, nor therefore any earlier one. */
  private boolean tag(Period period, long number) {
    Instant last = period.end(number, policy.zone()).minusNanos(1);
    int index = history.logIndexAt(last);
    if (index >= 0 && history.commits().containsKey(history.log().get(index).snapshotId())) {
      added.put(period.tag(number), Snapshots.lastingTag(history.log().get(index).snapshotId()));
      return true;
    }
    if (historyWasCut()) {
      notes.add(
          ("%s is not created, nor any missing tag before it: the table's history no longer tells"
                  + " its state at the end of that period.")
              .formatted(period.tag(number)));
    }
    return false;
  }

  private boolean historyWasCut() {
    if (history.log().isEmpty()) {
      return false;
    }
    History.Commit first = history.commits().get(history.log().get(0).snapshotId());
    return first == null || first.parentId() != null;
  }

  private boolean isPin(String name) {
    return history.pins().containsKey(name);
  }
}
