package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.erase.Condition.EntryFilter;
import io.calve.work.Settings;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Searches every snapshot of a table. It opens only the data files whose partitions and bounds
 * allow a match, and applies no delete file, since a hidden row is still in storage.
 */
final class HistorySearch {
  private final TableHandle table;
  private final Condition condition;
  private final FileWork work;
  private final RowSearch rows;
  private final Set<String> found = new HashSet<>();

  HistorySearch(TableHandle table, Condition condition) {
    this.table = table;
    this.condition = condition;
    this.work = new FileWork(table);
    this.rows = new RowSearch(work, condition);
  }

  /**
   * A later run opens no data file again.
   *
   * @param inherited files of a source that must be replaced, whatever is found in them
   */
  Findings run(TableMetadata state, Set<String> inherited) {
    TableManifests manifests = new TableManifests(state, table.io(), table.threads());
    EntryFilter filter = condition.compiled().filter(manifests.specs());
    List<EntryFilter> all = new ArrayList<>(List.of(filter));
    condition.namesakes().forEach(each -> all.add(each.compiled().filter(manifests.specs())));
    Findings findings = Findings.none();
    Set<ManifestRow.Partition> partitions = new HashSet<>();
    manifests.scan(
        ManifestContent.DATA,
        manifest -> !inherited.isEmpty() || all.stream().anyMatch(any -> any.mayMatch(manifest)),
        row -> inherited.contains(row.path()) || all.stream().anyMatch(any -> any.mayMatch(row)),
        batch -> {
          rows.search(TableManifests.rows(batch).map(ManifestRow::file).toList());
          batch.forEach(
              (manifest, entries) -> {
                for (ManifestRow entry : entries) {
                  if (add(entry, inherited, findings)) {
                    findings.manifests().add(manifest);
                    partitions.add(entry.partition());
                  }
                }
              });
        });
    new DeleteSearch(table.io(), table.threads(), manifests, filter, findings)
        .run(partitions, inherited, new EqualitySearch(work, state, manifests, condition, rows));
    findings.snapshots().addAll(manifests.snapshotsWith(findings.manifests()));
    found.addAll(findings.files());
    return findings;
  }

  /** Searches a data file that no snapshot names. Throws if it cannot be read. */
  boolean matches(String path, FileFormat format, long size) {
    ZoneId zone = Settings.zone(table.spark());
    rows.search(List.of(FileWork.FileOfRows.at(path, format, size, condition.columns(), zone)));
    return rows.matches().containsKey(path);
  }

  /** The files in a manifest that no snapshot lists, as far as their bounds allow a match. */
  List<String> candidatesIn(String manifest, long size) {
    EntryFilter filter = condition.compiled().filter(Map.of());
    List<String> paths = new ArrayList<>();
    ManifestRow.forEach(
        table.io().newInputFile(manifest, size),
        PartitionSpec.unpartitioned(),
        row -> {
          if (row.content() != FileContent.POSITION_DELETES && filter.boundsMayMatch(row)) {
            paths.add(row.path());
          }
        });
    return paths;
  }

  /** The data and delete files that any run has found. */
  Set<String> found() {
    return found;
  }

  /** By path, the dropped column in which a row matches that is not erased. */
  Map<String, String> inDroppedColumns() {
    return rows.inDroppedColumns();
  }

  private boolean add(ManifestRow entry, Set<String> inherited, Findings findings) {
    String path = entry.path();
    RowSearch.Match match = rows.matches().get(path);
    if (rows.isMissing(path)) {
      findings.missing().add(path);
    } else if (match != null) {
      findings.rows().put(path, match.positions());
    } else if (inherited.contains(path)) {
      findings.rows().put(path, new Roaring64NavigableMap());
    }
    return findings.concerns(path);
  }

  /**
   * Everything in one state of a table that holds a matching row, or a value of one. All by path.
   *
   * @param rows the data files to replace, with the positions to leave out
   * @param deletes the delete files to replace; for equality deletes, with the positions to leave
   *     out
   * @param obsolete the delete files of partitions that go whole
   * @param missing files that are gone, so that their bounds may be those of a matching row
   * @param manifests those with an entry, of any status, for one of the files above
   * @param snapshots those that list such a manifest
   * @param equalityIds the fields by which any of the table's files deletes rows
   */
  record Findings(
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
    Set<String> files() {
      Set<String> files = new HashSet<>(rows.keySet());
      files.addAll(deletes.keySet());
      files.addAll(obsolete);
      return files;
    }

    long records() {
      return rows.values().stream().mapToLong(Roaring64NavigableMap::getLongCardinality).sum();
    }

    boolean concerns(String path) {
      return rows.containsKey(path)
          || deletes.containsKey(path)
          || obsolete.contains(path)
          || missing.contains(path);
    }
  }
}
