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
 * @param relocation gives what the steps share: for tasks if asked with true
 */
public record TransferRun(Jobs jobs, String description, Function<Boolean, Relocation> relocation) {
  private static final long MOST_ENTRIES_ON_DRIVER = 50_000;
  // Beyond this the executors' bandwidth is worth the start of a job.
  private static final long MOST_BYTES_ON_DRIVER = 1L << 30;
  private static final int ENTRIES_PER_TASK = 2000;
  private static final int TASKS_PER_CORE = 4;
  private static final int MANIFESTS_SIDE_BY_SIDE = 16;

  public Transferred run(List<ListedManifest> manifests) {
    long entries =
        manifests.stream()
            .mapToLong(each -> ManifestIndex.Manifest.of(each.file()).entries())
            .sum();
    return entries > jobs.threshold(MOST_ENTRIES_ON_DRIVER)
        ? jobs.described(description, () -> asJob(manifests, tasks(entries)))
        : onDriver(manifests);
  }

  private Transferred onDriver(List<ListedManifest> manifests) {
    Relocation to = relocation.apply(false);
    Threads threads = to.threads().atMost(MANIFESTS_SIDE_BY_SIDE);
    List<Mention> mentions =
        threads.map(manifests, each -> each.mentions(to)).stream().flatMap(List::stream).toList();
    Map<Integer, List<PlacedFile>> placed =
        place(to, mentions).stream().collect(Collectors.groupingBy(PlacedFile::manifest));
    return Transferred.sum(
        threads.map(
            manifests,
            each -> ManifestRewrite.run(to, each, placed.getOrDefault(each.index(), List.of()))));
  }

  private List<PlacedFile> place(Relocation to, List<Mention> mentions) {
    Set<String> held =
        mentions.stream()
            .filter(Mention::isHeld)
            .map(Mention::identity)
            .collect(Collectors.toSet());
    long bytes =
        mentions.stream()
            .filter(each -> !held.contains(each.identity()) && !to.stays().test(each.path()))
            .filter(each -> each.positions() == null)
            .mapToLong(Mention::size)
            .sum();
    if (bytes <= MOST_BYTES_ON_DRIVER || to.has(Relocation.Option.DRY_RUN)) {
      return FilePlacing.run(to, mentions);
    }
    Relocation shared = relocation.apply(true);
    int tasks = (int) Math.min(mentions.size(), Math.max(tasks(mentions.size()), bytes >> 32));
    List<List<Mention>> slices = new ArrayList<>(byTask(mentions, tasks).values());
    return jobs.map(description, slices, some -> FilePlacing.run(shared, some)).stream()
        .flatMap(List::stream)
        .toList();
  }

  private Transferred asJob(List<ListedManifest> manifests, int tasks) {
    Relocation to = relocation.apply(true);
    int readers = Math.min(manifests.size(), tasks);
    JavaRDD<byte[]> listed = jobs.distribute(manifests).coalesce(readers);
    JavaRDD<byte[]> placements =
        grouped(listed.flatMap(packed -> mentionsByTask(to, Packed.unpack(packed), tasks)), tasks)
            .flatMap(parcels -> placementsByManifest(to, parcels));
    JavaRDD<byte[]> addressed =
        listed.map(
            packed -> {
              ListedManifest manifest = Packed.unpack(packed);
              return parcel(manifest.index(), List.of(manifest));
            });
    List<byte[]> results =
        grouped(placements.union(addressed), readers)
            .map(parcels -> Packed.pack(rewrite(to, parcels)))
            .collect();
    return Transferred.sum(results.stream().map(Packed::<Transferred>unpack).toList());
  }

  private static Iterator<byte[]> mentionsByTask(
      Relocation to, ListedManifest manifest, int tasks) {
    return parcels(byTask(manifest.mentions(to), tasks));
  }

  private static Iterator<byte[]> placementsByManifest(Relocation to, Iterable<byte[]> parcels) {
    return parcels(
        FilePlacing.run(to, opened(parcels, Mention.class)).stream()
            .collect(Collectors.groupingBy(PlacedFile::manifest)));
  }

  private static Transferred rewrite(Relocation to, Iterable<byte[]> parcels) {
    List<Serializable> items = opened(parcels, Serializable.class);
    return ManifestRewrite.run(
        to, only(items, ListedManifest.class).get(0), only(items, PlacedFile.class));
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

  private static Map<Integer, List<Mention>> byTask(List<Mention> mentions, int tasks) {
    return mentions.stream()
        .collect(Collectors.groupingBy(each -> Math.floorMod(each.identity().hashCode(), tasks)));
  }
}
