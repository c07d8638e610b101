package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

/** What every table should hold, in plain collections. It knows nothing of files or pins. */
final class Model {
  /** The ids of one snapshot, and the landed files that its ancestry registered. */
  record State(List<Long> ids, Set<String> landed) {
    static final State EMPTY = new State(List.of(), Set.of());

    State plus(Collection<Long> more, Collection<String> files) {
      Set<String> all = new HashSet<>(landed);
      all.addAll(files);
      return new State(Stream.concat(ids.stream(), more.stream()).sorted().toList(), all);
    }

    State minus(LongPredicate deleted) {
      return new State(ids.stream().filter(id -> !deleted.test(id)).toList(), landed);
    }
  }

  /** One table. */
  static final class Table {
    final SortedMap<String, State> refs = new TreeMap<>(Map.of("main", State.EMPTY));
    final Map<Long, State> snapshots = new HashMap<>();

    /** The landed files that it must not take again. */
    final Set<String> registered = new HashSet<>();

    /** Those that its source registered outside the copied ancestry. They are never offered. */
    final Set<String> doubtful = new HashSet<>();

    boolean isCopy;
    boolean isHeld;
    boolean isDue;

    /** Its folder holds the metadata file of a copy that never entered the catalog. */
    boolean hasStrayMetadata;

    State main() {
      return refs.get("main");
    }

    Table copy(State state) {
      Table copy = new Table();
      copy.isCopy = true;
      copy.refs.put("main", state);
      copy.registered.addAll(state.landed);
      copy.doubtful.addAll(registered);
      copy.doubtful.addAll(doubtful);
      copy.doubtful.removeAll(state.landed);
      return copy;
    }
  }

  final SortedMap<String, Table> tables = new TreeMap<>();

  /** Compares every ref and every retained snapshot, and learns the ids of new snapshots. */
  void check(Census census) {
    assertThat(census.tables().keySet()).as("the tables").isEqualTo(tables.keySet());
    tables.forEach((name, expected) -> check(name, expected, census.table(name)));
  }

  private static void check(String name, Table expected, Census.Table actual) {
    SortedMap<String, List<Long>> ids = new TreeMap<>();
    expected.refs.forEach((ref, state) -> ids.put(ref, state.ids));
    assertThat(actual.refs()).as("the rows of %s", name).isEqualTo(ids);
    assertThat(actual.isCopy()).as("whether %s is a copy", name).isEqualTo(expected.isCopy);
    expected.refs.forEach(
        (ref, state) -> {
          var head = actual.metadata().ref(ref);
          if (head != null) {
            expected.snapshots.putIfAbsent(head.snapshotId(), state);
          }
        });
    expected.snapshots.keySet().retainAll(actual.ids().keySet());
    Map<Long, List<Long>> history = new HashMap<>();
    expected.snapshots.forEach((id, state) -> history.put(id, state.ids));
    assertThat(actual.ids()).as("the snapshots of %s", name).isEqualTo(history);
  }
}
