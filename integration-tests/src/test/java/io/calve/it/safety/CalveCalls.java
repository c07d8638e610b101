package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Episode.Action;
import io.calve.it.support.Lake;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Snapshot;
import org.apache.spark.sql.Row;

/** The steps of an episode that call Calve, each with what the model expects of it. */
final class CalveCalls {
  private static final int MOST_TABLES = 6;

  private final Episode episode;
  private final World world;
  private final Map<String, Model.Table> tables;
  private final Map<String, List<Long>> landed = new LinkedHashMap<>();
  private int created;

  CalveCalls(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
    this.tables = episode.model.tables;
  }

  List<Action> all() {
    return List.of(
        new Action("register_files", 100, this::register),
        new Action("register_files, creating", 5, name -> create()),
        new Action("list_registered_files", 15, this::listLoads),
        new Action("snapshot_table", 70, Cause.MIRROR, name -> copy(name, null)),
        new Action("snapshot_table, replacing", 40, Cause.MIRROR, this::replace),
        new Action("detach_snapshot_table", 15, Cause.TRANSFER, this::detach),
        new Action("drop_snapshot_table", 50, this::drop),
        new Action("release_snapshot_pin", 60, this::release),
        new Action("list_snapshot_tables", 15, this::list),
        new Action("expire_by_policy", 110, this::expire),
        new Action("explain_retention", 15, this::explain));
  }

  private boolean create() {
    if (tables.size() >= MOST_TABLES - 2) {
      return false;
    }
    String name = "prod.new" + created++;
    tables.put(name, new Model.Table());
    return register(name, "main", ", partitioned_by => 'p'");
  }

  private boolean register(String name) {
    boolean toBranch = tables.get(name).refs.containsKey("side") && episode.random.nextBoolean();
    return register(name, toBranch ? "side" : "main", toBranch ? ", branch => 'side'" : "");
  }

  private boolean register(String name, String branch, String more) {
    Model.Table table = tables.get(name);
    Set<String> offered = new TreeSet<>();
    if (landed.isEmpty() || episode.random.nextInt(3) == 0) {
      offered.add(land());
    }
    offered.add(episode.any(landed.keySet()));
    if (!table.registered.isEmpty()) {
      offered.add(episode.any(new TreeSet<>(table.registered)));
    }
    if (!table.doubtful.isEmpty()) {
      offered.add(episode.any(new TreeSet<>(table.doubtful)));
    }
    String paths =
        offered.stream().map(file -> "'${landing}/" + file + "'").collect(Collectors.joining(", "));
    episode.succeed(
        "register_files('%s', array(%s), on_incompatible => 'rewrite'%s)"
            .formatted(name, paths, more));
    offered.removeAll(table.registered);
    table.registered.addAll(offered);
    Census.Table now = Census.of(world).table(name);
    for (String file : List.copyOf(offered)) {
      if (table.doubtful.remove(file) && !now.refs().get(branch).containsAll(landed.get(file))) {
        episode.trials.tally("passed over a doubtful file");
        offered.remove(file);
      } else if (now.snapshot(branch) != null) {
        table.loadedAtMillis.put(file, now.snapshot(branch).timestampMillis());
      }
    }
    List<Long> ids = offered.stream().flatMap(file -> landed.get(file).stream()).toList();
    table.refs.compute(branch, (ref, state) -> state.plus(ids, offered));
    return true;
  }

  /** One file in eight spans both partitions, and must be rewritten. */
  private String land() {
    String file = "f" + landed.size() + ".parquet";
    List<Long> ids = new ArrayList<>(List.of(episode.newId()));
    boolean spans = episode.random.nextInt(8) == 0;
    while (ids.size() < 2) {
      long id = episode.newId();
      if (spans == ((id - ids.get(0)) % 2 == 1)) {
        ids.add(id);
      }
    }
    Landing.file(world, file, ids.get(0), ids.get(1));
    landed.put(file, ids);
    return file;
  }

  /** Whatever has become of their rows, it knows the files that the table must not take again. */
  private boolean listLoads(String name) {
    List<Row> rows = episode.succeed("list_registered_files('%s')".formatted(name)).rows();
    assertThat(rows.stream().map(row -> Census.name(Lake.local(row.getAs("path")))))
        .doesNotHaveDuplicates()
        .containsAll(tables.get(name).registered);
    return assertUnchanged();
  }

  private boolean replace(String name) {
    String source = episode.any(tables.keySet());
    String call = "snapshot_table('%s', '%s', if_exists => 'replace')".formatted(source, name);
    if (!tables.get(name).isCopy) {
      return episode.refuse(call, "CALVE_NOT_A_COPY");
    } else if (source.equals(name)
        || episode.census().table(source).descendsFrom(episode.census().table(name))) {
      return episode.refuse(call, episode.protections(name, "CALVE_LOCATION_OVERLAP"));
    }
    String[] protections = episode.protections(name);
    return protections.length > 0 ? episode.refuse(call, protections) : copy(source, name);
  }

  /** Makes a new copy, unless it is given one to replace. */
  private boolean copy(String name, String replaced) {
    if (replaced == null && tables.size() >= MOST_TABLES) {
      return false;
    }
    Model.Table source = tables.get(name);
    Snapshot snapshot = episode.anySnapshot(name);
    Model.State state;
    String more = replaced == null ? "" : ", if_exists => 'replace'";
    int choice = snapshot == null ? 0 : episode.random.nextInt(3);
    if (choice == 1) {
      state = source.snapshots.get(snapshot.snapshotId());
      more += ", snapshot_id => " + snapshot.snapshotId();
    } else {
      String ref = choice == 2 ? episode.any(source.refs.keySet()) : "main";
      state = source.refs.get(ref);
      snapshot = episode.census().table(name).snapshot(ref);
      more += choice == 2 ? ", ref => '" + ref + "'" : "";
    }
    Model.Table copy = new Model.Table();
    copy.receive(source, state.mirrored(), snapshot);
    copy.isCopy = true;
    copy.isDue = episode.random.nextInt(4) == 0;
    more += copy.isDue ? ", expires_in => '1ms'" : "";
    more +=
        List.of("", "", ", copy_files => true", ", copy_files => false")
            .get(episode.random.nextInt(4));
    String target = replaced == null ? "test.c" + created++ : replaced;

    Outcome outcome =
        episode.succeed(
            "snapshot_table('%s', '%s'%s)".formatted(name, target, more), "CALVE_TABLE_EXISTS");
    copy.hasStrayMetadata = outcome.notes().toString().contains("a copy that now has another name");
    tables.put(target, copy);
    return replaced == null || assertOwnFilesWent(replaced);
  }

  private boolean detach(String name) {
    Model.Table table = tables.get(name);
    String call = "detach_snapshot_table('%s')".formatted(name);
    String[] reasons =
        table.refs.size() > 1
                || !HistoryActions.unpublished(episode.census().table(name).metadata()).isEmpty()
            ? episode.protections(name, "CALVE_HISTORY_IN_USE")
            : episode.protections(name);
    if (!table.isCopy) {
      return episode.random.nextInt(5) == 0 && episode.refuse(call, "CALVE_NOT_A_COPY");
    } else if (reasons.length > 0) {
      return episode.refuse(call, reasons);
    } else if (detachedCount() > 0) {
      return false;
    }
    episode.succeed(call, "CALVE_NOT_A_COPY");
    table.isCopy = false;
    table.isDue = false;
    Census.Table detached = Census.of(world).table(name);
    assertThat(detached.files()).allMatch(file -> file.startsWith(detached.folder()));
    return true;
  }

  /** A detached table is never dropped, so many of them would leave no room for copies. */
  private long detachedCount() {
    return tables.keySet().stream()
        .filter(name -> name.startsWith("test.") && !tables.get(name).isCopy)
        .skip(1)
        .count();
  }

  private boolean drop(String name) {
    String call = "drop_snapshot_table('%s')".formatted(name);
    if (!tables.get(name).isCopy) {
      return episode.random.nextInt(5) == 0 && episode.refuse(call, "CALVE_NOT_A_COPY");
    } else if (episode.protections(name).length > 0) {
      return episode.refuse(call, episode.protections(name));
    }
    episode.succeed(call, "CALVE_TABLE_NOT_FOUND");
    tables.remove(name);
    return assertOwnFilesWent(name);
  }

  private boolean release(String name) {
    Census census = episode.census();
    if (census.table(name).pins().isEmpty()) {
      return false;
    }
    // Pins have random names, so this goes by the order of their copies.
    List<String> stranded = new ArrayList<>(census.table(name).pins());
    String live = null;
    for (Census.Table copy : census.tables().values()) {
      for (String pin : census.table(name).pins()) {
        if (copy.isCopy() && copy.metadata().property("calve.copy", "").contains(pin)) {
          stranded.remove(pin);
          live = pin;
        }
      }
    }
    String call = "release_snapshot_pin('%s', '%s', %s)";
    if (stranded.isEmpty()) {
      return episode.random.nextInt(4) == 0
          && episode.refuse(call.formatted(name, live, false), "CALVE_PIN_IN_USE");
    }
    stranded.forEach(pin -> world.run(call.formatted(name, pin, true)));
    assertThat(Census.of(world).table(name).pins()).doesNotContainAnyElementsOf(stranded);
    return true;
  }

  private boolean list(String name) {
    List<Row> rows = episode.succeed("list_snapshot_tables('%s')".formatted(name)).rows();
    assertThat(rows.stream().map(row -> row.<String>getAs("pin")))
        .containsExactlyInAnyOrderElementsOf(episode.census().table(name).pins());
    return true;
  }

  private boolean expire(String name) {
    Model.Table table = tables.get(name);
    boolean dryRun = episode.random.nextInt(8) == 0;
    boolean orphans = episode.random.nextInt(table.hasStrayMetadata ? 2 : 8) == 0;
    if (orphans) {
      world.disk().age();
    }
    boolean keepsPositions = episode.random.nextBoolean();
    if (!keepsPositions) {
      table.mayLosePositions();
    }
    String call =
        ("expire_by_policy('%s', map('max-age', '0s', 'min-snapshots', '%d', 'writer-grace', '%s'),"
                + " dry_run => %s, force => true, remove_orphans => %s)")
            .formatted(
                name, 1 + episode.random.nextInt(3), keepsPositions ? "7d" : "0s", dryRun, orphans);
    boolean drops = episode.isDroppedByExpiry(name);
    if (orphans && table.hasStrayMetadata && !table.isHeld && !drops) {
      Set<Path> files = world.disk().files();
      episode.refuse(call, "CALVE_SHARED_FOLDER");
      assertThat(world.disk().files()).isEqualTo(files);
      return true;
    }
    episode.succeed(call, drops ? new String[] {"CALVE_TABLE_NOT_FOUND"} : new String[0]);
    if (dryRun || table.isHeld) {
      return assertUnchanged();
    } else if (drops) {
      tables.remove(name);
    }
    return assertOwnFilesWent(name);
  }

  private boolean explain(String name) {
    List<Row> rows = episode.succeed("explain_retention('%s')".formatted(name)).rows();
    assertThat(rows.stream().map(row -> row.<Long>getAs("snapshot_id")))
        .containsExactlyInAnyOrderElementsOf(tables.get(name).snapshots.keySet());
    return assertUnchanged();
  }

  private boolean assertUnchanged() {
    Census.of(world)
        .tables()
        .forEach(
            (name, table) ->
                assertThat(table.metadata().metadataFileLocation())
                    .isEqualTo(episode.census().table(name).metadata().metadataFileLocation()));
    return true;
  }

  /** Of the files that the table needed before the step, those that are its own and useless. */
  private boolean assertOwnFilesWent(String name) {
    Census.Table before = episode.census().table(name);
    Set<Path> useless = new HashSet<>(before.files());
    useless.removeAll(Census.of(world).reachable());
    assertThat(useless.stream().filter(Files::exists))
        .as("useless files that remain")
        .noneMatch(file -> file.startsWith(before.folder()));
    assertThat(useless.stream().filter(file -> !Files.exists(file)))
        .as("deleted files")
        .allMatch(file -> file.startsWith(before.folder()));
    return true;
  }
}
