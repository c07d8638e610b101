package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.calve.it.safety.Interleaving.Move;
import io.calve.it.safety.Race.Ending;
import io.calve.it.safety.Race.Rival;
import io.calve.it.support.Sweep;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** Interleaves two rivals in every way that {@link Schedule} gives. */
@Sweep
class RivalsTest {
  private static final String GAP = "fell into the known gap";

  @TestFactory
  Stream<DynamicTest> rivalsEndAsIfOneRanAfterTheOther() {
    return Stream.of(World.Kind.JDBC, World.Kind.REST)
        .flatMap(
            kind ->
                Races.all().stream()
                    .map(
                        race -> dynamicTest(name(kind, race), () -> new Contest(kind, race).run())))
        .filter(test -> Trials.isChosen(test.getDisplayName()));
  }

  private static String name(World.Kind kind, Race race) {
    return "rivals, " + kind + ", " + race.name();
  }

  /** The rows that the tables hold after the rivals that succeeded. */
  private record Serial(boolean left, boolean right, Object rows) {}

  private static final class Contest {
    private final World world;
    private final Race race;
    private final Trials trials;
    private final World.Image start;
    private final Census before;
    private final Set<Serial> allowed = new HashSet<>();

    Contest(World.Kind kind, Race race) {
      this.trials = new Trials(name(kind, race));
      this.world = World.fresh(kind);
      this.race = race;
      race.setUp().accept(world);
      this.start = world.save();
      this.before = Census.checked(world);
      allowed.add(new Serial(false, false, before.rows()));
    }

    void run() {
      List<Step> left = runInTurn(race.left(), race.right(), true);
      List<Step> right = runInTurn(race.right(), race.left(), false);
      for (Schedule schedule : Schedule.all(left, right)) {
        trials.run(schedule.describe(left, right), () -> judge(play(schedule)));
      }
      trials.assertAllPassed();
      if (race.gap() != null && world.kind() == World.Kind.REST) {
        trials.assertSaw(GAP);
      }
    }

    /** Learns what one rival leaves, and then both. It gives the steps of the first. */
    private List<Step> runInTurn(Rival first, Rival second, boolean leftFirst) {
      world.restore(start);
      Interleaving.Result alone =
          Interleaving.run(
              () -> first.action().apply(world),
              Interleaving.END,
              () -> Outcome.of(List::of),
              Interleaving.END);
      alone.first().assertSucceeded();
      allowed.add(new Serial(leftFirst, !leftFirst, Census.checked(world).rows()));
      if (second.action().apply(world).succeeded()) {
        allowed.add(new Serial(true, true, Census.checked(world).rows()));
      }
      return alone.moves().stream().map(Move::step).toList();
    }

    private Ending play(Schedule schedule) {
      world.restore(start);
      boolean leftFirst = schedule.leftFirst();
      Interleaving.Result result =
          Interleaving.run(
              () -> (leftFirst ? race.left() : race.right()).action().apply(world),
              schedule.firstStop(),
              () -> (leftFirst ? race.right() : race.left()).action().apply(world),
              schedule.secondStop());

      return new Ending(
          world,
          before,
          Census.of(world),
          leftFirst ? result.first() : result.second(),
          leftFirst ? result.second() : result.first(),
          rightCommittedInTime(result.moves(), leftFirst));
    }

    private static boolean rightCommittedInTime(List<Move> moves, boolean leftFirst) {
      boolean leftCommitted = false;
      for (Move move : moves) {
        boolean commits = move.step().kind() == Step.Kind.COMMIT;
        if (move.byFirst() != leftFirst && commits) {
          return true;
        } else if (move.byFirst() == leftFirst && leftCommitted) {
          return false;
        }
        leftCommitted |= commits;
      }
      return false;
    }

    private void judge(Ending ending) {
      if (race.left().isCalve()) {
        ending.left().assertNoStrayException();
      }
      if (race.right().isCalve()) {
        ending.right().assertNoStrayException();
      }
      assertThat(start.files().keySet())
          .as("the user's own files")
          .filteredOn(file -> file.startsWith(world.landing()))
          .allMatch(Files::exists);
      Census after = ending.after();
      Serial ended =
          new Serial(ending.left().succeeded(), ending.right().succeeded(), after.rows());
      boolean sound =
          allowed.contains(ended) && after.unreadable().isEmpty() && after.unprotected().isEmpty();
      if (!sound && race.gap() != null && world.kind() == World.Kind.REST) {
        trials.tally(GAP);
        race.gap().accept(ending);
        return;
      }
      after.assertReadable().assertProtected();
      assertThat(ended).as("after %s and %s", ending.left(), ending.right()).isIn(allowed);
      OtherClients.check(world, before, after, Cause.RIVALS);
      race.check().accept(ending);
    }
  }
}
