package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.calve.it.support.Lake;
import io.calve.it.support.Sweep;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Faults and rivals for verify_table and repair_table. They start from a table that cannot be read,
 * which {@link FaultSweep} and {@link Race} rule out.
 */
@Sweep
class RepairTrialsTest {
  private static final String VERIFY = "verify_table('prod.t', deep => true)";
  private static final String FROM_BACKUP = "repair_table('prod.t', backup => 'test.b')";
  private static final String DROP_LOST = "repair_table('prod.t', drop_lost => true)";

  /** A table, its damage, the call that mends it, and the ids that the table then has. */
  private record Mending(
      String name, Consumer<World> setUp, Consumer<World> damage, String call, List<Long> ids) {}

  private static final List<Mending> MENDINGS =
      List.of(
          new Mending(
              "put back",
              RepairTrialsTest::backedUp,
              world -> lose(world, 2),
              FROM_BACKUP,
              List.of(1L, 2L, 4L)),
          new Mending(
              "rebuild",
              RepairTrialsTest::backedUp,
              RepairTrialsTest::loseMetadata,
              FROM_BACKUP,
              List.of(1L, 2L, 4L)),
          new Mending(
              "give up",
              RepairTrialsTest::backedUp,
              world -> lose(world, 2),
              DROP_LOST,
              List.of(1L, 4L)),
          new Mending(
              "give up under a tag with a narrower partition",
              Scenario::widenedPartition,
              world -> lose(world, 2),
              DROP_LOST,
              List.of(1L, 3L, 4L)),
          new Mending(
              "give up a file of the history",
              world ->
                  Scenario.streamedInto(Writer.create(world, "prod.t", 3)).deletePartition("even"),
              RepairTrialsTest::loseRemovedFile,
              DROP_LOST,
              List.of(1L, 3L)));

  @TestFactory
  Stream<DynamicTest> aRepairEndsWholeWhateverFailsOrRunsBesideIt() {
    List<DynamicTest> tests = new ArrayList<>();
    tests.add(test("faults, JDBC, verify", RepairTrialsTest::sweepVerify));
    for (World.Kind kind : World.Kind.values()) {
      for (Mending mending : MENDINGS) {
        String name = kind + ", repair, " + mending.name();
        if (Trials.FULL || kind == World.Kind.JDBC) {
          tests.add(test("faults, " + name, trials -> sweep(kind, mending, trials)));
        }
        if (Trials.FULL ? kind != World.Kind.HADOOP : kind == World.Kind.REST) {
          tests.add(test("rivals, " + name, trials -> race(kind, mending, trials)));
        }
      }
    }
    tests.add(test("rivals, JDBC, verify against expiry", RepairTrialsTest::raceVerify));
    return tests.stream().filter(test -> Trials.isChosen(test.getDisplayName()));
  }

  private static DynamicTest test(String name, Consumer<Trials> body) {
    return dynamicTest(
        name,
        () -> {
          Trials trials = new Trials(name);
          body.accept(trials);
          trials.assertAllPassed();
        });
  }

  private static void sweepVerify(Trials trials) {
    World world = World.fresh(World.Kind.JDBC);
    backedUp(world);
    List<Step> steps = Steps.of(() -> world.run(VERIFY));
    assertThat(steps).noneMatch(Step::changesSomething);
    for (int number = 0; number < steps.size(); number++) {
      var director = Steps.at(number, Fault.BEFORE);
      trials.run(
          steps.get(number).toString(),
          () ->
              assertNoDamage(
                  Steps.directed(director, () -> world.call(VERIFY)).assertNoStrayException()));
    }
  }

  private static void raceVerify(Trials trials) {
    World world = World.fresh(World.Kind.JDBC);
    Scenario.history(world);
    World.Image start = world.save();
    List<Step> steps = Steps.of(() -> world.run(VERIFY));
    for (int stop = 1; stop < steps.size(); stop += Trials.FULL ? 1 : 3) {
      int at = stop;
      trials.run(
          steps.get(at).toString(),
          () -> {
            world.restore(start);
            Interleaving.Result result =
                Interleaving.run(
                    () -> world.call(VERIFY),
                    at,
                    () -> world.call(Scenario.EXPIRE),
                    Interleaving.END);
            result.second().assertSucceeded();
            assertNoDamage(result.first().assertSucceeded());
          });
    }
  }

  private static void sweep(World.Kind kind, Mending mending, Trials trials) {
    World world = World.fresh(kind);
    mending.setUp().accept(world);
    Census whole = Census.checked(world);
    mending.damage().accept(world);
    World.Image start = world.save();
    List<Step> steps = Steps.of(() -> world.run(mending.call()));
    for (int number = 0; number < steps.size(); number++) {
      Step step = steps.get(number);
      List<Fault> faults =
          step.changesSomething()
              ? List.of(Fault.BEFORE, Fault.AFTER, Fault.DEATH)
              : Trials.FULL || number % 5 == 0 ? List.of(Fault.BEFORE) : List.of();
      for (Fault fault : faults) {
        var director = Steps.at(number, fault);
        trials.run(
            "%s at step %d, %s".formatted(fault, number, step),
            () -> {
              world.restore(start);
              Outcome first = Steps.directed(director, () -> world.call(mending.call()));
              if (!(first.failure() instanceof Steps.Death)) {
                first.assertNoStrayException();
              }
              if (!first.succeeded()) {
                world.run(mending.call());
              }
              assertMended(world, whole, mending.ids(), Cause.MIRROR);
              // Iceberg's own commit deletes a Hadoop table's hint before it writes the next.
              assertThat(start.files().keySet())
                  .filteredOn(file -> !file.endsWith("version-hint.text"))
                  .isSubsetOf(world.disk().files());
            });
      }
    }
  }

  /** The rival is an append, or the same repair. */
  private static void race(World.Kind kind, Mending mending, Trials trials) {
    World world = World.fresh(kind);
    mending.setUp().accept(world);
    Census whole = Census.checked(world);
    mending.damage().accept(world);
    World.Image start = world.save();
    List<Step> steps = Steps.of(() -> world.run(mending.call()));
    for (int stop = 1; stop < steps.size(); stop++) {
      boolean turning =
          steps.get(stop).changesSomething() && !steps.get(stop - 1).changesSomething();
      for (boolean appends : Trials.FULL || turning ? List.of(true, false) : List.<Boolean>of()) {
        int at = stop;
        trials.run(
            (appends ? "an append" : "a repair") + " before " + steps.get(at),
            () -> {
              world.restore(start);
              Supplier<Outcome> rival =
                  () ->
                      appends
                          ? Race.Rival.engine("prod.t", writer -> writer.append(40))
                              .action()
                              .apply(world)
                          : world.call(mending.call());
              Interleaving.Result result =
                  Interleaving.run(() -> world.call(mending.call()), at, rival, Interleaving.END);
              result.first().assertSucceeded();
              List<Long> ids = new ArrayList<>(mending.ids());
              if (appends && result.second().succeeded()) {
                ids.add(40L);
              }
              assertMended(world, whole, ids, Cause.RIVALS);
            });
      }
    }
  }

  private static void backedUp(World world) {
    Writer.create(world, "prod.t", 2).stream(StreamingWriter.QUERY_A, 1, 1, 2, 3).stream(
            StreamingWriter.QUERY_B, 2, 4)
        .deleteByPosition(3);
    world.run("backup_table('prod.t', 'test.b')");
  }

  private static void loseRemovedFile(World world) {
    Census.Table table = Census.of(world).table("prod.t");
    Set<Path> removed = new HashSet<>(table.files());
    removed.removeAll(
        world.reader().read(table.metadata(), table.metadata().currentSnapshot()).files().keySet());
    removed.stream()
        .filter(file -> file.startsWith(table.folder().resolve("data")))
        .forEach(file -> file.toFile().delete());
  }

  private static void lose(World world, long id) {
    Lake.local(fileWith(world, id).task().file().location()).toFile().delete();
  }

  /** The manifest of a file that has deletes, and those deletes. */
  private static void loseMetadata(World world) {
    FileScanTask task = fileWith(world, 1).task();
    Lake.local(task.file().manifestLocation()).toFile().delete();
    Lake.local(task.deletes().get(0).location()).toFile().delete();
  }

  private static Reader.Slice fileWith(World world, long id) {
    return new Writer(world, "prod.t")
        .slices().stream()
            .filter(slice -> slice.idsByPosition().containsValue(id))
            .findAny()
            .orElseThrow();
  }

  private static void assertMended(World world, Census whole, List<Long> ids, Cause cause) {
    Census mended = Census.checked(world);
    assertThat(mended.table("prod.t").refs().get("main")).isEqualTo(ids);
    assertThat(mended.table("prod.t").positions("main"))
        .as("the writers' positions")
        .isEqualTo(whole.table("prod.t").positions("main"));
    OtherClients.check(world, whole, mended, cause);
  }

  private static void assertNoDamage(Outcome verified) {
    assertThat(verified.rows()).allMatch(row -> row.getAs("status").equals("ok"));
  }
}
