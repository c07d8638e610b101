package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.reachability.TableFile;
import io.calve.storage.Manifests;
import io.calve.storage.Snapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** The manifests of every snapshot of one state of a table. What snapshots share is held once. */
final class TableManifests {
  /** A manifest or a data file, with the row ids that one snapshot gives it. */
  record Numbered(String path, @Nullable Long firstRowId) {
    static Numbered of(ManifestFile manifest) {
      return new Numbered(manifest.path(), manifest.firstRowId());
    }

    static Numbered of(DataFile file) {
      return new Numbered(file.location(), file.firstRowId());
    }
  }

  /** What has been read, and holds for as long as the table loses no snapshot. */
  private record Memory(
      Map<Long, List<ManifestFile>> lists,
      Map<Long, Long> listLengths,
      Map<Numbered, ManifestFile> shared,
      Map<Object, Map<String, List<ManifestRow>>> sifted) {
    Memory() {
      this(
          new ConcurrentHashMap<>(),
          new ConcurrentHashMap<>(),
          new ConcurrentHashMap<>(),
          new HashMap<>());
    }
  }

  private final TableMetadata state;
  private final Memory memory;

  private final Map<String, ManifestScan> scanOf = new HashMap<>();
  private final Map<Schema, ManifestScan> byTypes = new LinkedHashMap<>();

  /**
   * @param earlier those of the attempt before, which need not be read again
   */
  TableManifests(TableHandle table, TableMetadata state, @Nullable TableManifests earlier) {
    this.state = state;
    this.memory =
        earlier != null && Snapshots.areAllKept(earlier.state, state)
            ? earlier.memory
            : new Memory();
    table
        .threads()
        .forEach(
            state.snapshots().stream()
                .filter(each -> !memory.lists.containsKey(each.snapshotId()))
                .toList(),
            snapshot ->
                memory.lists.put(
                    snapshot.snapshotId(),
                    Manifests.listedBy(
                            table.io(),
                            snapshot,
                            length -> memory.listLengths.put(snapshot.snapshotId(), length))
                        .stream()
                        .map(
                            manifest ->
                                memory.shared.computeIfAbsent(
                                    Numbered.of(manifest), key -> manifest))
                        .toList()));
    Schema all = SchemaHistory.allFields(state);
    Map<Schema, Schema> typesOf = new HashMap<>();
    Map<Types.StructType, Schema> distinct = new HashMap<>();
    for (Snapshot snapshot : state.snapshots()) {
      Schema types =
          typesOf.computeIfAbsent(
              SchemaHistory.schemaOf(state, snapshot),
              then ->
                  distinct.computeIfAbsent(
                      SchemaHistory.typedAs(all, then).asStruct(),
                      key -> new Schema(key.fields())));
      ManifestScan scan =
          byTypes.computeIfAbsent(
              types,
              key ->
                  new ManifestScan(
                      table, new ArrayList<>(), SchemaHistory.specs(state, types), memory.sifted));
      for (ManifestFile manifest : of(snapshot.snapshotId())) {
        if (scanOf.putIfAbsent(manifest.path(), scan) == null) {
          scan.manifests().add(manifest);
        }
      }
    }
  }

  List<ManifestFile> of(long snapshotId) {
    return memory.lists.getOrDefault(snapshotId, List.of());
  }

  /** Empty for the oldest snapshots, which name their manifests themselves. */
  Optional<TableFile> listOf(Snapshot snapshot) {
    long length = memory.listLengths.getOrDefault(snapshot.snapshotId(), 0L);
    return Optional.ofNullable(snapshot.manifestListLocation())
        .map(path -> new TableFile(TableFile.Kind.METADATA, path, length));
  }

  /** Each manifest once, by the types in which its files hold the table's fields. */
  Map<Schema, ManifestScan> byTypes() {
    return byTypes;
  }

  /** The specs that read a manifest. */
  Map<Integer, PartitionSpec> specsOf(ManifestFile manifest) {
    return Objects.requireNonNull(scanOf.get(manifest.path())).specs();
  }

  /** The paths of those that some refs list. */
  Set<String> ofRefs(Predicate<SnapshotRef> refs) {
    return state.refs().values().stream()
        .filter(refs)
        .flatMap(ref -> of(ref.snapshotId()).stream())
        .map(ManifestFile::path)
        .collect(Collectors.toSet());
  }

  /** The paths of those that are read with some schemas, by time travel or through a branch. */
  Set<String> readWith(Predicate<Schema> schemas) {
    Set<String> paths =
        new HashSet<>(ofRefs(ref -> ref.isBranch() && schemas.test(state.schema())));
    for (Snapshot snapshot : state.snapshots()) {
      if (schemas.test(SchemaHistory.schemaOf(state, snapshot))) {
        of(snapshot.snapshotId()).forEach(manifest -> paths.add(manifest.path()));
      }
    }
    return paths;
  }

  Set<Long> snapshotsWith(Set<String> manifests) {
    return memory.lists.keySet().stream()
        .filter(id -> of(id).stream().anyMatch(each -> manifests.contains(each.path())))
        .collect(Collectors.toSet());
  }
}
