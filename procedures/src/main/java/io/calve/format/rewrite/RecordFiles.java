package io.calve.format.rewrite;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.parquet.InternalWriter;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.parquet.Parquet;

/** Writes rows of Calve's own making. */
public final class RecordFiles {
  /** A writer holds one in memory. */
  private static final String ROW_GROUP_BYTES = Integer.toString(8 << 20);

  private RecordFiles() {}

  /** A Parquet file of an unpartitioned spec, whose rows have values in Iceberg's internal form. */
  public static DataWriter<StructLike> create(OutputFile file, Schema schema, PartitionSpec spec) {
    try {
      return Parquet.writeData(file)
          .schema(schema)
          .set(TableProperties.PARQUET_COMPRESSION, "zstd")
          .set(TableProperties.PARQUET_ROW_GROUP_SIZE_BYTES, ROW_GROUP_BYTES)
          .createWriterFunc((columns, type) -> InternalWriter.createWriter(columns, type))
          .withSpec(spec)
          .build();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
