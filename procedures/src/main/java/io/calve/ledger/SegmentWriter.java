package io.calve.ledger;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Writes a segment: blocks of entries, an index of the blocks, and a trailer.
 *
 * <p>Each block, and the index, is a gzip member, whose CRC reveals damage.
 * docs/internals/stored-formats.md gives the layout.
 */
final class SegmentWriter {
  static final int MAGIC = 0x434C564C; // CLVL
  static final int VERSION = 2;
  static final int FORGOTTEN = 0x80;
  static final int TRAILER_BYTES = 3 * Integer.BYTES;
  private static final int BLOCK_ENTRIES = 1024;

  private final OutputStream out;
  private final ByteArrayOutputStream blockBytes = new ByteArrayOutputStream();
  private final DataOutputStream block = new DataOutputStream(blockBytes);
  private final ByteArrayOutputStream indexBytes = new ByteArrayOutputStream();
  private final DataOutputStream index = new DataOutputStream(indexBytes);
  private String firstKey = "";
  private String previousKey = "";
  private int inBlock;
  private long entries;
  private long length;
  private boolean forgets;

  SegmentWriter(OutputStream out, String tableUuid) throws IOException {
    this.out = out;
    index.writeUTF(tableUuid);
  }

  void add(Registration entry) throws IOException {
    String key = entry.key();
    if (entries == 0) {
      firstKey = key;
    } else if (key.equals(previousKey)) {
      return;
    } else if (key.compareTo(previousKey) < 0) {
      throw new IllegalArgumentException("Entries must come in the order of their keys");
    }
    if (inBlock == 0) {
      index.writeUTF(key);
    }
    int shared = inBlock == 0 ? 0 : StringUtils.indexOfDifference(previousKey, key);
    block.writeShort(shared);
    block.writeUTF(key.substring(shared));
    block.writeLong(entry.length());
    block.writeLong(entry.snapshotId());
    block.writeLong(entry.timestampMillis());
    block.writeByte(entry.placement().ordinal() | (entry.forgotten() ? FORGOTTEN : 0));
    block.writeInt(entry.parts());
    block.writeLong(entry.content().modifiedMillis());
    block.writeLong(entry.content().fingerprint());
    forgets |= entry.forgotten();
    previousKey = key;
    entries++;
    if (++inBlock == BLOCK_ENTRIES) {
      endBlock();
    }
  }

  void finish() throws IOException {
    if (inBlock > 0) {
      endBlock();
    }
    int indexLength = compress(indexBytes);
    out.write(
        ByteBuffer.allocate(TRAILER_BYTES)
            .putInt(indexLength)
            .putInt(VERSION)
            .putInt(MAGIC)
            .array());
    length += TRAILER_BYTES;
  }

  long entries() {
    return entries;
  }

  long length() {
    return length;
  }

  boolean forgets() {
    return forgets;
  }

  String firstKey() {
    return firstKey;
  }

  private void endBlock() throws IOException {
    index.writeInt(inBlock);
    index.writeInt(compress(blockBytes));
    blockBytes.reset();
    inBlock = 0;
  }

  private int compress(ByteArrayOutputStream plain) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream gzip = new GZIPOutputStream(packed)) {
      plain.writeTo(gzip);
    }
    packed.writeTo(out);
    length += packed.size();
    return packed.size();
  }
}
