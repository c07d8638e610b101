package io.calve.it.format;

import static io.calve.it.support.ParquetFile.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.ParquetFile;
import java.nio.file.Path;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartitionValuesTest {
  private static final ParquetFile IDS = ParquetFile.of("optional int64 id;");

  private final Trial trial = new Trial();
  private final Path file = trial.file("f.parquet");

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "avro"})
  void everyTransformGivesThePartitionThatSparkWould(String format) {
    String rows =
        """
        SELECT * FROM VALUES (1L, 'abc', timestamp'2024-01-15 10:00:00', date'1969-12-01', 12.34, 5),
          (2L, 'abd', timestamp'2024-01-15 10:59:59', date'1969-12-31', 12.39, 5) AS t(id, s, ts, d, n, k)
        """;
    OtherFiles.spark(trial.file("f." + format), rows);
    trial.into(
        "id bigint, s string, ts timestamp, d date, n decimal(4,2), k int",
        "PARTITIONED BY (bucket(4, id), truncate(2, s), hours(ts), months(d), truncate(10, n), k)");
    trial.goesInPlace().lake().sql("INSERT INTO ${ns}.t " + rows);
    assertThat(trial.lake().rows("SELECT file_count FROM ${ns}.t.partitions")).containsExactly("2");
  }

  @Test
  void bucketIsCheckedBetweenTheBoundsToo() {
    // 1 and 2 share one of two buckets with 4, and 3 does not.
    IDS.column(file, 1L, 3L, 4L);
    trial.into("id bigint", "PARTITIONED BY (bucket(2, id))").needsRewrite("partition");
    trial.reads("id WHERE id = 3", "3");
  }

  @Test
  void nullIsAPartitionOfItsOwn() {
    IDS.column(file, null, null);
    trial.into("id bigint", "PARTITIONED BY (id)").goesInPlace();
    IDS.column(trial.file("g.parquet"), 1L, null);
    trial.needsRewrite("partition").reads("count(*) WHERE id IS NULL", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc", "avro"})
  void fileOfManyPartitionsIsSplitInTheTablesFormat(String format) {
    OtherFiles.spark(file, "SELECT id % 70 id, timestamp'2024-01-15' ts FROM range(140)");
    trial.into(
        "id bigint, ts timestamp",
        "PARTITIONED BY (id) TBLPROPERTIES ('write.format.default' = '" + format + "')");
    trial
        .needsRewrite("partition")
        .reads("ts WHERE id = 69", "2024-01-15 00:00:00", "2024-01-15 00:00:00");
    assertThat(trial.dataFiles())
        .hasSize(70)
        .allMatch(written -> written.recordCount() == 2)
        .extracting(DataFile::format)
        .containsOnly(FileFormat.fromString(format));
  }

  @Test
  void folderThatDisagreesWithTheRowsIsRefused() {
    IDS.column(trial.file("id=1/f.parquet"), 2L);
    trial.into("id bigint", "PARTITIONED BY (id)").isRefused("`id`", "folder");
  }

  @Test
  void hiddenPartitionFolderIsCheckedToo() {
    ParquetFile days = ParquetFile.of("required int32 d (DATE);");
    days.column(trial.file("d_month=1970-01/f.parquet"), 30);
    trial.into("d date", "PARTITIONED BY (months(d))").goesInPlace();
    days.column(trial.file("d_month=1970-01/g.parquet"), 31);
    trial.isRefused("`d`", "folder");
  }

  @Test
  void folderValueThatIsNotOfTheColumnsTypeIsRefused() {
    IDS.column(trial.file("n=1.5/f.parquet"), 1L);
    trial.into("id bigint, n int", "PARTITIONED BY (n)").isRefused("`n`", "1.5");
  }

  @Test
  void folderValueOutsideAnIdentityPartitionIsWrittenIntoTheRows() {
    IDS.column(trial.file("region=eu/f.parquet"), 1L);
    trial.into("id bigint, region string").needsRewrite("`region`").reads("region", "eu");
  }

  @Test
  void fileWithNoPartitionValueDoesNotSlipIntoTheNullPartition() {
    IDS.rows(file, row(1L));
    trial.into("id bigint, region string", "PARTITIONED BY (region)").needsRewrite("`region`");
    trial.reads("id WHERE region IS NULL", "1");
  }
}
