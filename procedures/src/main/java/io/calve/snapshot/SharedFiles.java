package io.calve.snapshot;

import io.calve.catalog.TableHandle;
import io.calve.error.CloudErrors;
import io.calve.ownership.Ownership;
import io.calve.records.BorrowedFolders;
import io.calve.storage.Access;
import io.calve.storage.FileSystems;
import io.calve.storage.Location;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;

/** Tries whether a copy's own credentials reach the files that it would share. */
final class SharedFiles {
  private static final int MOST_PLACES = 8;

  private SharedFiles() {}

  /** That costs one request, unless the source has files in several places. */
  static void requireReadable(
      TableHandle source,
      Snapshot snapshot,
      List<ManifestFile> manifests,
      CopyDestination destination) {
    FileIO own = destination.transaction().io();
    TableMetadata state = source.metadata();
    List<Location> places = new ArrayList<>(BorrowedFolders.of(state).folders());
    Ownership.foldersWithAncestors(state).forEach(folder -> places.add(Location.of(folder)));
    if (own == source.io()
        || places.stream().allMatch(place -> FileSystems.isLocal(own, place.toString()))) {
      return;
    }
    for (String path : samples(source, snapshot, manifests, places)) {
      Optional<Throwable> failure = Access.failureToRead(own, path);
      // A file that the source has lost says nothing about credentials.
      if (failure.isPresent()
          && (CloudErrors.isDenial(failure.get())
              || Access.failureToRead(source.io(), path).isEmpty())) {
        throw destination.cannotRead(source.name(), path, failure.get());
      }
    }
  }

  /** One file from each place. Only a table with a name mapping has taken files in from outside. */
  private static Collection<String> samples(
      TableHandle source, Snapshot snapshot, List<ManifestFile> manifests, List<Location> folders) {
    String list = snapshot.manifestListLocation();
    if (list != null
        && folders.size() == 1
        && !source.metadata().properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)) {
      return List.of(list);
    }
    Map<String, String> byPlace = new ConcurrentHashMap<>();
    source
        .storage()
        .findFile(
            manifests,
            path -> {
              Location file = Location.of(path);
              String place =
                  folders.stream()
                      .filter(folder -> folder.contains(file))
                      .findFirst()
                      .map(Location::toString)
                      .orElse(file.scheme() + "://" + file.authority());
              return byPlace.size() < MOST_PLACES && byPlace.putIfAbsent(place, path) == null;
            });
    return byPlace.values();
  }
}
