package io.calve.it.expire;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.work.Jobs;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

/** What one snapshot alone keeps, in a table with more files than the driver may hold. */
class ExclusiveBytesTest {
  @Test
  void hashesGiveWhatPathsGiveAndStartNoJob() throws TimeoutException {
    Lake lake = Lake.fresh();
    lake.run(
        "CREATE TABLE ${ns}.t (id bigint) USING iceberg PARTITIONED BY (id)",
        "INSERT INTO ${ns}.t VALUES (1), (2), (3)",
        "CALL system.snapshot_table('${ns}.t', '${ns}.c')",
        "DELETE FROM ${ns}.t WHERE id = 1",
        "INSERT INTO ${ns}.t VALUES (4), (5)");
    long first =
        lake.one("SELECT file_size_in_bytes FROM ${ns}.c.files WHERE partition.id = 1").getLong(0);
    List<Long> byPath = bytes(lake);
    List<Long> byHash = new ArrayList<>();

    lake.spark().conf().set(Jobs.THRESHOLD_SETTING, 2);
    try {
      assertThat(lake.jobsOf(() -> byHash.addAll(bytes(lake)))).isEmpty();
    } finally {
      lake.spark().conf().unset(Jobs.THRESHOLD_SETTING);
    }

    assertThat(byHash).isEqualTo(byPath).hasSize(4).endsWith(first);
  }

  /** Of each snapshot, and then of the pin. */
  private static List<Long> bytes(Lake lake) {
    List<Long> bytes = new ArrayList<>();
    lake.sql("CALL system.explain_retention('${ns}.t')")
        .forEach(row -> bytes.add(row.getAs("exclusive_bytes")));
    bytes.add(lake.one("CALL system.list_snapshot_tables('${ns}.t')").getAs("pinned_bytes"));
    return bytes;
  }
}
