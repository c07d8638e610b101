package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.safety.Episode.Action;
import io.calve.it.support.Lake;
import io.calve.records.BackupRecord;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.catalog.TableIdentifier;

/** The steps of an episode that lose or damage a file. Each ends with all tables readable again. */
final class DamageActions {
  private static final String BACKUP = "test.for_repair";

  private final Episode episode;
  private final World world;

  DamageActions(Episode episode) {
    this.episode = episode;
    this.world = episode.world;
  }

  List<Action> all() {
    return List.of(
        new Action("damage any file, and verify", 15, Cause.MIRROR, this::verify),
        new Action(
            "damage a file, and repair from a backup", 12, Cause.MIRROR, this::repairFromBackup),
        new Action("lose a file, and give it up", 12, Cause.MIRROR, this::giveUp));
  }

  /**
   * Exactly the tables that need the file say so. A repair with no leave changes nothing, unless
   * the file is a manifest that holds no rows.
   */
  private boolean verify(String name) {
    Set<Path> files = new TreeSet<>(episode.census().table(name).files());
    if (files.isEmpty()) {
      return false;
    }
    Path file = episode.any(files);
    byte[] whole = Disk.read(file);
    Set<Path> empty = emptyManifests(name);
    damage(file);
    episode
        .census()
        .tables()
        .forEach(
            (other, table) ->
                assertThat(
                        world
                            .call("verify_table('%s')".formatted(other))
                            .assertSucceeded()
                            .rows()
                            .get(0)
                            .<Long>getAs("damaged_files_count"))
                    .as("the damaged files of %s", other)
                    .isEqualTo(table.files().contains(file) ? 1 : 0));
    Set<Path> before = world.disk().files();
    Outcome repair =
        world
            .call("repair_table('%s')".formatted(name))
            .assertSucceededOr(
                Set.of("CALVE_FILES_LOST", "CALVE_TABLE_HELD", "CALVE_CANNOT_REPAIR"));
    if (repair.succeeded() && repair.rows().get(0).getAs("status").equals("repaired")) {
      assertThat(empty).as("the manifests with no live file").contains(file);
      assertThat(world.disk().files()).containsAll(before);
    } else {
      assertThat(world.disk().files()).isEqualTo(before);
    }
    Disk.write(file, whole);
    return true;
  }

  /**
   * A data file of any table; and a manifest or deletes where no pin or hold keeps their snapshots.
   */
  private boolean repairFromBackup(String name) {
    Census.Table table = episode.census().table(name);
    Snapshot head = table.metadata().currentSnapshot();
    Set<Path> files = new TreeSet<>();
    if (head != null) {
      Reader.Reading reading = world.reader().read(table.metadata(), head);
      reading.slices().forEach(slice -> files.add(Lake.local(slice.task().file().location())));
      reading.files().keySet().stream().filter(file -> isAlone(name, file)).forEach(files::add);
      files.remove(Lake.local(head.manifestListLocation()));
    }
    if (files.isEmpty()) {
      return false;
    }
    world.run("backup_table('%s', '%s')".formatted(name, BACKUP));
    damage(episode.any(files));
    Outcome repaired =
        world.call("repair_table('%s', backup => '%s')".formatted(name, BACKUP)).assertSucceeded();
    assertThat(repaired.rows().get(0).<Long>getAs("lost_records_count")).isZero();

    world.catalog().dropTable(TableIdentifier.parse(BACKUP), true);
    new Disk(world.warehouse().resolve(BACKUP.replace('.', '/'))).restore(Map.of());
    BaseTable source = world.table(name);
    BackupRecord.all(source.operations().current()).stream()
        .filter(record -> record.backup().toString().endsWith(BACKUP))
        .forEach(record -> source.updateProperties().remove(record.property()).commit());
    return true;
  }

  private Set<Path> emptyManifests(String name) {
    BaseTable table = world.table(name);
    return table.operations().current().snapshots().stream()
        .flatMap(snapshot -> snapshot.allManifests(table.io()).stream())
        .filter(manifest -> !manifest.hasAddedFiles() && !manifest.hasExistingFiles())
        .map(manifest -> Lake.local(manifest.path()))
        .collect(Collectors.toSet());
  }

  private boolean giveUp(String name) {
    Census.Table table = episode.census().table(name);
    Snapshot head = table.metadata().currentSnapshot();
    List<Path> files =
        head == null
            ? List.of()
            : world.reader().read(table.metadata(), head).slices().stream()
                .map(slice -> Lake.local(slice.task().file().location()))
                .filter(file -> isAlone(name, file))
                .sorted()
                .toList();
    if (files.isEmpty()) {
      return false;
    }
    Path file = episode.any(files);
    episode
        .model
        .tables
        .get(name)
        .refs
        .replaceAll((ref, state) -> state.minus(idsIn(table, ref, file)::contains));
    damage(file);
    world.run("repair_table('%s', drop_lost => true)".formatted(name));
    return true;
  }

  private Set<Long> idsIn(Census.Table table, String ref, Path file) {
    Snapshot head = table.metadata().snapshot(table.metadata().ref(ref).snapshotId());
    return world.reader().read(table.metadata(), head).slices().stream()
        .filter(slice -> Lake.local(slice.task().file().location()).equals(file))
        .flatMap(slice -> slice.idsByPosition().values().stream())
        .collect(Collectors.toSet());
  }

  /** Whether the table may let go of every snapshot that needs the file. */
  private boolean isAlone(String name, Path file) {
    Census.Table table = episode.census().table(name);
    return file.startsWith(table.folder())
        && !table.pinnedFiles().contains(file)
        && !episode.model.tables.get(name).isHeld
        && episode.census().tables().values().stream()
            .noneMatch(other -> other != table && other.files().contains(file));
  }

  private void damage(Path file) {
    episode.note("damage " + Census.name(file));
    byte[] whole = Disk.read(file);
    if (episode.random.nextBoolean()) {
      file.toFile().delete();
    } else {
      Disk.write(file, Arrays.copyOf(whole, 1 + episode.random.nextInt(20)));
    }
  }
}
