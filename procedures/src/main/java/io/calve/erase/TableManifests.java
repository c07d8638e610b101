package io.calve.erase;

import io.calve.columns.SchemaHistory;
import io.calve.storage.Manifests;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/** The manifests of every snapshot of one state of a table, each once. */
final class TableManifests {
  private static final int ENTRIES_PER_BATCH = 50_000;
  private static final int UNCOUNTED = 5_000;

  private final FileIO io;
  private final Threads threads;
  private final Map<Integer, PartitionSpec> specs;
  private final Map<String, ManifestFile> byPath = new ConcurrentSkipListMap<>();
  private final Map<Long, List<ManifestFile>> bySnapshot = new ConcurrentHashMap<>();

  /** Some manifests, each with those of its entries that were asked for. */
  interface Batch extends Consumer<Map<String, List<ManifestRow>>> {}

  TableManifests(TableMetadata table, FileIO io, Threads threads) {
    this.io = io;
    this.threads = threads;
    this.specs = SchemaHistory.specs(table);
    threads.forEach(
        table.snapshots(),
        snapshot ->
            bySnapshot.put(
                snapshot.snapshotId(),
                Manifests.listedBy(io, snapshot).stream()
                    .map(manifest -> byPath.computeIfAbsent(manifest.path(), path -> manifest))
                    .toList()));
  }

  Map<Integer, PartitionSpec> specs() {
    return specs;
  }

  /** Reads a bounded number of entries at a time. */
  void scan(
      ManifestContent content,
      Predicate<ManifestFile> manifests,
      Predicate<ManifestRow> entries,
      Batch batches) {
    List<ManifestFile> chosen =
        byPath.values().stream()
            .filter(each -> each.content() == content)
            .filter(manifests)
            .toList();
    for (List<ManifestFile> slice : Jobs.slices(chosen, TableManifests::size, ENTRIES_PER_BATCH)) {
      Iterator<List<ManifestRow>> read = threads.map(slice, each -> read(each, entries)).iterator();
      Map<String, List<ManifestRow>> batch = new LinkedHashMap<>();
      slice.forEach(manifest -> batch.put(manifest.path(), read.next()));
      batches.accept(batch);
    }
  }

  Set<Long> snapshotsWith(Set<String> manifests) {
    return bySnapshot.entrySet().stream()
        .filter(each -> each.getValue().stream().anyMatch(m -> manifests.contains(m.path())))
        .map(Map.Entry::getKey)
        .collect(Collectors.toSet());
  }

  static Stream<ManifestRow> rows(Map<String, List<ManifestRow>> batch) {
    return batch.values().stream().flatMap(List::stream);
  }

  private List<ManifestRow> read(ManifestFile manifest, Predicate<ManifestRow> wanted) {
    List<ManifestRow> rows = new ArrayList<>();
    ManifestRow.forEach(
        io.newInputFile(manifest),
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
