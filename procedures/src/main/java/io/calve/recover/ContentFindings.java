package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.recover.DamagedFile.FileState;
import io.calve.recover.FileProbe.ExpectedFile;
import io.calve.storage.ManifestIndex;
import io.calve.storage.ManifestIndex.Manifest;
import io.calve.storage.Manifests;
import io.calve.storage.PathHashSet;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Checks the data and delete files that manifests name, each once, and remembers those that fail.
 * It holds fingerprints alone, so a million files take about 50 MB however many are damaged.
 */
final class ContentFindings {
  private static final int SIZES_PER_BATCH = 100_000;
  private static final int ENTRIES_PER_BATCH = 10_000;

  private final TableHandle table;
  private final MetadataIndex index;
  private final Threads threads;
  private final boolean deep;
  private final Set<String> opened = new HashSet<>();
  private final Set<String> ofOtherLength = ConcurrentHashMap.newKeySet();
  private final PathHashSet expected = new PathHashSet();
  private final PathHashSet listed = new PathHashSet();
  private final PathHashSet probed = new PathHashSet();
  private final PathHashSet suspectPaths = new PathHashSet();
  private final Map<FileState, PathHashSet> failed = new EnumMap<>(FileState.class);
  private final Set<String> accepted = ConcurrentHashMap.newKeySet();
  private final List<ExpectedFile> batch = new ArrayList<>();
  private final Map<ManifestFile, List<ContentFile<?>>> suspects = new ConcurrentHashMap<>();
  private final AtomicLong suspectEntries = new AtomicLong();
  private long undecoded;

  ContentFindings(TableHandle table, MetadataIndex index, boolean deep) {
    this.table = table;
    this.index = index;
    this.threads = table.threads();
    this.deep = deep;
  }

  /** Checks the files of those manifests that it has not opened before. */
  void check(TableMetadata state, List<ManifestFile> manifests) {
    suspects.clear();
    suspectEntries.set(0);
    List<ManifestFile> unopened =
        manifests.stream().filter(each -> opened.add(each.path())).toList();
    Map<String, Long> folders = new ConcurrentHashMap<>();
    threads.forEach(unopened, manifest -> count(manifest, folders));
    FolderSweep.run(
        table,
        folders,
        print -> {
          if (expected.mayContain(print)) {
            listed.add(print);
          }
        });
    if (deep || listed.size() < expected.size()) {
      FileProbe probe = new FileProbe(table, state);
      threads.forEach(unopened, manifest -> gather(state, manifest, probe));
      flush(probe);
    }
  }

  long checkedCount() {
    return expected.size();
  }

  long undecodedCount() {
    return undecoded;
  }

  boolean hasSuspects() {
    return suspectPaths.size() > 0;
  }

  /** A repair asks several times, so a few are remembered until the next {@link #check}. */
  List<ContentFile<?>> suspectsIn(ManifestFile manifest, Map<Integer, PartitionSpec> specs) {
    List<ContentFile<?>> found = suspects.get(manifest);
    if (found == null) {
      found = index.entries(manifest, specs, this::isSuspect);
      if (suspectEntries.addAndGet(found.size()) <= ENTRIES_PER_BATCH) {
        suspects.put(manifest, found);
      }
    }
    return found;
  }

  private boolean isSuspect(String path) {
    return suspectPaths.mayContain(PathHashSet.ofKey(path));
  }

  /** Whether a manifest reads to its end, at another length than its list records. */
  boolean hasOtherLength(ManifestFile manifest) {
    return ofOtherLength.contains(manifest.path()) && !accepted.contains(manifest.path());
  }

  FileState stateOf(ContentFile<?> entry) {
    if (!isSuspect(entry.location()) || accepted.contains(ExpectedFile.keyOf(entry))) {
      return FileState.SOUND;
    }
    long print = print(ExpectedFile.at(entry.location(), entry, deep));
    return failed.keySet().stream()
        .filter(state -> Objects.requireNonNull(failed.get(state)).mayContain(print))
        .findFirst()
        .orElse(FileState.SOUND);
  }

  void accept(ContentFile<?> entry) {
    accepted.add(ExpectedFile.keyOf(entry));
  }

  void acceptLength(String manifest) {
    accepted.add(manifest);
  }

  void forgetAccepted() {
    accepted.clear();
  }

  /** Nothing of a manifest counts until it has been read to its end. */
  private void count(ManifestFile manifest, Map<String, Long> folders) {
    LongStream.Builder prints = LongStream.builder();
    List<String> folderOfEach = new ArrayList<>();
    Map<String, String> interned = new HashMap<>();
    ManifestIndex.EntryConsumer add =
        (path, size, deleted, snapshotId) -> {
          if (!deleted) {
            prints.add(PathHashSet.ofKey(ExpectedFile.keyOf(path, size)));
            folderOfEach.add(interned.computeIfAbsent(FolderSweep.folderOf(path), same -> same));
          }
        };
    Runnable read =
        () -> {
          long length = ManifestIndex.entries(table.io(), Manifest.of(manifest), add);
          if (length != manifest.length() && manifest.keyMetadata() == null) {
            ofOtherLength.add(manifest.path());
          }
        };
    if (index.reading(manifest, read)) {
      Iterator<String> folder = folderOfEach.iterator();
      prints
          .build()
          .forEach(print -> folders.merge(folder.next(), expected.add(print) ? 1L : 0L, Long::sum));
    }
  }

  private void gather(TableMetadata state, ManifestFile manifest, FileProbe probe) {
    if (deep) {
      index.reading(
          manifest,
          () ->
              Manifests.forEach(
                  table.io(),
                  manifest,
                  state.specsById(),
                  entry -> offer(entry.location(), entry.fileSizeInBytes(), entry, probe)));
    } else {
      index.files(manifest, (path, size) -> offer(path, size, null, probe));
    }
  }

  private void offer(String path, long size, @Nullable ContentFile<?> entry, FileProbe probe) {
    boolean seen = listed.mayContain(PathHashSet.ofKey(ExpectedFile.keyOf(path, size)));
    ExpectedFile file = new ExpectedFile(path, size, seen, entry);
    if ((deep || !seen) && probed.add(print(file))) {
      synchronized (batch) {
        batch.add(file);
        if (batch.size() >= (deep ? ENTRIES_PER_BATCH : SIZES_PER_BATCH)) {
          flush(probe);
        }
      }
    }
  }

  private void flush(FileProbe probe) {
    List<ExpectedFile> files = List.copyOf(batch);
    batch.clear();
    // Coded, so that its failure is never taken for that of the manifest that is being read.
    List<FileState> states = Failures.coded("verify " + table.name(), () -> probe.check(files));
    for (int at = 0; at < files.size(); at++) {
      if (states.get(at).isDamage()) {
        failed
            .computeIfAbsent(states.get(at), state -> new PathHashSet())
            .add(print(files.get(at)));
        suspectPaths.add(PathHashSet.ofKey(files.get(at).path()));
      } else if (states.get(at) == FileState.UNDECODED) {
        undecoded++;
      }
    }
  }

  private static long print(ExpectedFile file) {
    ContentFile<?> entry = file.entry();
    return PathHashSet.ofKey(
        entry == null ? ExpectedFile.keyOf(file.path(), file.size()) : ExpectedFile.keyOf(entry));
  }
}
