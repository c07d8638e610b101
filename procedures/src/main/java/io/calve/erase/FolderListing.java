package io.calve.erase;

import io.calve.catalog.TableHandle;
import io.calve.ownership.Ownership;
import io.calve.reachability.TableFile;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.PathHashSet;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableMetadata;

/**
 * What lies in a table's folders besides the files that it needs.
 *
 * @param strays the data files, manifests and metadata files that nothing reaches, up to a limit
 * @param unlisted how many more there are
 * @param emptyPartitions the {@code key=value} folders with no file below them, deepest first
 */
record FolderListing(List<TableFile> strays, long unlisted, List<String> emptyPartitions) {
  static final int MOST_STRAYS = 10_000;

  /**
   * @param withMetadataFiles whether those that have left the table's log count as strays
   */
  static FolderListing of(
      TableHandle table, TableMetadata state, PathHashSet needed, boolean withMetadataFiles) {
    Threads threads = table.threads();
    Set<String> partitions = ConcurrentHashMap.newKeySet();
    Set<String> occupied = ConcurrentHashMap.newKeySet();
    List<TableFile> strays = Collections.synchronizedList(new ArrayList<>());
    AtomicLong found = new AtomicLong();
    for (String folder : outermost(Ownership.folders(state))) {
      Lister.of(table.io(), folder)
          .walkLarge(
              folder,
              path -> enter(path, partitions),
              threads,
              file -> {
                occupy(file.path(), occupied);
                if (mayHoldValues(file, withMetadataFiles)
                    && !needed.mayContain(file.path())
                    && found.incrementAndGet() <= MOST_STRAYS) {
                  strays.add(new TableFile(TableFile.Kind.ORPHAN, file.path(), file.length()));
                }
              });
    }
    strays.sort(Comparator.comparing(TableFile::path));
    partitions.removeIf(folder -> occupied.contains(Location.key(folder)));
    return new FolderListing(
        strays,
        found.get() - strays.size(),
        partitions.stream().sorted(Comparator.reverseOrder()).toList());
  }

  private static List<String> outermost(List<String> folders) {
    List<String> outer = new ArrayList<>();
    for (String folder : folders.stream().sorted(Comparator.comparing(Location::key)).toList()) {
      if (outer.stream()
          .map(Location::of)
          .noneMatch(
              each -> each.equals(Location.of(folder)) || each.contains(Location.of(folder)))) {
        outer.add(folder);
      }
    }
    return outer;
  }

  private static boolean enter(String folder, Set<String> partitions) {
    String name = Location.of(folder).name();
    if (name.indexOf('=') > 0) {
      partitions.add(folder);
    }
    return !name.startsWith("_calve");
  }

  private static void occupy(String path, Set<String> occupied) {
    String folder = StringUtils.substringBeforeLast(Location.key(path), "/");
    while (folder.indexOf('=') > 0 && occupied.add(folder)) {
      folder = StringUtils.substringBeforeLast(folder, "/");
    }
  }

  /** A manifest list is reported by way of its manifests, and a Puffin file holds no value. */
  private static boolean mayHoldValues(Entry file, boolean withMetadataFiles) {
    if (MetadataFiles.isNamedLikeOne(file.path())) {
      return withMetadataFiles;
    }
    FileFormat format = FileFormat.fromFileName(file.name());
    return file.length() > 0
        && format != null
        && format != FileFormat.PUFFIN
        && !file.name().startsWith("snap-");
  }
}
