package io.calve.it.safety;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** Writes Parquet files as a tool that knows nothing of Iceberg does: with no field ids. */
final class Landing {
  private static final MessageType SCHEMA =
      MessageTypeParser.parseMessageType(
          "message row { optional int64 id; optional binary p (STRING); }");

  private Landing() {}

  /** Odd and even ids together span two partitions, so that the file must be rewritten. */
  static Path file(World world, String name, long... ids) {
    Path file = world.landing().resolve(name);
    try (ParquetWriter<Group> writer =
        ExampleParquetWriter.builder(new org.apache.hadoop.fs.Path("faulty", null, file.toString()))
            .withConf(World.HADOOP_CONF)
            .withType(SCHEMA)
            .withDictionaryEncoding(false)
            .withPageSize(ParquetProperties.DEFAULT_PAGE_SIZE / 256)
            .build()) {
      for (long id : ids) {
        writer.write(new SimpleGroup(SCHEMA).append("id", id).append("p", Writer.partitionOf(id)));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file;
  }
}
