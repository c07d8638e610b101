package io.calve.storage;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.xerial.snappy.Snappy;

/**
 * Walks the blocks of an Avro file.
 *
 * <p>Avro's own reader takes a file that is cut short for a shorter file, which here would make
 * live files look unreachable. It also parses the schema anew for every file.
 */
final class AvroBlocks implements AutoCloseable {
  private static final int BUFFER_BYTES = 32 * 1024;
  private static final int MAX_BLOCK_BYTES = 1 << 30;
  private static final int SNAPPY_CHECKSUM_BYTES = 4;

  private final BinaryDecoder file;
  private final Map<String, String> header = new HashMap<>();
  private final byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
  private final Inflater inflater;
  private byte[] inflated = new byte[BUFFER_BYTES];
  private BinaryDecoder rows = DecoderFactory.get().binaryDecoder(new byte[0], null);
  private long rowsLeft;

  /** The bytes were read, and are wrong. */
  static final class Damaged extends IOException {
    private static final long serialVersionUID = 1L;

    Damaged(String why) {
      super(why);
    }
  }

  AvroBlocks(InputStream in) throws IOException {
    file = new DecoderFactory().configureDecoderBufferSize(BUFFER_BYTES).binaryDecoder(in, null);
    expect(DataFileConstants.MAGIC, "it is not an Avro file");
    for (long count = file.readMapStart(); count != 0; count = file.mapNext()) {
      for (long entry = 0; entry < count; entry++) {
        String key = new String(bytes(), StandardCharsets.UTF_8);
        if (key.startsWith("avro.")) {
          header.put(key, new String(bytes(), StandardCharsets.UTF_8));
        } else {
          file.skipBytes();
        }
      }
    }
    file.readFixed(sync);
    inflater = new Inflater(true);
  }

  /** The writer's schema as JSON. */
  String schema() {
    return header.getOrDefault(DataFileConstants.SCHEMA, "");
  }

  /** Moves to the next row, which the caller must then read from {@link #row} to its end. */
  boolean next() throws IOException {
    while (rowsLeft <= 0) {
      if (!rows.isEnd()) {
        throw new Damaged("a block holds more than its rows");
      }
      if (file.isEnd()) {
        return false;
      }
      rowsLeft = file.readLong();
      open(bytes());
      expect(sync, "a block does not end in the file's marker");
    }
    rowsLeft--;
    return true;
  }

  BinaryDecoder row() {
    return rows;
  }

  @Override
  public void close() {
    inflater.end();
  }

  private void open(byte[] block) throws IOException {
    String codec = header.getOrDefault(DataFileConstants.CODEC, DataFileConstants.NULL_CODEC);
    if (codec.equals(DataFileConstants.DEFLATE_CODEC)) {
      int length = inflate(block);
      rows = DecoderFactory.get().binaryDecoder(inflated, 0, length, rows);
    } else {
      rows = DecoderFactory.get().binaryDecoder(decompress(codec, block), rows);
    }
  }

  private static byte[] decompress(String codec, byte[] block) throws IOException {
    switch (codec) {
      case DataFileConstants.NULL_CODEC:
        return block;
      case DataFileConstants.SNAPPY_CODEC:
        int length = block.length - SNAPPY_CHECKSUM_BYTES;
        if (length <= 0 || !Snappy.isValidCompressedBuffer(block, 0, length)) {
          throw new Damaged("a block is not valid Snappy");
        }
        byte[] plain = new byte[Snappy.uncompressedLength(block, 0, length)];
        Snappy.uncompress(block, 0, length, plain, 0);
        return plain;
      case DataFileConstants.ZSTANDARD_CODEC:
        try (InputStream in = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(block))) {
          return in.readAllBytes();
        }
      default:
        throw new Damaged("its compression, " + codec + ", is not one that Iceberg writes");
    }
  }

  private int inflate(byte[] block) throws IOException {
    inflater.reset();
    inflater.setInput(block);
    int length = 0;
    try {
      while (!inflater.finished()) {
        if (length == inflated.length) {
          inflated = Arrays.copyOf(inflated, checkedSize(2L * length));
        }
        int count = inflater.inflate(inflated, length, inflated.length - length);
        if (count == 0 && !inflater.finished()) {
          throw new Damaged("a block is cut short");
        }
        length += count;
      }
    } catch (DataFormatException e) {
      throw new Damaged("a block cannot be inflated: " + e.getMessage());
    }
    return length;
  }

  /** Reads a length and that many bytes, never allocating more than the file really holds. */
  private byte[] bytes() throws IOException {
    int length = checkedSize(file.readLong());
    byte[] bytes = new byte[Math.min(length, 4 * BUFFER_BYTES)];
    file.readFixed(bytes);
    while (bytes.length < length) {
      int done = bytes.length;
      bytes = Arrays.copyOf(bytes, (int) Math.min(length, 2L * done));
      file.readFixed(bytes, done, bytes.length - done);
    }
    return bytes;
  }

  private static int checkedSize(long size) throws IOException {
    if (size < 0 || size > MAX_BLOCK_BYTES) {
      throw new Damaged("a block claims " + size + " bytes");
    }
    return (int) size;
  }

  private void expect(byte[] expected, String otherwise) throws IOException {
    byte[] found = new byte[expected.length];
    file.readFixed(found);
    if (!Arrays.equals(found, expected)) {
      throw new Damaged(otherwise);
    }
  }
}
