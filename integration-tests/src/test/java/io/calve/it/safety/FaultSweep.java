package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;

/** Runs one scenario with a fault, and judges what it leaves against a run with none. */
final class FaultSweep {
  private static final Pattern NAMED_FILES = Pattern.compile("\\*calve-([0-9a-f]{16})\\*");

  private final World world;
  private final Scenario scenario;
  private final Trials trials;
  private final World.Image start;
  private final String call;
  private final List<Step> steps;
  private final Census before;
  private final Census after;
  private final Set<Path> obsolete;

  FaultSweep(World world, Scenario scenario, Trials trials) {
    this.world = world;
    this.scenario = scenario;
    this.trials = trials;
    scenario.setUp().accept(world);
    start = world.save();
    world.restore(start);
    before = Census.checked(world);
    call =
        scenario.call().contains("${pin}")
            ? scenario.call().replace("${pin}", before.table("prod.t").pins().first())
            : scenario.call();
    steps = Steps.of(() -> world.run(call));
    after = Census.checked(world);
    assertThat(describe(after)).isEqualTo(scenario.rows());
    obsolete = new HashSet<>(start.files().keySet());
    obsolete.removeAll(world.disk().files());
    obsolete.removeIf(file -> Census.name(file).endsWith(".ledger"));
    assertThat(steps).as("the steps of %s", call).anyMatch(Step::changesSomething);
    assertThat(after.leftovers()).as("what a run with no fault leaves").isEmpty();
    OtherClients.check(world, before, after, Cause.of(call));
    assertLandingIsWhole();
  }

  List<Step> steps() {
    return steps;
  }

  /** One trial. It gives how the call with the fault ended. */
  Outcome run(Function<Step, Fault> faults, Leaks leaks) {
    world.restore(start);
    Outcome first = Steps.directed(faults, () -> world.call(call));
    leaks.assertNone(first);
    if (!(first.failure() instanceof Steps.Death)) {
      first.assertNoStrayException();
    }
    Census between = Census.checked(world);
    assertBeforeOrAfter(between, first);
    OtherClients.check(world, before, between, Cause.of(call));

    Outcome second = world.call(call).assertSucceededOr(scenario.refusalsOnceDone());
    leaks.assertNone(second);
    Census end = Census.checked(world);
    assertThat(end.rows()).as("the rows after a second run").isEqualTo(after.rows());
    assertThat(describe(end)).as("the positions after a second run").isEqualTo(scenario.rows());
    OtherClients.check(world, between, end, Cause.of(call));
    assertThat(obsolete.stream().filter(Files::exists)).as("files that had to go").isEmpty();
    assertLandingIsWhole();
    end = releaseStrandedPins(end);
    assertThat(shape(end)).as("the tables after a second run").isEqualTo(shape(after));
    removeFilesNamedIn(second.notes(), end);
    assertLeftoversCanBeRemoved(end);
    return first;
  }

  private void assertBeforeOrAfter(Census census, Outcome outcome) {
    var rows = census.rows();
    if (outcome.succeeded() && !Erasures.isIncomplete(outcome)) {
      trials.tally("succeeded");
      assertThat(rows).as("the rows after a call that succeeded").isEqualTo(after.rows());
    }
    if (steps.stream().anyMatch(step -> step.target().contains("transactions/commit"))
        && !scenario.name().contains("without transactions")) {
      assertThat(before.rows().keySet().stream().map(name -> describe(census, name)).toList())
          .as("the tables of one transaction after %s", outcome)
          .isIn(
              before.rows().keySet().stream().map(name -> describe(before, name)).toList(),
              before.rows().keySet().stream().map(name -> describe(after, name)).toList());
    }
    Set<String> names = new TreeSet<>(rows.keySet());
    names.addAll(before.rows().keySet());
    for (String name : names) {
      assertThat(rows.getOrDefault(name, new TreeMap<>()))
          .as("%s after %s", name, outcome)
          .isIn(
              before.rows().getOrDefault(name, new TreeMap<>()),
              after.rows().getOrDefault(name, new TreeMap<>()));
      assertThat(describe(census, name))
          .as("main after %s", outcome)
          .isIn(describe(before, name), describe(after, name));
    }
  }

  private void assertLandingIsWhole() {
    assertThat(new Disk(world.landing()).files())
        .as("the user's own files")
        .containsExactlyInAnyOrderElementsOf(
            start.files().keySet().stream().filter(f -> f.startsWith(world.landing())).toList());
  }

  /** A pin whose copy never came to be must be in plain sight, and easy to release. */
  private Census releaseStrandedPins(Census end) {
    Census census = end;
    for (String name : end.tables().keySet()) {
      Set<String> pins = end.table(name).pins();
      if (pins.size() > after.table(name).pins().size()) {
        trials.tally("listed a stranded pin");
        List<Row> listed = world.sql("CALL system.list_snapshot_tables('%s')".formatted(name));
        assertThat(listed.stream().map(row -> row.<String>getAs("pin")))
            .containsExactlyInAnyOrderElementsOf(pins);
        for (Row pin : listed) {
          if (!pin.getAs("status").equals("live")) {
            world.run("release_snapshot_pin('%s', '%s', true)".formatted(name, pin.getAs("pin")));
          }
        }
        census = Census.checked(world);
      }
    }
    return census;
  }

  /**
   * A copy that was about to be registered cannot be told from one that was registered and renamed.
   * Calve names its files in a note, and the user removes them.
   */
  private void removeFilesNamedIn(List<String> notes, Census end) {
    Matcher named = NAMED_FILES.matcher(String.join("\n", notes));
    while (named.find()) {
      trials.tally("named in a note");
      String id = named.group(1);
      Set<Path> files = end.leftovers();
      Path intent =
          files.stream().filter(file -> file.endsWith(id + ".json")).findAny().orElseThrow();
      String record = new String(Disk.read(intent), StandardCharsets.UTF_8);
      files.stream()
          .filter(file -> Census.name(file).contains(id) || isLedgerOf(record, file))
          .forEach(file -> file.toFile().delete());
    }
  }

  private static boolean isLedgerOf(String intent, Path file) {
    return Census.name(file).endsWith(".ledger") && intent.contains(Census.name(file.getParent()));
  }

  /**
   * What a call wrote before it could record it must lie where orphan removal finds it. Calve's own
   * spent records must go with the next call that writes one of their kind.
   */
  private void assertLeftoversCanBeRemoved(Census end) {
    if (end.leftovers().isEmpty()) {
      return;
    }
    world.disk().age();
    for (String name : end.tables().keySet()) {
      Path folder = end.table(name).folder();
      if (hasLeftovers(end, folder)) {
        trials.tally("left files in a table's folder");
        removeOrphans(name, end);
        assertThat(Census.checked(world).rows()).isEqualTo(after.rows());
      }
    }
    for (String name : end.tables().keySet()) {
      Path records = end.table(name).folder().resolve("_calve");
      if (end.table(name).isCopy() && hasLeftovers(end, records)) {
        trials.tally("left a record to the next call");
        world.run("drop_snapshot_table('%s')".formatted(name));
      } else if (hasLeftovers(end, records.resolve("ledger"))) {
        trials.tally("left a record to the next call");
        Landing.file(world, "next.parquet", 98);
        world.run("register_files('%s', '${landing}/next.parquet')".formatted(name));
      }
    }
    assertThat(Census.checked(world).leftovers().stream().map(world.warehouse()::relativize))
        .as("files that nothing accounts for")
        .isEmpty();
  }

  /** The metadata of a table that was never created stops it, until the user removes that file. */
  private void removeOrphans(String table, Census end) {
    String call = "expire_by_policy('%s', remove_orphans => true)".formatted(table);
    Census.Table owner = end.table(table);
    List<Path> strays =
        end.leftovers().stream()
            .filter(file -> file.startsWith(owner.folder()) && isMetadataOfAnother(file, owner))
            .toList();
    if (!strays.isEmpty()) {
      trials.tally("named in an error");
      String error = world.call(call).assertRefused("CALVE_SHARED_FOLDER").toString();
      strays.stream()
          .filter(file -> error.contains(file.toString()))
          .forEach(file -> file.toFile().delete());
    }
    world.run(call);
  }

  /** A file that was cut short still begins with its table's UUID. */
  private static boolean isMetadataOfAnother(Path file, Census.Table table) {
    String text = new String(Disk.read(file), StandardCharsets.UTF_8);
    return Census.name(file).endsWith(".metadata.json")
        && text.contains("table-uuid")
        && !text.contains("\"table-uuid\":\"" + table.metadata().uuid());
  }

  private static boolean hasLeftovers(Census census, Path folder) {
    return census.leftovers().stream().anyMatch(file -> file.startsWith(folder));
  }

  /** In the form of {@link Scenario#rows}. */
  private static String describe(Census census) {
    return census.tables().keySet().stream()
        .map(name -> describe(census, name))
        .collect(Collectors.joining(" "));
  }

  private static String describe(Census census, String name) {
    Census.Table table = census.tables().get(name);
    if (table == null) {
      return "";
    }
    Map<StreamingWriter, String> positions = table.positions("main");
    return name + "=" + table.refs().get("main") + (positions.isEmpty() ? "" : positions);
  }

  private static Map<String, String> shape(Census census) {
    Map<String, String> shape = new TreeMap<>();
    census
        .tables()
        .forEach(
            (name, table) ->
                shape.put(
                    name,
                    "%d snapshots, %d pins, copy %s, GC %s"
                        .formatted(
                            table.ids().size(),
                            table.pins().size(),
                            table.isCopy(),
                            table.collectsGarbage())));
    return shape;
  }
}
