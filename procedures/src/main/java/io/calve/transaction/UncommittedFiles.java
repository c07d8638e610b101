package io.calve.transaction;

import io.calve.error.Failures;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.OutputFiles;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files that a call has written and no commit names yet. Threads may add to it, and cleaning up
 * never throws.
 */
public final class UncommittedFiles {
  private static final Logger LOG = LoggerFactory.getLogger(UncommittedFiles.class);

  private final FileIO io;
  private final Set<String> scratch = ConcurrentHashMap.newKeySet();
  private final Set<String> paths = ConcurrentHashMap.newKeySet();
  private final Map<ManifestFile, String> withDataFiles = new ConcurrentHashMap<>();
  private volatile boolean kept;

  public UncommittedFiles(FileIO io) {
    this.io = io;
  }

  /** A file that is about to be written. */
  public OutputFile create(String path) {
    paths.add(path);
    return OutputFiles.of(io, path);
  }

  public void addAll(Collection<String> written) {
    paths.addAll(written);
  }

  /**
   * Adds those of a manifest's files that have a mark in their path. The driver need not hold a
   * list of them.
   */
  public void addFilesOf(ManifestFile manifest, String mark) {
    withDataFiles.put(manifest, mark);
  }

  /** Adds files that are of no use after the call, whatever its outcome. */
  public void addScratch(Collection<String> written) {
    scratch.addAll(written);
  }

  public OutputFile newScratchFile(String folder) {
    String location = Location.join(folder, UUID.randomUUID() + ".entries");
    scratch.add(location);
    return OutputFiles.of(io, location);
  }

  /** Gives up some files, because a commit names them, or may. */
  public void keep(Collection<String> committed) {
    committed.forEach(paths::remove);
  }

  /** Whether a commit has taken the files, or may have. */
  public boolean wereKept() {
    return kept;
  }

  void keep() {
    paths.clear();
    withDataFiles.clear();
    kept = true;
  }

  /** Deletes all that was not kept. False if some of it stays. */
  public boolean discard() {
    return discardAllButScratch() & forget(scratch);
  }

  public boolean discardAllButScratch() {
    withDataFiles.forEach(
        (manifest, mark) ->
            undisturbed(
                () -> {
                  List<String> written = new ArrayList<>();
                  ManifestIndex.files(
                      io, ManifestIndex.Manifest.of(manifest), (path, size) -> written.add(path));
                  delete(io, written.stream().filter(path -> path.contains(mark)).toList());
                }));
    withDataFiles.clear();
    return forget(paths);
  }

  /**
   * Deletes what it can, even on a thread or in a task that has been cancelled. False if a file
   * stays.
   */
  public static boolean delete(FileIO io, Collection<String> paths) {
    return paths.isEmpty()
        || undisturbed(() -> new TableStorage(io, io, Threads.DEFAULT).delete(paths));
  }

  private boolean forget(Set<String> files) {
    List<String> all = List.copyOf(files);
    files.clear();
    return delete(io, all);
  }

  private static boolean undisturbed(Runnable cleanUp) {
    try {
      Threads.undisturbed(cleanUp);
      return true;
    } catch (RuntimeException e) {
      LOG.warn("Files were left as orphans: {}", Failures.describe(e));
      return false;
    }
  }
}
