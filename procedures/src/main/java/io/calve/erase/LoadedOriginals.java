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
import org.apache.commons.collections4.IterableUtils;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableMetadata;

/**
 * Searches the files that {@code register_files} loaded, and that no snapshot reads. They are not
 * the table's to delete. One whose rows the table still has unchanged, and without a match, needs
 * no look.
 *
 * @param needed the files that snapshots read
 * @param remaining is told of each that may hold a match, and why
 */
record LoadedOriginals(
    TableHandle table,
    HistorySearch search,
    PathHashSet needed,
    BiConsumer<String, String> remaining) {
  private static final int AT_ONCE = 10_000;
  private static final Set<Placement> ORIGINALS =
      EnumSet.complementOf(EnumSet.of(Placement.FOUND, Placement.WRITTEN));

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
    for (Registration entry : ledger) {
      String source = PathKeys.digestIn(entry.key());
      if (source != null && (!isNeeded(entry) || found.mayContain(spelled(entry.key())))) {
        changed.add(PathHashSet.ofKey(source));
      }
    }
    Iterable<Registration> inDoubt =
        IterableUtils.filteredIterable(
            ledger,
            entry ->
                ORIGINALS.contains(entry.placement())
                    && (!entry.placement().isTakenIn()
                        || changed.mayContain(PathHashSet.ofKey(PathKeys.digest(entry.key()))))
                    && seen.add(PathHashSet.ofKey(entry.key())));
    List<TableFile> readable = new ArrayList<>();
    List<TableFile> rewritten = new ArrayList<>();
    for (Iterator<Registration> entries = inDoubt.iterator(); entries.hasNext(); ) {
      Registration entry = entries.next();
      if (entry.placement() == Placement.REWRITTEN) {
        rewritten.add(fileOf(entry));
      } else if (!isNeeded(entry)) {
        readable.add(fileOf(entry));
      }
      if (readable.size() + rewritten.size() == AT_ONCE || !entries.hasNext()) {
        open(existing(readable));
        existing(rewritten).forEach(this::leaveUnsearched);
        readable.clear();
        rewritten.clear();
      }
    }
  }

  private boolean isNeeded(Registration entry) {
    return needed.mayContain(spelled(entry.key()));
  }

  private TableFile fileOf(Registration entry) {
    return new TableFile(TableFile.Kind.DATA, spelled(entry.key()), entry.length());
  }

  private void open(List<TableFile> files) {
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

  /** The ledger folds synonyms such as {@code s3a}, and the FileIO may know only the table's. */
  private String spelled(String key) {
    String location = table.metadata().location();
    return location.contains("://") && key.startsWith(Location.of(location).scheme() + ":")
        ? StringUtils.substringBefore(location, ":") + key.substring(key.indexOf(':'))
        : key;
  }
}
