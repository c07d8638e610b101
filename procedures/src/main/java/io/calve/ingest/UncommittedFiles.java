package io.calve.ingest;

import io.calve.error.Failures;
import io.calve.storage.Deleter;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The files that a call has written and no commit names yet. Cleaning up never throws. */
public final class UncommittedFiles {
  private static final Logger LOG = LoggerFactory.getLogger(UncommittedFiles.class);

  private record WithDataFiles(ManifestDestination destination, ManifestFile manifest) {}

  private final FileIO io;
  private final List<String> scratch = new ArrayList<>();
  private final List<String> manifests = new ArrayList<>();
  private final List<WithDataFiles> withDataFiles = new ArrayList<>();

  public UncommittedFiles(FileIO io) {
    this.io = io;
  }

  /** A file that is of no use after the call, whatever its outcome. */
  public OutputFile newScratchFile(String folder) {
    String location = Location.join(folder, UUID.randomUUID() + ".entries");
    scratch.add(location);
    return OutputFiles.of(io, location);
  }

  public void add(ManifestDestination destination, TaskOutput.Files files) {
    scratch.addAll(files.scratch());
    manifests.addAll(files.manifests());
    files
        .withDataFiles()
        .forEach(manifest -> withDataFiles.add(new WithDataFiles(destination, manifest)));
  }

  /** Gives up the manifests and data files, because a commit names them, or may. */
  public void keep() {
    manifests.clear();
    withDataFiles.clear();
  }

  /** Deletes all that was not kept. */
  public void discard() {
    discardManifests();
    discardScratch();
  }

  /** Deletes the manifests and the data files that were written for them. */
  public void discardManifests() {
    if (!withDataFiles.isEmpty()) {
      undisturbed(() -> withDataFiles.forEach(this::deleteDataFiles));
    }
    delete(io, manifests);
    keep();
  }

  public void discardScratch() {
    delete(io, scratch);
    scratch.clear();
  }

  // The driver holds no list of copied and rewritten files. Their manifests do.
  private void deleteDataFiles(WithDataFiles written) {
    ManifestDestination destination = written.destination();
    List<String> paths = new ArrayList<>();
    try (CloseableIterable<DataFile> files =
        ManifestFiles.read(
                written.manifest(), io, Map.of(destination.spec().specId(), destination.spec()))
            .select(List.of(DataFile.FILE_PATH.name()))) {
      files.forEach(file -> paths.add(file.location()));
    } catch (IOException | RuntimeException e) {
      LOG.warn("Data files were left as orphans: {}", Failures.describe(e));
    }
    delete(io, paths.stream().filter(path -> path.contains(destination.id())).toList());
  }

  /** Deletes what it can, even on a thread or in a task that has been cancelled. */
  public static void delete(FileIO io, Collection<String> paths) {
    if (!paths.isEmpty()) {
      undisturbed(
          () ->
              new Deleter(io, Threads.DEFAULT)
                  .delete(paths)
                  .forEach(
                      left -> LOG.warn("Left {} as an orphan: {}", left.path(), left.reason())));
    }
  }

  private static void undisturbed(Runnable cleanUp) {
    try {
      Threads.undisturbed(cleanUp);
    } catch (RuntimeException e) {
      LOG.warn("Files were left as orphans: {}", Failures.describe(e));
    }
  }
}
