package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;

/** diff_snapshot_table against EXCEPT ALL both ways, with one row changed, and then publishing. */
final class PublishRace {
  private static final int FILES = 200;
  private static final int ROWS_PER_FILE = 10_000;
  private static final int PUBLICATIONS = 7;
  private static final String UPDATE = "UPDATE ${ns}.c SET cents = -1 WHERE id = ";
  private static final String EXCEPT =
      "SELECT count(*) FROM (SELECT * FROM ${ns}.%s EXCEPT ALL SELECT * FROM ${ns}.%s)";

  private final Lake lake = Storage.LOCAL.lake();
  private List<Object> counts;

  void run() {
    lake.run(
        ("CREATE TABLE ${ns}.t USING iceberg AS SELECT id, concat('customer ', id %% 9973) AS customer,"
                + " id * 37 %% 1000 AS cents, md5(string(id)) AS token FROM range(0, %d, 1, %d)")
            .formatted(FILES * ROWS_PER_FILE, FILES),
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        UPDATE + 0);
    new Race("Find one changed row in 200 files of 10,000 rows", Storage.LOCAL, () -> {})
        .with("diff_snapshot_table", () -> call("diff_snapshot_table"), () -> counts)
        .with(
            "EXCEPT ALL both ways",
            () -> counts = List.of(except("c", "t"), except("t", "c")),
            () -> counts)
        .run();

    List<Long> nanos = new ArrayList<>();
    for (int file = 1; file <= PUBLICATIONS; file++) {
      nanos.add(Race.nanos(() -> call("publish_snapshot_table")));
      lake.sql(UPDATE + file * ROWS_PER_FILE);
    }
    System.out.printf(
        Locale.ROOT, "  %-40s %9.3f s%n", "publish_snapshot_table", Race.median(nanos) / 1e9);
  }

  private void call(String procedure) {
    Row row = lake.one("CALL system." + procedure + "('${ns}.c')");
    counts =
        List.of(
            row.<Long>getAs("inserted_records_count"), row.<Long>getAs("deleted_records_count"));
  }

  private Object except(String table, String other) {
    return lake.one(EXCEPT.formatted(table, other)).get(0);
  }
}
