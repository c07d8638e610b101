package io.calve.erase;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Everything in one state of a table that holds a matching row, or a value of one. All by path.
 *
 * @param rows the data files to replace, with the positions to leave out
 * @param deletes the delete files to replace; for equality deletes, with the positions to leave out
 * @param obsolete the delete files of partitions that go whole
 * @param missing files that are gone, so that their bounds may be those of a matching row
 * @param manifests those with an entry, of any status, for one of the files above
 * @param snapshots those that list such a manifest
 * @param equalityIds the fields by which any of the table's files deletes rows
 */
public record Findings(
    Map<String, Roaring64NavigableMap> rows,
    Map<String, Roaring64NavigableMap> deletes,
    Set<String> obsolete,
    Set<String> missing,
    Set<String> manifests,
    Set<Long> snapshots,
    Set<Integer> equalityIds) {
  static Findings none() {
    return new Findings(
        new HashMap<>(),
        new HashMap<>(),
        new HashSet<>(),
        new HashSet<>(),
        new HashSet<>(),
        new HashSet<>(),
        new HashSet<>());
  }

  /** The data and delete files that must leave storage. */
  public Set<String> files() {
    Set<String> files = new HashSet<>(rows.keySet());
    files.addAll(deletes.keySet());
    files.addAll(obsolete);
    return files;
  }

  public long records() {
    return rows.values().stream().mapToLong(Roaring64NavigableMap::getLongCardinality).sum();
  }

  boolean concerns(String path) {
    return rows.containsKey(path)
        || deletes.containsKey(path)
        || obsolete.contains(path)
        || missing.contains(path);
  }
}
