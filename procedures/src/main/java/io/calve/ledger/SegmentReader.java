package io.calve.ledger;

import io.calve.error.ErrorCode;
import io.calve.ledger.Registration.Placement;
import io.calve.storage.InputFiles;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * Reads a segment through a window of its bytes. A small segment costs one request; in a large one,
 * keys that are asked for in order cost at most one request each. Not thread-safe.
 */
final class SegmentReader implements Iterable<Registration> {
  private static final int WINDOW_BYTES = 256 * 1024;
  private static final int MAX_PLAIN_BYTES = 256 * 1024 * 1024;

  private static final List<Placement> PLACEMENTS = List.of(Placement.values());

  private record Block(long offset, int length, int entries) {}

  private final FileIO io;
  private final Segment segment;
  private final List<String> firstKeys = new ArrayList<>();
  private final List<Block> blocks = new ArrayList<>();
  private byte[] window;
  private long windowStart;
  private int version;
  private int decodedBlock = -1;
  private List<Registration> decoded = List.of();

  SegmentReader(FileIO io, Segment segment) {
    this.io = io;
    this.segment = segment;
    byte[] content = segment.content();
    this.windowStart = content == null ? Math.max(0, segment.length() - WINDOW_BYTES) : 0;
    this.window = content == null ? read(windowStart, segment.length() - windowStart) : content;
    readIndex();
  }

  /** The segment, with its bytes if they were all read, so that nobody reads them again. */
  Segment segment() {
    return window.length == segment.length() ? segment.holding(window) : segment;
  }

  @Nullable Registration find(String key) {
    int position = Collections.binarySearch(firstKeys, key);
    int block = position >= 0 ? position : -position - 2;
    if (block < 0) {
      return null;
    }
    List<Registration> entries = block(block);
    int found = Collections.binarySearch(entries, Registration.of(key, 0), Registration.BY_KEY);
    return found >= 0 ? entries.get(found) : null;
  }

  @Override
  public Iterator<Registration> iterator() {
    return IntStream.range(0, blocks.size())
        .boxed()
        .flatMap(number -> block(number).stream())
        .iterator();
  }

  private void readIndex() {
    int trailerBytes = SegmentWriter.TRAILER_BYTES;
    require(window.length >= trailerBytes);
    ByteBuffer trailer = ByteBuffer.wrap(window, window.length - trailerBytes, trailerBytes);
    int indexLength = trailer.getInt();
    version = trailer.getInt();
    long indexStart = segment.length() - trailerBytes - indexLength;
    require(trailer.getInt() == SegmentWriter.MAGIC && indexLength > 0 && indexStart >= 0);
    if (version > SegmentWriter.VERSION) {
      throw ErrorCode.UNSUPPORTED_FORMAT_VERSION.exception(
          "Cannot read the ledger file %s: it has format version %d, and this Calve reads up to %d."
              + " Upgrade Calve.",
          segment.location(), version, SegmentWriter.VERSION);
    }
    long offset = 0;
    long entries = 0;
    try (DataInputStream index = inflate(indexStart, indexLength)) {
      require(version > 0 && index.readUTF().equals(segment.tableUuid()));
      while (index.available() > 0) {
        firstKeys.add(index.readUTF());
        int count = index.readInt();
        Block block = new Block(offset, index.readInt(), count);
        require(block.length() > 0 && count > 0);
        blocks.add(block);
        offset += block.length();
        entries += count;
      }
    } catch (IOException e) {
      throw damaged();
    }
    require(offset == indexStart && entries == segment.entries());
  }

  private List<Registration> block(int number) {
    if (number != decodedBlock) {
      Block block = blocks.get(number);
      List<Registration> entries = new ArrayList<>();
      try (DataInputStream in = inflate(block.offset(), block.length())) {
        String key = "";
        while (in.available() > 0) {
          int shared = in.readUnsignedShort();
          require(shared <= key.length());
          key = key.substring(0, shared) + in.readUTF();
          entries.add(entry(key, in));
        }
      } catch (IOException e) {
        throw damaged();
      }
      require(entries.size() == block.entries());
      decoded = entries;
      decodedBlock = number;
    }
    return decoded;
  }

  private Registration entry(String key, DataInputStream in) throws IOException {
    long length = in.readLong();
    long snapshotId = in.readLong();
    long millis = in.readLong();
    if (version == 1) {
      return new Registration(
          key,
          length,
          snapshotId,
          millis,
          Placement.UNKNOWN,
          0,
          Registration.Content.UNKNOWN,
          false);
    }
    int flags = in.readUnsignedByte();
    int placement = flags & ~SegmentWriter.FORGOTTEN;
    require(placement < PLACEMENTS.size());
    int parts = in.readInt();
    Registration.Content content = new Registration.Content(in.readLong(), in.readLong());
    return new Registration(
        key,
        length,
        snapshotId,
        millis,
        PLACEMENTS.get(placement),
        parts,
        content,
        flags != placement);
  }

  /** Throws IOException only for bytes that are no gzip member; storage errors are unchecked. */
  private DataInputStream inflate(long offset, int length) throws IOException {
    require(length <= MAX_PLAIN_BYTES);
    if (offset < windowStart || offset + length > windowStart + window.length) {
      window = read(offset, Math.min(Math.max(length, WINDOW_BYTES), segment.length() - offset));
      windowStart = offset;
    }
    InputStream packed = new ByteArrayInputStream(window, (int) (offset - windowStart), length);
    try (InputStream gzip = new GZIPInputStream(packed, 16 * 1024)) {
      byte[] plain = gzip.readNBytes(MAX_PLAIN_BYTES);
      require(gzip.read() < 0);
      return new DataInputStream(new ByteArrayInputStream(plain));
    }
  }

  private byte[] read(long offset, long length) {
    try {
      return InputFiles.readRange(
          io.newInputFile(segment.location(), segment.length()), offset, (int) length);
    } catch (NotFoundException | FileNotFoundException e) {
      throw missing();
    } catch (EOFException | ChecksumException e) {
      throw damaged();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (RuntimeException e) {
      // Some FileIOs report a missing object with their client's own exception.
      throw io.newInputFile(segment.location()).exists() ? e : missing();
    }
  }

  private void require(boolean intact) {
    if (!intact) {
      throw damaged();
    }
  }

  private RuntimeException missing() {
    return LedgerProperty.lost("its file " + segment.location() + " is missing");
  }

  private RuntimeException damaged() {
    return LedgerProperty.lost("its file " + segment.location() + " is damaged");
  }

  /** Finds keys in several segments, of which the earlier wins. Not thread-safe. */
  static final class SegmentLookup {
    private final List<SegmentReader> readers;

    SegmentLookup(FileIO io, List<Segment> segments) {
      this.readers = segments.stream().map(segment -> new SegmentReader(io, segment)).toList();
    }

    @Nullable Registration find(String key) {
      for (SegmentReader reader : readers) {
        Registration entry = reader.find(key);
        if (entry != null) {
          return entry;
        }
      }
      return null;
    }
  }
}
