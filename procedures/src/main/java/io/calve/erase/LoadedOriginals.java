package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.format.FileInspector;
import io.calve.ledger.Ledger;
import io.calve.ledger.LedgerRaces;
import io.calve.ledger.PathKeys;
import io.calve.ledger.Registration;
import io.calve.ledger.Registration.Placement;
import io.calve.ownership.Lenders;
import io.calve.ownership.Ownership;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.TableFile;
import io.calve.storage.Location;
import io.calve.storage.PathHashSet;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.commons.collections4.IterableUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableMetadata;

/**
 * Searches the files that {@code register_files} loaded, and that no snapshot reads. They are not
 * the table's to delete. One whose rows the table still has unchanged, and without a match, needs
 * no look.
 *
 * @param remaining is told of each that may hold a match, and why
 */
record LoadedOriginals(
    TableHandle table,
    HistorySearch search,
    ReachableFiles reachable,
    BiConsumer<String, String> remaining) {
  private static final int AT_ONCE = 10_000;

  /**
   * @param seen the files to pass over, to which it adds
   */
  void search(TableMetadata state, PathHashSet seen) {
    if (!state.properties().containsKey(Ledger.PROPERTY)) {
      return;
    }
    Ledger present =
        LedgerRaces.following(
            table, now -> Ledger.open(table.io(), now, table.threads(), () -> null));
    TableMetadata later = table.metadata();
    // What has been loaded since is the table's, and not yet among the reachable files.
    Iterable<Registration> ledger =
        IterableUtils.filteredIterable(
            present.entries(),
            entry ->
                state.snapshot(entry.snapshotId()) != null
                    || later.snapshot(entry.snapshotId()) == null);
    PathHashSet found = new PathHashSet();
    search.found().forEach(found::add);
    PathHashSet changed = new PathHashSet();
    inChunks(
        ledger,
        entry -> PathKeys.digestIn(entry.key()) != null,
        holders ->
            Stream.concat(
                    reachable.unreached(holders).stream(),
                    holders.stream().filter(file -> found.mayContain(file.path())))
                .forEach(
                    file ->
                        changed.add(
                            PathHashSet.ofKey(String.valueOf(PathKeys.digestIn(file.path()))))));
    Predicate<Registration> isInDoubt =
        entry ->
            (!entry.placement().isTakenIn()
                    || changed.mayContain(PathHashSet.ofKey(PathKeys.digest(entry.key()))))
                && seen.add(PathHashSet.ofKey(entry.key()));
    Set<Placement> readable = EnumSet.of(Placement.IN_PLACE, Placement.COPIED, Placement.UNKNOWN);
    inChunks(
        ledger, entry -> readable.contains(entry.placement()) && isInDoubt.test(entry), this::open);
    inChunks(
        ledger,
        entry -> entry.placement() == Placement.REWRITTEN && isInDoubt.test(entry),
        files -> existing(files).forEach(this::leaveUnsearched));
  }

  private void open(List<TableFile> loaded) {
    List<TableFile> files = existing(reachable.unreached(loaded));
    FileInspector inspector = new FileInspector(table.io());
    Map<TableFile, FileFormat> formats = new ConcurrentHashMap<>();
    table
        .threads()
        .forEach(
            files,
            file ->
                Optional.ofNullable(inspector.inspect(file.path(), file.size()).format())
                    .ifPresent(format -> formats.put(file, format)));
    try {
      search
          .matching(
              List.copyOf(formats.keySet()), file -> Objects.requireNonNull(formats.get(file)))
          .forEach(
              path ->
                  remaining.accept(
                      path, "it was loaded into the table, and has rows that match. Delete it."));
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      Failures.rethrowIfCancelled(e);
      formats.keySet().forEach(this::leaveUnsearched);
    }
  }

  private void leaveUnsearched(TableFile file) {
    remaining.accept(
        file.path(),
        "it was loaded into the table, and cannot be searched in the table's types. Delete it.");
  }

  private List<TableFile> existing(List<TableFile> files) {
    Ownership ownership = Ownership.of(table.metadata());
    files.stream()
        .map(TableFile::path)
        .filter(path -> !ownership.owns(path))
        .findFirst()
        .ifPresent(path -> Lenders.reachAsTheJob(table, path));
    return table
        .threads()
        .mapPresent(files, file -> TableFile.ifPresent(table.io(), file.kind(), file.path()));
  }

  private void inChunks(
      Iterable<Registration> ledger,
      Predicate<Registration> wanted,
      Consumer<List<TableFile>> work) {
    List<TableFile> chunk = new ArrayList<>();
    for (Iterator<Registration> entries = ledger.iterator(); entries.hasNext(); ) {
      Registration entry = entries.next();
      if (wanted.test(entry)) {
        chunk.add(new TableFile(TableFile.Kind.DATA, spelled(entry.key()), entry.length()));
      }
      if (chunk.size() == AT_ONCE || (!entries.hasNext() && !chunk.isEmpty())) {
        work.accept(List.copyOf(chunk));
        chunk.clear();
      }
    }
  }

  /** The ledger folds synonyms such as {@code s3a}, and the FileIO may know only the table's. */
  private String spelled(String key) {
    String location = table.metadata().location();
    return location.contains("://") && key.startsWith(Location.of(location).scheme() + ":")
        ? StringUtils.substringBefore(location, ":") + key.substring(key.indexOf(':'))
        : key;
  }
}
