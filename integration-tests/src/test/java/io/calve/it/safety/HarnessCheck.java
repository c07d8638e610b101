package io.calve.it.safety;

import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;

/**
 * Runs the chosen fault and rival tests for {@code scripts/check-harness}, with a line for each.
 */
final class HarnessCheck {
  private HarnessCheck() {}

  public static void main(String[] args) {
    Stream.concat(
            new FaultAtEveryStepTest().tablesReadAsBeforeOrAfterAndASecondRunFinishes(),
            new RivalsTest().rivalsEndAsIfOneRanAfterTheOther())
        .forEach(test -> System.out.println(verdict(test)));
    System.exit(0);
  }

  /** Only a failed assertion counts as caught: a class that does not load proves nothing. */
  private static String verdict(DynamicTest test) {
    try {
      test.getExecutable().execute();
      return "passed: " + test.getDisplayName();
    } catch (AssertionError e) {
      return "caught: " + test.getDisplayName() + ": " + e.getMessage().replaceAll("\\s+", " ");
    } catch (Throwable e) {
      return "broken: " + test.getDisplayName() + ": " + e;
    }
  }
}
