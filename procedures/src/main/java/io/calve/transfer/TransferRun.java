package io.calve.transfer;

import io.calve.storage.ManifestIndex;
import io.calve.work.Jobs;
import io.calve.work.Packed;
import io.calve.work.Threads;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.api.java.JavaRDD;

/**
 * Runs the three steps of a transfer where they fit. A large one is a Spark job in which shuffles
 * take each step's output to the next, so the driver never sees the list of files.
 *
 * @param settings gives what the steps share: for tasks if asked with true
 */
record TransferRun(Jobs jobs, String description, Function<Boolean, TransferSettings> settings) {
  private static final long MOST_ENTRIES_ON_DRIVER = 50_000;
  // Beyond this the executors' bandwidth is worth the start of a job.
  private static final long MOST_BYTES_ON_DRIVER = 1L << 30;
  private static final int ENTRIES_PER_TASK = 2000;
  private static final int TASKS_PER_CORE = 4;
  private static final int MANIFESTS_SIDE_BY_SIDE = 16;

  Transferred run(List<InputManifest> manifests) {
    long entries =
        manifests.stream()
            .mapToLong(each -> ManifestIndex.Manifest.of(each.file()).entries())
            .sum();
    return entries > jobs.threshold(MOST_ENTRIES_ON_DRIVER)
        ? jobs.described(description, () -> asJob(manifests, tasks(entries)))
        : onDriver(manifests);
  }

  private Transferred onDriver(List<InputManifest> manifests) {
    TransferSettings to = settings.apply(false);
    Threads threads = to.threads().atMost(MANIFESTS_SIDE_BY_SIDE);
    List<FileEntry> entries =
        threads.map(manifests, each -> each.entries(to)).stream().flatMap(List::stream).toList();
    Map<Integer, List<PlacedFile>> placed =
        place(to, entries).stream().collect(Collectors.groupingBy(PlacedFile::manifest));
    return Transferred.sum(
        threads.map(
            manifests,
            each -> ManifestRewrite.run(to, each, placed.getOrDefault(each.index(), List.of()))));
  }

  private List<PlacedFile> place(TransferSettings to, List<FileEntry> entries) {
    Set<String> held =
        entries.stream()
            .filter(FileEntry::isHeld)
            .map(FileEntry::identity)
            .collect(Collectors.toSet());
    long bytes =
        entries.stream()
            .filter(each -> !held.contains(each.identity()) && !to.stays().test(each.path()))
            .filter(each -> each.positions() == null)
            .mapToLong(FileEntry::size)
            .sum();
    if (bytes <= MOST_BYTES_ON_DRIVER || to.has(TransferSettings.Option.DRY_RUN)) {
      return FilePlacing.run(to, entries);
    }
    TransferSettings shared = settings.apply(true);
    int tasks = (int) Math.min(entries.size(), Math.max(tasks(entries.size()), bytes >> 32));
    List<List<FileEntry>> slices = new ArrayList<>(byTask(entries, tasks).values());
    return jobs.map(description, slices, some -> FilePlacing.run(shared, some)).stream()
        .flatMap(List::stream)
        .toList();
  }

  private Transferred asJob(List<InputManifest> manifests, int tasks) {
    TransferSettings to = settings.apply(true);
    int readers = Math.min(manifests.size(), tasks);
    JavaRDD<byte[]> listed = jobs.distribute(manifests).coalesce(readers);
    JavaRDD<byte[]> placements =
        grouped(listed.flatMap(packed -> entriesByTask(to, Packed.unpack(packed), tasks)), tasks)
            .flatMap(parcels -> placementsByManifest(to, parcels));
    JavaRDD<byte[]> addressed =
        listed.map(
            packed -> {
              InputManifest manifest = Packed.unpack(packed);
              return parcel(manifest.index(), List.of(manifest));
            });
    List<byte[]> results =
        grouped(placements.union(addressed), readers)
            .map(parcels -> Packed.pack(rewrite(to, parcels)))
            .collect();
    return Transferred.sum(results.stream().map(Packed::<Transferred>unpack).toList());
  }

  private static Iterator<byte[]> entriesByTask(
      TransferSettings to, InputManifest manifest, int tasks) {
    return parcels(byTask(manifest.entries(to), tasks));
  }

  private static Iterator<byte[]> placementsByManifest(
      TransferSettings to, Iterable<byte[]> parcels) {
    return parcels(
        FilePlacing.run(to, opened(parcels, FileEntry.class)).stream()
            .collect(Collectors.groupingBy(PlacedFile::manifest)));
  }

  private static Transferred rewrite(TransferSettings to, Iterable<byte[]> parcels) {
    List<Serializable> items = opened(parcels, Serializable.class);
    return ManifestRewrite.run(
        to, only(items, InputManifest.class).get(0), only(items, PlacedFile.class));
  }

  /** Items that travel together: four bytes that say where to, then their list. */
  private static byte[] parcel(int address, List<?> items) {
    byte[] packed = Packed.pack(new ArrayList<>(items));
    return ByteBuffer.allocate(Integer.BYTES + packed.length).putInt(address).put(packed).array();
  }

  private static Iterator<byte[]> parcels(Map<Integer, ? extends List<?>> byAddress) {
    return byAddress.entrySet().stream()
        .map(each -> parcel(each.getKey(), each.getValue()))
        .iterator();
  }

  private static JavaRDD<Iterable<byte[]>> grouped(JavaRDD<byte[]> parcels, int partitions) {
    return parcels.groupBy(parcel -> ByteBuffer.wrap(parcel).getInt(), partitions).values();
  }

  private static <T> List<T> opened(Iterable<byte[]> parcels, Class<T> type) {
    List<T> items = new ArrayList<>();
    for (byte[] parcel : parcels) {
      items.addAll(
          only(Packed.unpack(Arrays.copyOfRange(parcel, Integer.BYTES, parcel.length)), type));
    }
    return items;
  }

  private static <T> List<T> only(List<?> items, Class<T> type) {
    return items.stream().filter(type::isInstance).map(type::cast).toList();
  }

  private int tasks(long entries) {
    long busy = Math.min(entries, (long) jobs.parallelism() * TASKS_PER_CORE);
    return (int) Math.max(1, Math.max(busy, entries / ENTRIES_PER_TASK));
  }

  private static Map<Integer, List<FileEntry>> byTask(List<FileEntry> entries, int tasks) {
    return entries.stream()
        .collect(Collectors.groupingBy(each -> Math.floorMod(each.identity().hashCode(), tasks)));
  }
}
