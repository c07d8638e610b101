package io.calve.storage;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.zip.CRC32;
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
 * live files look unreachable. It also allocates whatever a block claims. That is why this class
 * exists: a whole expiry is no faster with it.
 */
final class AvroBlocks implements AutoCloseable {
  private static final int BUFFER_BYTES = 32 * 1024;
  private static final int MAX_BLOCK_BYTES = 256 << 20;
  private static final int SNAPPY_CHECKSUM_BYTES = 4;

  private final BinaryDecoder file;
  private final Map<String, String> header = new HashMap<>();
  private final byte[] sync = new byte[DataFileConstants.SYNC_SIZE];
  private final Inflater inflater;
  private byte[] inflated = new byte[BUFFER_BYTES];
  private final AvroCursor rows = new AvroCursor();
  private long rowsLeft;

  /** The bytes were read, and are wrong. */
  static final class Damaged extends IOException {

    Damaged(String why) {
      super(why);
    }
  }

  AvroBlocks(InputStream in) throws IOException {
    file = new DecoderFactory().configureDecoderBufferSize(BUFFER_BYTES).binaryDecoder(in, null);
    expect(DataFileConstants.MAGIC, "it is not an Avro file");
    for (long count = file.readLong(); count != 0; count = file.readLong()) {
      if (count < 0) {
        file.readLong(); // The entries' size in bytes.
      }
      for (long entry = 0; entry < Math.abs(count); entry++) {
        String key = new String(bytes(), StandardCharsets.UTF_8);
        byte[] value = bytes();
        if (key.equals(DataFileConstants.SCHEMA) || key.equals(DataFileConstants.CODEC)) {
          header.put(key, new String(value, StandardCharsets.UTF_8));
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
      if (rows.remaining() > 0) {
        throw new Damaged("a block holds more than its rows");
      }
      if (file.isEnd()) {
        return false;
      }
      rowsLeft = file.readLong();
      byte[] block = bytes();
      expect(sync, "a block does not end in the file's marker");
      open(block);
      if (rowsLeft < 0 || rowsLeft > rows.remaining()) {
        throw new Damaged("a block claims " + rowsLeft + " rows");
      }
    }
    rowsLeft--;
    return true;
  }

  AvroCursor row() {
    return rows;
  }

  @Override
  public void close() {
    inflater.end();
  }

  private void open(byte[] block) throws IOException {
    String codec = header.getOrDefault(DataFileConstants.CODEC, DataFileConstants.NULL_CODEC);
    switch (codec) {
      case DataFileConstants.NULL_CODEC -> rows.reset(block, block.length);
      case DataFileConstants.DEFLATE_CODEC -> {
        int length = inflate(block);
        rows.reset(inflated, length);
      }
      case DataFileConstants.SNAPPY_CODEC, DataFileConstants.ZSTANDARD_CODEC -> {
        try {
          byte[] plain =
              codec.equals(DataFileConstants.SNAPPY_CODEC) ? unsnappy(block) : unzstd(block);
          rows.reset(plain, plain.length);
        } catch (IOException e) {
          throw new Damaged("a block cannot be decompressed: " + e.getMessage());
        }
      }
      case DataFileConstants.BZIP2_CODEC, DataFileConstants.XZ_CODEC ->
          throw new IOException("its compression, " + codec + ", is not one that Iceberg writes");
      default -> throw new Damaged("its header names no known compression");
    }
  }

  private static byte[] unsnappy(byte[] block) throws IOException {
    int length = block.length - SNAPPY_CHECKSUM_BYTES;
    if (length <= 0 || !Snappy.isValidCompressedBuffer(block, 0, length)) {
      throw new Damaged("it is not valid Snappy");
    }
    byte[] plain = new byte[checkedSize(Snappy.uncompressedLength(block, 0, length))];
    Snappy.uncompress(block, 0, length, plain, 0);
    CRC32 checksum = new CRC32();
    checksum.update(plain);
    if ((int) checksum.getValue() != ByteBuffer.wrap(block).getInt(length)) {
      throw new Damaged("it does not match its checksum");
    }
    return plain;
  }

  private static byte[] unzstd(byte[] block) throws IOException {
    try (InputStream in = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(block))) {
      byte[] plain = in.readNBytes(MAX_BLOCK_BYTES + 1);
      checkedSize(plain.length);
      return plain;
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

  /**
   * A cursor over one decompressed Avro block, which only moves forward. Avro's own decoder steps
   * backwards on a negative length, and so can loop for ever, and allocates what a length claims.
   */
  static final class AvroCursor {
    private byte[] bytes = new byte[0];
    private int position;
    private int end;

    void reset(byte[] block, int length) {
      bytes = block;
      position = 0;
      end = length;
    }

    int remaining() {
      return end - position;
    }

    long number() throws Damaged {
      if (position < end && bytes[position] >= 0) {
        int only = bytes[position++];
        return (only >>> 1) ^ -(only & 1);
      }
      long zigzag = 0;
      for (int shift = 0; shift < Long.SIZE && position < end; shift += 7) {
        byte part = bytes[position++];
        zigzag |= (long) (part & 0x7F) << shift;
        if (part >= 0) {
          return (zigzag >>> 1) ^ -(zigzag & 1);
        }
      }
      throw new Damaged("a number does not end");
    }

    String text() throws Damaged {
      long length = number();
      skip(length);
      return new String(bytes, position - (int) length, (int) length, StandardCharsets.UTF_8);
    }

    /** Steps over a string or bytes. */
    void skipSized() throws Damaged {
      skip(number());
    }

    void skip(long count) throws Damaged {
      if (count < 0 || count > remaining()) {
        throw new Damaged("a value claims " + count + " bytes");
      }
      position += (int) count;
    }

    /** How many items of an array or a map must be stepped over one by one; zero at its end. */
    long itemsToSkip() throws Damaged {
      long count = number();
      for (; count < 0; count = number()) {
        skipSized();
      }
      return count;
    }
  }
}
