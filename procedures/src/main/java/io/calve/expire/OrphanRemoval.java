package io.calve.expire;

import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.Cleanup;
import io.calve.cleanup.DeletionRights;
import io.calve.error.ErrorCode;
import io.calve.ledger.Ledger;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.SpooledFileList;
import io.calve.reachability.TableFile;
import io.calve.reachability.TableFile.Kind;
import io.calve.records.Journal;
import io.calve.storage.Absence;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.storage.PathHashSet;
import io.calve.text.Durations;
import io.calve.text.Sizes;
import io.calve.work.Threads;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.iceberg.TableMetadata;

/** Lists a table's location, and deletes the old files in it that nothing refers to. */
final class OrphanRemoval {
  /** Job, operator, subtask, attempt, checkpoint and count. A data file starts with a number. */
  private static final Pattern FLINK_MANIFEST =
      Pattern.compile("(?!\\d{5}-).+-\\d{5,}-\\d+-\\d+-\\d{5,}(-.+)?\\.avro");

  private final Cleanup cleanup;
  private final TableMetadata first;
  private final TableHandle table;
  private final Duration minAge;
  private final Threads threads;
  private final Location root;
  private final long cutoffMillis;
  private final OtherTables others;
  private final Queue<String> flinkManifests = new ConcurrentLinkedQueue<>();

  /** A file counts as old if it was last changed more than {@code minAge} before {@code now}. */
  OrphanRemoval(Cleanup cleanup, DeletionRights rights, Instant now, Duration minAge) {
    this.cleanup = cleanup;
    this.first = rights.state();
    this.table = rights.table();
    this.minAge = minAge;
    this.threads = table.threads();
    this.root = Location.of(first.location());
    this.cutoffMillis = now.toEpochMilli() - minAge.toMillis();
    this.others = new OtherTables(table, threads);
  }

  /** The files of the pending journals are not orphans: finishing those deletes and counts them. */
  void run(NamespaceFolders neighbours, List<Journal> pending) {
    ReferencedPaths named = new ReferencedPaths(table.name());
    try (SpooledFileList listed = SpooledFileList.create();
        SpooledFileList orphans = SpooledFileList.create()) {
      String location = first.location();
      Lister lister = Lister.of(table.io(), location);
      ReachableFiles reachable =
          threads.alongside(
              () -> {
                neighbours.requireNoneIn(root, table);
                ReachableFiles files = Reachability.of(table).from(first);
                files.forEach(named::add);
                return files;
              },
              () ->
                  lister.walkLarge(
                      location, this::mayEnter, threads, entry -> consider(entry, listed)));
      // A file that was committed during the listing is in this state.
      DeletionRights rights = cleanup.lookAgain();
      TableMetadata state = rights.state();
      if (rights.hold().isPresent() || rights.gcIsOff()) {
        return;
      }
      rights.requirePinsIntact("expire");
      Journal.namedBy(state).stream()
          .filter(journal -> !pending.contains(journal) && !journal.isNamedBy(first))
          .forEach(journal -> cleanup.requireNoLostRef(state, journal));
      others.requireNone(state).forEach(named::keep);

      if (listed.size() > 0) {
        cleanup.requireNoUnpinnedReader();
        reachable.addedBy(state).forEach(named::add);
        flinkFiles(named::keep);
        pending.forEach(journal -> journalFiles(state, journal, named::keep));
        listed.forEachChunk(
            chunk ->
                chunk.stream()
                    .filter(file -> !named.mayInclude(file.path()) && mayGo(file, rights))
                    .forEach(orphans::add));
      }
      orphans.forEachChunk(chunk -> cleanup.delete(chunk, "orphan"));
    }
    addNotes();
  }

  private boolean mayEnter(String folder) {
    Location location = Location.of(folder);
    others.seeFolder(folder);
    String below = location.below(root);
    Location ledgers = Location.of(Ledger.folder(first.location(), ""));
    if ((Journal.FOLDER + "/").startsWith(below + "/") || ledgers.mayContain(location)) {
      return true;
    }
    // A partition's folder is not hidden, even if its column's name starts with an underscore.
    String name = location.name();
    return !name.startsWith("_calve") && (!isHidden(name) || name.contains("="));
  }

  private void consider(Entry entry, SpooledFileList listed) {
    String below = Location.of(entry.path()).below(root);
    boolean isRecord = below.startsWith("_calve");
    if (isRecord ? !isAbandonedRecord(entry.path()) : isHidden(entry.name())) {
      return;
    }
    // An empty metadata file, as a crash in mid-commit leaves, can be no table's.
    if (entry.length() > 0) {
      others.seeFile(entry.path());
    }
    if (entry.name().endsWith(".avro") && FLINK_MANIFEST.matcher(entry.name()).matches()) {
      flinkManifests.add(entry.path());
    } else if (entry.modifiedMillis() > 0 && entry.modifiedMillis() < cutoffMillis) {
      listed.add(new TableFile(Kind.ORPHAN, entry.path(), entry.length()));
    }
  }

  private boolean mayGo(TableFile file, DeletionRights rights) {
    // A listing adds the authority that the table's location may lack.
    String spelled = Location.join(first.location(), Location.of(file.path()).below(root));
    boolean isCommittedJournal =
        spelled.contains("/" + Journal.FOLDER + "/")
            && !Journal.isAbandoned(rights.state(), spelled);
    return !isCommittedJournal && rights.owns(spelled);
  }

  private boolean isAbandonedRecord(String path) {
    return Journal.isAbandoned(first, path) || Ledger.isAbandoned(first, path);
  }

  /** The files that Flink has written and will commit when it restores its state. */
  private void flinkFiles(Consumer<String> consumer) {
    threads.forEach(
        flinkManifests,
        path -> {
          ManifestIndex.Manifest manifest = new ManifestIndex.Manifest(path, 0, false, -1, null);
          try {
            ManifestIndex.files(table.io(), manifest, (file, size) -> consumer.accept(file));
          } catch (UncheckedIOException e) {
            // Flink deletes a manifest once it is committed, and cannot commit a damaged one.
            if (!Absence.caused(e) && !ManifestIndex.isDamaged(e)) {
              throw e;
            }
          }
        });
  }

  private void journalFiles(TableMetadata state, Journal journal, Consumer<String> consumer) {
    journal.read(
        table.io(),
        state,
        files -> files.forEachChunk(chunk -> chunk.forEach(file -> consumer.accept(file.path()))),
        cleanup.counts()::note);
  }

  private void addNotes() {
    if (!flinkManifests.isEmpty()) {
      cleanup
          .counts()
          .note(
              "Left %s that Flink may yet commit, with the files that they name."
                  .formatted(Sizes.count(flinkManifests.size(), "pending manifest")));
    }

    if (minAge.compareTo(Duration.ofDays(1)) < 0) {
      cleanup
          .counts()
          .note(
              "orphan-min-age is only %s: the files of a write that takes longer count as orphans."
                  .formatted(Durations.format(minAge)));
    }
  }

  private static boolean isHidden(String name) {
    return name.startsWith("_") || name.startsWith(".");
  }

  /**
   * The files that a table names, as fingerprints, by the scheme and authority under which it names
   * them. Several threads may add at once.
   */
  static final class ReferencedPaths {
    /** Where a path says that its file is. An empty part matches any. */
    private record Store(String scheme, String authority) {
      static final Store ANY = new Store("", "");

      boolean matches(Location listed) {
        return (scheme.isEmpty() || scheme.equals(listed.scheme()))
            && (authority.isEmpty() || authority.equals(listed.authority()));
      }
    }

    private final TableName table;

    private final Map<Store, PathHashSet> byStore = new ConcurrentHashMap<>();

    ReferencedPaths(TableName table) {
      this.table = table;
    }

    /** Adds a path that the table's metadata has. */
    void add(String path) {
      Location named = Location.of(path);

      in(new Store(path.startsWith("/") ? "" : named.scheme(), named.authority())).add(path);
    }

    /** Adds a file that stays however it is spelled. */
    void keep(String path) {
      in(Store.ANY).add(path);
    }

    /**
     * Whether a listed file may be one of these. Refuses if the two spell its store differently.
     */
    boolean mayInclude(String path) {
      boolean found = false;
      Location listed = Location.of(path);
      for (Map.Entry<Store, PathHashSet> files : byStore.entrySet()) {
        Store store = files.getKey();
        if (files.getValue().mayContain(path)) {
          found = true;
          if (!store.matches(listed)) {
            throw ErrorCode.PATH_IN_DOUBT.exception(
                "Cannot remove the orphans of %s: it names %s, and the listing gives %s, which differs"
                    + " only in scheme or authority and may be the same file. Nothing was deleted. Call"
                    + " without remove_orphans, or rewrite the table's paths.",
                table, new Location(store.scheme, store.authority, listed.path()), path);
          }
        }
      }
      return found;
    }

    private PathHashSet in(Store store) {
      return byStore.computeIfAbsent(store, unused -> new PathHashSet());
    }
  }
}
