package io.calve.it.benchmark;

import io.calve.it.support.MeteredFileSystem.Request;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/**
 * Runs contenders in turn, checks that their results agree, and prints medians beside the first.
 */
final class Race {
  private static final int ROUNDS = Integer.getInteger("calve.rounds", 5);

  /** A contender that has run this long is warm, however few turns that took. */
  private static final long WARM_UP_NANOS = 6_000_000_000L;

  /** A contender that has been timed for this long sits out the remaining rounds. */
  private static final long ENOUGH_NANOS = 12_000_000_000L;

  private static final int MOST_WARM_UPS = 20;

  /** Races and contenders whose names hold this pattern are left out. */
  private static final Pattern WITHOUT =
      Pattern.compile(StringUtils.defaultIfEmpty(System.getProperty("calve.without"), "^$"));

  private record Contender(Runnable timed, Supplier<Object> result, List<Long> nanos) {}

  private final String title;
  private final Storage storage;
  private final Runnable reset;
  private final Map<String, Contender> contenders = new LinkedHashMap<>();
  private final Map<String, List<Request>> requests = new LinkedHashMap<>();
  private final Set<String> warm = new HashSet<>();
  private Object agreed;

  /** {@code reset} runs, untimed, before every turn. */
  Race(String title, Storage storage, Runnable reset) {
    this.title = title;
    this.storage = storage;
    this.reset = reset;
  }

  /** Adds a contender whose result, read afterwards, must equal that of the others. */
  Race with(String name, Runnable timed, Supplier<Object> result) {
    if (!WITHOUT.matcher(name).find()) {
      contenders.put(name, new Contender(timed, result, new ArrayList<>()));
    }
    return this;
  }

  /** Adds one that repeats its work so often that a turn warms itself. */
  Race withWarm(String name, Runnable timed, Supplier<Object> result) {
    warm.add(name);
    return with(name, timed, result);
  }

  /** Adds one that does other work, for comparison only. */
  Race beside(String name, Runnable timed) {
    return with(name, timed, null);
  }

  static boolean isLeftOut(String title) {
    return WITHOUT.matcher(title).find();
  }

  void run() {
    if (isLeftOut(title)) {
      return;
    }
    contenders.keySet().stream().filter(name -> !warm.contains(name)).forEach(this::warmUp);
    for (int round = 0; round < ROUNDS; round++) {
      contenders.forEach(
          (name, contender) -> {
            if (contender.nanos().stream().mapToLong(Long::longValue).sum() < ENOUGH_NANOS) {
              contender.nanos().add(turn(name, storage.latencyMillis(), Runnable::run));
            }
          });
    }
    System.out.printf(Locale.ROOT, "%n%s (%s)%n", title, storage.label());
    double first = median(contenders.values().iterator().next().nanos());
    contenders.forEach(
        (name, contender) ->
            System.out.printf(
                Locale.ROOT,
                "  %-40s %9.3f s %8.2fx %2d turns%s%n",
                name,
                median(contender.nanos()) / 1e9,
                median(contender.nanos()) / first,
                contender.nanos().size(),
                storage == Storage.LOCAL ? "" : describe(requests.get(name))));
    if (Profile.isWanted()) {
      profile(contenders.keySet().iterator().next());
    }
  }

  static double median(List<Long> values) {
    List<Long> sorted = values.stream().sorted().toList();
    return (sorted.get(sorted.size() / 2) + sorted.get((sorted.size() - 1) / 2)) / 2.0;
  }

  static long nanos(Runnable action) {
    long start = System.nanoTime();
    action.run();
    return System.nanoTime() - start;
  }

  private static String describe(List<Request> requests) {
    int rounds = requests.stream().mapToInt(Request::round).max().orElse(0);
    return String.format(Locale.ROOT, " %,8d requests", requests.size())
        + (rounds == 0 ? "" : " in " + rounds + " rounds");
  }

  /** In turns of their own, so that sampling slows none of those that are timed. */
  private void profile(String name) {
    try (Profile profile = new Profile(title + " " + storage)) {
      long spent = 0;
      for (int turn = 0; turn < MOST_WARM_UPS && spent < WARM_UP_NANOS; turn++) {
        spent += turn(name, storage.latencyMillis(), profile::include);
      }
    }
    Profile.printRounds(requests.get(name));
  }

  private void warmUp(String name) {
    long spent = 0;
    for (int turn = 0; turn < MOST_WARM_UPS && spent < WARM_UP_NANOS; turn++) {
      spent += turn(name, 0, Runnable::run);
    }
  }

  private long turn(String name, int latencyMillis, Consumer<Runnable> around) {
    Contender contender = contenders.get(name);
    reset.run();
    long[] nanos = new long[1];
    Runnable timed = () -> nanos[0] = nanos(contender.timed());
    requests.put(name, storage.record(latencyMillis, () -> around.accept(timed)));
    if (contender.result() != null) {
      Object result = contender.result().get();
      if (agreed != null && !agreed.equals(result)) {
        throw new IllegalStateException(
            title + ": " + name + " gave " + result + ", not " + agreed);
      }
      agreed = result;
    }
    return nanos[0];
  }
}
