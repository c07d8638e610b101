package io.calve.it.support;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.orc.OrcFile;
import org.apache.orc.Reader;
import org.apache.orc.RecordReader;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;

/** Searches files as an auditor would: their names, their bytes, and those bytes decompressed. */
public final class StoredBytes {
  private static final Configuration CONF = new Configuration();

  private StoredBytes() {}

  /** The files and folders below a folder that hold the text. */
  public static List<Path> holding(Path folder, String text) {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(path -> content(path).contains(text)).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String content(Path path) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      byte[] raw = Files.isRegularFile(path) ? Files.readAllBytes(path) : new byte[0];
      out.writeBytes(raw);
      String start = new String(raw, 0, Math.min(raw.length, 4), ISO_8859_1);
      if (start.equals("PAR1")) {
        parquet(path, out);
      } else if (start.startsWith("ORC")) {
        orc(path, out);
      } else if (start.equals("Obj\1")) {
        avro(path, out);
      } else if (start.startsWith("\u001f\u008b")) {
        new GZIPInputStream(new ByteArrayInputStream(raw)).transferTo(out);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return path.getFileName() + out.toString(ISO_8859_1);
  }

  private static void parquet(Path path, ByteArrayOutputStream out) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(HadoopInputFile.fromPath(hadoop(path), CONF))) {
      for (PageReadStore group; (group = reader.readNextRowGroup()) != null; ) {
        for (ColumnDescriptor column : reader.getFileMetaData().getSchema().getColumns()) {
          PageReader pages = group.getPageReader(column);
          DictionaryPage dictionary = pages.readDictionaryPage();
          if (dictionary != null) {
            dictionary.getBytes().writeAllTo(out);
          }
          for (DataPage page; (page = pages.readPage()) != null; ) {
            (page instanceof DataPageV1 v1 ? v1.getBytes() : ((DataPageV2) page).getData())
                .writeAllTo(out);
          }
        }
      }
    }
  }

  private static void orc(Path path, ByteArrayOutputStream out) throws IOException {
    try (Reader reader = OrcFile.createReader(hadoop(path), OrcFile.readerOptions(CONF));
        RecordReader rows = reader.rows()) {
      out.writeBytes(Arrays.toString(reader.getStatistics()).getBytes(ISO_8859_1));
      for (var batch = reader.getSchema().createRowBatch(); rows.nextBatch(batch); ) {
        out.writeBytes(batch.toString().getBytes(ISO_8859_1));
      }
    }
  }

  private static void avro(Path path, ByteArrayOutputStream out) throws IOException {
    try (DataFileReader<Object> blocks =
        new DataFileReader<>(path.toFile(), new GenericDatumReader<>())) {
      while (blocks.hasNext()) {
        out.writeBytes(ByteBuffers.toByteArray(blocks.nextBlock()));
      }
    }
  }

  private static org.apache.hadoop.fs.Path hadoop(Path path) {
    return new org.apache.hadoop.fs.Path(path.toUri());
  }
}
