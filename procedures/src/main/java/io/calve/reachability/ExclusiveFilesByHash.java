package io.calve.reachability;

import io.calve.reachability.ContentTraceOnThreads.DriverLimit;
import io.calve.reachability.FilesOfSnapshots.NeededManifest;
import io.calve.storage.PathHashSet;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;

/**
 * Finds the files that one holder alone needs, where their paths are more than the driver may hold
 * and their hashes are not. It reads some manifests twice, which is far quicker than a job. Two
 * files can share a hash, so it is for reports and never for deleting.
 */
final class ExclusiveFilesByHash {
  /** It keeps so many sets of hashes at once. */
  private static final int SETS = 3;

  private ExclusiveFilesByHash() {}

  /** False, with nothing given, if the files are few enough for their paths, or too many. */
  static boolean run(
      Reachability source, FilesOfSnapshots snapshots, ObjIntConsumer<TableFile> consumer) {
    DriverLimit limit = DriverLimit.of(source, snapshots);
    List<NeededManifest> held = snapshots.notLive();
    if (NeededManifest.entries(held) <= limit.files()
        || snapshots.entries() > limit.fingerprints() / SETS) {
      return false;
    }
    PathHashSet passed =
        shared(source, Stream.concat(snapshots.live().stream(), held.stream()).toList());
    source.readEach(
        held,
        manifest ->
            manifest.read(
                source.io(),
                (path, size) -> {
                  if (passed.add(path)) {
                    synchronized (passed) {
                      consumer.accept(
                          new TableFile(manifest.content(), path, size), manifest.neededBy());
                    }
                  }
                }));
    return true;
  }

  /** The files that manifests of more than one holder name. */
  private static PathHashSet shared(Reachability source, List<NeededManifest> manifests) {
    PathHashSet ofAnyHolder = new PathHashSet();
    PathHashSet withHolder = new PathHashSet();
    PathHashSet shared = new PathHashSet();
    source.readEach(
        manifests,
        manifest -> {
          long holder = PathHashSet.ofKey("holder " + manifest.neededBy());
          manifest.read(
              source.io(),
              (path, size) -> {
                long hash = PathHashSet.of(path);
                if (withHolder.add(hash ^ holder) && !ofAnyHolder.add(hash)) {
                  shared.add(hash);
                }
              });
        });
    return shared;
  }
}
