package io.calve.reachability;

import io.calve.storage.Location;
import io.calve.storage.PathHashSet;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.iceberg.TableMetadata;

/** The files that one state of a table needs. Data files are read anew each time, never held. */
public final class ReachableFiles {
  private final Reachability source;
  private final TableMetadata state;
  private final List<String> metadataFiles = new ArrayList<>();
  private final List<FilesOfSnapshots.NeededManifest> manifests;

  ReachableFiles(
      Reachability source, TableMetadata state, FilesOfSnapshots snapshots, Set<String> skipped) {
    this.source = source;
    this.state = state;
    manifests =
        snapshots.live().stream()
            .filter(each -> !skipped.contains(each.manifest().path()))
            .toList();
    snapshots.forEachMetadataFile((file, neededBy) -> metadataFiles.add(file.path()));
    state.previousFiles().forEach(previous -> metadataFiles.add(previous.file()));
    if (state.metadataFileLocation() != null) {
      metadataFiles.add(state.metadataFileLocation());
    }
    metadataFiles.add(Location.join(state.location(), "metadata/version-hint.text"));
  }

  /** What a later state needs, less the snapshots and manifests that this one has. */
  public ReachableFiles addedBy(TableMetadata later) {
    return source.beyond(
        later,
        later.snapshots().stream()
            .filter(each -> state.snapshot(each.snapshotId()) == null)
            .toList(),
        manifests.stream().map(each -> each.manifest().path()).collect(Collectors.toSet()));
  }

  /** All but the data and delete files. */
  public List<String> metadataFiles() {
    return Collections.unmodifiableList(metadataFiles);
  }

  /** Gives every path, as the table spells it, from several threads and perhaps more than once. */
  public void forEach(Consumer<String> consumer) {
    metadataFiles.forEach(consumer);
    source.readEach(
        manifests, each -> each.read(source.io(), (path, size) -> consumer.accept(path)));
  }

  /** For a caller that would else ask {@link #unreached} again and again, and deletes nothing. */
  public PathHashSet fingerprints() {
    PathHashSet all = new PathHashSet();
    forEach(all::add);
    return all;
  }

  /** Those of some files that are not among these, under any spelling, each once and in order. */
  public List<TableFile> unreached(List<TableFile> candidates) {
    Map<String, TableFile> files = new LinkedHashMap<>();
    candidates.forEach(file -> files.put(file.key(), file));
    Set<String> needed = ConcurrentHashMap.newKeySet();
    if (!files.isEmpty()) {
      forEach(
          path -> {
            String key = Location.key(path);
            if (files.containsKey(key)) {
              needed.add(key);
            }
          });
    }
    needed.forEach(files::remove);
    return new ArrayList<>(files.values());
  }
}
