package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Race.Rival;
import io.calve.it.support.ParquetFile;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.types.Types;

/** The faults and the rivals that copying, replacing, widening and unregistering are tried with. */
final class LoadTrials {
  private static final String COPY_IN =
      "register_files('prod.t', '${landing}', copy_files => true)";
  private static final String REPLACE =
      "register_files('prod.t', '${landing}', copy_files => true, on_changed => 'replace')";
  private static final String UNREGISTER = "unregister_files('prod.t', '${landing}/a.parquet')";

  private LoadTrials() {}

  /**
   * A correction takes every step of a copy and of a removal, so the quick mode tries only that.
   */
  static List<Scenario> scenarios() {
    return allScenarios().subList(0, Trials.FULL ? allScenarios().size() : 1);
  }

  static List<Race> races() {
    return allRaces().subList(0, Trials.FULL ? allRaces().size() : 1);
  }

  private static List<Scenario> allScenarios() {
    return List.of(
        new Scenario(
            "load a corrected copy",
            world -> corrected(world, 3),
            REPLACE,
            "prod.t=[1, 12]",
            Set.of()),
        new Scenario(
            "load copies and widen",
            LoadTrials::wider,
            "register_files('prod.t', '${landing}', copy_files => true, widen_columns => true)",
            "prod.t=[1, 10]",
            Set.of()),
        new Scenario(
            "load an unregistered file again",
            LoadTrials::undoneInPlace,
            Scenario.REGISTER,
            "prod.t=[1, 10]",
            Set.of()),
        new Scenario("load undone", world -> loaded(world, 1), UNREGISTER, "prod.t=[1]", Set.of()));
  }

  private static List<Race> allRaces() {
    Rival replace = Rival.calve(REPLACE);
    Rival unregister = Rival.calve(UNREGISTER);
    Rival compaction = Rival.engine("prod.t", Writer::compact);
    return List.of(
        new Race(
            "a load undone against compaction",
            world -> loaded(world, 2),
            unregister,
            compaction,
            LoadTrials::succeededOrMixed),
        new Race(
            "two loads of one correction",
            world -> corrected(world, 2),
            replace,
            replace,
            ending -> {
              ending.left().assertSucceeded();
              ending.right().assertSucceeded();
            }),
        new Race(
            "a load of a correction against compaction",
            world -> corrected(world, 2),
            replace,
            compaction,
            LoadTrials::succeededOrMixed),
        new Race(
            "a load undone against another load",
            world -> {
              loaded(world, 1);
              Landing.file(world, "b.parquet", 11);
            },
            unregister,
            Rival.calve("register_files('prod.t', '${landing}/b.parquet', copy_files => true)"),
            ending -> {
              ending.left().assertSucceeded();
              ending.right().assertSucceeded();
              ending.world().run(COPY_IN);
              assertThat(Census.checked(ending.world()).table("prod.t").refs().get("main"))
                  .containsExactly(1L, 10L, 11L);
            }));
  }

  private static void succeededOrMixed(Race.Ending ending) {
    ending.left().assertSucceededOr(Set.of("CALVE_ROWS_MIXED"));
  }

  private static void loaded(World world, int formatVersion) {
    Writer.create(world, "prod.t", formatVersion).append(1);
    Landing.file(world, "a.parquet", 10);
    world.run(COPY_IN);
  }

  private static void undoneInPlace(World world) {
    Writer.create(world, "prod.t", 2).append(1);
    Landing.file(world, "a.parquet", 10);
    world.run(Scenario.REGISTER, UNREGISTER);
  }

  private static void corrected(World world, int formatVersion) {
    loaded(world, formatVersion);
    Landing.file(world, "a.parquet", 12);
  }

  private static void wider(World world) {
    Writer.create(world, "prod.t", 2)
        .append(1)
        .table()
        .updateSchema()
        .addColumn("qty", Types.IntegerType.get())
        .commit();
    ParquetFile.of("optional int64 id; optional binary p (STRING); optional int64 qty;")
        .rows(
            world.landing().resolve("a.parquet"),
            ParquetFile.row(10L, Writer.partitionOf(10), 5_000_000_000L));
  }
}
