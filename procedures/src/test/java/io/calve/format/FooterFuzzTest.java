package io.calve.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.calve.storage.DamagedBytes;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Schema;
import org.apache.iceberg.avro.Avro;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.avro.DataWriter;
import org.apache.iceberg.data.orc.GenericOrcWriter;
import org.apache.iceberg.data.parquet.GenericParquetWriter;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.orc.ORC;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FooterFuzzTest {
  private static final Schema SCHEMA =
      new Schema(
          NestedField.required(1, "id", Types.LongType.get()),
          NestedField.optional(2, "name", Types.StringType.get()),
          NestedField.optional(3, "price", Types.DecimalType.of(20, 2)),
          NestedField.optional(4, "tags", Types.ListType.ofOptional(6, Types.DoubleType.get())),
          NestedField.optional(
              5,
              "counts",
              Types.MapType.ofOptional(7, 8, Types.StringType.get(), Types.IntegerType.get())));

  // Parquet never compresses its footer, and Avro's blocks are only stepped over.
  @ParameterizedTest
  @CsvSource({
    "parquet,uncompressed",
    "parquet,zstd",
    "avro,uncompressed",
    "avro,gzip",
    "avro,snappy",
    "avro,zstd",
    "orc,none",
    "orc,zlib",
    "orc,snappy",
    "orc,lzo",
    "orc,lz4",
    "orc,zstd"
  })
  void anyBytesGiveAFooterOrAProblem(String format, String codec) throws IOException {
    byte[] whole = file(format, codec);
    InMemoryFileIO io = new InMemoryFileIO();
    String path = "/file." + format;
    AtomicInteger refused = new AtomicInteger();

    DamagedBytes.fuzz(
        whole,
        format.equals("avro") ? 0 : whole.length * 2 / 3,
        bytes -> {
          io.addFile(path, bytes);
          FileInspector.SourceFile file = new FileInspector(io).inspect(path, bytes.length);
          if (file.problem() != null) {
            assertThat(bytes).isNotSameAs(whole);
            refused.incrementAndGet();
          }
        });

    assertThat(refused).hasValueGreaterThan(100);
  }

  private static byte[] file(String format, String codec) throws IOException {
    InMemoryOutputFile file = new InMemoryOutputFile("/file");
    String key = "write." + format + ".compression-codec";
    try (FileAppender<Record> rows =
        switch (format) {
          case "orc" ->
              ORC.write(file)
                  .schema(SCHEMA)
                  .set(key, codec)
                  .createWriterFunc(GenericOrcWriter::buildWriter)
                  .build();
          case "avro" ->
              Avro.write(file)
                  .schema(SCHEMA)
                  .set(key, codec)
                  .createWriterFunc(DataWriter::create)
                  .build();
          default ->
              Parquet.write(file)
                  .schema(SCHEMA)
                  .set(key, codec)
                  .createWriterFunc(GenericParquetWriter::create)
                  .build();
        }) {
      for (long id = 0; id < 5; id++) {
        rows.add(
            GenericRecord.create(SCHEMA)
                .copy(
                    Map.of(
                        "id", id,
                        "name", "name " + id,
                        "price", BigDecimal.valueOf(id, 2),
                        "tags", List.of(1.5),
                        "counts", Map.of("a", 1))));
      }
    }
    return file.toByteArray();
  }
}
