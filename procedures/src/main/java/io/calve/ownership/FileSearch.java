package io.calve.ownership;

import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.work.Threads;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;

/** Looks for data and delete files in some places. What was expired meanwhile is passed over. */
record FileSearch(FileIO io, Threads threads) {
  /** The manifests of these snapshots, each once. */
  Collection<ManifestIndex.Manifest> manifestsOf(Collection<Snapshot> snapshots) {
    Map<String, ManifestIndex.Manifest> found = new ConcurrentHashMap<>();
    threads.forEach(
        snapshots,
        snapshot ->
            Absence.ifPresent(
                () -> ManifestIndex.manifests(io, snapshot, each -> found.put(each.path(), each))));
    return found.values();
  }

  /** The folders that directly hold a live file that matches. */
  Set<Location> foldersOf(Collection<ManifestIndex.Manifest> manifests, Predicate<String> matches) {
    Set<Location> folders = ConcurrentHashMap.newKeySet();
    threads.forEach(
        manifests,
        manifest ->
            Absence.ifPresent(
                () -> {
                  ManifestIndex.files(
                      io,
                      manifest,
                      (path, size) -> {
                        if (matches.test(path)) {
                          folders.add(Location.of(path).parent());
                        }
                      });
                  return manifest;
                }));
    return folders;
  }
}
