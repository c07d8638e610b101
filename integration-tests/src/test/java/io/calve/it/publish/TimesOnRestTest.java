package io.calve.it.publish;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.CatalogKind;
import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A REST catalog logs each change of main, and refuses a snapshot whose time is long past. */
class TimesOnRestTest {
  private final Lake lake = Hooks.lake(CatalogKind.REST);

  @AfterEach
  void reset() {
    Hooks.reset();
  }

  @Test
  void timeTravelToNowShowsAPublication() {
    lake.run(
        "CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "INSERT INTO ${ns}.c VALUES (2)");

    lake.sql("CALL system.publish_snapshot_table('${ns}.c')");

    assertThat(lake.table("t").history()).hasSize(2);
    assertThat(
            lake.rows(
                "SELECT id FROM ${ns}.t TIMESTAMP AS OF '" + Instant.now().plusSeconds(1) + "'"))
        .containsExactly("1", "2");
  }

  @Test
  void anErasureIsStampedAtItsCommitHoweverLongItTook() {
    lake.sql("CREATE TABLE ${ns}.t USING iceberg AS SELECT id FROM range(1, 3, 1, 1)");
    AtomicLong lastWrite = new AtomicLong(Long.MAX_VALUE);
    Hooks.beforeWrite(".journal", 1, () -> lastWrite.set(System.currentTimeMillis()));

    lake.sql("CALL system.erase_rows('${ns}.t', 'id = 1')");

    assertThat(lake.table("t").currentSnapshot().timestampMillis())
        .isGreaterThanOrEqualTo(lastWrite.get());
    assertThat(lake.rows("SELECT id FROM ${ns}.t")).containsExactly("2");
  }
}
