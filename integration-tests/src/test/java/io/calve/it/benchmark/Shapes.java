package io.calve.it.benchmark;

import io.calve.it.snapshot.Copies;
import io.calve.it.support.Lake;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Loads of other shapes than many small files, for a small heap. */
final class Shapes {
  private static final AtomicInteger COPIES = new AtomicInteger();

  private Shapes() {}

  /** One Parquet file, whose rows are in no order, into daily partitions. */
  static void largeFile() {
    for (int[] shape : new int[][] {{100, 30}, {1000, 30}, {100, 300}}) {
      Lake lake = Lake.fresh();
      String body = "unhex(concat(sha2(string(id), 512), sha2(string(-id), 512))) AS body";
      lake.spark()
          .range(0, shape[0] * 7_500L, 1, 1)
          .selectExpr("id", "date_add(DATE '2026-01-01', int(id % " + shape[1] + ")) AS day", body)
          .write()
          .parquet(lake.dir().resolve("in").toString());
      lake.sql(
          "CREATE TABLE ${ns}.t (id bigint, day date, body binary) USING iceberg PARTITIONED BY (day)");
      Scale.once(
          lake,
          "Rewrite a file of %,d MB into %d days".formatted(shape[0], shape[1]),
          "CALL system.register_files('${ns}.t', '${dir}/in', on_incompatible => 'rewrite')",
          "rewritten_files_count");
    }
  }

  static void wideDiff() {
    for (int width : new int[] {200, 2000}) {
      Lake lake = Lake.fresh();
      String columns =
          IntStream.range(1, width)
              .mapToObj(n -> "string(id + %1$d) AS c%1$d".formatted(n))
              .collect(Collectors.joining(", "));
      lake.run(
          "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, "
              + columns
              + " FROM range(0, 200, 1, 1)",
          "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
          "INSERT OVERWRITE ${ns}.c SELECT id, " + columns + " FROM range(1, 201, 1, 1)");
      // With Iceberg's own size of a batch, the rival would run out of memory too.
      Consumer<String> select =
          table ->
              lake.spark()
                  .read()
                  .option("batch-size", 125)
                  .table(lake.name(table))
                  .write()
                  .format("noop")
                  .mode("overwrite")
                  .save();
      new Race("Compare 200 rows of %,d columns".formatted(width), Storage.LOCAL, () -> {})
          .with(
              "diff_snapshot_table",
              () -> require(lake.one("CALL system.diff_snapshot_table('${ns}.c')").getLong(1) == 1),
              () -> true)
          .beside("SELECT * of both files", () -> List.of("t", "c").forEach(select))
          .run();
    }
  }

  static void largeErasure() throws IOException {
    for (long rows : new long[] {1_000_000, 10_000_000}) {
      Lake lake = Lake.fresh();
      lake.sql(
          "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, id % 11 AS kind FROM range(0, "
              + rows * 11 / 10
              + ", 1, 10)");
      Copies.deleteByEquality(lake, "t", 7);
      Scale.once(
          lake,
          "Erase %,d rows beside an equality delete".formatted(rows),
          "CALL system.erase_rows('${ns}.t', 'kind > 0')",
          "erased_records_count");
    }
  }

  static void longCondition() {
    Lake lake = Lake.fresh();
    lake.sql(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, md5(string(id)) AS email FROM range(0, 100000, 1, 10)");
    String where =
        IntStream.range(0, 1000)
            .mapToObj(n -> "id = " + n * 97)
            .collect(Collectors.joining(" OR "));
    new Race("Choose rows by 1,000 ORs", Storage.LOCAL, COPIES::incrementAndGet)
        .with(
            "snapshot_table",
            () ->
                lake.sql(
                    "CALL system.snapshot_table('${ns}.t', '${ns}.c"
                        + COPIES
                        + "', where => '"
                        + where
                        + "')"),
            () -> lake.one("SELECT count(*) FROM ${ns}.c" + COPIES).getLong(0))
        .with(
            "SELECT",
            () -> require(lake.sql("SELECT * FROM ${ns}.t WHERE " + where).size() == 1000),
            () -> 1000L)
        .run();
  }

  private static void require(boolean isRight) {
    if (!isRight) {
      throw new IllegalStateException("A contender gave a wrong result");
    }
  }
}
