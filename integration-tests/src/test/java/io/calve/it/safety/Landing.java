package io.calve.it.safety;

import io.calve.it.support.ParquetFile;
import java.nio.file.Path;
import java.util.stream.LongStream;
import org.apache.parquet.column.ParquetProperties;

/** Writes Parquet files as a tool that knows nothing of Iceberg does: with no field ids. */
final class Landing {
  private static final ParquetFile ROWS =
      ParquetFile.of("optional int64 id; optional binary p (STRING);")
          .with(
              writer ->
                  writer
                      .withDictionaryEncoding(false)
                      .withPageSize(ParquetProperties.DEFAULT_PAGE_SIZE / 256));

  private Landing() {}

  /** Odd and even ids together span two partitions, so that the file must be rewritten. */
  static Path file(World world, String name, long... ids) {
    Object[][] rows =
        LongStream.of(ids)
            .mapToObj(id -> ParquetFile.row(id, Writer.partitionOf(id)))
            .toArray(Object[][]::new);
    return ROWS.rows(world.landing().resolve(name), rows);
  }
}
