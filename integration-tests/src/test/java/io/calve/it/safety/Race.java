package io.calve.it.safety;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Two rivals, and the state that they start from. Whatever their interleaving, the tables must end
 * as if those that succeeded had run one after the other.
 *
 * @param check what else must hold
 * @param gap a race that REST's protocol leaves open: it asserts that Calve detected it. Null if
 *     there is none.
 */
record Race(
    String name,
    Consumer<World> setUp,
    Rival left,
    Rival right,
    Consumer<Ending> check,
    Consumer<Ending> gap) {

  /** Calve, which may fail only with a code, or another engine. */
  record Rival(boolean isCalve, Function<World, Outcome> action) {
    static Rival calve(String call) {
      return calve(world -> call);
    }

    static Rival calve(Function<World, String> call) {
      return new Rival(true, world -> world.call(Steps.unseen(() -> call.apply(world))));
    }

    static Rival engine(String table, Consumer<Writer> write) {
      return new Rival(
          false,
          world ->
              Outcome.of(
                  () -> {
                    write.accept(new Writer(world, table));
                    return List.of();
                  }));
    }
  }

  /**
   * How one interleaving ended.
   *
   * @param rightCommittedInTime whether the right rival had committed when the left one took its
   *     first step after its own commit
   */
  record Ending(
      World world,
      Census before,
      Census after,
      Outcome left,
      Outcome right,
      boolean rightCommittedInTime) {}

  Race(String name, Consumer<World> setUp, Rival left, Rival right, Consumer<Ending> check) {
    this(name, setUp, left, right, check, null);
  }
}
