package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Race.Rival;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The faults and rivals that publishing meets. These go file by file, on the driver, so that each
 * step can be reached; {@code PublishInterruptionTest} interrupts the Spark jobs.
 */
final class PublishTrials {
  private static final String PUBLISH = "publish_snapshot_table('test.c')";

  private static final String PUBLISH_ALL = "publish_snapshot_table('test.*')";

  private PublishTrials() {}

  static List<Scenario> scenarios() {
    Scenario append =
        new Scenario(
            "publish",
            PublishTrials::copyWithARow,
            PUBLISH,
            "prod.t=[1, 20] test.c=[1, 20]",
            Set.of());
    Scenario load =
        new Scenario(
            "publish a load",
            PublishTrials::copyWithALoad,
            PUBLISH,
            "prod.t=[1, 10, 11, 30] test.c=[1, 10, 11]",
            Set.of());
    List<Scenario> all = new ArrayList<>(Trials.FULL ? List.of(append, load) : List.of(append));
    for (boolean transactions : List.of(true, false)) {
      all.add(
          new Scenario(
              "publish a namespace" + (transactions ? "" : " without transactions"),
              world -> {
                twoCopies(world, transactions);
                if (transactions) {
                  Writer.create(world, "test.n", 2).append(22);
                }
              },
              PUBLISH_ALL,
              transactions
                  ? "prod.n=[22] prod.t=[1, 20] prod.u=[2, 21] test.n=[22] test.t=[1, 20] test.u=[2, 21]"
                  : "prod.t=[1, 20] prod.u=[2, 21] test.t=[1, 20] test.u=[2, 21]",
              Set.of()));
    }
    return all;
  }

  static List<Race> races() {
    Race twice = against("another publish", Rival.calve(PUBLISH));
    Race append = against("an append", Rival.engine("prod.t", writer -> writer.append(40)));
    List<Race> all = new ArrayList<>(Trials.FULL ? List.of(twice, append) : List.of(twice));
    for (boolean transactions : List.of(true, false)) {
      all.add(
          new Race(
              "publish a namespace against an append"
                  + (transactions ? "" : " without transactions"),
              world -> twoCopies(world, transactions),
              Rival.calve(PUBLISH_ALL),
              Rival.engine("prod.u", writer -> writer.append(40)),
              ending -> ending.left().assertSucceeded()));
    }
    return all;
  }

  private static Race against(String name, Rival rival) {
    return new Race(
        "publish against " + name,
        PublishTrials::copyWithARow,
        Rival.calve(PUBLISH),
        rival,
        ending -> {
          ending.left().assertSucceeded();
          assertThat(ending.after().rows().get("prod.t").get("main")).containsOnlyOnce(20L);
        });
  }

  private static void twoCopies(World world, boolean transactions) {
    Writer.create(world, "prod.t", 2).append(1);
    Writer other = Writer.create(world, "prod.u", 2).append(2);
    if (!transactions) {
      other.set(RestRoutes.NO_TRANSACTIONS, "true");
    }
    world.run("snapshot_table('prod.*', 'test.*')");
    new Writer(world, "test.t").append(20);
    new Writer(world, "test.u").append(21);
  }

  private static void copyWithARow(World world) {
    Writer.create(world, "prod.t", 2).append(1);
    world.run(Scenario.COPY);
    new Writer(world, "test.c").append(20);
  }

  private static void copyWithALoad(World world) {
    Scenario.source(world);
    world.run(Scenario.COPY);
    Landing.file(world, "b.parquet", 11);
    world.run("register_files('test.c', '${landing}')");
    new Writer(world, "prod.t").append(30);
  }
}
