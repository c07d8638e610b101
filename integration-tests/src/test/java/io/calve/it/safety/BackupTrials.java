package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Race.Ending;
import io.calve.it.safety.Race.Rival;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Backup and restore under faults, against rivals, and as steps of an episode. */
final class BackupTrials {
  private static final String BACKUP = "backup_table('prod.t', 'test.b')";
  private static final String RESTORE = "restore_table('test.b', 'prod.t')";
  private static final String NAME = "test.backup";

  private final Episode episode;
  private final Model.Table backup = new Model.Table();
  private String sourceUuid;

  BackupTrials(Episode episode) {
    this.episode = episode;
  }

  static List<Scenario> scenarios() {
    List<Scenario> all =
        List.of(
            new Scenario(
                "back up again",
                BackupTrials::grown,
                BACKUP,
                "prod.t=[1, 2] test.b=[1, 2]",
                Set.of()),
            new Scenario(
                "restore in place",
                BackupTrials::botched,
                RESTORE,
                "prod.t=[1, 2] test.b=[1, 2]",
                Set.of()),
            new Scenario(
                "back up", Scenario::source, BACKUP, "prod.t=[1, 10] test.b=[1, 10]", Set.of()),
            new Scenario(
                "restore a new table",
                BackupTrials::grown,
                "restore_table('test.b', 'test.r')",
                "prod.t=[1, 2] test.b=[1, 3] test.r=[1, 3]",
                Set.of()));
    return Trials.FULL ? all : all.subList(0, 2);
  }

  static List<Race> races() {
    List<Race> all =
        List.of(
            new Race(
                "two backups that create one table",
                world -> Writer.create(world, "prod.t", 2).append(1),
                Rival.calve(BACKUP),
                Rival.calve(BACKUP),
                BackupTrials::bothSucceedAndLeaveNoPin),
            new Race(
                "a restore against expiry",
                world -> {
                  Writer source = Writer.create(world, "prod.t", 2).append(1);
                  world.run(BACKUP);
                  source.table().refresh();
                  source.overwrite(30);
                },
                Rival.calve(RESTORE),
                Rival.calve(Scenario.EXPIRE),
                ending -> ending.left().assertSucceeded()));
    return Trials.FULL ? all : all.subList(1, 2);
  }

  List<Episode.Action> all() {
    return List.of(
        new Episode.Action("backup_table", 60, Cause.MIRROR, this::backUp),
        new Episode.Action("restore_table", 60, Cause.RESTORE, this::restore));
  }

  /** The one backup is a table like any other, which the other steps change, copy and expire. */
  private boolean backUp(String name) {
    Map<String, Model.Table> tables = episode.model.tables;
    if (sourceUuid == null) {
      sourceUuid = uuidOf(name);
      tables.put(NAME, backup);
    } else if (!uuidOf(name).equals(sourceUuid) || isCopyOfBackup(name)) {
      return false;
    }
    episode.world.run("backup_table('%s', '%s')".formatted(name, backupName()));
    receive(backup, tables.get(name), tables.get(name).main());
    return true;
  }

  private boolean restore(String name) {
    if (!uuidOf(name).equals(sourceUuid) || episode.anySnapshot(backupName()) == null) {
      return false;
    }
    Model.Table table = episode.model.tables.get(name);
    String from = backupName();
    long id = episode.anySnapshot(from).snapshotId();
    Outcome outcome = episode.world.call("restore_table('%s', '%s', %d)".formatted(from, name, id));
    if (table.isHeld) {
      outcome.assertRefused("CALVE_TABLE_HELD");
    } else if (formatOf(from) > formatOf(name)) {
      outcome.assertRefused("CALVE_LAYOUT_CONFLICT");
    } else {
      outcome.assertSucceeded();
      receive(table, backup, backup.snapshots.get(id));
    }
    return true;
  }

  /** A source that was replaced by a copy of its backup lies in the backup's folder. */
  private boolean isCopyOfBackup(String name) {
    String folder = episode.census().table(backupName()).metadata().location();
    return episode
        .census()
        .table(name)
        .metadata()
        .property("calve.copy", "")
        .contains(folder + '"');
  }

  /** It may have been renamed. */
  private String backupName() {
    return episode.model.tables.keySet().stream()
        .filter(name -> episode.model.tables.get(name) == backup)
        .findAny()
        .orElseThrow();
  }

  private static void receive(Model.Table table, Model.Table from, Model.State state) {
    table.refs.put("main", new Model.State(state.ids(), Set.of()));
    table.doubtful.addAll(from.registered);
    table.doubtful.addAll(from.doubtful);
  }

  private String uuidOf(String name) {
    return episode.census().table(name).metadata().uuid();
  }

  private int formatOf(String name) {
    return episode.census().table(name).metadata().formatVersion();
  }

  private static void grown(World world) {
    Writer source = Writer.create(world, "prod.t", 3).append(1, 3);
    world.run(BACKUP);
    source.table().refresh();
    source.append(2).deleteByPosition(3);
  }

  /** One file is still in the table's history, and one has expired. */
  private static void botched(World world) {
    Writer source = Writer.create(world, "prod.t", 2).append(1, 2);
    world.run(BACKUP);
    source.table().refresh();
    source.deletePartition("even");
    world.run(Scenario.EXPIRE);
    source.table().refresh();
    source.overwrite(30);
  }

  private static void bothSucceedAndLeaveNoPin(Ending ending) {
    ending.left().assertSucceeded();
    ending.right().assertSucceeded();
    assertThat(ending.after().table("prod.t").pins()).isEmpty();
  }
}
