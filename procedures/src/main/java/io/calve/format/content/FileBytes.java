package io.calve.format.content;

import io.calve.format.Problem;
import io.calve.storage.InputFiles;
import io.calve.work.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/**
 * A file of known length whose tail is in memory. It remembers a failure of storage, because the
 * decoding libraries wrap such failures in the same exceptions that they throw for bad content.
 */
public final class FileBytes {
  /** The least that {@link #endFingerprint} covers. */
  public static final int END_BYTES = 128 << 10;

  private final FileIO io;
  private final String path;
  private final long length;
  private byte[] tail = new byte[0];
  private int endLength;
  private long endFingerprint;
  private volatile @Nullable RuntimeException storageFailure;

  public FileBytes(FileIO io, String path, long length) {
    this.io = io;
    this.path = path;
    this.length = length;
  }

  public String path() {
    return path;
  }

  public long length() {
    return length;
  }

  /** The last bytes of the file: at least this many, or the whole of a shorter file. */
  public byte[] tail(int count) {
    endLength = Math.max(endLength, (int) Math.min(count, length));
    return prefetch(count);
  }

  /** The same, for bytes that need not be part of the footer. */
  public byte[] prefetch(int count) {
    int wanted = (int) Math.min(count, length);
    if (tail.length < wanted) {
      tail = fetch(length - wanted, wanted);
    }
    return tail;
  }

  /** The first bytes of the file. */
  public byte[] head(int count) {
    int wanted = (int) Math.min(count, length);
    return isInMemory() ? Arrays.copyOf(tail, wanted) : fetch(0, wanted);
  }

  /** Lets go of a large file's tail, so that many footers can be held at once. */
  public void releaseTail() {
    endLength = Math.min(Math.max(endLength, END_BYTES), tail.length);
    endFingerprint = new Fingerprint().add(tail, tail.length - endLength, endLength).value();
    if (!isInMemory()) {
      tail = new byte[0];
    }
  }

  /** Of the footer or the last 128 KiB, whichever is longer. Known once the tail is released. */
  public long endFingerprint() {
    return endFingerprint;
  }

  /** How many bytes that fingerprint covers. */
  public int endLength() {
    return endLength;
  }

  public boolean isInMemory() {
    return tail.length == length;
  }

  public SeekableInputStream open() {
    return new Stream();
  }

  /** Runs a decoder, and throws either storage's own failure or {@link BadContentException}. */
  public <T extends @Nullable Object> T decode(Callable<T> decoder) {
    try {
      return decoder.call();
    } catch (StackOverflowError e) {
      throw Limits.tooDeep();
    } catch (Exception e) {
      RuntimeException failure = storageFailure;
      storageFailure = null;
      if (failure != null) {
        throw failure;
      }
      Threads.checkCancelled();
      if (e instanceof Problem.RefusalException refusal) {
        throw refusal;
      }
      throw e instanceof BadContentException bad ? bad : BadContentException.damaged(e);
    }
  }

  private byte[] fetch(long position, int count) {
    return storage(() -> InputFiles.readRange(InputFiles.of(io, path, length), position, count));
  }

  private <T> T storage(Request<T> request) {
    try {
      return request.send();
    } catch (EOFException e) {
      throw BadContentException.truncated("it is shorter than it was when listed");
    } catch (ChecksumException e) {
      throw BadContentException.damaged("it does not match the checksum that storage keeps for it");
    } catch (IOException e) {
      throw remember(new UncheckedIOException("Cannot read " + path + ": " + e.getMessage(), e));
    } catch (RuntimeException e) {
      throw remember(e);
    }
  }

  private RuntimeException remember(RuntimeException failure) {
    storageFailure = failure;
    return failure;
  }

  private interface Request<T> {
    T send() throws IOException;
  }

  /** Serves the tail from memory, and opens the file only for what comes before it. */
  private final class Stream extends SeekableInputStream {
    private final byte[] buffered = tail;
    private long position;
    private @Nullable SeekableInputStream source;

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long target) throws IOException {
      if (target < 0 || target > length) {
        throw new EOFException("an offset lies outside the file");
      }
      position = target;
    }

    @Override
    public long skip(long count) {
      long skipped = Math.max(0, Math.min(count, length - position));
      position += skipped;
      return skipped;
    }

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
    }

    @Override
    public int read(byte[] target, int offset, int count) {
      int wanted = (int) Math.min(count, length - position);
      if (wanted == 0) {
        return count == 0 ? 0 : -1;
      }
      long inTail = position - (length - buffered.length);
      int got = wanted;
      if (inTail >= 0) {
        System.arraycopy(buffered, (int) inTail, target, offset, wanted);
      } else {
        got = storage(() -> readSource(target, offset, wanted));
      }
      position += got;
      return got;
    }

    private int readSource(byte[] target, int offset, int count) throws IOException {
      if (source == null) {
        source = InputFiles.of(io, path, length).newStream();
      }
      if (source.getPos() != position) {
        source.seek(position);
      }
      int got = source.read(target, offset, count);
      if (got < 0) {
        throw new EOFException();
      }
      return got;
    }

    @Override
    public void close() {
      SeekableInputStream open = source;
      source = null;
      if (open != null) {
        storage(
            () -> {
              open.close();
              return open;
            });
      }
    }
  }

  /**
   * Tells a file's content from what its path held before. Ledgers store the value, so it must
   * never change: CRC-32C in the high half and CRC-32 in the low one, which processors compute in
   * hardware.
   */
  public static final class Fingerprint {
    private final CRC32C high = new CRC32C();
    private final CRC32 low = new CRC32();

    public Fingerprint add(byte[] bytes, int offset, int count) {
      high.update(bytes, offset, count);
      low.update(bytes, offset, count);
      return this;
    }

    /** Never zero, which stands for unknown. */
    public long value() {
      long value = high.getValue() << Integer.SIZE | low.getValue();
      return value == 0 ? 1 : value;
    }
  }
}
