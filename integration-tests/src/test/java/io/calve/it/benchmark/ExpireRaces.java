package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.CloseableIterable;

/** expire_by_policy against expire_snapshots and remove_orphan_files. */
final class ExpireRaces {
  private static final int SNAPSHOTS = 200;
  private static final int KEPT = SNAPSHOTS / 2;

  private final Storage storage;
  private final Lake lake;

  ExpireRaces(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  static String keepLast(String table, int snapshots) {
    return "CALL system.expire_by_policy('${ns}.%s', map('max-age', '0s', 'min-snapshots', '%d'), force => true)"
        .formatted(table, snapshots);
  }

  void history() {
    SyntheticTable table = new SyntheticTable(lake, storage, "t");
    expireHalf("", table);
    Supplier<Object> result = () -> result(table);
    new Race("Expiry with nothing due", storage, table::restore)
        .with("expire_by_policy", () -> lake.sql("CALL system.expire_by_policy('${ns}.t')"), result)
        .with(
            "expire_snapshots",
            () -> lake.sql("CALL ${catalog}.system.expire_snapshots('${ns}.t')"),
            result)
        .run();
  }

  void half() {
    expireHalf("", new SyntheticTable(lake, storage, "t"));
  }

  void mergedHistory() {
    expireHalf(", often merged", new SyntheticTable(lake, storage, "t").withSmallManifests());
  }

  private void expireHalf(String kind, SyntheticTable table) {
    table.withHistory(SNAPSHOTS, 250).publish();
    Supplier<Object> result = () -> result(table);
    String stock =
        "CALL ${catalog}.system.expire_snapshots('${ns}.t', TIMESTAMP '2999-01-01', " + KEPT + ")";

    new Race("Expire 100 of 200 snapshots over 50,000 files" + kind, storage, table::restore)
        .with("expire_by_policy", () -> lake.sql(keepLast("t", KEPT)), result)
        .with("expire_snapshots", () -> lake.sql(stock), result)
        .with(
            "core's expireSnapshots()",
            () ->
                lake.table("t")
                    .expireSnapshots()
                    .expireOlderThan(Long.MAX_VALUE)
                    .retainLast(KEPT)
                    .commit(),
            result)
        .beside("bare loop (reads, deletes nothing)", this::readEveryManifest)
        .run();
  }

  private String result(SyntheticTable table) {
    return table.deleted()
        + ", "
        + lake.table("t").operations().current().snapshots().size()
        + " snapshots";
  }

  void orphans() {
    SyntheticTable table = new SyntheticTable(lake, storage, "t");
    List<DataFile> files = new ArrayList<>();
    for (int day = 0; day < 1000; day++) {
      files.addAll(table.newFiles(day, 10, true));
      if (day % 10 == 0) {
        SyntheticTable.touch(table.folder().resolve("data/day=" + day + "/orphan.parquet"));
      }
    }
    table.append(files);
    table.publish();

    String stock =
        "CALL ${catalog}.system.remove_orphan_files(table => '${ns}.t', max_concurrent_deletes => 64, prefix_listing => %s)";
    // The faster of its two ways to list, on each storage.
    boolean byPrefix = storage != Storage.LOCAL;
    new Race("Orphan scan of 10,000 files in 1,000 folders", storage, table::restore)
        .with(
            "expire_by_policy",
            () -> lake.sql("CALL system.expire_by_policy('${ns}.t', remove_orphans => true)"),
            table::deleted)
        .with("remove_orphan_files", () -> lake.sql(stock.formatted(byPrefix)), table::deleted)
        .run();
  }

  private void readEveryManifest() {
    Table table = lake.table("t");
    List<Snapshot> snapshots = new ArrayList<>();
    table.snapshots().forEach(snapshots::add);
    Map<String, ManifestFile> manifests = new HashMap<>();
    Threads.DEFAULT
        .map(snapshots, snapshot -> snapshot.allManifests(table.io()))
        .forEach(listed -> listed.forEach(manifest -> manifests.put(manifest.path(), manifest)));
    Threads.DEFAULT.forEach(
        manifests.values(),
        manifest -> {
          try (CloseableIterable<String> paths =
              ManifestFiles.readPaths(manifest, table.io(), table.specs())) {
            paths.forEach(path -> {});
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
