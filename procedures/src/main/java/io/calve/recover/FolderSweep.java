package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.PathHashSet;
import io.calve.work.Threads;
import io.calve.work.Workload;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.io.FileIO;

/**
 * Lists the folders where that takes fewer requests than asking for each file. A listing only
 * vouches for files. One that it does not show is asked for by name, so a listing that is stale,
 * denied or given up does no harm.
 */
final class FolderSweep {
  private static final long FEWEST_FILES = 3;

  /** From this many files in an average folder, listing folders side by side beats one prefix. */
  private static final long FILES_PER_PAGE = 500;

  private static final long MOST_ON_DRIVER = 2_000_000;

  // A listing that meets mostly other files is given up, at about the cost of asking for each.
  private static final long NAMES_PER_WANTED = 20;
  private static final long NAMES_ANYWAY = 2_000;

  private static final Pattern PARTITIONS = Pattern.compile("(/[^/=]+=[^/]*)++$");
  private static final String DATA = "/data/";

  private record Listing(String folder, long wanted) implements Serializable {}

  private static final class GivenUp extends RuntimeException {}

  private FolderSweep() {}

  /** The folder of a path, as it is spelled there, with its last slash. */
  static String folderOf(String path) {
    return path.substring(0, path.lastIndexOf('/') + 1);
  }

  /**
   * Gives the fingerprint of {@link FileProbe.ExpectedFile#keyOf(String, long)} for each file that
   * it sees.
   *
   * @param wanted the number of files in each folder
   */
  static void run(TableHandle table, Map<String, Long> wanted, LongConsumer seen) {
    Threads threads = table.threads();
    new Workload<>(
            "list the folders of " + table.name(),
            plan(table.io(), wanted),
            Listing::wanted,
            MOST_ON_DRIVER)
        .run(
            table.spark(),
            new Sweeper(table.io(), threads),
            () -> new Sweeper(table.serializableIo(), threads))
        .forEach(prints -> Arrays.stream(prints).forEach(seen));
  }

  private static List<Listing> plan(FileIO io, Map<String, Long> wanted) {
    Map<String, List<Listing>> byRoot = new TreeMap<>();
    wanted.forEach(
        (folder, files) ->
            byRoot
                .computeIfAbsent(rootOf(folder), root -> new ArrayList<>())
                .add(new Listing(folder, files)));
    List<Listing> listings = new ArrayList<>();
    byRoot.forEach(
        (root, folders) -> {
          long files = folders.stream().mapToLong(Listing::wanted).sum();
          boolean asOne =
              files >= FEWEST_FILES
                  && folders.size() > 1
                  && files / folders.size() < FILES_PER_PAGE
                  && Lister.of(io, root).walksByPrefix();
          listings.addAll(asOne ? List.of(new Listing(root, files)) : folders);
        });
    listings.removeIf(listing -> listing.wanted() < FEWEST_FILES || listing.folder().isEmpty());
    return listings;
  }

  /** A table's data folder, or what lies above the partition folders of files from elsewhere. */
  private static String rootOf(String folder) {
    int data = folder.lastIndexOf(DATA);
    if (data >= 0) {
      return folder.substring(0, data + DATA.length());
    }
    return PARTITIONS.matcher(StringUtils.chop(folder)).replaceFirst("") + "/";
  }

  private record Sweeper(FileIO io, Threads threads) implements Workload.Worker<Listing, long[]> {
    @Override
    public List<long[]> run(List<Listing> listings) {
      return threads.map(listings, this::list);
    }

    private long[] list(Listing listing) {
      String key = Location.join(Location.key(listing.folder()), "");
      LongStream.Builder prints = LongStream.builder();
      AtomicLong budget = new AtomicLong(NAMES_ANYWAY + NAMES_PER_WANTED * listing.wanted());
      Consumer<Entry> add =
          file -> {
            String listed = Location.key(file.path());
            if (!file.isFolder() && listed.startsWith(key)) {
              String path = listing.folder() + listed.substring(key.length());
              prints.add(PathHashSet.ofKey(FileProbe.ExpectedFile.keyOf(path, file.length())));
            }
            if (budget.decrementAndGet() < 0) {
              throw new GivenUp();
            }
          };
      try {
        Lister lister = Lister.of(io, listing.folder());
        if (lister.walksByPrefix()) {
          lister.walk(listing.folder(), any -> true, threads.atMost(1), add);
        } else {
          lister.children(listing.folder(), add);
        }
      } catch (RuntimeException askForEach) {
        Threads.checkCancelled();
      }
      return prints.build().toArray();
    }
  }
}
