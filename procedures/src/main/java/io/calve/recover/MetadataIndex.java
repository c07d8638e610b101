package io.calve.recover;

import io.calve.error.CalveException;
import io.calve.recover.DamagedFile.FileState;
import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.Manifests;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.function.Predicate;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.io.FileIO;

/** The manifests of each snapshot, and the lists and manifests that have proved to be damaged. */
final class MetadataIndex {
  private final FileIO io;
  private final Threads threads;
  private final Map<String, ManifestFile> manifests = new ConcurrentHashMap<>();
  private final Map<Long, List<ManifestFile>> bySnapshot = new ConcurrentHashMap<>();
  private final Map<String, FileState> lost = new ConcurrentHashMap<>();

  MetadataIndex(FileIO io, Threads threads) {
    this.io = io;
    this.threads = threads;
  }

  /** The snapshots' manifests, each once. It reads the lists that it has not read before. */
  List<ManifestFile> manifestsOf(Collection<Snapshot> snapshots) {
    threads.forEach(
        snapshots.stream().filter(each -> !bySnapshot.containsKey(each.snapshotId())).toList(),
        this::readList);
    Map<String, ManifestFile> distinct = new LinkedHashMap<>();
    snapshots.forEach(each -> listedBy(each).forEach(file -> distinct.put(file.path(), file)));
    return List.copyOf(distinct.values());
  }

  /** Whether a list or a manifest is missing or cannot be read, as far as anyone has tried. */
  boolean isLost(String path) {
    return lost.containsKey(path);
  }

  boolean hasLostItsList(Snapshot snapshot) {
    return isLost(listOf(snapshot));
  }

  /** Runs what reads a manifest, unless it is lost or proves to be. False if so. */
  boolean reading(ManifestFile manifest, Runnable read) {
    return !isLost(manifest.path()) && attempt(manifest.path(), manifest.length(), read);
  }

  /** The paths and sizes of a manifest's live files. False, perhaps after some, if it is lost. */
  boolean files(ManifestFile manifest, ObjLongConsumer<String> consumer) {
    return reading(manifest, () -> ManifestIndex.files(io, Manifest.of(manifest), consumer));
  }

  /**
   * The entries of the files whose paths pass a test. Iceberg's reader runs only if there is one.
   */
  List<ContentFile<?>> entries(
      ManifestFile manifest, Map<Integer, PartitionSpec> specs, Predicate<String> wanted) {
    AtomicBoolean any = new AtomicBoolean();
    List<ContentFile<?>> found = new ArrayList<>();
    Consumer<ContentFile<?>> add =
        entry -> {
          if (wanted.test(entry.location())) {
            found.add(entry);
          }
        };
    boolean whole =
        files(manifest, (path, size) -> any.set(any.get() || wanted.test(path)))
            && any.get()
            && reading(manifest, () -> Manifests.forEach(io, manifest, specs, add));
    return whole ? found : List.of();
  }

  List<ManifestFile> listedBy(Snapshot snapshot) {
    return bySnapshot.getOrDefault(snapshot.snapshotId(), List.of());
  }

  FileState stateOf(String path) {
    return lost.getOrDefault(path, FileState.SOUND);
  }

  /** The oldest tables of format 1 name their manifests in the metadata file itself. */
  static String listOf(Snapshot snapshot) {
    return Objects.requireNonNullElse(
        snapshot.manifestListLocation(), "the manifests of snapshot " + snapshot.snapshotId());
  }

  private void readList(Snapshot snapshot) {
    attempt(
        listOf(snapshot),
        -1,
        () ->
            bySnapshot.put(
                snapshot.snapshotId(),
                Manifests.listedBy(io, snapshot).stream()
                    .map(each -> manifests.computeIfAbsent(each.path(), path -> each))
                    .toList()));
    bySnapshot.putIfAbsent(snapshot.snapshotId(), List.of());
  }

  private boolean attempt(String path, long recordedSize, Runnable read) {
    try {
      read.run();
      return true;
    } catch (CalveException e) {
      throw e;
    } catch (RuntimeException e) {
      boolean damaged = ManifestIndex.isDamaged(e);
      if (!damaged && !Absence.caused(e)) {
        throw FileProbe.couldNotLook(path, e);
      }
      FileState state = FileProbe.bySize(io, path, recordedSize);
      if (!damaged && state != FileState.MISSING) {
        throw FileProbe.couldNotLook(path, e);
      }
      boolean sizeTells = state == FileState.MISSING || (recordedSize >= 0 && state.isDamage());
      lost.put(path, sizeTells ? state : FileState.UNREADABLE);
      return false;
    }
  }
}
