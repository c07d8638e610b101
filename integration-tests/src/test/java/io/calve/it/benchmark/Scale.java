package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.work.Jobs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;

/** How Calve's own cost grows. */
final class Scale {

  private static final AtomicInteger TABLES = new AtomicInteger();

  private Scale() {}

  /** Ten times the files or the snapshots. */
  static void growth() throws IOException {
    Lake lake = Lake.fresh();
    Landing landing = new Landing(lake, "parquet");
    Path few = landing.write("few", 2_000, 0);
    Path many = landing.write("many", 20_000, 0);
    new Race("Register ten times the files", Storage.LOCAL, () -> {})
        .beside("2,000 files", () -> register(lake, few))
        .beside("20,000 files", () -> register(lake, many))
        .run();

    List<SyntheticTable> tables =
        List.of(
            history(lake, "base", 100, 100),
            history(lake, "files", 100, 1000),
            history(lake, "snapshots", 1000, 100));
    Runnable restore = () -> tables.forEach(SyntheticTable::restore);
    new Race("Expire half of ten times the table", Storage.LOCAL, restore)
        .beside("100 snapshots, 10,000 files", () -> lake.sql(ExpireRaces.keepLast("base", 50)))
        .beside("100 snapshots, 100,000 files", () -> lake.sql(ExpireRaces.keepLast("files", 50)))
        .beside(
            "1,000 snapshots, 100,000 files",
            () -> lake.sql(ExpireRaces.keepLast("snapshots", 500)))
        .run();
    new Race("Copy ten times the table", Storage.LOCAL, restore)
        .beside("100 snapshots, 10,000 files", () -> copy(lake, "base"))
        .beside("100 snapshots, 100,000 files", () -> copy(lake, "files"))
        .beside("1,000 snapshots, 100,000 files", () -> copy(lake, "snapshots"))
        .run();
  }

  /** A table that takes 1,000 batches, then batches in turn with one that has taken 10. */
  static void batches() throws IOException {
    Lake lake = Lake.fresh();
    Landing landing = new Landing(lake, "parquet");
    for (int batch = 0; batch < 1000; batch++) {
      batch(lake, landing, "old");
    }
    List<Long> early = new ArrayList<>();
    List<Long> late = new ArrayList<>();
    for (int batch = 1; batch <= 17; batch++) {
      early.add(batch(lake, landing, "young"));
      late.add(batch(lake, landing, "old"));
    }
    double tenth = Race.median(early.subList(2, 17));
    double thousandth = Race.median(late.subList(2, 17));
    System.out.printf(
        Locale.ROOT,
        "%nBatches of ten files: about the 10th %.0f ms, about the 1,000th %.0f ms, %.2fx; %d manifests%n",
        tenth / 1e6,
        thousandth / 1e6,
        thousandth / tenth,
        lake.sql("SELECT path FROM ${ns}.old.manifests").size());
  }

  /** Threads against a Spark job, for the same work. */
  static void threshold() throws IOException {
    Lake lake = Lake.fresh();
    Landing landing = new Landing(lake, "parquet");
    for (int files : new int[] {200, 2_000, 20_000}) {
      Path folder = landing.write("in" + files, files, 0);
      bothPaths(lake, "Register " + files + " files", () -> {}, () -> register(lake, folder));
    }
    for (int files : new int[] {50, 2_500}) {
      String name = "h" + files;
      SyntheticTable table = history(lake, name, 200, files);
      bothPaths(
          lake,
          "Expire half of " + 200 * files + " files",
          table::restore,
          () -> lake.sql(ExpireRaces.keepLast(name, 100)));
    }
  }

  /** A tenth of the history, twice since the first warms the JVM, and then all of it. */
  static void historyInSmallHeap() {
    for (int snapshots : new int[] {1_000, 1_000, 10_000}) {
      Lake lake = Lake.fresh();
      new SyntheticTable(lake, Storage.LOCAL, "t")
          .withSmallManifests()
          .withHistory(snapshots, 100)
          .register();
      once(
          lake,
          "Copy a table of %,d snapshots".formatted(snapshots),
          "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
          "imported_files_count");
      once(
          lake,
          "Expire half of them",
          ExpireRaces.keepLast("t", snapshots / 2),
          "deleted_data_files_count");
    }
  }

  static void once(Lake lake, String title, String call, String column) {

    long[] count = new long[1];
    long nanos = Profile.once(title, true, () -> count[0] = lake.one(call).getAs(column));
    System.out.printf(
        Locale.ROOT,
        "%s, heap of %d MiB: %.2f s, %s %,d%n",
        title,
        Runtime.getRuntime().maxMemory() >> 20,
        nanos / 1e9,
        column,
        count[0]);
  }

  private static void bothPaths(Lake lake, String title, Runnable reset, Runnable work) {
    Race race = new Race(title, Storage.LOCAL, reset);
    for (long threshold : new long[] {Integer.MAX_VALUE, 0}) {
      race.beside(
          threshold == 0 ? "Spark job" : "threads",
          () -> {
            lake.spark().conf().set(Jobs.THRESHOLD_SETTING, threshold);
            work.run();
          });
    }
    race.run();
    lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
  }

  private static long batch(Lake lake, Landing landing, String table) {
    Path folder = landing.write("batch" + TABLES.incrementAndGet(), 10, 0);
    return Race.nanos(
        () -> lake.sql("CALL system.register_files('${ns}." + table + "', '" + folder + "')"));
  }

  private static SyntheticTable history(Lake lake, String name, int snapshots, int filesEach) {
    return new SyntheticTable(lake, Storage.LOCAL, name)
        .withHistory(snapshots, filesEach)
        .publish();
  }

  private static void register(Lake lake, Path folder) {
    lake.sql(
        "CALL system.register_files('${ns}.t" + TABLES.incrementAndGet() + "', '" + folder + "')");
  }

  private static void copy(Lake lake, String table) {
    lake.sql(
        "CALL system.snapshot_table('${ns}."
            + table
            + "', '${ns}.c"
            + TABLES.incrementAndGet()
            + "')");
  }
}
