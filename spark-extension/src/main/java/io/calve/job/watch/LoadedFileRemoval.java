package io.calve.job.watch;

import io.calve.CalveActions;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.format.FileInspector;
import io.calve.ingest.FilteredFiles.KnownFile;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.NonDataFiles;
import io.calve.ledger.KnownFiles;
import io.calve.ledger.Ledger;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.register.ListRegisteredFiles.Status;
import io.calve.storage.Deleter;
import io.calve.storage.FileSystems;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.text.Sizes;
import io.calve.transfer.ByteCopy;
import java.io.IOException;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Takes files out of the landing folder once the table has their rows in files of its own. That the
 * sink has accepted a file is not enough: the table may read it in place, or hold older content.
 *
 * @param archive the folder to move files to; null to delete them
 */
record LoadedFileRemoval(Catalogs catalogs, String table, @Nullable String archive) {
  private static final Set<Status> TAKEN_IN = EnumSet.of(Status.COPIED, Status.REWRITTEN);

  /** Refuses an archive whose files the watcher would load again, under their new paths. */
  static void requireApart(String source, String archive) {
    Location from = Location.of(source);
    Location to = Location.of(archive);
    boolean hidden =
        from.mayContain(to)
            && Stream.of(to.below(from).split("/", -1)).anyMatch(NonDataFiles::isFolder);
    if (from.mayOverlap(to) && !hidden) {
      throw ErrorCode.INVALID_ARGUMENT.exception(
          "Files that are moved to %s could be loaded again from %s. Pass a folder apart from it, or"
              + " a hidden one inside it, such as %s.",
          archive, source, Location.join(source, "_loaded"));
    }
  }

  /**
   * Moves or deletes those of the files that it may.
   *
   * @param commits the snapshots that the sink has just committed
   * @return the paths that storage failed on, which are worth another try
   */
  Set<String> remove(List<Entry> files, Set<Long> commits, LandingFolder folder, ScanResult scan) {
    Map<String, Registration> entries = takenIn(files, commits, folder);
    Set<String> failed = ConcurrentHashMap.newKeySet();
    Queue<CalveException> errors = new ConcurrentLinkedQueue<>();
    Queue<String> left = new ConcurrentLinkedQueue<>();
    folder
        .threads()
        .forEach(
            files,
            file -> {
              try {
                Registration entry = entries.get(file.path());
                if (entry == null || !removeIfUnchanged(file.path(), entry, folder)) {
                  left.add(file.path());
                }
              } catch (IOException | RuntimeException e) {
                failed.add(file.path());
                errors.add(
                    ErrorCode.STORAGE_FAILURE.exception(
                        e,
                        "Cannot %s %s, which is loaded: %s. The next scan tries again.",
                        archive == null ? "delete" : "move",
                        file.path(),
                        Failures.describe(e)));
              }
            });
    errors.forEach(scan::fail);
    int removed = files.size() - failed.size() - left.size();
    if (removed > 0) {
      scan.note(
          (archive == null ? "Deleted " : "Moved ")
              + Sizes.files(removed)
              + (archive == null ? "." : " to " + archive + "."));
    }
    if (!left.isEmpty()) {
      scan.note(
          "Left "
              + Sizes.files(left.size())
              + " of which the table has no copy, such as "
              + Collections.min(left)
              + ".");
    }
    return failed;
  }

  /** The ledger's entries for the files whose rows were copied or rewritten, by path. */
  private Map<String, Registration> takenIn(
      List<Entry> files, Set<Long> commits, LandingFolder folder) {
    Map<String, Registration> entries = new HashMap<>();
    TableHandle handle = catalogs.find(catalogs.resolve(table)).orElse(null);
    if (handle == null) {
      return entries;
    }
    PathKeys keys = PathKeys.of(folder.io());
    KnownFiles.Finder ledger =
        Ledger.open(handle.io(), handle.metadata(), folder.threads(), () -> null)
            .everHeld(SnapshotRef.MAIN_BRANCH)
            .finder(handle.io());
    Map<String, String> earlier = new HashMap<>();
    for (Entry file : files) {
      KnownFiles.Known known = ledger.find(keys.key(file.path()));
      if (known != null && known.entry().placement().isTakenIn()) {
        entries.put(file.path(), known.entry());
        if (!commits.contains(known.entry().snapshotId())) {
          earlier.put(known.entry().key(), file.path());
        }
      }
    }
    // An earlier load may have been rolled back, and then the file is all that is left of it.
    if (!earlier.isEmpty()) {
      CalveActions.get(catalogs.spark())
          .listRegisteredFiles(table)
          .source(earlier.keySet())
          .execute()
          .stream()
          .filter(load -> TAKEN_IN.contains(load.status()))
          .forEach(load -> earlier.remove(load.path()));
      earlier.values().forEach(entries::remove);
    }
    return entries;
  }

  private boolean removeIfUnchanged(String path, Registration entry, LandingFolder folder)
      throws IOException {
    FileIO io = folder.io();
    Entry now = Lister.of(io, path).stat(path).orElse(null);
    if (now == null) {
      return true;
    }
    KnownFile file =
        new KnownFile(
            new ListedFile(entry.key(), path, now.length(), now.modifiedMillis(), 0, 0, false),
            entry);
    if (file.hasOtherLength()
        || (file.mayHaveChanged()
            && file.fingerprint(io, new FileInspector(io)) != entry.content().fingerprint())) {
      return false;
    }
    if (archive != null) {
      String target =
          freePath(io, Location.join(archive, Location.of(path).below(Location.of(folder.path()))));
      if (renamed(io, path, target)) {
        return true;
      } else if (!ByteCopy.create(io.newInputFile(path), now.length(), io, target)) {
        throw new IOException(target + " has just been created by another program");
      }
    }
    List<Deleter.Failure> failures = new Deleter(io, folder.threads()).delete(List.of(path));
    if (!failures.isEmpty()) {
      throw new IOException(failures.get(0).reason());
    }
    return true;
  }

  /** A correction has the name of the file that it replaced, which stays in the archive. */
  private static String freePath(FileIO io, String wanted) {
    String path = wanted;
    for (int number = 2; io.newInputFile(path).exists(); number++) {
      path = wanted.replaceFirst("(\\.[^./]*)?$", "-" + number + "$1");
    }
    return path;
  }

  private static boolean renamed(FileIO io, String from, String to) throws IOException {
    Optional<FileSystem> store = FileSystems.behind(io, from, "deleteFile");
    Path target = new Path(to);
    return store.isPresent()
        && store
            .map(FileSystem::getUri)
            .equals(FileSystems.behind(io, to, "deleteFile").map(FileSystem::getUri))
        && store.get().mkdirs(target.getParent())
        && store.get().rename(new Path(from), target);
  }
}
