package io.calve.it.format;

import static io.calve.it.support.ParquetFile.row;
import static org.assertj.core.api.Assertions.assertThat;

import io.calve.it.support.ParquetFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatisticsTest {
  private final Trial trial = new Trial();
  private final Path file = trial.file("f.parquet");

  @ParameterizedTest
  @ValueSource(strings = {"parquet", "orc"})
  void boundsAndCountsEqualThoseOfATableThatSparkWrote(String format) {
    String query =
        """
        SELECT * FROM VALUES
          (1, 1.5D, repeat('z', 30), 1.25, date'2024-01-01', true, named_struct('a', 1L)),
          (7, -2D, 'a', null, null, false, named_struct('a', null)) AS t(i, d, s, n, day, b, st)
        """;
    OtherFiles.spark(trial.file("f." + format), query);
    trial
        .lake()
        .sql(
            "CREATE TABLE ${ns}.t USING iceberg AS SELECT /*+ COALESCE(1) */ * FROM ("
                + query
                + ")");
    DataFile written = trial.dataFiles().get(0);
    trial.lake().sql("DELETE FROM ${ns}.t");
    DataFile registered = trial.goesInPlace().dataFiles().get(0);
    assertThat(registered.lowerBounds()).isEqualTo(written.lowerBounds());
    assertThat(registered.upperBounds()).isEqualTo(written.upperBounds());
    assertThat(registered.nullValueCounts()).isEqualTo(written.nullValueCounts());
    assertThat(registered.valueCounts()).isEqualTo(written.valueCounts());
    assertThat(registered.nanValueCounts()).isEqualTo(written.nanValueCounts());
  }

  @Test
  void metricsSettingsAreFollowed() {
    String text = "x".repeat(30);
    ParquetFile.of("required int32 a; required int32 b; required binary c (STRING);")
        .rows(file, row(1, 2, text));
    trial.into(
        "a int, b int, c string",
        """
        TBLPROPERTIES ('write.metadata.metrics.default' = 'none',
          'write.metadata.metrics.column.b' = 'counts', 'write.metadata.metrics.column.c' = 'full')
        """);
    DataFile registered = trial.goesInPlace().reads("max(c)", text).dataFiles().get(0);
    assertThat(registered.valueCounts()).containsOnlyKeys(2, 3);
    assertThat(registered.upperBounds()).containsOnlyKeys(3);
  }

  @Test
  void nanThatAWriterLeftOutOfItsBoundsSurvives() {
    ParquetFile.of("optional double x;").column(file, 1.0, Double.NaN, 3.0);
    byte[] three = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putDouble(3).array();
    ParquetFile.editChunks(file, chunk -> chunk.statistics.setMax_value(three).setMax(three));
    ParquetFile.editFooter(
        file, footer -> footer.setCreated_by("parquet-cpp-arrow version 17.0.0"));
    trial.into("x double").goesInPlace().reads("max(x)", "NaN").reads("min(x)", "1.0");
    trial.lake().sql("DELETE FROM ${ns}.t WHERE x < 100");
    trial.reads("x", "NaN");
  }

  @Test
  void rewrittenNanIsStillTheMaximum() {
    ParquetFile.of("optional double x;").column(file, 1.0, Double.NaN);
    trial.into("x float").needsRewrite().reads("max(x)", "NaN").reads("x WHERE x > 5", "NaN");
  }

  @Test
  void boundsWithoutACountOfNullsDoNotLetDeleteDropNulls() {
    ParquetFile.of("optional int32 x; optional int32 y;").rows(file, row(1, 1), row(null, 2));
    ParquetFile.editFooter(
        file,
        footer -> footer.row_groups.get(0).columns.get(0).meta_data.statistics.unsetNull_count());
    trial.into("x int, y int").goesInPlace().lake().sql("DELETE FROM ${ns}.t WHERE x < 5");
    trial.reads("y", "2");
  }

  @Test
  void oneRowGroupWithoutStatisticsLeavesTheFileWithoutBounds() {
    ParquetFile.of("required int32 x;")
        .with(writer -> writer.withRowGroupSize(1L))
        .column(file, IntStream.range(0, 300).boxed().toArray());
    ParquetFile.editFooter(
        file, footer -> footer.row_groups.get(2).columns.get(0).meta_data.unsetStatistics());
    trial.into("x int", "TBLPROPERTIES ('read.split.target-size' = '1')").goesInPlace();
    trial.reads("max(x)", "299").reads("sum(x)", "44850").reads("x WHERE x = 250", "250");
    assertThat(trial.dataFiles().get(0).splitOffsets()).hasSize(3).isSorted();
  }

  @Test
  void shortenedBoundsAreNeverTakenForValues() {
    ParquetFile.of("required binary b;").column(file, "a".repeat(20), "b".repeat(20));
    trial.into("b binary").goesInPlace().reads("max(b)", "b".repeat(20));
  }

  @Test
  void boundsOutOfOrderWouldHideRowsSoTheFileIsRewritten() {
    ParquetFile.of("required int32 x;").column(file, 1, 2);
    ParquetFile.editChunks(file, chunk -> chunk.statistics.setMin_value(new byte[] {9, 0, 0, 0}));
    trial.into("x int").needsRewrite("bounds").reads("x WHERE x = 1", "1");
  }

  @Test
  void orcFileWithoutAnIndexCountsItsValues() {
    OtherFiles.spark(trial.file("f.orc"), "SELECT 1 x", "orc.row.index.stride", "0");
    trial.goesInPlace().reads("struct(count(x), max(x))", "{1, 1}");
  }
}
