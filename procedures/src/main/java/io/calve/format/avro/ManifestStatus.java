package io.calve.format.avro;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.BitSet;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;
import org.apache.iceberg.shaded.org.apache.avro.file.CodecFactory;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileStream;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileWriter;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumReader;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericDatumWriter;
import org.apache.iceberg.shaded.org.apache.avro.generic.GenericRecord;

/**
 * Changes the status of a manifest's entries, where Iceberg's writer would change more than that.
 */
public final class ManifestStatus {
  private static final int ADDED = 1;

  private ManifestStatus() {}

  /**
   * Writes a manifest again with the entries at some positions ADDED, and gives the new file's
   * length.
   */
  public static long markAdded(InputFile manifest, BitSet positions, OutputFile to) {
    try (DataFileStream<GenericRecord> entries =
            new DataFileStream<>(manifest.newStream(), new GenericDatumReader<>());
        PositionOutputStream out = to.create();
        DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
      entries.getMetaKeys().stream()
          .filter(key -> !DataFileWriter.isReservedMeta(key))
          .forEach(key -> writer.setMeta(key, entries.getMeta(key)));
      writer
          .setCodec(CodecFactory.deflateCodec(CodecFactory.DEFAULT_DEFLATE_LEVEL))
          .create(entries.getSchema(), out);
      int position = 0;
      for (GenericRecord entry : entries) {
        if (positions.get(position++)) {
          entry.put("status", ADDED);
        }
        writer.append(entry);
      }
      writer.flush();
      return out.getPos();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot write the manifest " + to.location(), e);
    }
  }
}
