package io.calve.it.recover;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.Hooks;
import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.util.Map;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** In a catalog that gives each new table a folder of its own choice. */
class UniqueLocationsTest {
  @AfterEach
  void removeHooks() {
    Hooks.reset();
  }

  @Test
  void anInterruptedFirstBackupGoesOnInItsFolder() {
    Map<String, String> options = Lake.jdbc("unique");
    options.putAll(Map.of("unique-table-location", "true", "io-impl", Hooks.Io.class.getName()));
    Lake lake = Lake.in(SharedSpark.plain(), "unique", options);
    lake.run("CREATE TABLE ${ns}.t USING iceberg AS SELECT 1 AS id");
    String backup = "CALL system.backup_table('${ns}.t', '${ns}.b')";
    Hooks.beforeWrite(
        ".avro",
        1,
        () -> {
          throw new IllegalStateException("The network is down");
        });
    lake.refused(backup, "CALVE_CALL_FAILED", "network");

    Row result = lake.one(backup);

    assertThat(result.<Long>getAs("copied_files_count")).isZero();
    assertThat(lake.folderOf("b").getFileName()).asString().startsWith("b-");
    assertThat(lake.folderOf("b").getParent().toFile().list()).hasSize(2);
    assertThat(lake.rows("SELECT * FROM ${ns}.b")).containsExactly("1");
  }
}
