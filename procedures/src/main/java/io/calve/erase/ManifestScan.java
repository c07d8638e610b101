package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;

/**
 * Reads some manifests of a table, a bounded number of entries at a time.
 *
 * @param memory by question and manifest, the entries that mattered
 */
record ManifestScan(
    TableHandle table,
    Collection<ManifestFile> manifests,
    Map<Integer, PartitionSpec> specs,
    Map<Object, Map<String, List<ManifestRow>>> memory) {
  private static final int ENTRIES_PER_BATCH = 50_000;
  private static final int UNCOUNTED = 5_000;

  /** Takes note of some entries, and tells which of them matter. */
  interface Look {
    Predicate<ManifestRow> at(List<ManifestRow> entries);
  }

  /**
   * Shows entries to {@code look}, and gives those that it says matter, each with its manifest's
   * path. Of a manifest that was read before for an equal question, it shows only those.
   *
   * @param question holds all that the answers depend on, and never changes
   */
  List<Map.Entry<String, ManifestRow>> sift(
      Object question, Predicate<ManifestFile> wanted, Predicate<ManifestRow> entries, Look look) {
    Map<String, List<ManifestRow>> known = memory.computeIfAbsent(question, any -> new HashMap<>());
    List<ManifestFile> chosen = manifests.stream().filter(wanted).toList();
    List<ManifestRow> remembered =
        chosen.stream()
            .flatMap(each -> known.getOrDefault(each.path(), List.of()).stream())
            .toList();
    if (!remembered.isEmpty()) {
      look.at(remembered);
    }
    List<ManifestFile> unread =
        chosen.stream().filter(each -> !known.containsKey(each.path())).toList();
    for (List<ManifestFile> slice : Jobs.slices(unread, ManifestScan::size, ENTRIES_PER_BATCH)) {
      List<List<ManifestRow>> read = table.threads().map(slice, each -> read(each, entries));
      Predicate<ManifestRow> matters = look.at(read.stream().flatMap(List::stream).toList());
      Iterator<List<ManifestRow>> rows = read.iterator();
      slice.forEach(each -> known.put(each.path(), rows.next().stream().filter(matters).toList()));
    }
    return chosen.stream()
        .flatMap(
            each ->
                known.getOrDefault(each.path(), List.of()).stream()
                    .map(row -> Map.entry(each.path(), row)))
        .toList();
  }

  static boolean holdsData(ManifestFile manifest) {
    return manifest.content() == ManifestContent.DATA;
  }

  private List<ManifestRow> read(ManifestFile manifest, Predicate<ManifestRow> wanted) {
    List<ManifestRow> rows = new ArrayList<>();
    ManifestRow.forEach(
        table.io().newInputFile(manifest),
        Objects.requireNonNull(specs.get(manifest.partitionSpecId())),
        row -> {
          if (wanted.test(row)) {
            rows.add(row);
          }
        });
    return rows;
  }

  private static long size(ManifestFile manifest) {
    return manifest.addedFilesCount() == null
        ? UNCOUNTED
        : (long) manifest.addedFilesCount()
            + manifest.existingFilesCount()
            + manifest.deletedFilesCount();
  }
}
