package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.DeletionRights;
import io.calve.error.Failures;
import io.calve.format.FileInspector;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.TableFile;
import io.calve.records.SparedFiles;
import io.calve.storage.Absence;
import io.calve.storage.FileSystems;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.PathHashSet;
import io.calve.storage.Snapshots;
import io.calve.storage.TableStorage;
import io.calve.text.Sizes;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.FileSystem;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.jspecify.annotations.Nullable;

/**
 * The last step for a table: deletes what holds values outside its snapshots, and asks storage what
 * is still there. An orphan is searched and named, and never deleted, since it may belong to a
 * write that is under way.
 */
final class StorageSweep {
  private static final int AT_ONCE = 8;
  private static final int MOST_NAMED = 1000;
  private static final Duration LONGEST_WRITE = Duration.ofHours(1);
  private static final String ORPHAN =
      " If a write is under way, call again after it. Otherwise delete it or, once it is older than orphan-min-age, call expire_by_policy with remove_orphans => true.";

  private final Cleanup cleanup;
  private final HistorySearch search;
  private final boolean dryRun;
  private final DeletionRights rights;
  private final TableHandle table;
  private final TableMetadata state;
  private final Threads threads;
  private final ReachableFiles reachable;
  private final Map<String, String> remaining = new TreeMap<>();

  StorageSweep(Cleanup cleanup, HistorySearch search, boolean dryRun) {
    this.cleanup = cleanup;
    this.search = search;
    this.dryRun = dryRun;
    this.rights = cleanup.lookAgain();
    this.table = rights.table();
    this.state = rights.state();
    this.threads = table.threads();
    this.reachable = Reachability.of(table).from(state);
  }

  /**
   * The files that may still hold a matching row or a value of one, each with its reason.
   *
   * @param deletedByDryRun the keys of files that are there only because this is a dry run
   * @param originalsSeen the loaded files that another table of the family has looked at
   */
  List<String> remaining(
      Set<String> deletedByDryRun, PathHashSet originalsSeen, Consumer<String> notes) {
    List<TableFile> spared = finishSparedFiles();
    List<String> log = state.previousFiles().stream().map(entry -> entry.file()).toList();
    List<String> old = namingPartitions(log);
    old.stream().filter(path -> !mayDelete(path)).forEach(this::leave);
    cleanup.delete(
        old.stream()
            .filter(this::mayDelete)
            .map(path -> new TableFile(TableFile.Kind.METADATA, path, 0))
            .toList());

    finishFoundFiles();
    boolean summarized =
        !old.isEmpty() || state.propertyAsInt(TableProperties.WRITE_PARTITION_SUMMARY_LIMIT, 0) > 0;
    PathHashSet needed = reachable.fingerprints();
    FolderListing listing = FolderListing.of(table, state, needed, summarized);
    searchStrays(Stream.concat(spared.stream(), listing.strays().stream()).toList(), notes);
    removeFolders(listing.emptyPartitions());
    new LoadedOriginals(
            table,
            search,
            needed,
            (path, why) -> remaining.putIfAbsent(Location.key(path), path + ": " + why))
        .search(state, originalsSeen);
    remaining.keySet().removeAll(deletedByDryRun);
    search.doubtful().forEach((path, why) -> remaining.put(Location.key(path), path + ": " + why));

    List<String> named = new ArrayList<>(remaining.values().stream().limit(MOST_NAMED).toList());
    if (remaining.size() > MOST_NAMED) {
      named.add("There are " + (remaining.size() - MOST_NAMED) + " more such files.");
    }
    if (listing.unlisted() > 0) {
      named.add(
          Sizes.files(listing.unlisted())
              + " that no snapshot names were not searched. Remove the table's orphans.");
    }
    return named;
  }

  /**
   * A file that only DELETED entries named is in no journal, as after an expiry that kept files.
   */
  private void finishFoundFiles() {
    List<TableFile> files = existing(search.found());
    boolean settled = !dryRun && cleanup.counts().failedFiles() == 0;
    (settled ? deleteNeedless(files) : files)
        .stream()
            .map(TableFile::path)
            .filter(path -> !(dryRun && mayDelete(path) && search.isUnreadable(path)))
            .forEach(this::leave);
  }

  /** Gives the files that stay. */
  private List<TableFile> deleteNeedless(List<TableFile> files) {
    List<TableFile> needless =
        reachable.unreached(files.stream().filter(file -> mayDelete(file.path())).toList());
    Set<TableFile> gone = cleanup.delete(needless) ? Set.copyOf(needless) : Set.of();
    return files.stream().filter(file -> !gone.contains(file)).toList();
  }

  /** Deletes the spared files that may go by now, and gives those that are still there. */
  private List<TableFile> finishSparedFiles() {
    List<TableFile> left = new ArrayList<>();
    TableStorage storage = table.storage();
    for (String record : SparedFiles.recordsOf(storage, state)) {
      List<TableFile> files = deleteNeedless(existing(SparedFiles.read(storage, record)));
      if (files.isEmpty() && !dryRun) {
        // The record goes too, since the paths in it can hold partition values.
        UncommittedFiles.delete(table.io(), List.of(record));
        existing(List.of(record))
            .forEach(file -> remaining.put(record, record + ": its delete failed."));
      }
      left.addAll(files);
    }
    return reachable.unreached(left);
  }

  private void searchStrays(List<TableFile> files, Consumer<String> notes) {
    Location metadataFolder =
        Location.of(
            StringUtils.substringBeforeLast(table.operations().metadataFileLocation("any"), "/"));
    List<TableFile> manifests = new ArrayList<>();
    List<String> metadataFiles = new ArrayList<>();
    for (TableFile file : files) {
      FileFormat format = formatOf(file);
      if (MetadataFiles.isNamedLikeOne(file.path())) {
        metadataFiles.add(file.path());
      } else if (format == FileFormat.AVRO && metadataFolder.contains(Location.of(file.path()))) {
        manifests.add(file);
      } else if (format != null && format != FileFormat.PUFFIN) {
        examine(file, () -> !search.matching(List.of(file), any -> format).isEmpty(), notes);
      }
    }
    manifests.stream()
        .filter(file -> !Location.of(file.path()).name().startsWith("snap-"))
        .forEach(file -> examine(file, () -> mayHoldBounds(file), notes));
    namingPartitions(metadataFiles)
        .forEach(
            path -> remaining.put(Location.key(path), path + ": it names partitions." + ORPHAN));
  }

  /** A registered file need not have an extension. */
  private @Nullable FileFormat formatOf(TableFile file) {
    FileFormat named = FileFormat.fromFileName(file.path());
    return named != null
        ? named
        : new FileInspector(table.io()).inspect(file.path(), file.size()).format();
  }

  /** What a failed erasure wrote has the bounds of other rows only. */
  private boolean mayHoldBounds(TableFile manifest) {
    boolean ofErasure = manifest.path().contains(DataFileRewrite.FILE_PREFIX);
    return search.candidatesIn(manifest.path(), manifest.size()).stream()
        .anyMatch(
            path ->
                search.found().contains(path)
                    || remaining.containsKey(Location.key(path))
                    || (!ofErasure && Absence.lengthIfPresent(table.io(), path).isEmpty()));
  }

  private void examine(TableFile file, BooleanSupplier holdsValues, Consumer<String> notes) {
    String path = file.path();
    try {
      if (holdsValues.getAsBoolean()) {
        leave(path, "no snapshot names it, but it holds values that match." + ORPHAN);
      }
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      long recent = Instant.now().minus(LONGEST_WRITE).toEpochMilli();
      Optional<Entry> entry = Lister.of(table.io(), path).stat(path);
      if (entry.isPresent() && entry.get().modifiedMillis() < recent) {
        leave(path, "no snapshot names it, and it cannot be read." + ORPHAN);
      } else if (entry.isPresent()) {
        notes.accept(
            path + " cannot be read, and may still be being written. It was not searched.");
      }
    }
  }

  /** On a file system, the name of a partition's folder outlives its files. */
  private void removeFolders(List<String> folders) {
    for (String folder : dryRun || !mayDeleteAny() ? List.<String>of() : folders) {
      Optional<FileSystem> fileSystem = FileSystems.behind(table.io(), folder, "deleteFile");
      try {
        if (fileSystem.isPresent() && rights.owns(folder)) {
          fileSystem.get().delete(new org.apache.hadoop.fs.Path(folder), false);
        }
      } catch (IOException writtenToMeanwhile) {
        // The folder has a file again, and so is needed.
      }
    }
  }

  private List<TableFile> existing(Collection<String> paths) {
    return threads.mapPresent(
        paths, path -> TableFile.ifPresent(table.io(), TableFile.Kind.ORPHAN, path));
  }

  private boolean mayDeleteAny() {
    return rights.hold().isEmpty() && !rights.gcIsOff();
  }

  private boolean mayDelete(String path) {
    return mayDeleteAny() && rights.mayDelete(path);
  }

  private void leave(String path) {
    leave(path, "a snapshot still needs it, or its delete failed.");
  }

  private void leave(String path, String otherwise) {
    String reason;
    if (!rights.mayDelete(path)) {
      reason =
          "it is not this table's to delete. Erase the rows from the table that owns it or, once no"
              + " table reads it, delete it.";
    } else if (rights.hold().isPresent()) {
      reason = "the table is under a hold.";
    } else {
      reason =
          rights.gcIsOff() ? "gc.enabled is false. Set it to true, and call again." : otherwise;
    }
    remaining.putIfAbsent(Location.key(path), path + ": " + reason);
  }

  /**
   * The earlier metadata files that hold values of rows, in the summary of a snapshot that has
   * gone. The others are left alone, since a Hadoop catalog needs its versions to detect a stale
   * writer.
   */
  private List<String> namingPartitions(List<String> files) {
    boolean isPartitioned = state.specs().stream().anyMatch(spec -> !spec.fields().isEmpty());
    return isPartitioned ? threads.atMost(AT_ONCE).filter(files, this::namesPartitions) : List.of();
  }

  private boolean namesPartitions(String file) {
    return MetadataFiles.uuidIn(table.io(), file)
        .filter(uuid -> uuid.equals(state.uuid()))
        .flatMap(uuid -> Absence.ifPresent(() -> TableMetadataParser.read(table.io(), file)))
        .filter(old -> old.lastUpdatedMillis() <= state.lastUpdatedMillis())
        .stream()
        .flatMap(old -> old.snapshots().stream())
        .filter(snapshot -> state.snapshot(snapshot.snapshotId()) == null)
        .flatMap(snapshot -> Snapshots.summary(snapshot).keySet().stream())
        .anyMatch(key -> key.startsWith(SnapshotSummary.CHANGED_PARTITION_PREFIX));
  }
}
