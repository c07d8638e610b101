package io.calve.ledger;

import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.ledger.LedgerProperty.Coverage;
import io.calve.ledger.SegmentReader.SegmentLookup;
import io.calve.storage.Lister;
import io.calve.storage.Location;
import io.calve.storage.Snapshots;
import io.calve.work.Threads;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.commons.collections4.ListUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * The paths that a table has held, as of one version of its metadata.
 *
 * <p>They lie in a few sorted files, which a table property names. What other writers added since
 * is read from their manifests, and written into the ledger by the next commit.
 */
public final class Ledger {
  /** The table property that names the ledger's files. */
  public static final String PROPERTY = LedgerProperty.PROPERTY;

  /** The tag with which commits to different branches of a REST catalog notice each other. */
  public static final String FENCE = "calve-ledger";

  private static final int LOADS_NAMED = 10;

  private final FileIO io;
  private final TableMetadata table;
  private final LedgerProperty property;
  private final ManifestPaths manifests;
  private final List<Segment> found;

  /**
   * The part of those that writers have appended since the ledger was opened on an earlier version.
   */
  private final @Nullable List<Segment> appended;

  private Ledger(
      FileIO io, TableMetadata table, Threads threads, Supplier<@Nullable OutputFile> spill) {
    LedgerProperty stored = property(table);
    List<Segment> opened =
        threads.map(stored.segments(), segment -> new SegmentReader(io, segment).segment());
    if (stored.segments().isEmpty()
        && table.properties().containsKey(PROPERTY)
        && !isRebuilding(table)) {
      requireNoFiles(io, stored.folder());
    }
    this.io = io;
    this.table = table;
    this.property =
        new LedgerProperty(
            table.uuid(), stored.folder(), stored.generation(), stored.coverage(), opened);
    this.manifests = new ManifestPaths(io, table, threads, spill);
    this.found =
        manifests.unrecorded(
            new UnseenManifests(io, table, stored.coverage()).choose(threads), opened);
    this.appended = null;
  }

  private Ledger(
      Ledger earlier, TableMetadata later, Threads threads, Supplier<@Nullable OutputFile> spill) {
    this.io = earlier.io;
    this.table = later;
    this.property = earlier.property;
    this.manifests = new ManifestPaths(io, later, threads, spill);
    List<Segment> more =
        manifests.unrecorded(
            new UnseenManifests(io, later, Coverage.of(earlier.table, null)).choose(threads),
            property.segments());
    this.found = ListUtils.union(more, earlier.found);
    this.appended = ListUtils.union(more, Objects.requireNonNullElse(earlier.appended, List.of()));
  }

  /**
   * Reads a table's ledger, or refuses if it is lost.
   *
   * @param spill gives temporary files for a history too large for memory, or null if none may be
   *     written. The caller deletes them.
   */
  public static Ledger open(
      FileIO io, TableMetadata table, Threads threads, Supplier<@Nullable OutputFile> spill) {
    return new Ledger(io, table, threads, spill);
  }

  /**
   * {@link #open} for a later version. After other writers' appends it reads only their manifests.
   */
  public Ledger on(TableMetadata later, Threads threads, Supplier<@Nullable OutputFile> spill) {
    boolean onlyAppends =
        later.property(PROPERTY, "").equals(table.property(PROPERTY, ""))
            && Snapshots.areAllKept(table, later)
            && later.snapshots().stream()
                .allMatch(
                    each ->
                        table.snapshot(each.snapshotId()) != null
                            || (DataOperations.APPEND.equals(each.operation())
                                && each.parentId() != null
                                && later.snapshot(each.parentId()) != null));
    return onlyAppends ? new Ledger(this, later, threads, spill) : open(io, later, threads, spill);
  }

  /**
   * Whether it came {@link #on} an earlier version by appends, and those have brought no file of
   * this load.
   */
  public boolean onlyGrewBeside(List<Segment> load) {
    SegmentLookup ofLoad = new SegmentLookup(io, load);
    return appended != null
        && new MergedEntries(io, appended)
            .stream().allMatch(entry -> ofLoad.find(entry.key()) == null);
  }

  /** Every file that the table has held, but for those that were unregistered from this branch. */
  public KnownFiles everHeld(String branch) {
    return everHeld(SnapshotUtil.latestSnapshot(table, branch));
  }

  KnownFiles everHeld(@Nullable Snapshot head) {
    return new KnownFiles(
        property.segments(),
        found,
        false,
        () -> manifests.withTransferred(manifests.liveOrMoved(head), entries(), false));
  }

  /** The files that a branch holds now, in place or taken in. This reads all its manifests. */
  public KnownFiles liveOn(String branch) {
    Snapshot head = SnapshotUtil.latestSnapshot(table, branch);
    return new KnownFiles(
        property.segments(),
        List.of(),
        true,
        () -> manifests.withTransferred(manifests.live(head), entries(), true));
  }

  /**
   * The keys of the files that a load puts in place, though a retained snapshot marks their paths
   * as removed.
   *
   * @param isForced whether it may have files that were never unregistered
   * @param most at which the search stops
   */
  public Set<String> returning(List<Segment> load, boolean isForced, int most) {
    Set<String> keys = new HashSet<>();
    if (!isForced && property.segments().stream().noneMatch(Segment::forgets)) {
      return keys;
    }
    SegmentLookup known = new SegmentLookup(io, ListUtils.union(found, property.segments()));
    SegmentLookup removed = null;
    for (MergedEntries entries = new MergedEntries(io, load);
        entries.hasNext() && keys.size() < most; ) {
      Registration entry = entries.next();
      if (entry.placement() == Registration.Placement.IN_PLACE
          && entry.parts() > 0
          && known.find(entry.key()) != null) {
        removed = removed == null ? new SegmentLookup(io, manifests.removed()) : removed;
        if (removed.find(entry.key()) != null) {
          keys.add(entry.key());
        }
      }
    }
    return keys;
  }

  /** Streams every entry, in the order of the paths. */
  public Iterable<Registration> entries() {
    return () -> new MergedEntries(io, ListUtils.union(found, property.segments()));
  }

  public LedgerRevision revise() {
    return new LedgerRevision(io, table, property, found);
  }

  /** Whether a snapshot was committed by a load, or by the undoing of one. */
  public static boolean isWrittenWith(Snapshot snapshot) {
    return !Snapshots.text(snapshot, PROPERTY).isEmpty();
  }

  /**
   * Whether a later state of a table has the snapshots, the layout and the properties of an earlier
   * one, but for the files that its ledger has learnt of.
   */
  public static boolean onlyRowsDiffer(TableMetadata earlier, TableMetadata later) {
    Map<String, String> expected = new HashMap<>(earlier.properties());
    String ledger = later.property(PROPERTY, "");
    if (!ledger.equals(earlier.property(PROPERTY, ledger))
        && ListUtils.removeAll(property(later).segments(), property(earlier).segments()).stream()
            .noneMatch(Segment::forgets)) {
      expected.put(PROPERTY, ledger);
    }
    return Snapshots.areLaidOutAlike(earlier, later)
        && Snapshots.areAllKept(earlier, later)
        && expected.equals(later.properties());
  }

  /** Whether a user has asked for a lost ledger to be started again. */
  public static boolean isRebuilding(TableMetadata table) {
    return LedgerProperty.REBUILD.equalsIgnoreCase(table.property(PROPERTY, "").strip());
  }

  /** Where a table keeps its ledger. Stock orphan removal passes over a name with an underscore. */
  public static String folder(String tableLocation, String tableUuid) {
    return Location.join(tableLocation, "_calve/ledger/" + tableUuid);
  }

  /**
   * Whether a path is what a call leaves that dies while creating a table in this one's place: the
   * first segment under another UUID. The caller must know that no other table lives there.
   */
  public static boolean isAbandoned(TableMetadata table, String path) {
    Location file = Location.of(path);
    Location ledgers = Location.of(folder(table.location(), ""));
    String[] below = ledgers.mayContain(file) ? file.below(ledgers).split("/", -1) : new String[0];
    return below.length == 2
        && !below[0].equals(table.uuid())
        && LedgerProperty.generationOf(below[1]).orElse(0) == 1;
  }

  /**
   * Those of the paths whose latest load was copied or rewritten, so that what lies there is a
   * delivery and no file of the table. A ledger that is lost knows none.
   */
  public static Set<String> takenIn(FileIO io, TableMetadata table, List<String> paths) {
    try {
      SegmentLookup recorded =
          new SegmentLookup(io, paths.isEmpty() ? List.of() : property(table).segments());
      PathKeys keys = PathKeys.of(io);
      return paths.stream()
          .filter(
              path ->
                  Optional.ofNullable(recorded.find(keys.key(path)))
                      .filter(entry -> entry.placement().isTakenIn())
                      .isPresent())
          .collect(Collectors.toSet());
    } catch (CalveException e) {
      if (ErrorCode.LEDGER_LOST.isCodeOf(e)) {
        return Set.of();
      }
      throw e;
    }
  }

  /** Names the files that were registered after a time, if there are any. */
  public static Optional<String> loadsAfter(FileIO io, TableMetadata table, long millis) {
    long head =
        table.currentSnapshot() == null
            ? Registration.PENDING
            : table.currentSnapshot().snapshotId();
    List<String> keys =
        new MergedEntries(io, property(table).segments())
            .stream()
                .filter(
                    entry ->
                        entry.isLoad()
                            && !entry.forgotten()
                            && entry.timestampMillis() > millis
                            && entry.snapshotId() != head)
                .map(Registration::key)
                .limit(LOADS_NAMED + 1)
                .toList();
    return keys.stream()
        .limit(LOADS_NAMED)
        .reduce((some, next) -> some + ", " + next)
        .map(named -> keys.size() > LOADS_NAMED ? named + " and more" : named);
  }

  /** The files that the table's ledger consists of; none if its property is damaged or foreign. */
  public static List<String> files(TableMetadata table) {
    try {
      Location folder = Location.of(folder(table.location(), table.uuid()));
      return property(table).segments().stream()
          .map(Segment::location)
          .filter(file -> folder.contains(Location.of(file)))
          .toList();
    } catch (CalveException e) {
      return List.of();
    }
  }

  static LedgerProperty property(TableMetadata table) {
    String json = table.properties().get(PROPERTY);
    long committed = lastGeneration(table);
    String folder = folder(table.location(), table.uuid());
    LedgerProperty blank =
        new LedgerProperty(table.uuid(), folder, committed, Coverage.NOTHING, List.of());
    if (isRebuilding(table) || (json == null && committed == 0)) {
      return blank;
    }
    if (json == null) {
      throw LedgerProperty.lost("the table property " + PROPERTY + " was removed");
    }
    LedgerProperty property = LedgerProperty.parse(json);
    if (!property.tableUuid().equals(table.uuid())) {
      // A new table may have been given all the properties of another.
      if (committed == 0) {
        return blank;
      }
      throw LedgerProperty.lost("the table property " + PROPERTY + " is that of another table");
    }
    if (property.generation() < committed) {
      throw LedgerProperty.lost(
          "the table property " + PROPERTY + " was set back to an older value");
    }
    return property;
  }

  /** The newest generation that a retained snapshot was committed with. */
  private static long lastGeneration(TableMetadata table) {
    String prefix = table.uuid() + "/";
    long last = 0;
    for (Snapshot snapshot : table.snapshots()) {
      String mark = Snapshots.text(snapshot, PROPERTY);
      if (mark.startsWith(prefix)) {
        last = Math.max(last, NumberUtils.toLong(mark.substring(prefix.length())));
      }
    }
    return last;
  }

  /** A table with another's property starts a ledger of its own, unless it has had one. */
  private static void requireNoFiles(FileIO io, String folder) {
    Lister.of(io, folder)
        .children(
            folder,
            file -> {
              throw LedgerProperty.lost(
                  "the table property " + PROPERTY + " is that of another table");
            });
  }

  /**
   * For each of the ledger's files, a check that throws what a load would. A property that is
   * damaged or was removed is thrown at once.
   *
   * @param deep whether to read every entry, and not only the index
   */
  public static Map<String, Runnable> checks(FileIO io, TableMetadata table, boolean deep) {
    Map<String, Runnable> checks = new TreeMap<>();
    for (Segment segment : property(table).segments()) {
      checks.put(
          segment.location(),
          () -> {
            SegmentReader reader = new SegmentReader(io, segment);
            if (deep) {
              reader.forEach(entry -> {});
            }
          });
    }
    return checks;
  }
}
