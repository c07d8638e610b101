package io.calve.transfer;

import io.calve.storage.Absence;
import io.calve.storage.ManifestIndex;
import io.calve.storage.Manifests;
import io.calve.transfer.FilePlacing.PlacedFile;
import io.calve.transfer.FileTransfer.Transferred;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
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
    long entries = manifests.stream().mapToLong(InputManifest::size).sum();
    return entries > jobs.threshold(MOST_ENTRIES_ON_DRIVER)
        ? jobs.described(description, () -> asJob(manifests, tasks(entries)))
        : onDriver(manifests);
  }

  private Transferred onDriver(List<InputManifest> manifests) {
    TransferSettings to = settings.apply(false);
    Threads threads = to.threads().atMost(MANIFESTS_SIDE_BY_SIDE);
    List<FileEntry> entries = threads.flatMap(manifests, each -> each.entries(to));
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
            .filter(
                each ->
                    to.has(TransferSettings.Option.CHECKS_REUSED)
                        || !held.contains(each.identity()))
            .filter(each -> each.role() == FileEntry.Role.WANTED && !to.stays().test(each.path()))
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
        grouped(listed.flatMap(packed -> entriesByTask(to, Jobs.unpack(packed), tasks)), tasks)
            .flatMap(parcels -> placementsByManifest(to, parcels));
    JavaRDD<byte[]> addressed =
        listed.map(
            packed -> {
              InputManifest manifest = Jobs.unpack(packed);
              return parcel(manifest.index(), List.of(manifest));
            });
    List<byte[]> results =
        grouped(placements.union(addressed), readers)
            .map(parcels -> Jobs.pack(rewrite(to, parcels)))
            .collect();
    return Transferred.sum(results.stream().map(Jobs::<Transferred>unpack).toList());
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
    byte[] packed = Jobs.pack(new ArrayList<>(items));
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
          only(Jobs.unpack(Arrays.copyOfRange(parcel, Integer.BYTES, parcel.length)), type));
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

  /**
   * A manifest that a transfer reads: one of the source, or one that the destination has.
   *
   * @param index its place among all those of the transfer
   * @param role that of its entries
   */
  record InputManifest(int index, ManifestFile file, FileEntry.Role role) implements Serializable {
    boolean isSource() {
      return role == FileEntry.Role.WANTED;
    }

    long size() {
      return role == FileEntry.Role.REMOVED
          ? Objects.requireNonNullElse(file.deletedFilesCount(), 0)
          : ManifestIndex.Manifest.of(file).entries();
    }

    void forEach(TransferSettings to, Consumer<ContentFile<?>> consumer) {
      Manifests.forEach(
          isSource() ? to.from() : to.to(),
          file,
          isSource() ? to.specs().source() : to.specs().held(),
          each -> {
            if (!isSource() || to.wanted().test(FileEntry.keyOf(each))) {
              consumer.accept(each);
            }
          });
    }

    /**
     * The first step of a transfer: every file that the manifest holds, or that its deletes name.
     */
    List<FileEntry> entries(TransferSettings to) {
      List<FileEntry> entries = new ArrayList<>();
      try {
        if (role == FileEntry.Role.REMOVED) {
          ManifestIndex.entries(
              to.to(),
              ManifestIndex.Manifest.of(file),
              (path, size, deleted, snapshotId) -> {
                if (deleted) {
                  entries.add(FileEntry.ofPath(role, this, path));
                }
              });
        } else {
          forEach(to, each -> entries.add(FileEntry.of(this, each)));
        }
      } catch (RuntimeException e) {
        // What a lost manifest of the destination held is simply copied again.
        if (!isSource() && (Absence.caused(e) || ManifestIndex.isDamaged(e))) {
          return List.of();
        }
        throw e;
      }
      if (isSource()) {
        List<DeleteFile> positions =
            entries.stream().flatMap(each -> Stream.ofNullable(each.positions())).toList();
        to
            .threads()
            .flatMap(positions, each -> DeleteFileRewrite.dataFilesOf(to.from(), each))
            .stream()
            .distinct()
            .forEach(path -> entries.add(FileEntry.ofPath(FileEntry.Role.NAMED, this, path)));
      }
      return entries;
    }
  }
}
