package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.it.support.MeteredFileSystem;
import io.calve.storage.Absence;
import io.calve.work.Threads;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.Tasks;

/** verify_table against asking for each file, which is all that Iceberg offers. */
final class VerifyRaces {
  private static final int STORE_ALLOWS = 24;

  private final Storage storage;
  private final Lake lake;
  private long found;

  VerifyRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  void run() {
    publish(500, 10);
    new Race("Verify 5,000 files in 500 folders", storage, () -> {})
        .with("verify_table", this::verify, () -> found)
        .with("each file, on 16 threads", () -> askForEach(16, 0), () -> found)
        .run();
  }

  /** Each file lies apart from the others, so no listing helps. */
  void throttled() {
    SyntheticTable table = new SyntheticTable(lake, storage, "t");
    List<DataFile> files = new ArrayList<>();
    for (DataFile file : table.newFiles(0, 1000, false)) {
      Path apart = table.folder().resolve("apart/" + files.size() + "/file.parquet");
      SyntheticTable.touch(apart);
      files.add(
          DataFiles.builder(table.table().spec())
              .copy(file)
              .withPath(storage.location(apart))
              .withFileSizeInBytes(0)
              .build());
    }
    table.append(files);
    table.publish();
    for (int allowed : new int[] {Integer.MAX_VALUE, STORE_ALLOWS}) {
      MeteredFileSystem.throttleAbove(allowed);
      new Race(
              "Ask for 1,000 files"
                  + (allowed == STORE_ALLOWS ? ", where the store throttles past 24 at once" : ""),
              storage,
              () -> {})
          .with("verify_table", this::verify, () -> found)
          .with("64 threads that retry", () -> askForEach(64, 20), () -> found)
          .run();
    }
    MeteredFileSystem.throttleAbove(Integer.MAX_VALUE);
  }

  /** With none of them on disk, which is the most that it has to hold. */
  static void inSmallHeap() {
    Lake lake = Lake.fresh();
    new SyntheticTable(lake, Storage.LOCAL, "t").withOneSnapshot(100, 10_000).register();
    Scale.once(
        lake,
        "Verify 1,000,000 lost files",
        "CALL system.verify_table('${ns}.t')",
        "damaged_files_count");
  }

  private void publish(int folders, int filesEach) {
    SyntheticTable table = new SyntheticTable(lake, storage, "t");
    List<DataFile> files = new ArrayList<>();
    for (int day = 0; day < folders; day++) {
      for (DataFile file : table.newFiles(day, filesEach, true)) {
        files.add(
            DataFiles.builder(table.table().spec()).copy(file).withFileSizeInBytes(0).build());
      }
    }
    table.append(files);
    table.publish();
    Lake.local(files.get(0).location()).toFile().delete();
  }

  private void verify() {
    found = lake.one("CALL system.verify_table('${ns}.t')").<Long>getAs("damaged_files_count");
  }

  private void askForEach(int threads, int retries) {
    Table table = lake.table("t");
    List<DataFile> files = new ArrayList<>();
    for (ManifestFile manifest : table.currentSnapshot().allManifests(table.io())) {
      ManifestFiles.read(manifest, table.io(), table.specs()).forEach(files::add);
    }
    AtomicLong damaged = new AtomicLong();
    Threads.DEFAULT
        .atMost(threads)
        .forEach(
            files,
            file ->
                Tasks.foreach(file.location())
                    .retry(retries)
                    .exponentialBackoff(25, 3200, 600_000, 2)
                    .run(
                        path -> {
                          if (Absence.lengthIfPresent(table.io(), path).orElse(-1L)
                              != file.fileSizeInBytes()) {
                            damaged.incrementAndGet();
                          }
                        }));
    found = damaged.get();
  }
}
