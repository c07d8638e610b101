package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;

/** explain_storage against a dry run of expiry, and row-max-age against DELETE. */
final class RetentionRaces {
  private static final String EXPIRE = "CALL system.expire_by_policy('${ns}.t')";
  private static final String EXPLAIN = "CALL system.explain_storage('${ns}.t')";
  private static final LocalDate TODAY = LocalDate.now(ZoneOffset.UTC);

  private RetentionRaces() {}

  static void storage(Storage storage) {
    Lake lake = storage.lake();
    halfDue(new SyntheticTable(lake, storage, "t"), 200, 250);
    new Race("Storage of 200 snapshots over 50,000 files", storage, () -> {})
        .beside("explain_storage", () -> lake.sql(EXPLAIN))
        .beside(
            "expire_by_policy, dry run",
            () -> lake.sql("CALL system.expire_by_policy('${ns}.t', dry_run => true)"))
        .run();
  }

  /** The data files do not exist, so a contender that opened one would fail. */
  static void oldRows(Storage storage) {
    Lake lake = storage.lake();
    SyntheticTable table = dated(lake, storage, 200, 100);
    Supplier<Object> left = () -> lake.table("t").currentSnapshot().summary().get("total-records");
    new Race("Rows of 110 of 200 days in 20,000 files", storage, table::restore)
        .with("expire_by_policy", () -> lake.sql(EXPIRE), left)
        .with(
            "DELETE",
            () ->
                lake.sql("DELETE FROM ${ns}.t WHERE created < DATE '" + TODAY.minusDays(90) + "'"),
            left)
        .run();
  }

  /** Each table has one snapshot to expire, and is searched for orphans. */
  static void manyTables() {
    for (int tables : new int[] {100, 100, 1000}) {
      Lake lake = Lake.fresh();
      for (int number = 0; number < tables; number++) {
        SyntheticTable table = new SyntheticTable(lake, Storage.LOCAL, "t" + number);
        table.withHistory(2, 1).publish();
      }
      String call =
          "CALL system.expire_by_policy('${ns}.*', map('max-age', '0s'), force => true, remove_orphans => true)";
      System.out.printf(
          Locale.ROOT,
          "Expire %,d tables, with orphans: %.1f s%n",
          tables,
          Race.nanos(() -> lake.sql(call)) / 1e9);
    }
  }

  /**
   * Each of 1,000 tables has three snapshots, and every twentieth a policy that two of them fail.
   */
  static void wholeCatalog() {
    Lake lake = Lake.fresh();
    Map<String, SyntheticTable> tables = new LinkedHashMap<>();
    for (int number = 0; number < 1000; number++) {
      SyntheticTable table = new SyntheticTable(lake, Storage.LOCAL, "t" + number);
      if (number % 20 == 0) {
        table.table().updateProperties().set(TableProperties.MAX_SNAPSHOT_AGE_MS, "1").commit();
      }
      tables.put("t" + number, table.withHistory(3, 10).publish());
    }
    String stock = "CALL ${catalog}.system.expire_snapshots('${ns}.%s')";
    Supplier<Object> deleted = () -> tables.values().stream().map(SyntheticTable::deleted).toList();
    new Race(
            "Expire 1,000 tables, 50 of them due",
            Storage.LOCAL,
            () -> tables.values().forEach(SyntheticTable::restore))
        .with(
            "expire_by_policy",
            () -> lake.sql("CALL system.expire_by_policy('${ns}.**', force => true)"),
            deleted)
        .withWarm(
            "a loop of expire_snapshots",
            () -> tables.keySet().forEach(name -> lake.sql(stock.formatted(name))),
            deleted)
        .run();
  }

  static void millionFilesInSmallHeap() {
    Lake lake = Lake.fresh();
    dated(lake, Storage.LOCAL, 200, 5000);
    Scale.once(lake, "Explain the storage of a million files", EXPLAIN, "current_bytes");
    Scale.once(lake, "Age 550,000 of them out", EXPIRE, "retained_snapshots_count");
    Scale.once(
        lake,
        "Expire the history that holds those",
        ExpireRaces.keepLast("t", 1),
        "deleted_data_files_count");
  }

  private static void halfDue(SyntheticTable table, int snapshots, int filesEach) {
    table
        .table()
        .updateProperties()
        .set("retention.max-age", "0s")
        .set("retention.min-snapshots", "" + snapshots / 2)
        .commit();
    table.withHistory(snapshots, filesEach).publish();
  }

  /** A commit and a partition for each day up to yesterday, of which the policy keeps 90. */
  private static SyntheticTable dated(Lake lake, Storage storage, int days, int filesEach) {
    SyntheticTable table = new SyntheticTable(lake, storage, "t");
    table.table().updateSchema().addColumn("created", Types.DateType.get()).commit();
    table.table().updateSpec().removeField("day").addField("created").commit();
    table
        .table()
        .updateProperties()
        .set("retention.row-max-age", "90d")
        .set("retention.row-time-column", "created")
        .set(TableProperties.MANIFEST_MERGE_ENABLED, "false")
        .commit();
    for (int age = days; age > 0; age--) {
      String partition = "created=" + TODAY.minusDays(age);
      List<DataFile> files = new ArrayList<>();
      for (int file = 0; file < filesEach; file++) {
        files.add(
            DataFiles.builder(table.table().spec())
                .withPath(
                    table.table().location()
                        + "/data/"
                        + partition
                        + "/"
                        + UUID.randomUUID()
                        + ".parquet")
                .withPartitionPath(partition)
                .withFileSizeInBytes(1 << 20)
                .withRecordCount(1000)
                .build());
      }
      table.append(files);
    }
    return table.publish();
  }
}
