package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Episode.Action;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The steps of an episode that copy a file in, correct it and unregister it. Whatever has happened
 * to the table since, such a call either takes every row of the file out or is refused.
 */
final class LoadActions {
  private static final int FAULTY_ONE_IN = 5;
  private static final int LONGEST_CALL_STEPS = 25;

  /**
   * A file that one table has loaded.
   *
   * @param ids those of all its versions
   * @param holders the data files that got the rows of the last
   */
  private record Load(String file, Set<Long> ids, Set<String> holders) {}

  private final Episode episode;
  private final World world;
  private final Map<Model.Table, List<Load>> loads = new IdentityHashMap<>();
  private int landed;

  LoadActions(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
  }

  List<Action> all() {
    return List.of(
        new Action("register_files, copying", 40, this::copyIn),
        new Action("register_files, replacing", 40, name -> change(name, true)),
        new Action("unregister_files", 50, name -> change(name, false)));
  }

  private boolean copyIn(String name) {
    String file = "copied" + landed++ + ".parquet";
    List<Long> ids = deliver(file);
    call(register(name, file)).assertSucceeded();
    remember(name, new Load(file, new HashSet<>(), Set.of()), ids);
    return true;
  }

  private boolean change(String name, boolean corrects) {
    Model.Table table = episode.model.tables.get(name);
    List<Load> known = loads.getOrDefault(table, List.of());
    if (known.isEmpty()) {
      return false;
    }
    Load load = known.remove(known.size() - 1 - episode.random.nextInt(Math.min(2, known.size())));
    Set<String> reasons = reasonsToRefuse(name, load);
    boolean isKeptByHold =
        table.isHeld && table.main().ids().stream().anyMatch(load.ids()::contains);
    List<Long> ids = corrects ? deliver(load.file()) : List.of();
    Outcome outcome =
        call(
            corrects
                ? register(name, load.file())
                : "unregister_files('%s', '${landing}/%s', branch => 'main')"
                    .formatted(name, load.file()));
    if (!outcome.assertSucceededOr(reasons).succeeded()) {
      episode.trials.tally(outcome.code());
      return true;
    }
    assertThat(isKeptByHold).as("whether it took rows out of a held table").isFalse();
    table.refs.put("main", table.main().minus(load.ids()::contains));
    if (corrects) {
      remember(name, load, ids);
    }
    return true;
  }

  /** Once a load's files are touched, expiry may have hidden what became of their rows. */
  private Set<String> reasonsToRefuse(String name, Load load) {
    Set<String> untouched = new HashSet<>();
    new Writer(world, name)
        .slices().stream()
            .filter(slice -> slice.task().deletes().isEmpty())
            .forEach(slice -> untouched.add(slice.location()));
    Set<String> reasons = new HashSet<>();
    if (!untouched.containsAll(load.holders())) {
      reasons.add("CALVE_ROWS_MIXED");
    }
    if (episode.model.tables.get(name).isHeld) {
      reasons.add("CALVE_TABLE_HELD");
    }
    return reasons;
  }

  private void remember(String name, Load load, List<Long> ids) {
    Model.Table table = episode.model.tables.get(name);
    table.refs.put("main", table.main().plus(ids, Set.of()));
    load.ids().addAll(ids);
    Set<String> holders =
        new Writer(world, name)
            .slices().stream()
                .filter(slice -> !Collections.disjoint(slice.idsByPosition().values(), ids))
                .map(Reader.Slice::location)
                .collect(Collectors.toSet());
    loads
        .computeIfAbsent(table, unused -> new ArrayList<>())
        .add(new Load(load.file(), load.ids(), holders));
  }

  /** Two ids, which now and then span both partitions, so that the file is rewritten. */
  private List<Long> deliver(String file) {
    List<Long> ids = List.of(episode.newId(), episode.newId());
    Landing.file(world, file, ids.get(0), ids.get(1));
    return ids;
  }

  private static String register(String name, String file) {
    return "register_files('%s', '${landing}/%s', on_incompatible => 'rewrite', copy_files => true, on_changed => 'replace')"
        .formatted(name, file);
  }

  private Outcome call(String call) {
    episode.note(call);
    if (episode.random.nextInt(FAULTY_ONE_IN) == 0) {
      int step = episode.random.nextInt(LONGEST_CALL_STEPS);
      Fault fault = episode.any(List.of(Fault.BEFORE, Fault.AFTER, Fault.DEATH));
      episode.note(fault + " at step " + step);
      Steps.directedHere(Steps.at(step, fault), () -> world.call(call));
      episode.askOtherClients(Census.checked(world));
    }
    return world.call(call);
  }
}
