package io.calve.it.safety;

import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.calve.it.support.Sweep;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Runs each procedure that changes anything once for every step that it takes and every fault. */
@Sweep
class FaultAtEveryStepTest {
  @TestFactory
  Stream<DynamicTest> tablesReadAsBeforeOrAfterAndASecondRunFinishes() {
    return Stream.of(World.Kind.values())
        .flatMap(
            kind ->
                Scenario.all().stream()
                    .filter(
                        scenario ->
                            kind == World.Kind.REST
                                || !scenario.name().contains("without transactions"))
                    .map(
                        scenario -> dynamicTest(name(kind, scenario), () -> sweep(kind, scenario))))
        .filter(test -> Trials.isChosen(test.getDisplayName()));
  }

  private static String name(World.Kind kind, Scenario scenario) {
    return "faults, " + kind + ", " + scenario.name();
  }

  private static void sweep(World.Kind kind, Scenario scenario) {
    Trials trials = new Trials(name(kind, scenario));
    World world = World.fresh(kind);
    FaultSweep sweep = new FaultSweep(world, scenario, trials);
    try (Leaks leaks = new Leaks()) {
      for (int number = 0; number < sweep.steps().size(); number++) {
        Step step = sweep.steps().get(number);
        for (Fault fault : faults(kind, sweep.steps(), number)) {
          var director = Steps.at(number, fault);
          trials.run(
              "%s at step %d, %s".formatted(fault, number, step), () -> sweep.run(director, leaks));
        }
      }
    }
    Leaks.assertNoneStored(world);
    trials.assertAllPassed();
  }

  /** The quick mode leaves out faults that differ little from one that it runs. */
  private static List<Fault> faults(World.Kind kind, List<Step> steps, int number) {
    Step step = steps.get(number);
    List<Fault> faults = new ArrayList<>(List.of(Fault.BEFORE, Fault.AFTER, Fault.DEATH));
    if (step.kind() == Step.Kind.COMMIT) {
      faults.add(Fault.REPEAT);
    }
    if (Trials.FULL || step.kind() == Step.Kind.COMMIT || step.kind() == Step.Kind.RENAME) {
      return faults;
    } else if (kind == World.Kind.HADOOP && readsNewVersion(steps, number)) {
      return List.of(Fault.BEFORE);
    } else if (kind != World.Kind.JDBC
        && number != steps.stream().map(Step::kind).toList().indexOf(Step.Kind.DELETE)) {
      return List.of();
    }
    return step.changesSomething() ? List.of(Fault.BEFORE, Fault.DEATH) : List.of(Fault.BEFORE);
  }

  /** A Hadoop table that fails to read a version goes on giving the one before. */
  private static boolean readsNewVersion(List<Step> steps, int number) {
    Step step = steps.get(number);
    return step.kind() == Step.Kind.OPEN
        && step.target().endsWith(".metadata.json")
        && steps.indexOf(step) == number;
  }
}
