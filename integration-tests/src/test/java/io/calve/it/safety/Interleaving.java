package io.calve.it.safety;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Runs two actors in a fixed order: the first up to one of its steps, the second up to one of its
 * own or to its end, then the rest of the first and the rest of the second. Only one runs at a
 * time. Steps on other threads than an actor's own are let through, as they come in no fixed order.
 */
final class Interleaving {
  /** The step number that an actor never reaches. */
  static final int END = Integer.MAX_VALUE;

  /** A step, and whether the first actor took it. */
  record Move(boolean byFirst, Step step) {}

  /** How both ended, and their steps in the order in which they happened. */
  record Result(Outcome first, Outcome second, List<Move> moves) {}

  private static final int PATIENCE_SECONDS = 60;

  private final List<Move> moves = Collections.synchronizedList(new ArrayList<>());
  private final Semaphore director = new Semaphore(0);

  private Interleaving() {}

  static Result run(Supplier<Outcome> first, int firstStop, Supplier<Outcome> second, int stop) {
    Interleaving play = new Interleaving();
    Actor one = play.new Actor(true, first, firstStop);
    Actor other = play.new Actor(false, second, stop);
    return Steps.directed(
        step -> Thread.currentThread() instanceof Actor actor ? actor.take(step) : Fault.NONE,
        () -> {
          List.of(one, other, one, other).forEach(Actor::proceed);
          return new Result(one.outcome, other.outcome, List.copyOf(play.moves));
        });
  }

  private static void await(Semaphore turn) {
    try {
      if (!turn.tryAcquire(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        throw new AssertionError("An actor hangs");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AssertionError(e);
    }
  }

  private final class Actor extends Thread {
    private final Semaphore turn = new Semaphore(0);
    private final boolean isFirst;
    private final Supplier<Outcome> action;
    private final int stop;
    private int taken;
    private volatile Outcome outcome;

    Actor(boolean isFirst, Supplier<Outcome> action, int stop) {
      this.isFirst = isFirst;
      this.action = action;
      this.stop = stop;
      setDaemon(true);
    }

    @Override
    public void run() {
      try {
        outcome = action.get();
      } catch (AssertionError e) {
        outcome = new Outcome(List.of(), e);
      } finally {
        director.release();
      }
    }

    /** Lets the actor run until it stops or ends. */
    void proceed() {
      if (outcome != null) {
        return;
      } else if (getState() == State.NEW) {
        start();
      } else {
        turn.release();
      }
      await(director);
    }

    Fault take(Step step) {
      if (taken++ == stop) {
        director.release();
        await(turn);
      }
      moves.add(new Move(isFirst, step));
      return Fault.NONE;
    }
  }
}
