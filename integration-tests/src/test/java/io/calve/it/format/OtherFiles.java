package io.calve.it.format;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.Consumer;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.orc.Writer;
import org.apache.spark.sql.SparkSession;

/** Writes ORC and Avro files, and files of any format through Spark. */
final class OtherFiles {
  private OtherFiles() {}

  /** Fields and rows are in Avro's JSON, with single quotes. Each row is a block of its own. */
  static Path avro(Path file, String fields, String... rows) {
    Schema schema =
        new Schema.Parser()
            .parse(("{'type':'record','name':'r','fields':[" + fields + "]}").replace('\'', '"'));
    try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      Files.createDirectories(file.getParent());
      writer.create(schema, file.toFile());
      for (String row : rows) {
        var json = DecoderFactory.get().jsonDecoder(schema, row.replace('\'', '"'));
        writer.append(new GenericDatumReader<>(schema).read(null, json));
        writer.sync();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file;
  }

  /** Writes one batch of this many rows. */
  static Path orc(Path file, String type, int rows, Consumer<VectorizedRowBatch> fill) {
    TypeDescription schema = TypeDescription.fromString(type);
    Configuration conf = SharedSpark.plain().sparkContext().hadoopConfiguration();
    try (Writer writer =
        OrcFile.createWriter(
            new org.apache.hadoop.fs.Path(file.toUri()),
            OrcFile.writerOptions(conf).setSchema(schema).useUTCTimestamp(true))) {
      VectorizedRowBatch batch = schema.createRowBatch();
      batch.size = rows;
      fill.accept(batch);
      writer.addRowBatch(batch);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return file;
  }

  /** Writes a query's rows as one file, in the format of its extension, under these settings. */
  static Path spark(Path file, String query, String... settingsAndValues) {
    SparkSession spark = SharedSpark.plain();
    Path scratch = SharedSpark.root().resolve("written").resolve(UUID.randomUUID().toString());
    for (int i = 0; i < settingsAndValues.length; i += 2) {
      spark.conf().set(settingsAndValues[i], settingsAndValues[i + 1]);
    }
    try {
      String format = file.toString().replaceAll(".*\\.", "");
      spark.sql(query).coalesce(1).write().format(format).save(scratch.toString());
      Files.createDirectories(file.getParent());
      return Files.move(Lake.files(scratch).lastKey(), file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      for (int i = 0; i < settingsAndValues.length; i += 2) {
        spark.conf().unset(settingsAndValues[i]);
      }
    }
  }
}
