package io.calve.it.safety;

import io.calve.it.support.Sweep;
import io.calve.work.Threads;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Seeded random sequences of procedures, writes and stock maintenance. {@code calve.safety.steps}
 * gives their total length, and {@code calve.safety.seed} the seed of the first.
 */
@Sweep
class ModelTest {
  private static final int EPISODE_STEPS = 125;

  @Test
  void tablesHoldWhatThePlainModelHoldsAfterEveryStep() {
    int steps = Integer.getInteger("calve.safety.steps", 6 * EPISODE_STEPS);
    long first = Long.getLong("calve.safety.seed", 0);
    Trials trials = new Trials("model");
    List<World.Kind> kinds = List.of(World.Kind.values());
    // The worlds run side by side, because Iceberg's commits spend much of their time asleep.
    Threads.DEFAULT.forEach(
        kinds,
        kind -> {
          for (long seed = first; (seed - first) * EPISODE_STEPS < steps; seed++) {
            if (Math.floorMod(seed, kinds.size()) == kind.ordinal()) {
              Episode episode = new Episode(World.fresh(kind), seed, trials);
              trials.run("seed " + seed + " on " + kind, () -> episode.run(EPISODE_STEPS));
            }
          }
        });
    trials.assertAllPassed();
  }
}
