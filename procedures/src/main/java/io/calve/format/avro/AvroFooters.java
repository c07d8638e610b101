package io.calve.format.avro;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.FileLayout;
import io.calve.format.content.FileLayout.Column;
import io.calve.format.content.Footer;
import io.calve.format.content.Footer.ColumnStats;
import io.calve.format.content.Footer.StoredRows;
import io.calve.format.content.HybridCalendar;
import io.calve.format.content.Limits;
import io.calve.format.content.PerSchemaCache;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.shaded.org.apache.avro.AvroRuntimeException;
import org.apache.iceberg.shaded.org.apache.avro.NameValidator;
import org.apache.iceberg.shaded.org.apache.avro.Schema;
import org.apache.iceberg.shaded.org.apache.avro.file.CodecFactory;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileConstants;
import org.apache.iceberg.shaded.org.apache.avro.file.DataFileStream;
import org.apache.iceberg.shaded.org.apache.avro.io.DatumReader;
import org.apache.iceberg.shaded.org.apache.avro.io.Decoder;
import org.apache.iceberg.shaded.org.apache.avro.io.DecoderFactory;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Avro has no footer, so this reads the header and steps from block to block. That counts the rows
 * and finds a truncated file, which Avro's own reader takes for a shorter one.
 */
public final class AvroFooters {
  // Avro's parser needs many times the size of a schema's text.
  private static final int SCHEMA_BYTES_PER_FIELD = 200;
  // Each level of a schema takes at most a union, a record, its list of fields and a field.
  private static final int BRACKETS_PER_LEVEL = 4;

  private final PerSchemaCache<String, AvroSchema> schemas = new PerSchemaCache<>();

  /** Reads a file that starts with Avro's magic. */
  public Footer read(FileBytes file) throws IOException {
    try (DataInputStream in = new DataInputStream(new BufferedInputStream(file.open()))) {
      Decoder decoder = DecoderFactory.get().directBinaryDecoder(in, null);
      in.skipNBytes(DataFileConstants.MAGIC.length);
      Map<String, String> metadata = metadata(in, decoder, file.length());
      String json = metadata.get(DataFileConstants.SCHEMA);
      if (json == null) {
        throw BadContentException.damaged("its Avro header has no schema");
      }
      checkCodec(metadata.getOrDefault(DataFileConstants.CODEC, DataFileConstants.NULL_CODEC));
      AvroSchema schema = schemas.get(json, AvroFooters::parse);
      return new AvroFooter(file, schema, countRows(in, decoder), metadata);
    } catch (EOFException e) {
      throw BadContentException.truncated("it ends in the middle of an Avro block");
    }
  }

  private static Map<String, String> metadata(DataInputStream in, Decoder decoder, long length)
      throws IOException {
    Map<String, String> metadata = new HashMap<>();
    long bytes = 0;
    long entries = 0;
    for (long count = decoder.readMapStart(); count > 0; count = decoder.mapNext()) {
      entries += count;
      Limits.checkSections(entries);
      for (long i = 0; i < count; i++) {
        String[] entry = new String[2];
        for (int part = 0; part < entry.length; part++) {
          long size = decoder.readLong();
          if (size < 0 || size > length) {
            throw new EOFException();
          }
          bytes += size;
          Limits.checkFooter(bytes);
          entry[part] = new String(in.readNBytes((int) size), StandardCharsets.UTF_8);
        }
        metadata.put(entry[0], entry[1]);
      }
    }
    return metadata;
  }

  private static long countRows(DataInputStream in, Decoder decoder) throws IOException {
    byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
    byte[] marker = new byte[sync.length];
    in.readFully(sync);
    long rows = 0;
    while (hasMore(in)) {
      long count = decoder.readLong();
      long size = decoder.readLong();
      in.skipNBytes(size);
      in.readFully(marker);
      if (count < 0 || size < 0 || !Arrays.equals(sync, marker)) {
        throw BadContentException.damaged("one of its Avro blocks does not end where it should");
      } else if (count == 0 && hasMore(in)) {
        throw BadContentException.unsupported(
            "the file has an empty block, at which Avro's reader would stop");
      }
      rows = Math.addExact(rows, count);
    }
    return rows;
  }

  private static boolean hasMore(DataInputStream in) throws IOException {
    in.mark(1);
    boolean more = in.read() >= 0;
    in.reset();
    return more;
  }

  private static void checkCodec(String codec) {
    try {
      CodecFactory.fromString(codec);
    } catch (AvroRuntimeException e) {
      String name = codec.substring(0, Math.min(codec.length(), 40));
      throw BadContentException.unsupported(
          "the file is compressed with " + name + ", which Spark cannot read");
    }
  }

  private static AvroSchema parse(String json) {
    Limits.checkFields(json.length() / SCHEMA_BYTES_PER_FIELD);
    int depth = 0;
    boolean quoted = false;
    boolean escaped = false;
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      quoted ^= c == '"' && !escaped;
      escaped = c == '\\' && !escaped;
      if (!quoted && (c == '{' || c == '[')) {
        Limits.checkDepth(++depth / BRACKETS_PER_LEVEL - 1);
      } else if (!quoted && (c == '}' || c == ']')) {
        depth--;
      }
    }
    Schema.Parser parser = new Schema.Parser(NameValidator.NO_VALIDATION);
    return new AvroSchema(parser.setValidateDefaults(false).parse(json));
  }

  /** What is known of one Avro file without decoding its rows. It has no statistics. */
  record AvroFooter(FileBytes file, AvroSchema schema, long rowCount, Map<String, String> metadata)
      implements Footer {

    @Override
    public FileLayout layout() {
      return schema.layout();
    }

    @Override
    public List<Long> splitOffsets() {
      return List.of();
    }

    @Override
    public ColumnStats stats(Column column) {
      return ColumnStats.UNKNOWN;
    }

    @Override
    public @Nullable ZoneId hybridCalendar(Column column) {
      return Types.TimestampType.withoutZone().equals(column.type().natural())
          ? null
          : HybridCalendar.ofSpark(metadata::get, false);
    }

    @Override
    public StoredRows rows(BitSet positions) {
      return new AvroRows(file.open(), schema);
    }

    private static final class AvroRows implements StoredRows, DatumReader<@Nullable Object> {
      private final InputStream in;
      private final AvroSchema schema;
      private @Nullable DataFileStream<@Nullable Object> records;

      AvroRows(InputStream in, AvroSchema schema) {
        this.in = in;
        this.schema = schema;
      }

      @Override
      public @Nullable Object @Nullable [] next() throws IOException {
        if (records == null) {
          records = new DataFileStream<>(in, this);
        }
        return records.hasNext() ? (Object[]) records.next(null) : null;
      }

      @Override
      public void setSchema(Schema same) {}

      @Override
      public @Nullable Object read(@Nullable Object reuse, Decoder decoder) throws IOException {
        return schema.read(decoder);
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    }
  }
}
