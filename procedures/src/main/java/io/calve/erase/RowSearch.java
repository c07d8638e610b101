package io.calve.erase;

import io.calve.columns.Namesakes.Label;
import io.calve.erase.FileWork.FileOfRows;
import io.calve.error.Failures;
import io.calve.rows.RowFiles;
import io.calve.storage.PathHashSet;
import java.io.Serializable;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/** Puts a condition to data files, opens each once in a call, and remembers those that match. */
final class RowSearch {
  /** The positions of the matching rows, and of the others that match in namesakes. */
  private record Hits(
      boolean exists,
      long asWritten,
      Roaring64NavigableMap positions,
      Map<Label, Roaring64NavigableMap> namesakes)
      implements Serializable {}

  /** A file with matching rows. */
  record Match(FileOfRows file, Roaring64NavigableMap positions) {}

  private final FileWork work;
  private final Condition.Reading reading;
  private final LinkedHashMap<Label, RowFiles.Test> namesakes = new LinkedHashMap<>();
  private final PathHashSet opened = new PathHashSet();
  private final Map<String, Match> matches = new HashMap<>();
  private final Map<String, Map<Label, Roaring64NavigableMap>> inNamesakes = new HashMap<>();
  private final Map<String, Long> asWritten = new HashMap<>();
  private final Set<String> missing = new HashSet<>();
  private final Set<String> unreadable = new HashSet<>();
  private final Map<Object, Set<String>> idleDeletes = new HashMap<>();
  private Set<String> spared = Set.of();

  RowSearch(FileWork work, Condition.Reading reading) {
    this.work = work;
    this.reading = reading;
    reading.namesakes().forEach((names, each) -> namesakes.put(names, each.test()));
  }

  Condition.Reading reading() {
    return reading;
  }

  void search(Collection<FileOfRows> files) {
    Map<Long, FileOfRows> unseen = new LinkedHashMap<>();
    files.forEach(file -> unseen.put(PathHashSet.ofKey(file.path()), file));
    unseen.keySet().removeIf(opened::mayContain);
    RowFiles.Test own = reading.compiled().test();
    LinkedHashMap<Label, RowFiles.Test> others = namesakes;
    Iterator<Hits> results =
        work.map(
                "search the files",
                List.copyOf(unseen.values()),
                FileOfRows::size,
                (opener, file) -> hits(opener.open(file), own, others))
            .iterator();
    for (FileOfRows file : unseen.values()) {
      Hits hits = results.next();
      if (!hits.exists()) {
        missing.add(file.path());
      } else if (!hits.positions().isEmpty()) {
        matches.put(file.path(), new Match(file, hits.positions()));
        asWritten.put(file.path(), hits.asWritten());
      }
      if (!hits.namesakes().isEmpty()) {
        inNamesakes.put(file.path(), hits.namesakes());
      }
    }
    unseen.keySet().forEach(opened::add);
    unseen.values().forEach(file -> unreadable.remove(file.path()));
  }

  /** A damaged file that is only recorded as removed counts as gone, since no repair reaches it. */
  void searchEntries(List<ManifestRow> entries) {
    try {
      search(entries.stream().map(ManifestRow::file).toList());
    } catch (Exception any) { // SparkException is checked, and thrown undeclared.
      Failures.rethrowIfCancelled(any);
      search(entries.stream().filter(ManifestRow::live).map(ManifestRow::file).toList());
      for (ManifestRow entry : entries) {
        try {
          search(List.of(entry.file()));
        } catch (RuntimeException e) {
          Failures.rethrowIfCancelled(e);
          unreadable.add(entry.path());
        }
      }
    }
  }

  /** Every file so far that has a matching row. */
  List<Match> matches() {
    return matches.values().stream()
        .filter(match -> !spared.contains(match.file().path()))
        .toList();
  }

  /** Stands for {@link #matches} as they are now. Those of a file only ever grow. */
  Map<String, Long> matchCounts() {
    return matches().stream()
        .collect(
            Collectors.toMap(
                each -> each.file().path(), each -> each.positions().getLongCardinality()));
  }

  /**
   * The files of equality deletes that are known to say nothing of these matches. The caller adds
   * to it.
   */
  Set<String> idleDeletes() {
    return idleDeletes.computeIfAbsent(matchCounts(), any -> new HashSet<>());
  }

  @Nullable Match matchIn(String path) {
    return spared.contains(path) ? null : matches.get(path);
  }

  /** Names the files whose matches do not count in the state at hand. */
  void spare(Set<String> paths) {
    spared = paths;
  }

  /** What the namesakes are called in which further rows of a file match. */
  Set<Label> namesakesIn(String path) {
    return inNamesakes.getOrDefault(path, Map.of()).keySet();
  }

  /** Counts those rows as matches too, unless a current column supersedes the namesake. */
  void acceptNamesakes(FileOfRows file) {
    for (Label label : List.copyOf(namesakesIn(file.path()))) {
      if (label.shownBy().isEmpty()) {
        matches
            .computeIfAbsent(file.path(), path -> new Match(file, new Roaring64NavigableMap()))
            .positions()
            .or(Objects.requireNonNull(inNamesakes.get(file.path())).remove(label));
      }
    }
  }

  /** Whether so many rows of a file match without any namesake. */
  boolean matchesAsWritten(String path, long rows) {
    return Objects.equals(asWritten.get(path), rows);
  }

  boolean hasAnyHit(String path) {
    return matches.containsKey(path) || inNamesakes.containsKey(path);
  }

  Set<String> unreadable() {
    return unreadable;
  }

  boolean isMissing(String path) {
    return missing.contains(path) || unreadable.contains(path);
  }

  static Roaring64NavigableMap positions(RowFiles.Source source, RowFiles.Test test) {
    Roaring64NavigableMap positions = new Roaring64NavigableMap();
    test.forEachMatch(source, positions::addLong);
    positions.runOptimize();
    return positions;
  }

  private static Hits hits(
      Optional<RowFiles.Source> source, RowFiles.Test test, Map<Label, RowFiles.Test> namesakes) {
    if (source.isEmpty()) {
      return new Hits(false, 0, new Roaring64NavigableMap(), Map.of());
    }
    Roaring64NavigableMap positions = positions(source.get(), test);
    long asWritten = positions.getLongCardinality();
    Map<Label, Roaring64NavigableMap> columns = new LinkedHashMap<>();
    namesakes.forEach(
        (column, namesake) -> {
          Roaring64NavigableMap others = positions(source.get(), namesake);
          others.andNot(positions);
          if (!column.shownBy().isEmpty()) {
            columns.values().forEach(others::andNot);
          }
          // One that needs no other name is what a query of this table finds.
          if (column.names().isEmpty()) {
            positions.or(others);
          } else if (!others.isEmpty()) {
            columns.put(column, others);
          }
        });
    return new Hits(true, asWritten, positions, columns);
  }
}
