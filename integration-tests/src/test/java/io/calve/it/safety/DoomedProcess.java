package io.calve.it.safety;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/** Expires several tables at once, halts each at another point, and then waits to be killed. */
final class DoomedProcess {
  static final String READY = "halted";

  /** For each table, whether to halt before the last of the steps taken so far. */
  static final Map<String, Predicate<List<Step>>> HALTS =
      Map.of(
          "prod.writing_journal", steps -> isAtJournal(steps, Step.Kind.FINISH),
          "prod.before_commit", steps -> count(steps, Step.Kind.COMMIT) == 1,
          "prod.after_commit",
              steps -> count(steps.subList(0, steps.size() - 1), Step.Kind.COMMIT) == 1,
          "prod.amid_deletes", steps -> count(steps, Step.Kind.DELETE) == 3,
          "prod.removing_journal", steps -> isAtJournal(steps, Step.Kind.DELETE));

  private DoomedProcess() {}

  /** Takes the folder of the world. It ends by itself only if its parent does. */
  public static void main(String[] args) throws Exception {
    World world = new World(World.Kind.JDBC, Path.of(args[0]));
    CountDownLatch halted = new CountDownLatch(HALTS.size());
    Map<String, List<Step>> taken = new ConcurrentHashMap<>();
    Thread watchdog = new Thread(DoomedProcess::endWithParent);
    watchdog.start();
    Steps.directed(
        step -> {
          String table = Thread.currentThread().getName();
          List<Step> steps = taken.computeIfAbsent(table, name -> new ArrayList<>());
          if (HALTS.containsKey(table) && steps.add(step) && HALTS.get(table).test(steps)) {
            halted.countDown();
            while (true) {
              LockSupport.park();
            }
          }
          return Fault.NONE;
        },
        () -> {
          HALTS.keySet().forEach(table -> new Thread(() -> expire(world, table), table).start());
          try {
            halted.await();
            System.out.println(READY);
            watchdog.join();
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          }
          return world;
        });
  }

  private static void expire(World world, String table) {
    System.out.println(table + " was not halted: " + world.call(Scenario.expire(table)));
  }

  private static void endWithParent() {
    try {
      System.in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }

  private static boolean isAtJournal(List<Step> steps, Step.Kind kind) {
    Step last = steps.get(steps.size() - 1);
    return last.kind() == kind && last.target().endsWith(".journal");
  }

  private static long count(List<Step> steps, Step.Kind kind) {
    return steps.stream().filter(step -> step.kind() == kind).count();
  }
}
