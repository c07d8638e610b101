package io.calve.erase;

import io.calve.erase.Condition.EntryFilter;
import io.calve.erase.FileWork.FileOfRows;
import io.calve.erase.HistorySearch.Findings;
import io.calve.rows.RowFiles;
import io.calve.rows.RowPredicate.FileFilters;
import io.calve.storage.PathHashSet;
import java.io.Serializable;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.longlong.Roaring64NavigableMap;

/**
 * Finds the equality deletes that hold a value of a matching row: those that match the condition,
 * and those with the key of such a row. One goes only if no other row of any snapshot has its key,
 * because that row would come back. The key is then not the erased row's alone.
 */
final class EqualitySearch {
  private static final Set<Type.TypeID> PRUNABLE =
      EnumSet.of(Type.TypeID.INTEGER, Type.TypeID.LONG, Type.TypeID.STRING);

  /** The rows of one delete file that are in question, with their keys. */
  private record Deletes(boolean exists, boolean matches, Map<Long, List<@Nullable Object>> keys)
      implements Serializable {}

  private record Erased(FileOfRows file, Roaring64NavigableMap positions) implements Serializable {}

  private static final long FEW_KEYS = 10_000;

  private final FileWork work;
  private final Schema fields;
  private final ManifestScan manifests;
  private final RowFiles.Test test;
  private final RowSearch rows;

  EqualitySearch(FileWork work, Schema fields, ManifestScan manifests, RowSearch rows) {
    this.work = work;
    this.fields = fields;
    this.manifests = manifests;
    this.test = rows.reading().compiled().test();
    this.rows = rows;
  }

  void run(Collection<ManifestRow> deleteFiles, Findings findings) {
    Set<String> idle = rows.idleDeletes();
    deleteFiles.stream()
        .filter(file -> !idle.contains(file.path()))
        .collect(Collectors.groupingBy(file -> Set.copyOf(file.equalityIds())))
        .forEach((ids, files) -> run(TypeUtil.select(fields, ids), files, findings, idle));
  }

  private void run(Schema key, List<ManifestRow> files, Findings findings, Set<String> idle) {
    Set<List<@Nullable Object>> erased = erasedKeys(key, files);
    RowFiles.Test condition = test;
    List<Deletes> read =
        work.map(
            "search the equality deletes",
            files.stream().map(ManifestRow::file).toList(),
            FileOfRows::size,
            (opener, file) -> read(opener, file, condition, key, erased));
    Set<List<@Nullable Object>> unused = new HashSet<>();
    read.forEach(deletes -> unused.addAll(deletes.keys().values()));
    removeKeysOfOtherRows(key, unused);

    Iterator<Deletes> results = read.iterator();
    for (ManifestRow file : files) {
      Deletes deletes = results.next();
      Roaring64NavigableMap positions = new Roaring64NavigableMap();
      deletes.keys().entrySet().stream()
          .filter(row -> unused.contains(row.getValue()))
          .forEach(row -> positions.addLong(row.getKey()));
      // Some writers store the whole row. A rewrite keeps only the key.
      Map<Integer, Long> counts = file.metrics().valueCounts();
      boolean wholeRows =
          counts == null || counts.isEmpty() || file.hasColumnsBeyond(file.equalityIds());
      if (!deletes.exists()) {
        findings.missing().add(file.path());
      } else if (!positions.isEmpty() || (deletes.matches() && wholeRows)) {
        findings.deletes().put(file.path(), positions);
      } else if (deletes.keys().isEmpty()) {
        idle.add(file.path());
      }
    }
  }

  /** At least those that the deletes have too. It holds the keys of whichever side has fewer. */
  private Set<List<@Nullable Object>> erasedKeys(Schema key, List<ManifestRow> deletes) {
    List<Erased> files = rows.matches().stream().map(match -> erased(match.file())).toList();
    long erasedRows = files.stream().mapToLong(each -> each.positions().getLongCardinality()).sum();
    boolean takesAll =
        erasedRows
            <= Math.max(
                FEW_KEYS, deletes.stream().mapToLong(each -> each.metrics().recordCount()).sum());
    Set<List<@Nullable Object>> deleted = new HashSet<>();
    work.map(
            "read the deleted keys",
            takesAll ? List.of() : deletes.stream().map(ManifestRow::file).toList(),
            FileOfRows::size,
            (opener, file) -> keys(opener, file, key, (values, at) -> true))
        .forEach(deleted::addAll);
    Set<List<@Nullable Object>> keys = new HashSet<>();
    work.map(
            "read the erased keys",
            files,
            each -> each.file().size(),
            (opener, each) ->
                keys(
                    opener,
                    each.file(),
                    key,
                    (values, at) ->
                        each.positions().contains(at) && (takesAll || deleted.contains(values))))
        .forEach(keys::addAll);
    return keys;
  }

  private void removeKeysOfOtherRows(Schema key, Set<List<@Nullable Object>> keys) {
    if (keys.isEmpty()) {
      return;
    }
    EntryFilter filter = new EntryFilter(manifests.specs(), key, filterFor(key, keys));
    PathHashSet opened = new PathHashSet();
    Set<List<@Nullable Object>> wanted = new HashSet<>(keys);
    Set<String> withKeys = new HashSet<>();
    manifests.sift(
        List.of("keys", rows, rows.matchCounts(), key.asStruct(), wanted),
        manifest -> ManifestScan.holdsData(manifest) && filter.mayMatch(manifest),
        row -> row.live() && filter.mayMatch(row),
        entries -> {
          List<Erased> files =
              entries.stream()
                  .filter(row -> opened.add(PathHashSet.ofKey(row.path())))
                  .map(row -> erased(row.file()))
                  .toList();
          Iterator<Erased> each = files.iterator();
          for (Set<List<@Nullable Object>> found :
              work.map(
                  "look for other rows with the erased keys",
                  files,
                  one -> one.file().size(),
                  (opener, one) ->
                      keys(
                          opener,
                          one.file(),
                          key,
                          (values, at) ->
                              wanted.contains(values) && !one.positions().contains(at)))) {
            String path = each.next().file().path();
            if (keys.removeAll(found)) {
              withKeys.add(path);
            }
          }
          return row -> withKeys.contains(row.path());
        });
  }

  private Erased erased(FileOfRows file) {
    RowSearch.Match match = rows.matchIn(file.path());
    return new Erased(file, match == null ? new Roaring64NavigableMap() : match.positions());
  }

  private static FileFilters filterFor(Schema key, Set<List<@Nullable Object>> keys) {
    Types.NestedField first = key.columns().get(0);
    List<Object> values = keys.stream().map(each -> each.get(0)).filter(Objects::nonNull).toList();
    return PRUNABLE.contains(first.type().typeId()) && values.size() == keys.size()
        ? new FileFilters(Expressions.in(first.name(), values), Expressions.alwaysFalse())
        : FileFilters.UNKNOWN;
  }

  private static Deletes read(
      FileWork.Opener opener,
      FileOfRows file,
      RowFiles.Test test,
      Schema key,
      Set<List<@Nullable Object>> erased) {
    Map<Long, List<@Nullable Object>> keys = new HashMap<>();
    Optional<RowFiles.Source> source = opener.open(file);
    if (source.isEmpty()) {
      return new Deletes(false, false, keys);
    }
    Roaring64NavigableMap matching = RowSearch.positions(source.get(), test);
    opener
        .rows()
        .forEachKey(
            source.get(),
            key,
            (values, position) -> {
              if (matching.contains(position) || erased.contains(values)) {
                keys.put(position, values);
              }
            });
    return new Deletes(true, !matching.isEmpty(), keys);
  }

  private static Set<List<@Nullable Object>> keys(
      FileWork.Opener opener,
      FileOfRows file,
      Schema key,
      BiPredicate<List<@Nullable Object>, Long> wanted) {
    Set<List<@Nullable Object>> keys = new HashSet<>();
    ObjLongConsumer<List<@Nullable Object>> collect =
        (values, position) -> {
          if (wanted.test(values, position)) {
            keys.add(values);
          }
        };
    opener.open(file).ifPresent(source -> opener.rows().forEachKey(source, key, collect));
    return keys;
  }
}
