package io.calve.ledger;

import io.calve.ledger.SegmentReader.SegmentLookup;
import io.calve.storage.Deleter;
import io.calve.storage.Location;
import io.calve.work.Threads;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Takes one table's entries into the ledger of another, for a commit that the caller builds and
 * that brings the first table's rows: a backup, a restore, or the publishing of a copy.
 *
 * <p>Set {@link #properties} in that commit. If it fails for certain, delete {@link #files}; once
 * it has landed, call {@link #sweep}. A further attempt starts from {@link #again}.
 *
 * @param properties to set in the commit; none if there is nothing new
 */
public record LedgerTransfer(
    Map<String, String> properties, @Nullable LedgerRevision revision, List<Segment> news) {
  public static final LedgerTransfer NOTHING = new LedgerTransfer(Map.of(), null, List.of());

  /**
   * Writes the ledger that {@code table} has once it also knows the files that came into {@code
   * source} with {@code asOf} or before. It writes nothing if the table knows them all. Both tables
   * are open to {@link LedgerRaces}.
   *
   * @param table the state that the commit is built on, without the new snapshot
   * @param mirrors whether the table is a backup, which also forgets what its source has
   * @param bringing the commit's snapshot, which counts as having loaded the files
   */
  public static LedgerTransfer of(
      FileIO sourceIo,
      TableMetadata source,
      @Nullable Snapshot asOf,
      FileIO io,
      TableMetadata table,
      boolean mirrors,
      Snapshot bringing) {
    // Without either property, neither register_files nor add_files has loaded a file.
    if (asOf == null
        || Stream.of(Ledger.PROPERTY, TableProperties.DEFAULT_NAME_MAPPING)
            .noneMatch(source.properties()::containsKey)) {
      return NOTHING;
    }
    LedgerProperty own = Ledger.property(table);
    Segment news =
        Segment.write(
            news(sourceIo, source, asOf, new SegmentLookup(io, own.segments()), mirrors).iterator(),
            "",
            null);
    return news.entries() == 0
        ? NOTHING
        : new LedgerTransfer(Map.of(), null, List.of(news)).again(io, table, bringing);
  }

  /**
   * The same news for a later attempt. The caller vouches that no rival has brought the same files.
   */
  public LedgerTransfer again(FileIO io, TableMetadata table, Snapshot bringing) {
    if (news.isEmpty()) {
      return this;
    }
    LedgerProperty own = Ledger.property(table);
    LedgerRevision revision = new LedgerRevision(io, table, own, List.of());
    try {
      // The files of the new snapshot have other paths, which the next load finds in its manifests.
      return new LedgerTransfer(revision.write(news, bringing, own.coverage()), revision, news);
    } catch (RuntimeException e) {
      new Deleter(io, Threads.DEFAULT).delete(List.of(revision.file()));
      throw e;
    }
  }

  private static Stream<Registration> news(
      FileIO io, TableMetadata source, Snapshot asOf, SegmentLookup own, boolean mirrors) {
    Ledger ledger = Ledger.open(io, source, Threads.DEFAULT, () -> null);
    Lineage lineage = new Lineage(source, asOf);
    KnownFiles.Finder held = ledger.everHeld(asOf).finder(io);
    PathKeys keys = PathKeys.of(io);
    Location folder = keys.locate(source.location());
    return StreamSupport.stream(ledger.entries().spliterator(), false)
        .filter(
            entry ->
                entry.placement() != Registration.Placement.FOUND
                    || !folder.contains(keys.locate(entry.key())))
        .flatMap(
            entry -> {
              Registration known = own.find(entry.key());
              Optional<Registration> theirs =
                  lineage.asOfEnd(entry).filter(then -> !then.forgotten() || held.isLive(then));
              return theirs.isPresent()
                  ? merge(theirs.get().forgotten(false), known, mirrors).stream()
                  : Stream.ofNullable(known)
                      .filter(one -> mirrors && entry.forgotten() && !one.forgotten())
                      .map(one -> one.forgotten(true));
            });
  }

  private static Optional<Registration> merge(
      Registration theirs, @Nullable Registration own, boolean mirrors) {
    if (own == null || (mirrors && own.forgotten())) {
      return Optional.of(theirs.from(Registration.PENDING, 0));
    }
    boolean same =
        !own.forgotten()
            && own.length() == theirs.length()
            && own.content().fingerprint() == theirs.content().fingerprint();
    // What a copy inherited is no news to its source. A path keeps the snapshot that first brought
    // it, so that every state since then still counts as having it.
    return same || theirs.snapshotId() == Registration.INHERITED
        ? Optional.empty()
        : Optional.of(theirs.from(own.snapshotId(), own.timestampMillis()));
  }

  /** What was written, and is of no use if the commit does not land. */
  public List<String> files() {
    return revision == null ? List.of() : List.of(revision.file());
  }

  /** Deletes the ledger's files that the commit has replaced. It never fails. */
  public void sweep() {
    if (revision != null) {
      revision.sweep(revision.unused());
    }
  }
}
