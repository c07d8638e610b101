package io.calve.expire;

import io.calve.error.CalveException;
import io.calve.error.Failures;
import io.calve.expire.TableFile.Kind;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.work.Threads;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.LongToIntFunction;
import java.util.function.ObjIntConsumer;
import java.util.function.ObjLongConsumer;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** The manifest lists, manifests and statistics of some snapshots, and who claims each. */
final class Survey {
  /** A manifest, whose claim is also one on each of its live files. */
  record Listed(Manifest manifest, int claim) implements Serializable {
    Kind content() {
      return manifest.holdsDeletes() ? Kind.DELETES : Kind.DATA;
    }

    long entries() {
      return manifest.entries();
    }

    /**
     * Gives the live files.
     *
     * @return false if the manifest is missing and nobody needs it, which must not block expiry
     */
    boolean read(FileIO io, ObjLongConsumer<String> consumer) {
      try {
        ManifestIndex.files(io, manifest, consumer);
        return true;
      } catch (UncheckedIOException e) {
        if (claim == Claim.NOBODY && Absence.caused(e)) {
          return false;
        }
        throw unreadable(e);
      }
    }

    private Listed merge(Listed other) {
      int merged = Claim.merge(claim, other.claim);
      return merged == claim ? this : new Listed(manifest, merged);
    }
  }

  private final Map<String, Listed> manifests = new TreeMap<>();
  private final Map<String, Claimed> files = new ConcurrentHashMap<>();
  private final Set<String> missing = new ConcurrentSkipListSet<>();

  private Survey() {}

  /**
   * Reads each snapshot's manifest list once. One that nobody claims may be missing.
   *
   * @param claims gives the claim of a snapshot id
   */
  static Survey of(
      FileIO io,
      Threads threads,
      TableMetadata table,
      Collection<Snapshot> snapshots,
      LongToIntFunction claims) {
    Survey survey = new Survey();
    Map<String, Listed> bySpelling = new ConcurrentHashMap<>();
    threads.forEach(
        snapshots,
        snapshot ->
            survey.read(io, snapshot, claims.applyAsInt(snapshot.snapshotId()), bySpelling));
    new TreeMap<>(bySpelling)
        .forEach(
            (path, listed) -> {
              survey.manifests.merge(Location.key(path), listed, Listed::merge);
              survey.add(path, listed.manifest().length(), listed.claim());
            });
    table
        .statisticsFiles()
        .forEach(f -> survey.add(f.path(), f.fileSizeInBytes(), claims.applyAsInt(f.snapshotId())));
    table
        .partitionStatisticsFiles()
        .forEach(f -> survey.add(f.path(), f.fileSizeInBytes(), claims.applyAsInt(f.snapshotId())));
    return survey;
  }

  List<Listed> manifests() {
    return List.copyOf(manifests.values());
  }

  /** Gives each metadata file once, with its claim, in a fixed order. */
  void forEachMetadataFile(ObjIntConsumer<TableFile> consumer) {
    new TreeMap<>(files).values().forEach(file -> consumer.accept(file.file(), file.claim()));
  }

  /** Spares a trace from holding the files of manifests that several holders list. */
  void treatSharedAsLive() {
    manifests.replaceAll(
        (key, listed) ->
            listed.claim() == Claim.SEVERAL ? new Listed(listed.manifest(), Claim.LIVE) : listed);
  }

  /** The files of expiring snapshots that turned out not to exist. Readers may add to it. */
  Set<String> missing() {
    return missing;
  }

  private void read(FileIO io, Snapshot snapshot, int claim, Map<String, Listed> found) {
    try {
      long length =
          ManifestIndex.manifests(
              io,
              snapshot,
              manifest -> {
                Listed known = found.get(manifest.path());
                if (known == null || Claim.merge(known.claim(), claim) != known.claim()) {
                  found.merge(manifest.path(), new Listed(manifest, claim), Listed::merge);
                }
              });
      if (snapshot.manifestListLocation() != null) {
        add(snapshot.manifestListLocation(), length, claim);
      }
    } catch (UncheckedIOException e) {
      if (claim != Claim.NOBODY || !Absence.caused(e)) {
        throw unreadable(e);
      }
      missing.add(String.valueOf(snapshot.manifestListLocation()));
    }
  }

  private static CalveException unreadable(UncheckedIOException failure) {
    return ExpiryError.UNREADABLE_MANIFEST.exception(
        failure,
        "%s. No file is deleted while it is unknown what that one names. Restore it, or call again"
            + " if storage was at fault.",
        Failures.describe(failure));
  }

  private void add(String path, long size, int claim) {
    Claimed file = new Claimed(new TableFile(Kind.METADATA, path, size), claim);
    files.merge(Location.key(path), file, Claimed::merge);
  }
}
