package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.expire.Inventory.ClaimedManifest;
import io.calve.storage.Location;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.io.FileIO;

/**
 * Finds who claims each data and delete file, by reachability alone. DELETED entries are no
 * evidence, and neither are partitions or sequence numbers: a path can be added again under any.
 */
final class Trace {
  /** The files that the driver may hold in memory, at about 400 bytes each. */
  private static final long MOST_FILES_ON_DRIVER = 300_000;

  /** An entry that is only looked up costs no memory, so the driver may read many more. */
  private static final long ENTRIES_PER_FILE_HELD = 30;

  private Trace() {}

  /**
   * Gives, once and in a fixed order, each file whose claim is not {@link Claim#LIVE}. Live
   * manifests are read only as long as there is a file that they might name.
   */
  static void run(TableHandle table, Inventory inventory, ObjIntConsumer<TableFile> consumer) {
    Jobs jobs = Jobs.of(table.catalogs().spark());
    long limit = Math.min(jobs.threshold(MOST_FILES_ON_DRIVER), Integer.MAX_VALUE);
    List<ClaimedManifest> manifests = inventory.manifests();
    long entries = manifests.stream().mapToLong(ClaimedManifest::entries).sum();
    if (entries > limit * ENTRIES_PER_FILE_HELD || !onThreads(table, inventory, limit, consumer)) {
      TraceJob.run(table, inventory, consumer);
    }
  }

  /** False, with nothing given, once there prove to be more files than the limit. */
  private static boolean onThreads(
      TableHandle table, Inventory inventory, long limit, ObjIntConsumer<TableFile> consumer) {
    Threads threads = Threads.of(table.catalogs().spark());
    FileIO io = table.io();
    Map<String, ClaimedFile> files = new ConcurrentHashMap<>();
    threads.forEach(
        inventory.manifests().stream().filter(listed -> listed.claim() != Claim.LIVE).toList(),
        listed -> {
          if (files.size() <= limit && !collect(io, listed, files, limit)) {
            inventory.missing().add(listed.manifest().path());
          }
        });
    if (files.size() > limit) {
      return false;
    }
    threads.forEach(
        inventory.manifests().stream().filter(listed -> listed.claim() == Claim.LIVE).toList(),
        listed -> {
          if (!files.isEmpty()) {
            listed.read(io, (path, size) -> files.remove(Location.key(path)));
          }
        });
    new TreeMap<>(files).values().forEach(file -> consumer.accept(file.file(), file.claim()));
    return true;
  }

  private static boolean collect(
      FileIO io, ClaimedManifest listed, Map<String, ClaimedFile> files, long limit) {
    return listed.read(
        io,
        (path, size) -> {
          if (files.size() <= limit) {
            ClaimedFile file =
                new ClaimedFile(new TableFile(listed.content(), path, size), listed.claim());
            files.merge(Location.key(path), file, ClaimedFile::merge);
          }
        });
  }
}
