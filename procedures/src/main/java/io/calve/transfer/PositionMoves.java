package io.calve.transfer;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.util.ScanTaskUtil;
import org.jspecify.annotations.Nullable;

/**
 * Moves the position deletes and deletion vectors of one manifest. A file that the destination has
 * serves if it names the right data files; the others are written anew.
 */
final class PositionMoves {
  private final TransferSettings to;
  private final Function<String, PlacedFile> placements;
  private final DeleteFileRewrite rewrite;
  private final Map<String, DeleteFile> moved = new ConcurrentHashMap<>();

  PositionMoves(TransferSettings to, PartitionSpec spec, Function<String, PlacedFile> placements) {
    this.to = to;
    this.placements = placements;
    this.rewrite = new DeleteFileRewrite(to.from(), spec, to.threads());
  }

  /** Equality deletes among the files are passed over. */
  TransferCounts move(List<DeleteFile> files) {
    Collection<List<DeleteFile>> byPath =
        files.stream()
            .filter(file -> file.content() == FileContent.POSITION_DELETES)
            .collect(Collectors.groupingBy(DeleteFile::location))
            .values();
    return to.threads().atMost(8).map(byPath, this::moveEntriesOfOneFile).stream()
        .reduce(TransferCounts.NONE, TransferCounts::plus);
  }

  DeleteFile entryOf(DeleteFile original) {
    return moved.getOrDefault(FileEntry.keyOf(original), original);
  }

  private TransferCounts moveEntriesOfOneFile(List<DeleteFile> entries) {
    TransferCounts counts = TransferCounts.NONE;
    List<DeleteFile> missing = new ArrayList<>();
    for (DeleteFile entry : entries) {
      PlacedFile offer = placements.apply(FileEntry.keyOf(entry));
      if (stays(entry) || takes(entry, offer.held())) {
        counts = counts.plus(TransferCounts.kept(!offer.current()));
      } else {
        missing.add(entry);
      }
    }
    if (missing.isEmpty()) {
      return counts;
    }
    if (!to.has(TransferSettings.Option.DRY_RUN)) {
      write(missing);
    }
    long bytes = missing.stream().mapToLong(ScanTaskUtil::contentSizeInBytes).sum();
    return counts.plus(TransferCounts.copied(1, bytes));
  }

  private void write(List<DeleteFile> entries) {
    List<DeleteFile> written =
        rewrite.moved(entries, this::newPathOf, to.newDeleteFile(entries.get(0)));
    for (int index = 0; index < written.size(); index++) {
      moved.put(FileEntry.keyOf(entries.get(index)), written.get(index));
    }
  }

  private String newPathOf(String dataFile) {
    return placements.apply(dataFile).path();
  }

  private boolean stays(DeleteFile entry) {
    return to.stays().test(entry.location())
        && DeleteFileRewrite.dataFilesOf(to.from(), entry).stream().allMatch(to.stays());
  }

  private boolean takes(DeleteFile entry, @Nullable DeleteFile held) {
    if (held == null || held.format() != entry.format()) {
      return false;
    }
    Set<String> named = DeleteFileRewrite.dataFilesOf(to.to(), held);
    Set<String> needed =
        DeleteFileRewrite.dataFilesOf(to.from(), entry).stream()
            .map(this::newPathOf)
            .collect(Collectors.toSet());
    if (!named.equals(needed)) {
      return false;
    }
    String only = named.size() == 1 ? named.iterator().next() : null;
    moved.put(FileEntry.keyOf(entry), rewrite.entry(entry, held, only));
    return true;
  }
}
