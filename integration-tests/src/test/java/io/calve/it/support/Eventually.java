package io.calve.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.Callable;

/** Waits for another thread or process. The limit only keeps a broken build from hanging. */
public final class Eventually {
  private Eventually() {}

  public static void holds(Callable<Boolean> condition) {
    Instant limit = Instant.now().plus(Duration.ofMinutes(3));
    try {
      while (!condition.call()) {
        assertThat(Instant.now()).as("the wait for a condition").isBefore(limit);
        Thread.sleep(20);
      }
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }
}
