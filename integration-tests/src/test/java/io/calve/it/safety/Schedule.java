package io.calve.it.safety;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * One interleaving of two rivals. Each is held just before the step with its number.
 *
 * @param secondStop {@link Interleaving#END} if the second runs whole while the first is held
 */
record Schedule(boolean leftFirst, int firstStop, int secondStop) {
  /**
   * In full: either rival is held at each of its steps while the other runs whole, and both are
   * held at each pair of their turning points. The quick mode holds them only at turning points,
   * and both only at commits.
   */
  static List<Schedule> all(List<Step> left, List<Step> right) {
    List<Schedule> schedules = new ArrayList<>();
    add(schedules, true, left, right);
    add(schedules, false, right, left);
    return schedules;
  }

  String describe(List<Step> left, List<Step> right) {
    String first =
        "%s held at step %d, %s"
            .formatted(
                leftFirst ? "left" : "right", firstStop, (leftFirst ? left : right).get(firstStop));
    return secondStop == Interleaving.END
        ? first
        : "%s; the other at step %d, %s"
            .formatted(first, secondStop, (leftFirst ? right : left).get(secondStop));
  }

  private static void add(
      List<Schedule> schedules, boolean leftFirst, List<Step> first, List<Step> second) {
    for (int stop = 1; stop < first.size(); stop++) {
      if (Trials.FULL || isTurningPoint(first, stop)) {
        schedules.add(new Schedule(leftFirst, stop, Interleaving.END));
      }
    }
    for (int stop : pairStops(first)) {
      pairStops(second).forEach(other -> schedules.add(new Schedule(leftFirst, stop, other)));
    }
  }

  private static List<Integer> pairStops(List<Step> steps) {
    return IntStream.range(1, steps.size())
        .filter(stop -> Trials.FULL ? isTurningPoint(steps, stop) : isCommit(steps.get(stop)))
        .boxed()
        .toList();
  }

  /** Just before or after a commit, or before the first request of some kinds to storage. */
  private static boolean isTurningPoint(List<Step> steps, int stop) {
    Step step = steps.get(stop);
    List<Step> earlier = steps.subList(0, stop);
    return isCommit(step)
        || isCommit(steps.get(stop - 1))
        || (step.kind() == Step.Kind.DELETE
            && earlier.stream().noneMatch(other -> other.kind() == Step.Kind.DELETE))
        || (readsManifests(step) && earlier.stream().noneMatch(Schedule::readsManifests));
  }

  private static boolean isCommit(Step step) {
    return step.kind() == Step.Kind.COMMIT;
  }

  private static boolean readsManifests(Step step) {
    return step.kind() == Step.Kind.OPEN && step.target().endsWith(".avro");
  }
}
