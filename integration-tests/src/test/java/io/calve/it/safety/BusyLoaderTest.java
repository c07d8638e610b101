package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A load replaces the files of its table's ledger, while another call may be about to read them.
 */
class BusyLoaderTest {
  @AfterEach
  void reset() {
    Hooks.reset();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "publish_snapshot_table('${ns}.c') | t | 1 2 3",
        "restore_table('${ns}.c', '${ns}.t') | t | 1 2 3",
        "backup_table('${ns}.c', '${ns}.b') | b | 1 2 3",
        "snapshot_table('${ns}.c', '${ns}.d', where => 'id <> 2') | d | 1 3",
        "erase_rows('${ns}.t', 'id = 2') | c | 1 3"
      })
  void aCallFinishesWhicheverReadOfALedgerComesTooLate(String call, String table, String rows) {
    int read = 1;
    while (loadsBeforeRead(read, call, table, rows)) {
      read++;
    }
    assertThat(read).isGreaterThan(1);
  }

  private boolean loadsBeforeRead(int number, String call, String table, String rows) {
    Lake lake = Hooks.lake(CatalogKind.JDBC);
    load(lake, "t", 1);
    lake.run("INSERT INTO ${ns}.t VALUES (2)", "CALL system.snapshot_table('${ns}.t', '${ns}.c')");
    load(lake, "c", 3);
    AtomicInteger reads = new AtomicInteger();
    Hooks.beforeRead(
        ".ledger",
        1000,
        () -> {
          if (reads.incrementAndGet() == number) {
            load(lake, Hooks.path().contains("/t/") ? "t" : "c", 100);
          }
        });

    List<Row> result = lake.sql("CALL system." + call);
    Hooks.reset();

    assertThat(result.toString()).doesNotContain("ledger is lost", "incomplete");
    assertThat(String.join(" ", lake.rows("SELECT id FROM ${ns}." + table + " WHERE id < 100")))
        .isEqualTo(rows);
    assertThat(
            lake.sql(
                "CALL system.list_registered_files('${ns}.%s', array('${dir}/in1', '${dir}/in3'))"
                    .formatted(table)))
        .hasSize(2);
    return reads.get() >= number;
  }

  private static void load(Lake lake, String table, int id) {
    lake.spark().range(id, id + 1, 1, 1).write().parquet(lake.dir().resolve("in" + id).toString());
    lake.sql("CALL system.register_files('${ns}.%s', '${dir}/in%d')".formatted(table, id));
  }
}
