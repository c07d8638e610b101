package io.calve.it.safety;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Runs the many trials of one test to their end, and then reports all that failed. */
final class Trials {
  /** Whether to run every trial, and not only the share that CI has time for. */
  static final boolean FULL = Boolean.getBoolean("calve.safety.full");

  /** Runs only the tests whose name has this pattern. */
  private static final Pattern ONLY = Pattern.compile(System.getProperty("calve.safety.only", ""));

  private static final int SHOWN = 6;
  private static final int LONGEST_SHOWN = 2000;

  private final String name;
  private final long start = System.nanoTime();
  private final List<String> failures = new ArrayList<>();
  private final Map<String, Integer> tallies = new TreeMap<>();
  private Throwable first;
  private int count;

  Trials(String name) {
    this.name = name;
  }

  static boolean isChosen(String name) {
    return ONLY.matcher(name).find();
  }

  void run(String description, Runnable trial) {
    synchronized (this) {
      count++;
    }
    try {
      trial.run();
    } catch (AssertionError | Exception e) {
      fail(description, e);
    }
  }

  private synchronized void fail(String description, Throwable failure) {
    first = first == null ? failure : first;
    String text = description + ": " + failure.toString().replaceAll("\\s+", " ");
    failures.add(StringUtils.abbreviateMiddle(text, " ... ", LONGEST_SHOWN));
    // A long run shows each as it comes.
    System.out.println("safety: " + name + ": failed: " + failures.get(failures.size() - 1));
    Arrays.stream(ExceptionUtils.getRootCause(failure).getStackTrace())
        .filter(frame -> frame.getClassName().startsWith("io.calve."))
        .limit(SHOWN)
        .forEach(frame -> System.out.println("    at " + frame));
  }

  /** Counts something that is allowed, and worth knowing. */
  synchronized void tally(String what) {
    tallies.merge(what, 1, Integer::sum);
  }

  /** Guards against trials that pass because they never reach what they are about. */
  void assertSaw(String what) {
    if (!tallies.containsKey(what)) {
      throw new AssertionError(name + " never counted '" + what + "'");
    }
  }

  void assertAllPassed() {
    System.out.printf(
        "safety: %s: %d trials, %d failed, %d ms %s%n",
        name, count, failures.size(), (System.nanoTime() - start) / 1_000_000, tallies);
    if (count == 0) {
      throw new AssertionError(name + " ran no trial");
    } else if (first != null) {
      String shown = failures.stream().limit(SHOWN).collect(Collectors.joining("\n"));
      throw new AssertionError(
          "%s: %d of %d trials failed\n%s".formatted(name, failures.size(), count, shown), first);
    }
  }
}
