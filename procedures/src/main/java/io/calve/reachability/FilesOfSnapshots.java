package io.calve.reachability;

import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.reachability.TableFile.Kind;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.IntPredicate;
import java.util.function.LongToIntFunction;
import java.util.function.ObjIntConsumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionStatisticsFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StatisticsFile;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * The files of some snapshots, each with who needs it. Making it reads each manifest list once, and
 * holds the manifests' names. The manifests are opened only for their data and delete files.
 */
public final class FilesOfSnapshots {
  private final Reachability source;

  private final Map<String, NeededManifest> manifests = new TreeMap<>();
  private final Map<String, NeededFile> metadataFiles = new ConcurrentHashMap<>();
  private final Set<String> missing = new ConcurrentSkipListSet<>();

  FilesOfSnapshots(
      Reachability source,
      TableMetadata state,
      Collection<Snapshot> snapshots,
      LongToIntFunction neededBy) {
    this.source = source;

    Map<String, NeededManifest> bySpelling = new ConcurrentHashMap<>();
    source.readEach(
        snapshots, each -> readList(each, neededBy.applyAsInt(each.snapshotId()), bySpelling));
    new TreeMap<>(bySpelling)
        .forEach(
            (path, listed) -> {
              manifests.merge(Location.key(path), listed, NeededManifest::merge);
              add(path, listed.manifest().length(), listed.neededBy());
            });
    for (StatisticsFile file : state.statisticsFiles()) {
      add(file.path(), file.fileSizeInBytes(), neededBy.applyAsInt(file.snapshotId()));
    }
    for (PartitionStatisticsFile file : state.partitionStatisticsFiles()) {
      add(file.path(), file.fileSizeInBytes(), neededBy.applyAsInt(file.snapshotId()));
    }
  }

  /** The manifests whose {@link NeededBy} passes a test. */
  public List<Manifest> manifests(IntPredicate neededBy) {
    return manifests.values().stream()
        .filter(listed -> neededBy.test(listed.neededBy()))
        .map(NeededManifest::manifest)
        .toList();
  }

  /**
   * Gives each manifest list, manifest and statistics file that is not {@link #missing} once, with
   * its {@link NeededBy}, in a fixed order.
   */
  public void forEachMetadataFile(ObjIntConsumer<TableFile> consumer) {
    for (NeededFile each : new TreeMap<>(metadataFiles).values()) {
      if (!missing.contains(each.file().path())) {
        consumer.accept(each.file(), each.neededBy());
      }
    }
  }

  /**
   * Gives each data and delete file that is not {@link NeededBy#LIVE} once, with its {@link
   * NeededBy}, in a fixed order and on the caller's thread. Where they are more than the driver
   * should hold, Spark jobs find them.
   */
  public void forEachContentFile(ObjIntConsumer<TableFile> consumer) {
    if (!notLive().isEmpty() && !ContentTraceOnThreads.run(source, this, consumer)) {
      ContentTraceJob.run(source, this, consumer);
    }
  }

  /**
   * For reports: gives each data and delete file that one holder alone needs, with that holder, in
   * any order and one at a time. Nothing else may be asked afterwards.
   */
  public void forEachExclusiveFile(ObjIntConsumer<TableFile> consumer) {
    manifests.replaceAll(
        (key, each) ->
            each.neededBy() == NeededBy.SEVERAL ? each.alsoNeededBy(NeededBy.LIVE) : each);
    if (!ExclusiveFilesByHash.run(source, this, consumer)) {
      forEachContentFile(
          (file, neededBy) -> {
            if (neededBy >= 0) {
              consumer.accept(file, neededBy);
            }
          });
    }
  }

  /** Makes {@link #forEachContentFile} leave some manifests unopened, as if they were empty. */
  public void skip(Predicate<Manifest> which) {
    manifests.values().removeIf(each -> which.test(each.manifest()));
  }

  /** Sums the data and delete files, where each snapshot's need is ranked or nobody's. */
  public BytesByRank bytesByRank(BytesByRank.IsOwn isOwn) {
    return BytesByRank.of(source, this, isOwn);
  }

  /** The lists and manifests that nobody needs, and that have so far proved not to exist. */
  public Set<String> missing() {
    return missing;
  }

  /** The manifests with files in them that are {@link NeededBy#LIVE}. */
  List<NeededManifest> live() {
    return withFiles().filter(each -> each.neededBy() == NeededBy.LIVE).toList();
  }

  /** The other manifests with files in them. */
  List<NeededManifest> notLive() {
    return withFiles().filter(each -> each.neededBy() != NeededBy.LIVE).toList();
  }

  long entries() {
    return NeededManifest.entries(withFiles().toList());
  }

  private Stream<NeededManifest> withFiles() {
    return manifests.values().stream().filter(each -> each.manifest().liveFiles() != 0);
  }

  private void readList(Snapshot snapshot, int neededBy, Map<String, NeededManifest> found) {
    try {
      long length =
          ManifestIndex.manifests(
              source.io(),
              snapshot,
              manifest -> {
                NeededManifest known = found.get(manifest.path());
                if (known == null
                    || NeededBy.merge(known.neededBy(), neededBy) != known.neededBy()) {
                  found.merge(
                      manifest.path(),
                      new NeededManifest(manifest, neededBy),
                      NeededManifest::merge);
                }
              });
      if (snapshot.manifestListLocation() != null) {
        add(snapshot.manifestListLocation(), length, neededBy);
      }
    } catch (UncheckedIOException e) {
      NeededManifest.passOver(e, neededBy);
      missing.add(String.valueOf(snapshot.manifestListLocation()));
    }
  }

  private void add(String path, long size, int neededBy) {
    NeededFile file = new NeededFile(new TableFile(Kind.METADATA, path, size), neededBy);
    metadataFiles.merge(Location.key(path), file, NeededFile::merge);
  }

  /** A file and its {@link NeededBy}. */
  record NeededFile(TableFile file, int neededBy) {
    /** Gives the same whichever of two entries for one file came first. */
    NeededFile merge(NeededFile other) {
      TableFile first = file.path().compareTo(other.file.path()) <= 0 ? file : other.file;
      long size = Math.max(file.size(), other.file.size());
      return new NeededFile(
          size == first.size() ? first : new TableFile(first.kind(), first.path(), size),
          NeededBy.merge(neededBy, other.neededBy));
    }
  }

  /** A manifest and its {@link NeededBy}, which also holds for each of its live files. */
  record NeededManifest(Manifest manifest, int neededBy) implements Serializable {

    /**
     * Returns if a list or a manifest that could not be read may be passed over, and else fails.
     */
    static void passOver(UncheckedIOException failure, int neededBy) {
      if (neededBy != NeededBy.NOBODY || !Absence.caused(failure)) {
        throw ErrorCode.UNREADABLE_MANIFEST.exception(
            failure,
            "%s. No file is deleted while it is unknown what that one names. Restore it, or call"
                + " again if storage was at fault.",
            Failures.describe(failure));
      }
    }

    static long entries(List<NeededManifest> manifests) {
      return manifests.stream().mapToLong(each -> each.manifest.entries()).sum();
    }

    Kind content() {
      return manifest.holdsDeletes() ? Kind.DELETES : Kind.DATA;
    }

    /** Gives the live files. False if the manifest was passed over. */
    boolean read(FileIO io, ObjLongConsumer<String> consumer) {
      try {
        ManifestIndex.files(io, manifest, consumer);
        return true;
      } catch (UncheckedIOException e) {
        passOver(e, neededBy);
        return false;
      }
    }

    NeededManifest alsoNeededBy(int other) {
      int merged = NeededBy.merge(neededBy, other);
      return merged == neededBy ? this : new NeededManifest(manifest, merged);
    }

    NeededManifest merge(NeededManifest other) {
      return alsoNeededBy(other.neededBy);
    }
  }
}
