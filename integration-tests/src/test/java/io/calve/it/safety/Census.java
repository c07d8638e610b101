package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** What every table of a world holds at one moment, and the rules that hold at every moment. */
final class Census {
  static final String PIN_TAG = "calve-pin-";
  static final String PIN_PROPERTY = "calve.pin.";

  /** One table: the ids in each snapshot, the files that those need, and those that pins keep. */
  record Table(
      TableMetadata metadata, Map<Long, List<Long>> ids, Set<Path> files, Set<Path> pinnedFiles) {
    Path folder() {
      return Lake.local(metadata.location());
    }

    /** The ids under each of the user's branches and tags. */
    SortedMap<String, List<Long>> refs() {
      SortedMap<String, List<Long>> refs = new TreeMap<>(Map.of("main", List.of()));
      metadata.refs().forEach((name, ref) -> refs.put(name, ids.get(ref.snapshotId())));
      refs.keySet().removeIf(name -> name.startsWith("calve-"));
      return refs;
    }

    /** The names of its pins, even of those that have only a tag or only a property. */
    SortedSet<String> pins() {
      SortedSet<String> pins = new TreeSet<>(metadata.refs().keySet());
      metadata.properties().keySet().forEach(key -> pins.add(key.replace(PIN_PROPERTY, PIN_TAG)));
      pins.removeIf(name -> !name.startsWith(PIN_TAG));
      return pins;
    }

    Map<StreamingWriter, String> positions(String ref) {
      return StreamingWriter.positions(metadata, snapshot(ref));
    }

    /** Null if there is no such ref. */
    Snapshot snapshot(String ref) {
      return metadata.ref(ref) == null ? null : metadata.snapshot(metadata.ref(ref).snapshotId());
    }

    /** Whether it is a copy that one of the other's pins is for. */
    boolean isPinnedBy(Table source) {
      return isCopy()
          && source.pins().stream().anyMatch(metadata.property("calve.copy", "")::contains);
    }

    /** Whether it is a copy of the other, or of a copy of that, and so records its folder. */
    boolean descendsFrom(Table other) {
      return isCopy()
          && metadata.property("calve.copy", "").contains(other.metadata.location() + '"');
    }

    boolean isCopy() {
      return metadata.property("calve.copy", "").contains(metadata.uuid());
    }

    boolean collectsGarbage() {
      return metadata.propertyAsBoolean("gc.enabled", true);
    }
  }

  private final World world;
  private final SortedMap<String, Table> tables = new TreeMap<>();
  private final Map<Path, Long> lengths = new HashMap<>();
  private final List<String> unreadable = new ArrayList<>();

  private Census(World world) {
    this.world = world;
    world.metadataFiles().forEach((name, file) -> count(name, world.reader().metadata(file)));
  }

  static Census of(World world) {
    return new Census(world);
  }

  /** The census of a world that must be sound. */
  static Census checked(World world) {
    return of(world).assertReadable().assertProtected();
  }

  SortedMap<String, Table> tables() {
    return tables;
  }

  Table table(String name) {
    assertThat(tables.keySet()).contains(name);
    return tables.get(name);
  }

  /** What a user reads: the ids by table and by ref. */
  SortedMap<String, SortedMap<String, List<Long>>> rows() {
    SortedMap<String, SortedMap<String, List<Long>>> rows = new TreeMap<>();
    tables.forEach((name, table) -> rows.put(name, table.refs()));
    return rows;
  }

  /** The files that some retained snapshot needs. */
  Set<Path> reachable() {
    Set<Path> files = new HashSet<>();
    tables.values().forEach(table -> files.addAll(table.files));
    return files;
  }

  /** The files in the warehouse that no table's metadata names. */
  SortedSet<Path> leftovers() {
    SortedSet<Path> files = new Disk(world.warehouse()).files();
    files.removeAll(reachable());
    for (Table table : tables.values()) {
      TableMetadata metadata = table.metadata;
      files.remove(Lake.local(metadata.metadataFileLocation()));
      files.remove(table.folder().resolve("metadata/version-hint.text"));
      metadata.previousFiles().forEach(entry -> files.remove(Lake.local(entry.file())));
      // A Hadoop table's readers count up through its versions, so the early ones stay.
      files.removeIf(
          file -> file.startsWith(table.folder()) && name(file).matches("v\\d+\\.metadata\\.json"));
      String ledger = metadata.property("calve.ledger", "");
      files.removeIf(
          file -> file.startsWith(table.folder()) && ledger.contains('"' + name(file) + '"'));
    }
    return files;
  }

  List<String> unreadable() {
    return unreadable;
  }

  Census assertReadable() {
    assertThat(unreadable).as("snapshots that do not read right").isEmpty();
    return this;
  }

  /** The files that a table needs and that another's maintenance, or its own, could delete. */
  List<String> unprotected() {
    List<String> exposed = new ArrayList<>();
    tables.forEach(
        (name, table) -> {
          for (Path file : table.files) {
            if (!file.startsWith(table.folder()) && !isSafelyShared(file, table)) {
              exposed.add(name + " needs " + world.disk().root().relativize(file));
            }
          }
        });
    return exposed;
  }

  Census assertProtected() {
    assertThat(unprotected()).as("shared files that no pin protects").isEmpty();
    return this;
  }

  static String name(Path file) {
    return file.getFileName().toString();
  }

  private boolean isSafelyShared(Path file, Table user) {
    // A purge deletes manifests even with GC off, so those are never safe to share.
    return file.startsWith(world.landing())
        || (!user.collectsGarbage()
            && !name(file.getParent()).equals("metadata")
            && tables.values().stream()
                .anyMatch(
                    owner -> file.startsWith(owner.folder()) && owner.pinnedFiles.contains(file)));
  }

  private void count(String name, TableMetadata metadata) {
    Table table = new Table(metadata, new HashMap<>(), new HashSet<>(), new HashSet<>());
    tables.put(name, table);
    for (Snapshot snapshot : metadata.snapshots()) {
      try {
        Reader.Reading reading = world.reader().read(metadata, snapshot);
        reading.files().forEach((file, length) -> checkPresent(name, file, length));
        table.ids.put(snapshot.snapshotId(), reading.ids());
        if (new HashSet<>(reading.ids()).size() < reading.ids().size()) {
          unreadable.add(name + " has a row twice: " + reading.ids());
        }
        table.files.addAll(reading.files().keySet());
        if (isPinned(metadata, snapshot)) {
          table.pinnedFiles.addAll(reading.files().keySet());
        }
      } catch (RuntimeException e) {
        unreadable.add(name + ": " + e);
      }
    }
  }

  private void checkPresent(String table, Path file, long length) {
    if (lengths.computeIfAbsent(file, path -> path.toFile().length()) != length || length == 0) {
      unreadable.add(table + " lost " + world.disk().root().relativize(file));
    }
  }

  static boolean isPinned(TableMetadata table, Snapshot snapshot) {
    return table.refs().entrySet().stream()
        .anyMatch(
            ref ->
                ref.getKey().startsWith(PIN_TAG)
                    && ref.getValue().snapshotId() == snapshot.snapshotId());
  }
}
