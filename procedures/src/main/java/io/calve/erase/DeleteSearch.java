package io.calve.erase;

import io.calve.erase.Condition.EntryFilter;
import io.calve.erase.HistorySearch.Findings;
import io.calve.format.rewrite.PositionDeleteFiles;
import io.calve.storage.Absence;
import io.calve.work.Threads;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.io.FileIO;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Adds the delete files that name a data file with matching rows, or hold values of their own. */
final class DeleteSearch {
  private final FileIO io;
  private final Threads threads;
  private final ManifestScan manifests;
  private final EntryFilter filter;
  private final Findings findings;
  private final Map<String, ManifestRow> toOpen = new TreeMap<>();
  private final Set<String> opened = new HashSet<>();
  private final Map<String, ManifestRow> equalities = new TreeMap<>();

  DeleteSearch(
      FileIO io, Threads threads, ManifestScan manifests, EntryFilter filter, Findings findings) {
    this.io = io;
    this.threads = threads;
    this.manifests = manifests;
    this.filter = filter;
    this.findings = findings;
  }

  /**
   * @param partitions those of the data files that were found
   */
  void run(
      RowSearch rows,
      Set<ManifestRow.Partition> partitions,
      Set<String> inherited,
      EqualitySearch keys) {
    Object found = List.of(rows, Set.copyOf(findings.rows().keySet()), Set.copyOf(inherited));
    manifests.sift(
        List.of("deletes", found),
        manifest -> !ManifestScan.holdsData(manifest),
        row -> true,
        entries -> {
          Set<ManifestRow> namingFields = Collections.newSetFromMap(new IdentityHashMap<>());
          entries.stream()
              .filter(row -> findings.equalityIds().addAll(row.equalityIds()))
              .forEach(namingFields::add);
          entries.forEach(row -> sort(row, partitions, inherited));
          openUnsorted();
          return row ->
              findings.concerns(row.path())
                  || equalities.containsKey(row.path())
                  || namingFields.contains(row);
        });
    keys.run(equalities.values(), findings);
    // One Puffin file holds many deletion vectors, so this goes by path and not by entry.
    boolean any =
        !findings.deletes().isEmpty()
            || !findings.obsolete().isEmpty()
            || !findings.missing().isEmpty();
    manifests
        .sift(
            List.of("paths", findings.files(), Set.copyOf(findings.missing())),
            manifest -> any && !ManifestScan.holdsData(manifest),
            row -> findings.concerns(row.path()),
            entries -> row -> true)
        .forEach(hit -> findings.manifests().add(hit.getKey()));
  }

  private void openUnsorted() {
    toOpen.keySet().removeIf(path -> !opened.add(path));
    Iterator<Optional<Boolean>> named =
        threads.map(toOpen.values(), this::namesFoundFile).iterator();
    for (String path : toOpen.keySet()) {
      Optional<Boolean> names = named.next();
      if (names.isEmpty()) {
        findings.missing().add(path);
      } else if (names.get()) {
        replace(path);
      }
    }
    toOpen.clear();
  }

  private void sort(ManifestRow row, Set<ManifestRow.Partition> partitions, Set<String> inherited) {
    if (inherited.contains(row.path())) {
      replace(row.path());
    }
    if (filter.matchesWhole(row.partition())) {
      if (row.file().format() == FileFormat.PUFFIN) {
        replace(row.path());
      } else {
        findings.obsolete().add(row.path());
      }
      if (row.dataFile() != null && !findings.rows().containsKey(row.dataFile())) {
        findings.obsolete().add(row.dataFile());
      }
    } else if (row.content() == FileContent.EQUALITY_DELETES) {
      if (filter.mayMatch(row)
          || (!findings.rows().isEmpty() && filter.mayMatch(row.partition()))) {
        equalities.put(row.path(), row);
      }
    } else if (row.hasColumnsBeyond(List.of()) && filter.mayMatch(row)) {
      // Position deletes may carry the deleted rows, which a rewrite leaves out.
      replace(row.path());
    } else if (row.dataFile() != null) {
      if (findings.rows().containsKey(row.dataFile())) {
        replace(row.path());
      }
    } else if (partitions.contains(row.partition())) {
      toOpen.put(row.path(), row);
    }
  }

  private void replace(String path) {
    findings.deletes().putIfAbsent(path, new Roaring64NavigableMap());
  }

  /** Empty if the file is gone. */
  private Optional<Boolean> namesFoundFile(ManifestRow row) {
    return Absence.lengthIfPresent(io, row.path())
        .map(
            length ->
                PositionDeleteFiles.read(io.newInputFile(row.path(), length), row.file().format()))
        .map(positions -> positions.keySet().stream().anyMatch(findings.rows()::containsKey));
  }
}
