package io.calve.reachability;

import io.calve.reachability.FilesOfSnapshots.NeededFile;
import io.calve.reachability.FilesOfSnapshots.NeededManifest;
import io.calve.storage.Location;
import io.calve.storage.PathHashSet;
import io.calve.work.Jobs;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;

/**
 * Finds who needs each data and delete file, by reachability alone. DELETED entries are no
 * evidence, and neither are partitions or sequence numbers: a path can be added again under any.
 */
final class ContentTraceOnThreads {
  private final FileIO io;
  private final Reachability source;
  private final FilesOfSnapshots snapshots;
  private final long limit;
  private final Map<String, NeededFile> files = new ConcurrentHashMap<>();

  private ContentTraceOnThreads(Reachability source, FilesOfSnapshots snapshots, long limit) {
    this.io = source.io();
    this.source = source;
    this.snapshots = snapshots;
    this.limit = limit;
  }

  /**
   * False, with nothing given, if a job is faster or the files are more than the driver may hold.
   */
  static boolean run(
      Reachability source, FilesOfSnapshots snapshots, ObjIntConsumer<TableFile> consumer) {
    long limit = DriverLimit.of(source, snapshots).files();
    return limit > 0 && new ContentTraceOnThreads(source, snapshots, limit).trace(consumer);
  }

  private boolean trace(ObjIntConsumer<TableFile> consumer) {
    // One side is held while the other is read: the one that takes less memory.
    long candidates = NeededManifest.entries(snapshots.notLive());
    boolean fewCandidates =
        candidates
            <= Math.min(
                limit,
                NeededManifest.entries(snapshots.live()) / DriverLimit.FINGERPRINTS_PER_FILE);
    boolean fits = fewCandidates ? candidatesFirst() : liveFilesFirst();
    if (fits) {
      new TreeMap<>(files).values().forEach(file -> consumer.accept(file.file(), file.neededBy()));
    }
    return fits;
  }

  /** Needs no memory for the live files, and reads them only while a candidate is left. */
  private boolean candidatesFirst() {
    if (!collect(path -> false)) {
      return false;
    }
    source.readEach(
        snapshots.live(),
        manifest -> {
          if (!files.isEmpty()) {
            manifest.read(io, (path, size) -> files.remove(Location.key(path)));
          }
        });
    return true;
  }

  /**
   * After merges, most files in an expiring manifest live on in a later one, and need not be held.
   */
  private boolean liveFilesFirst() {
    PathHashSet live = new PathHashSet();
    long most = limit * DriverLimit.FINGERPRINTS_PER_FILE;
    source.readEach(
        snapshots.live(),
        manifest -> {
          if (live.size() <= most) {
            manifest.read(io, (path, size) -> live.add(path));
          }
        });
    return live.size() <= most && collect(live::mayContain);
  }

  private boolean collect(Predicate<String> isLive) {
    source.readEach(
        snapshots.notLive(),
        manifest -> {
          if (files.size() <= limit
              && !manifest.read(io, (path, size) -> add(manifest, path, size, isLive))) {
            snapshots.missing().add(manifest.manifest().path());
          }
        });
    return files.size() <= limit;
  }

  private void add(NeededManifest manifest, String path, long size, Predicate<String> isLive) {
    if (!isLive.test(path) && files.size() <= limit) {
      TableFile file = new TableFile(manifest.content(), path, size);
      files.merge(file.key(), new NeededFile(file, manifest.neededBy()), NeededFile::merge);
    }
  }

  /**
   * How much of a trace the driver takes on.
   *
   * @param files the files that it may hold in memory; zero if Spark jobs are to do the work
   */
  record DriverLimit(long files) {
    /** The fingerprints that fit in the memory of one file. */
    static final long FINGERPRINTS_PER_FILE = 30;

    /** At about 400 bytes each. */
    private static final long MOST_FILES = 300_000;

    /** How many times the threads' processor time a job needs, as the benchmark shows it. */
    private static final int COST_OF_JOB = 2;

    static DriverLimit of(Reachability source, FilesOfSnapshots snapshots) {
      Jobs jobs = Jobs.of(source.spark());
      DriverLimit limit = new DriverLimit(Math.min(jobs.threshold(MOST_FILES), Integer.MAX_VALUE));
      boolean jobIsFaster =
          snapshots.entries() > limit.fingerprints()
              && jobs.parallelism() > COST_OF_JOB * Runtime.getRuntime().availableProcessors();
      return jobIsFaster ? new DriverLimit(0) : limit;
    }

    long fingerprints() {
      return files * FINGERPRINTS_PER_FILE;
    }
  }
}
