package io.calve.ledger;

import io.calve.error.Failures;
import io.calve.ledger.LedgerProperty.Coverage;
import io.calve.storage.Deleter;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.commons.collections4.IteratorUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The next generation of a ledger: at most one new file, and the property that names it. */
public final class LedgerRevision {
  // Each segment is at least four times the next, so that there are few and that a path is copied
  // only a logarithmic number of times. Below the floor, copying costs less than a request.
  private static final int RATIO = 4;
  private static final int FLOOR_ENTRIES = 1024;
  private static final int MOST_WRITTEN_AGAIN = 20_000;

  private final FileIO io;
  private final TableMetadata table;
  private final LedgerProperty before;
  private final List<Segment> found;
  private final String folder;
  private final String file;
  private List<Segment> after = List.of();

  LedgerRevision(FileIO io, TableMetadata table, LedgerProperty before, List<Segment> found) {
    this.io = io;
    this.table = table;
    this.before = before;
    this.found = found;
    this.folder = Ledger.folder(table.location(), table.uuid());
    this.file = LedgerProperty.newLocation(folder, generation());
  }

  /** The file that {@link #write} creates, to delete if the commit does not happen. */
  public String file() {
    return file;
  }

  /** For the snapshot's summary: it shows later that the table had a ledger of this generation. */
  public Map<String, String> summary() {
    return Map.of(LedgerProperty.PROPERTY, table.uuid() + "/" + generation());
  }

  /**
   * Writes the file, and gives the properties to commit.
   *
   * @param snapshot the one that brings the added files; null if there are none
   */
  public Map<String, String> write(List<Segment> added, @Nullable Snapshot snapshot) {
    if (!after.isEmpty()) {
      // The next load reads what rivals have added since the first attempt.
      return property(snapshot, Coverage.of(table, null));
    }
    return write(added, snapshot, Coverage.of(table, snapshot));
  }

  /**
   * Whether its file is so large that a further attempt should commit it again, if the ledger is
   * still the same. Its entries then have the time of the first attempt.
   */
  public boolean isWorthKeeping() {
    return !after.isEmpty() && after.get(0).entries() > MOST_WRITTEN_AGAIN;
  }

  Map<String, String> write(List<Segment> added, @Nullable Snapshot snapshot, Coverage coverage) {
    List<Segment> merged = new ArrayList<>(added);
    merged.addAll(found);
    List<Segment> kept = new ArrayList<>(before.segments());
    long entries = merged.stream().mapToLong(Segment::entries).sum();
    boolean moved = !folder.equals(before.folder());
    while (!kept.isEmpty()
        && (moved || kept.get(0).entries() < Math.max(FLOOR_ENTRIES, RATIO * entries))) {
      entries += kept.get(0).entries();
      merged.add(kept.remove(0));
    }
    kept.add(
        0,
        Segment.write(
            IteratorUtils.transformedIterator(
                new MergedEntries(io, merged), entry -> stamp(entry, snapshot)),
            table.uuid(),
            OutputFiles.of(io, file)));
    after = kept;
    return property(snapshot, coverage);
  }

  private Map<String, String> property(@Nullable Snapshot snapshot, Coverage coverage) {
    // Without a snapshot the count stands still. Should such a commit overwrite a rival's property
    // on a REST catalog, the rival's snapshot then shows that the ledger is behind.
    long generation = snapshot == null ? before.generation() : generation();
    LedgerProperty next = new LedgerProperty(table.uuid(), folder, generation, coverage, after);
    return Map.of(LedgerProperty.PROPERTY, next.toJson());
  }

  /** The files that this generation replaces, and those that crashed calls left. */
  public List<String> unused() {
    Set<String> named = after.stream().map(Segment::name).collect(Collectors.toSet());
    List<String> unused = new ArrayList<>();
    Consumer<Entry> consider =
        child -> {
          long written = LedgerProperty.generationOf(child.name()).orElse(Long.MAX_VALUE);
          if (!child.isFolder() && written <= generation() && !named.contains(child.name())) {
            unused.add(child.path());
          }
        };
    orLeaveToNextCommit(() -> Lister.of(io, folder).children(folder, consider));
    return unused;
  }

  /**
   * Deletes what {@link #unused} gave. Call it only after a commit that makes every commit planned
   * before it fail: then no file of this generation or an earlier one can still come into use.
   */
  public void sweep(List<String> unused) {
    orLeaveToNextCommit(() -> new Deleter(io, Threads.DEFAULT).delete(unused));
  }

  /** The files of the earlier ledger that {@link #write} has merged into the new one. */
  public List<String> merged() {
    return before.segments().stream()
        .filter(segment -> folder.equals(before.folder()) && !after.contains(segment))
        .map(Segment::location)
        .toList();
  }

  private void orLeaveToNextCommit(Runnable tidying) {
    try {
      tidying.run();
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(LedgerRevision.class)
          .warn("Left unused files in {}: {}", folder, Failures.describe(e));
    }
  }

  private long generation() {
    return before.generation() + 1;
  }

  private static Registration stamp(Registration entry, @Nullable Snapshot snapshot) {
    if (entry.snapshotId() != Registration.PENDING) {
      return entry;
    }
    return snapshot == null
        ? entry.from(Registration.INHERITED, 0)
        : entry.from(snapshot.snapshotId(), snapshot.timestampMillis());
  }
}
