package io.calve.ingest.list;

import io.calve.error.ErrorCode;
import io.calve.error.Secrets;
import io.calve.ingest.IngestCounts;
import io.calve.ingest.ReadSettings;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.SourceWalk.PendingFolder;
import io.calve.reachability.RunReport;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

/** Lists sources on the driver, up to a limit. The folders beyond it are left to a Spark job. */
public final class DriverListing {
  private final ReadSettings reading;
  private final SourceWalk walk;
  private final AtomicLong room;
  private final List<ListedFile> files = Collections.synchronizedList(new ArrayList<>());
  private final List<PendingFolder> unlisted = Collections.synchronizedList(new ArrayList<>());
  private final Set<Integer> mustMatch = ConcurrentHashMap.newKeySet();
  private final IngestCounts counts = new IngestCounts();

  private DriverListing(ReadSettings reading, SourceWalk walk, long limit) {
    this.reading = reading;
    this.walk = walk;
    this.room = new AtomicLong(limit);
  }

  /** Refuses a source that does not exist. {@code limit} counts files and folders. */
  public static DriverListing of(ReadSettings reading, SourceWalk walk, long limit) {
    DriverListing listing = new DriverListing(reading, walk, limit);
    List<Integer> sources = IntStream.range(0, reading.sources().size()).boxed().toList();
    reading.threads().descend(reading.threads().flatMap(sources, listing::roots), listing::list);
    listing.requireMatches();
    return listing;
  }

  public List<ListedFile> files() {
    return files;
  }

  public List<PendingFolder> unlisted() {
    return unlisted;
  }

  /** Counts the files that were handed over by name and are not there. */
  public IngestCounts counts() {
    return counts;
  }

  private List<PendingFolder> roots(int index) {
    FileSource source = reading.sources().get(index);
    String path = source.path();
    if (source.kind() == FileSource.Kind.PARTITION) {
      return List.of(
          new PendingFolder(index, Glob.literal(path), ListedFile.segments(path).size(), path));
    }
    if (Secrets.hasPassword(path) || path.indexOf('\0') >= 0) {
      return refuse(source, "A path cannot hold a password or a NUL, since the table stores it.");
    }
    Optional<Entry> literal = stat(source, path);
    if (literal.isEmpty() && path.contains(":/") && !HiveFolder.unescape(path).equals(path)) {
      // Java's URIs and Spark's input_file_name() escape a path. Hadoop and Iceberg do not.
      literal = stat(source, HiveFolder.unescape(path));
    }
    if (source.kind() == FileSource.Kind.FILE && literal.filter(e -> !e.isFolder()).isEmpty()) {
      return refuse(source, literal.isEmpty() ? "The file does not exist." : "It is a folder.");
    }
    if (literal.isPresent()) {
      return start(index, Glob.literal(path), literal.get());
    }
    mustMatch.add(index);
    List<PendingFolder> roots = new ArrayList<>();
    for (Glob glob : Glob.isGlob(path) ? Glob.parse(path) : List.<Glob>of()) {
      stat(source, glob.root()).ifPresent(root -> roots.addAll(start(index, glob, root)));
    }
    return roots;
  }

  private List<PendingFolder> start(int source, Glob glob, Entry root) {
    PendingFolder next =
        new PendingFolder(source, glob, ListedFile.segments(root.path()).size(), root.path());
    if (glob.isLiteral()) {
      mustMatch.remove(source);
    }
    if (!root.isFolder()) {
      walk.accept(next, root, files::add);
    } else {
      walk.consultLogsAround(root.path(), glob.isLiteral());
    }
    return root.isFolder() ? List.of(next) : List.of();
  }

  private Optional<Entry> stat(FileSource source, String path) {
    return reading.retrying(
        "look up",
        path,
        () -> {
          try {
            return Lister.of(reading.io(), path).stat(path);
          } catch (IllegalArgumentException e) {
            if (source.kind() == FileSource.Kind.FILE || Glob.isGlob(path)) {
              return Optional.empty();
            }
            throw ErrorCode.INVALID_SOURCE.exception(
                e, "Cannot use the source %s: %s. Check the path.", path, e.getMessage());
          }
        });
  }

  private List<PendingFolder> refuse(FileSource source, String reason) {
    if (source.kind() != FileSource.Kind.FILE) {
      throw ErrorCode.INVALID_SOURCE.exception(
          "Cannot use the source %s. %s Configure credentials on the catalog or in Hadoop.",
          source.path(), reason);
    }
    synchronized (counts) {
      counts.reject(source.path(), RunReport.UNKNOWN_SIZE, List.of(Reason.of(reason)));
    }
    return List.of();
  }

  /** Gives the subfolders to go on with. A folder is listed whole here, or left whole to a task. */
  private List<PendingFolder> list(PendingFolder next) {
    if (walk.prefersDeep(next)) {
      Optional<List<PendingFolder>> all = tryToList(next, true);
      if (all.isPresent()) {
        return all.get();
      }
      // One listing of a huge prefix is serial. Its subfolders can be shared out among tasks.
      tryToList(next, false).ifPresentOrElse(unlisted::addAll, () -> unlisted.add(next));
      return List.of();
    }
    Optional<List<PendingFolder>> subfolders = tryToList(next, false);
    if (subfolders.isEmpty()) {
      unlisted.add(next);
    }
    return subfolders.orElse(List.of());
  }

  private Optional<List<PendingFolder>> tryToList(PendingFolder next, boolean deep) {
    // Once a job is certain, it may as well list the rest.
    if (!unlisted.isEmpty()) {
      return Optional.empty();
    }
    try {
      return Optional.of(reading.retrying("list", next.folder(), () -> listOnce(next, deep)));
    } catch (SourceWalk.Stop e) {
      return Optional.empty();
    }
  }

  private List<PendingFolder> listOnce(PendingFolder next, boolean deep) {
    List<ListedFile> found = new ArrayList<>();
    List<PendingFolder> subfolders = new ArrayList<>();
    try {
      walk.visit(next, deep, file -> take(found, file), folder -> take(subfolders, folder));
    } catch (RuntimeException e) {
      room.addAndGet(found.size() + subfolders.size());
      throw e;
    }
    files.addAll(found);
    return subfolders;
  }

  private <T> void take(List<T> list, T item) {
    synchronized (list) {
      list.add(item);
    }
    if (room.decrementAndGet() < 0) {
      throw new SourceWalk.Stop();
    }
  }

  private void requireMatches() {
    unlisted.forEach(next -> mustMatch.remove(next.source()));
    List<String> missing =
        mustMatch.stream()
            .filter(source -> !walk.hasMatched(source))
            .sorted()
            .map(source -> reading.sources().get(source).path())
            .toList();
    if (!missing.isEmpty()) {
      throw ErrorCode.SOURCE_NOT_FOUND.exception(
          "The source %s %s%s. Check the path, or call again once there are files.",
          missing.get(0),
          Glob.isGlob(missing.get(0)) ? "matches nothing" : "does not exist",
          missing.size() > 1 ? ", and " + (missing.size() - 1) + " more are missing too" : "");
    }
    if (unlisted.isEmpty() && !walk.unknownKeys().isEmpty()) {
      throw ErrorCode.INVALID_PARTITION_FILTER.exception(
          "partition_filter names `%s`, but the source has no folder %1$s=... Use the keys of its"
              + " key=value folders.",
          walk.unknownKeys().get(0));
    }
  }
}
