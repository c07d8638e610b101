package io.calve.it.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ExtensionOrderTest {
  static Stream<List<String>> orders() {
    return Stream.of(
        List.of(SharedSpark.ICEBERG, SharedSpark.CALVE),
        List.of(SharedSpark.CALVE, SharedSpark.ICEBERG),
        List.of(SharedSpark.CALVE));
  }

  @ParameterizedTest
  @MethodSource("orders")
  void aCallWithLiteralsWorksInAnyOrder(List<String> extensions) {
    SparkSession spark = SharedSpark.withExtensions(extensions.toArray(String[]::new));
    Lake lake = Lake.in(spark, "lake", Lake.jdbc("lake"));
    lake.run("CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id");

    lake.run(
        "call lake.system.SNAPSHOT_TABLE('${ns}.t', TABLE => '${ns}.c', pin => true,"
            + " properties => map('purpose', 'system.snapshot'))");

    assertThat(lake.rows("SELECT id FROM ${ns}.c")).containsExactly("1");
    assertThat(lake.table("c").properties()).containsEntry("purpose", "system.snapshot");
    lake.refused(
        "CALL system.snapshot_table('${ns}.t', '${ns}.d', locaton => 'x')",
        "CALVE_UNKNOWN_ARGUMENT",
        "mean location?");
    lake.refused("CALL system.snapshot_table('${ns}.t')", "CALVE_MISSING_ARGUMENT", "table");
    lake.refused("DROP TABLE ${ns}.t PURGE", "CALVE_TABLE_PINNED", ".c");
  }
}
