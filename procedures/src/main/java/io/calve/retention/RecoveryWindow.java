package io.calve.retention;

import io.calve.retention.Retention.Decision;
import io.calve.text.Durations;
import io.calve.text.Sizes;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Delays what a policy lets go. A snapshot or a ref is first marked, and goes once it has been
 * marked for the whole window. Whatever the policy wants again loses its mark, so that a later
 * window starts from the beginning.
 *
 * <p>Refs wait too, because a period's tag cannot be made again once the history around it is gone.
 */
record RecoveryWindow(History history, Duration window, Instant now) {
  /**
   * Holds back what has not waited long enough.
   *
   * @param policy the decision with no window
   * @param sparing gives the decision in which some of the refs that have ended stay
   */
  Decision delay(Decision policy, Function<Set<String>, Decision> sparing) {
    Map<Marks.Ref, Instant> refs = new HashMap<>();
    for (String name : policy.removedRefs().keySet()) {
      Marks.Ref ref =
          new Marks.Ref(name, Objects.requireNonNull(history.refs().get(name)).snapshotId());
      Instant since = history.marks().refs().getOrDefault(ref, now);
      if (!isOver(since)) {
        refs.put(ref, since);
      }
    }
    Set<String> waitingRefs =
        refs.keySet().stream().map(Marks.Ref::name).collect(Collectors.toSet());
    Decision withRefs = refs.isEmpty() ? policy : sparing.apply(waitingRefs);

    Map<Long, Instant> snapshots = new HashMap<>();
    Map<Long, List<Reason>> kept = new LinkedHashMap<>(policy.kept());
    Map<Long, List<Reason>> expired = new LinkedHashMap<>();
    List<Instant> waiting = new ArrayList<>(refs.values());
    policy
        .expired()
        .forEach(
            (id, why) -> {
              Instant marked = history.marks().snapshots().get(id);
              Instant since = marked == null ? now : marked;
              snapshots.put(id, since);
              if (!isOver(since)) {
                kept.put(id, List.of(Reason.marked(marked, since.plus(window), why)));
                waiting.add(since);
              } else if (withRefs.kept().containsKey(id)) {
                kept.put(id, withRefs.kept().get(id));
              } else {
                expired.put(
                    id,
                    Stream.concat(why.stream(), Stream.of(Reason.windowOver(since, window)))
                        .toList());
              }
            });

    List<String> notes = new ArrayList<>(policy.notes());
    if (!waiting.isEmpty()) {
      notes.add(note(waiting.size() - refs.size(), waitingRefs, Collections.min(waiting)));
    }
    return new Decision(
        kept, expired, policy.newTags(), withRefs.removedRefs(), new Marks(snapshots, refs), notes);
  }

  private boolean isOver(Instant since) {
    return !since.plus(window).isAfter(now);
  }

  private String note(int snapshots, Set<String> refs, Instant earliest) {
    return ("Marked, and kept by the recovery-window of %s: %s%s. The first can go at %s. To keep"
            + " them, put the policy right before then.")
        .formatted(
            Durations.format(window),
            Sizes.count(snapshots, "snapshot"),
            refs.isEmpty()
                ? ""
                : " and " + Sizes.count(refs.size(), "ref") + ", such as " + Collections.min(refs),
            earliest.plus(window));
  }
}
