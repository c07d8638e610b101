package io.calve.it.benchmark;

import io.calve.it.support.Lake;
import java.util.List;

/** erase_rows against a DELETE and an expiry. Each turn takes another row out of the same table. */
final class EraseRace {
  private static final int FILES = 200;
  private static final int ROWS_PER_FILE = 5_000;

  private final Storage storage;
  private final Lake lake;
  private long turns;

  EraseRace(Storage storage) {
    this.storage = storage;
    this.lake = storage.lake();
  }

  void run() {
    lake.sql(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT id, md5(CAST(id AS string)) AS email FROM range(0, %d, 1, %d)"
            .formatted(FILES * ROWS_PER_FILE, FILES));
    new Race("Erase one row from a table of 200 files", storage, () -> turns++)
        .with(
            "erase_rows",
            () -> lake.sql("CALL system.erase_rows('${ns}.t', '" + row() + "')"),
            this::outcome)
        .with("DELETE and expire_snapshots", this::deleteAndExpire, this::outcome)
        .run();
  }

  /** The row is in the first of a table's snapshots, and so in all of them. */
  void history() {
    for (String table : List.of("one", "many")) {
      lake.sql(
          "CREATE TABLE ${ns}.%s USING iceberg AS SELECT id FROM range(0, 1000000, 1, %d)"
              .formatted(table, FILES));
    }
    for (int snapshot = 1; snapshot < 500; snapshot++) {
      lake.sql("INSERT INTO ${ns}.many VALUES (" + -snapshot + ")");
    }
    new Race("Erase one row from a history", storage, () -> turns++)
        .beside(
            "500 snapshots",
            () -> lake.sql("CALL system.erase_rows('${ns}.many', '" + row() + "')"))
        .beside(
            "one snapshot", () -> lake.sql("CALL system.erase_rows('${ns}.one', '" + row() + "')"))
        .run();
  }

  private void deleteAndExpire() {
    lake.run(
        "DELETE FROM ${ns}.t WHERE " + row(),
        "CALL ${catalog}.system.expire_snapshots('${ns}.t', TIMESTAMP '2100-01-01 00:00:00')");
  }

  private String row() {
    return "id = " + (turns * ROWS_PER_FILE + 7);
  }

  /** The rows that the table began with, and the data files in its folder. */
  private Object outcome() {
    long rows = lake.one("SELECT count(*) FROM ${ns}.t").getLong(0);
    return List.of(rows + turns, Lake.files(lake.folderOf("t").resolve("data")).size());
  }
}
