package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.columns.SchemaHistory;
import io.calve.erase.Condition.EntryFilter;
import io.calve.error.CalveException;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.reachability.TableFile;
import io.calve.work.Settings;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Searches every snapshot of a table. It opens only the data files whose partitions and bounds
 * allow a match, and applies no delete file, since a hidden row is still in storage.
 */
final class HistorySearch {
  private final TableHandle table;
  private final Condition condition;
  private final FileWork work;
  private final Map<Types.StructType, RowSearch> byTypes = new LinkedHashMap<>();
  private final Set<String> found = new HashSet<>();
  private final DoubtfulRows doubtful = new DoubtfulRows();
  private final List<String> unsearched = new ArrayList<>();
  private final Set<String> withBoundsInDoubt = new HashSet<>();

  HistorySearch(TableHandle table, Condition condition) {
    this.table = table;
    this.condition = condition;
    this.work = new FileWork(table);
  }

  /**
   * A later run opens no data file again, and with the same manifests only what is new.
   *
   * @param inherited files of a source that must be replaced, whatever is found in them
   */
  Findings run(TableManifests manifests, Set<String> inherited) {
    Findings findings = Findings.none();
    Stream.of(doubtful.reasons().keySet(), unsearched, withBoundsInDoubt)
        .forEach(Collection::clear);
    for (Map.Entry<Schema, ManifestScan> era : manifests.byTypes().entrySet()) {
      ManifestScan scan = era.getValue();
      RowSearch rows = searchFor(era.getKey(), scan).orElse(null);
      if (rows != null) {
        Set<ManifestRow.Partition> partitions =
            searchData(manifests, scan, rows, inherited, findings);
        EntryFilter filter = rows.reading().compiled().filter(scan.specs());
        new DeleteSearch(table.io(), table.threads(), scan, filter, findings)
            .run(rows, partitions, inherited, new EqualitySearch(work, era.getKey(), scan, rows));
      }
    }
    // They may be other values of a row that was found.
    if (!findings.manifests().isEmpty()) {
      findings.manifests().addAll(withBoundsInDoubt);
      withBoundsInDoubt.clear();
    }
    findings.snapshots().addAll(manifests.snapshotsWith(findings.manifests()));
    found.addAll(findings.files());
    byTypes.values().forEach(rows -> found.addAll(rows.unreadable()));
    return findings;
  }

  /**
   * Those of some data files that no snapshot names which have a matching row. Throws if one can be
   * read in none of the types that the table has had.
   */
  Set<String> matching(List<TableFile> files, Function<TableFile, FileFormat> formats) {
    ZoneId zone = Settings.zone(table.spark());
    Set<String> paths = new TreeSet<>();
    List<RuntimeException> failures = new ArrayList<>();
    Collection<RowSearch> searches = searches();
    for (RowSearch rows : searches) {
      Schema columns = rows.reading().compiled().test().columns();
      try {
        rows.search(
            files.stream()
                .map(
                    file ->
                        FileWork.FileOfRows.at(
                            file.path(), formats.apply(file), file.size(), columns, zone))
                .toList());
      } catch (RuntimeException e) {
        Failures.rethrowIfCancelled(e);
        failures.add(e);
      }
      files.stream().map(TableFile::path).filter(rows::hasAnyHit).forEach(paths::add);
    }
    if (failures.size() == searches.size()) {
      throw failures.get(0);
    }
    return paths;
  }

  /** The files in a manifest that no snapshot lists, as far as their bounds allow a match. */
  List<String> candidatesIn(String manifest, long size) {
    List<EntryFilter> filters =
        searches().stream().map(rows -> rows.reading().compiled().filter(Map.of())).toList();
    List<String> paths = new ArrayList<>();
    ManifestRow.forEach(
        table.io().newInputFile(manifest, size),
        PartitionSpec.unpartitioned(),
        row -> {
          if (row.content() != FileContent.POSITION_DELETES
              && filters.stream().anyMatch(each -> each.boundsMayMatch(row))) {
            paths.add(row.path());
          }
        });
    return paths;
  }

  /** The data and delete files that any run has found. */
  Set<String> found() {
    return found;
  }

  /** Whether it is a damaged file that is only recorded as removed. */
  boolean isUnreadable(String path) {
    return byTypes.values().stream().anyMatch(rows -> rows.unreadable().contains(path));
  }

  /** By path, why rows that may be meant are not erased. */
  Map<String, String> doubtful() {
    return doubtful.reasons();
  }

  /** Those that have none of the condition's columns, by id or by name. */
  long snapshotsWithoutTheColumns() {
    List<Types.NestedField> columns = condition.columns().columns();
    return table.metadata().snapshots().stream()
        .map(snapshot -> SchemaHistory.schemaOf(table.metadata(), snapshot))
        .filter(
            then ->
                !columns.isEmpty()
                    && columns.stream()
                        .allMatch(
                            column ->
                                then.findField(column.fieldId()) == null
                                    && then.caseInsensitiveFindField(column.name()) == null))
        .count();
  }

  /** What the condition could not be put to, in words. */
  List<String> unsearched() {
    return unsearched;
  }

  /** The manifests that were left alone, though a file that is gone may have had a match. */
  Set<String> withBoundsInDoubt() {
    return withBoundsInDoubt;
  }

  private Collection<RowSearch> searches() {
    searchFor(SchemaHistory.allFields(table.metadata()));
    return byTypes.values();
  }

  private RowSearch searchFor(Schema types) {
    return byTypes.computeIfAbsent(
        types.asStruct(), key -> new RowSearch(work, condition.under(types)));
  }

  private Optional<RowSearch> searchFor(Schema types, ManifestScan scan) {
    try {
      return Optional.of(searchFor(types));
    } catch (CalveException e) {
      Failures.rethrowIfCancelled(e);
      scan.manifests().stream()
          .limit(1)
          .forEach(
              first ->
                  unsearched.add(
                      "Snapshot %d and others of its time were not searched: the condition does not fit the types that they have. Expire them."
                          .formatted(first.snapshotId())));
      return Optional.empty();
    }
  }

  /** Gives the partitions of the files that it finds. */
  private Set<ManifestRow.Partition> searchData(
      TableManifests manifests,
      ManifestScan scan,
      RowSearch rows,
      Set<String> inherited,
      Findings findings) {
    List<EntryFilter> all =
        new ArrayList<>(List.of(rows.reading().compiled().filter(scan.specs())));
    rows.reading().namesakes().values().forEach(each -> all.add(each.filter(scan.specs())));
    List<Map.Entry<String, ManifestRow>> hits =
        scan.sift(
            List.of("data", rows, Set.copyOf(inherited)),
            manifest ->
                ManifestScan.holdsData(manifest)
                    && (!inherited.isEmpty()
                        || all.stream().anyMatch(any -> any.mayMatch(manifest))),
            row ->
                inherited.contains(row.path()) || all.stream().anyMatch(any -> any.mayMatch(row)),
            entries -> {
              rows.searchEntries(entries);
              return row ->
                  rows.hasAnyHit(row.path())
                      || rows.isMissing(row.path())
                      || inherited.contains(row.path());
            });
    doubtful.settle(manifests, hits, rows);
    Set<String> ofRefs = manifests.ofRefs(any -> true);
    Set<ManifestRow.Partition> partitions = new HashSet<>();
    for (Map.Entry<String, ManifestRow> hit : hits) {
      ManifestRow entry = hit.getValue();
      String path = entry.path();
      RowSearch.Match match = rows.matchIn(path);
      if (!rows.isMissing(path)) {
        if (match != null || inherited.contains(path)) {
          findings
              .rows()
              .put(path, match == null ? new Roaring64NavigableMap() : match.positions());
        }
      } else if (all.get(0).matchesWhole(entry.partition())) {
        findings.obsolete().add(path);
      } else if (entry.live() && ofRefs.contains(hit.getKey())) {
        throw gone(table, path);
      } else if (entry.hasColumnsBeyond(List.of()) || !entry.live()) {
        findings.missing().add(path);
        if (!inherited.contains(path)
            && !all.get(0).mayShowMatch(entry, rows.reading().compiled().test().columns())) {
          withBoundsInDoubt.add(hit.getKey());
          continue;
        }
      }
      if (findings.concerns(path)) {
        findings.manifests().add(hit.getKey());
        partitions.add(entry.partition());
      }
    }
    return partitions;
  }

  static CalveException gone(TableHandle table, String path) {
    return ErrorCode.CANNOT_ERASE.exception(
        "Cannot erase rows from %s: a snapshot needs the file %s, which is gone. Put it back, or"
            + " mend the table with repair_table.",
        table.name(), path);
  }

  /**
   * Everything in one state of a table that holds a matching row, or a value of one. All by path.
   *
   * @param rows the data files to replace, with the positions to leave out
   * @param deletes the delete files to replace; for equality deletes, with the positions to leave
   *     out
   * @param obsolete the delete files, and the data files that are gone, of partitions that go whole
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

    /** Whether they differ at most in the manifests and snapshots that name the files. */
    boolean areOfTheSameFiles(Findings other) {
      return rows.equals(other.rows)
          && deletes.equals(other.deletes)
          && obsolete.equals(other.obsolete)
          && missing.equals(other.missing)
          && equalityIds.equals(other.equalityIds);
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
