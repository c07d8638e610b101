package io.calve.retention;

import io.calve.retention.History.Commit;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.SnapshotSummary;

/** The rules by which a policy keeps snapshots. */
public final class Retention {
  private static final String MAIN = SnapshotRef.MAIN_BRANCH;

  private final History history;
  private final RetentionPolicy policy;
  private final Instant now;
  private final Map<Long, Set<Reason>> reasons = new HashMap<>();
  private final Map<String, List<Commit>> branches = new TreeMap<>();
  private final Map<Long, Duration> windows = new HashMap<>();
  private final List<String> notes = new ArrayList<>();

  private Retention(History history, RetentionPolicy policy, Instant now) {
    this.history = history;
    this.policy = policy;
    this.now = now;
  }

  /** Decides which snapshots and refs a policy keeps. Touches no storage and reads no clock. */
  public static Decision decide(History history, RetentionPolicy policy, Instant now) {
    Function<Set<String>, Decision> sparing =
        refs -> new Retention(history, policy, now).decide(refs);
    Decision decision = sparing.apply(Set.of());
    // A mark is stored to the millisecond.
    return policy.recoveryWindow().isZero()
        ? decision
        : new RecoveryWindow(history, policy.recoveryWindow(), now.truncatedTo(ChronoUnit.MILLIS))
            .delay(decision, sparing);
  }

  private Decision decide(Set<String> sparedRefs) {
    RefChanges refs = RefChanges.of(history, policy, now);
    refs.removed().keySet().removeAll(sparedRefs);
    notes.addAll(refs.notes());
    policy.hold().ifPresent(hold -> keep(history.all(), Reason.held(hold)));
    refs.result()
        .forEach(
            (name, ref) -> {
              if (ref.isBranch()) {
                keepBranch(name, ref);
              } else {
                keep(ref.snapshotId(), tagReason(name));
              }
            });
    keepYoungOnNoBranch();
    branches.forEach(this::keepForWriters);
    keepStaged();
    history.readers().forEach(this::keepForReader);

    Map<Long, List<Reason>> kept = new LinkedHashMap<>();
    Map<Long, List<Reason>> expired = new LinkedHashMap<>();
    for (long id : history.commits().keySet()) {
      Set<Reason> found = reasons.get(id);
      if (found != null) {
        kept.put(id, List.copyOf(found));
      } else {
        Reason old = Reason.tooOld(windows.getOrDefault(id, policy.maxAge()));
        expired.put(id, new ArrayList<>(List.of(old)));
      }
    }
    history.refs().forEach((name, ref) -> explainRemoval(name, ref, refs, expired));
    return new Decision(kept, expired, refs.added(), refs.removed(), Marks.NONE, notes);
  }

  private static void explainRemoval(
      String name, SnapshotRef ref, RefChanges refs, Map<Long, List<Reason>> expired) {
    String why = refs.removed().get(name);
    List<Reason> found = expired.get(ref.snapshotId());
    if (why != null && found != null) {
      found.add(Reason.refEnded((ref.isTag() ? "tag " : "branch ") + name, why));
    }
  }

  private Reason tagReason(String tag) {
    String copy = history.pins().get(tag);
    if (copy != null) {
      return Reason.pinned(tag, copy);
    }
    for (Period period : Period.values()) {
      if (period.numberOfTag(tag).isPresent()) {
        return Reason.periodEnd(period.key(), tag);
      }
    }
    return Reason.tagged(tag);
  }

  private void keepBranch(String name, SnapshotRef ref) {
    List<Commit> chain = history.ancestry(ref.snapshotId());
    branches.put(name, chain);
    RetentionPolicy.Window window = policy.window(name, ref);
    notes.addAll(window.notes());
    chain.forEach(commit -> windows.putIfAbsent(commit.id(), window.maxAge()));

    keep(ref.snapshotId(), Reason.head(name));
    List<Commit> states = name.equals(MAIN) ? history.statesOfMain(chain) : chain;
    keep(
        states.subList(0, Math.min(window.minSnapshots(), states.size())),
        Reason.newest(name, window.minSnapshots()));

    // Counted from the old end, so that a writer with a slow clock cannot break the chain.
    Instant cutoff = cutoff(window.maxAge());
    int recent = chain.size();
    while (recent > 0 && !chain.get(recent - 1).at().isAfter(cutoff)) {
      recent--;
    }
    keep(chain.subList(0, recent), Reason.recent(name, window.maxAge()));
    boolean cutoffKnown = name.equals(MAIN) && keepLogSince(cutoff, window.maxAge());
    if (!cutoffKnown && recent < chain.size()) {
      keep(chain.get(recent).id(), Reason.atCutoff(name, window.maxAge()));
    }
  }

  /** Time travel follows the log, which after a rollback is not the ancestry. */
  private boolean keepLogSince(Instant cutoff, Duration maxAge) {
    int atCutoff = history.logIndexAt(cutoff);
    if (atCutoff >= 0) {
      keep(history.log().get(atCutoff).snapshotId(), Reason.atCutoff(MAIN, maxAge));
    }
    Reason recent = Reason.recent(MAIN, maxAge);
    for (History.LogEntry entry : history.log().subList(atCutoff + 1, history.log().size())) {
      keep(entry.snapshotId(), recent);
    }
    return atCutoff >= 0;
  }

  private void keepYoungOnNoBranch() {
    Instant cutoff = cutoff(policy.maxAge());
    for (Commit commit : history.all()) {
      if (!windows.containsKey(commit.id()) && commit.at().isAfter(cutoff)) {
        keep(commit.id(), Reason.young(policy.maxAge()));
      }
    }
  }

  private void keepForWriters(String branch, List<Commit> chain) {
    Instant cutoff = cutoff(policy.writerGrace());
    Set<String> seen = new HashSet<>();
    for (int index = 0; index < chain.size(); index++) {
      Commit commit = chain.get(index);
      if (commit.at().isAfter(cutoff)) {
        for (String writer : StreamingWriters.of(commit.summary())) {
          if (seen.add(writer)) {
            keep(chain.subList(0, index + 1), Reason.writer(writer, branch));
          }
        }
      }
    }
  }

  private void keepStaged() {
    List<Commit> main = branches.getOrDefault(MAIN, List.of());
    // By snapshot, because several staged writes can share one id and only one is picked.
    Set<String> published = new HashSet<>();
    Set<String> publishedWapIds = new HashSet<>();
    for (Commit commit : main) {
      published.add(Long.toString(commit.id()));
      String source = commit.summary().get(SnapshotSummary.SOURCE_SNAPSHOT_ID_PROP);
      if (source != null) {
        published.add(source);
      } else {
        publishedWapIds.add(
            commit.summary().getOrDefault(SnapshotSummary.PUBLISHED_WAP_ID_PROP, ""));
      }
    }
    Instant cutoff = cutoff(policy.stagedMaxAge());
    for (Commit commit : history.all()) {
      String wapId = commit.summary().getOrDefault(SnapshotSummary.STAGED_WAP_ID_PROP, "");
      boolean done =
          published.contains(Long.toString(commit.id())) || publishedWapIds.contains(wapId);
      if (wapId.isEmpty() || done || !commit.at().isAfter(cutoff)) {
        continue;
      }
      keep(commit.id(), Reason.staged(wapId, true));
      // Publishing an overwrite checks every commit since its parent for a conflict.
      if (Boolean.parseBoolean(commit.summary().get(SnapshotSummary.REPLACE_PARTITIONS_PROP))) {
        Long parent = commit.parentId();
        keep(parent == null ? main : backTo(main, parent), Reason.staged(wapId, false));
      }
    }
  }

  private void keepForReader(History.Reader reader) {
    Reason reason = Reason.unread(reader.checkpoint());
    List<Commit> main = branches.getOrDefault(MAIN, List.of());
    if (reader.snapshotId().isEmpty()) {
      keep(main, reason);
      return;
    }
    long position = reader.snapshotId().getAsLong();
    keep(position, reason);
    List<Commit> unread = backTo(main, position);
    keep(unread, reason);
    if (unread.isEmpty()) {
      branches.values().forEach(chain -> keep(backTo(chain, position), reason));
    }
  }

  /** The chain from its head to a snapshot, inclusive. Empty if the snapshot is not on it. */
  private static List<Commit> backTo(List<Commit> chain, long id) {
    return chain.subList(0, ListUtils.indexOf(chain, commit -> commit.id() == id) + 1);
  }

  private Instant cutoff(Duration age) {
    boolean beforeTime = age.getSeconds() >= now.getEpochSecond() - Instant.MIN.getEpochSecond();
    return beforeTime ? Instant.MIN : now.minus(age);
  }

  private void keep(Iterable<Commit> commits, Reason reason) {
    commits.forEach(commit -> keep(commit.id(), reason));
  }

  private void keep(long id, Reason reason) {
    reasons.computeIfAbsent(id, unused -> new LinkedHashSet<>()).add(reason);
  }

  /**
   * What a policy does to a table.
   *
   * @param kept every reason to keep each snapshot that stays
   * @param expired why each of the others goes
   * @param newTags the period tags to create
   * @param removedRefs why each ref that has come to its end is removed
   * @param marks all that a recovery window has marked by now, the snapshots that go included
   */
  public record Decision(
      Map<Long, List<Reason>> kept,
      Map<Long, List<Reason>> expired,
      Map<String, SnapshotRef> newTags,
      Map<String, String> removedRefs,
      Marks marks,
      List<String> notes) {
    /** Whether it changes the table's snapshots or refs. */
    public boolean changesTable() {
      return !expired.isEmpty() || !newTags.isEmpty() || !removedRefs.isEmpty();
    }
  }
}
