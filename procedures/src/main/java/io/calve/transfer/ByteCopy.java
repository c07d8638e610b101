package io.calve.transfer;

import io.calve.error.ErrorCode;
import io.calve.storage.Absence;
import io.calve.storage.OutputFiles;
import io.calve.transaction.UncommittedFiles;
import io.calve.work.Progress;
import io.calve.work.Threads;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.commons.io.IOUtils;
import org.apache.hadoop.fs.Abortable;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.DelegatingOutputStream;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.slf4j.LoggerFactory;

/** Copies a file without decoding it. */
public final class ByteCopy {
  private static final int LARGEST_BUFFER = 1 << 18;

  /** Streams that must never be closed. Those of GCS and ADLS would close once they are garbage. */
  private static final Queue<OutputStream> ABANDONED = new ConcurrentLinkedQueue<>();

  private ByteCopy() {}

  /**
   * Copies a file to a path that must be free, and checks its length. Another attempt may be
   * copying to the same path, and may commit it, so a failure leaves the path as it is or removes
   * only a part that is its own.
   *
   * @return false if the path is taken
   */
  public static boolean create(InputFile from, long length, FileIO io, String path) {
    try (InputStream in = from.newStream()) {
      // Most failures of the source come with the first read, while nothing is written yet.
      byte[] buffer = new byte[bufferSize(length)];
      int first = in.readNBytes(buffer, 0, buffer.length);
      if (first < buffer.length || first > length) {
        requireLength(from, first, length);
      }
      OutputStream out = OutputFiles.createNew(io, path);
      try {
        out.write(buffer, 0, first);
        requireLength(
            from,
            first < buffer.length ? first : first + IOUtils.copyLarge(in, out, buffer),
            length);
        out.close();
      } catch (IOException | RuntimeException e) {
        Threads.undisturbed(() -> giveUp(out, io, path, length));
        throw e;
      }
      Progress.files("copied", 1);
      return true;
    } catch (AlreadyExistsException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot copy " + from.location(), e);
    }
  }

  /**
   * A file system shows the part that was written, and has kept every other attempt out. An object
   * store shows nothing, or another attempt's whole file, which closing the stream would replace.
   */
  private static void giveUp(OutputStream out, FileIO io, String path, long length) {
    try {
      if (Absence.lengthIfPresent(io, path).filter(found -> found != length).isPresent()) {
        IOUtils.closeQuietly(out);
        UncommittedFiles.delete(io, List.of(path));
        return;
      }
      if (out instanceof DelegatingOutputStream hadoop
          && hadoop.getDelegate() instanceof Abortable upload) {
        upload.abort();
        return;
      }
    } catch (RuntimeException cannotTell) {
      LoggerFactory.getLogger(ByteCopy.class).debug("Left the stream to {} open", path, cannotTell);
    }
    ABANDONED.add(out);
  }

  /** Reads both to their end, or to the first difference. A failed checksum is one. */
  static boolean areEqual(InputFile one, InputFile other) {
    try (InputStream first = one.newStream();
        InputStream second = other.newStream()) {
      return IOUtils.contentEquals(
          new BufferedInputStream(first, LARGEST_BUFFER),
          new BufferedInputStream(second, LARGEST_BUFFER));
    } catch (ChecksumException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot compare " + one.location() + " with " + other.location(), e);
    }
  }

  private static void requireLength(InputFile from, long copied, long recorded) {
    if (copied != recorded) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          "Cannot copy %s: storage gave %d bytes, and its table records %d. Call again; if that"
              + " fails too, the file is damaged, as verify_table will show.",
          from.location(), copied, recorded);
    }
  }

  private static int bufferSize(long length) {
    return (int) Math.max(1024, Math.min(length + 1, LARGEST_BUFFER));
  }

  /**
   * Copies to a path that no other attempt writes to, over whatever is there. Storage is asked for
   * the file's length only if the copy does not have the recorded one.
   */
  public static void copy(InputFile from, long recordedLength, OutputFile to) {
    long copied;
    try (InputStream in = from.newStream();
        OutputStream out = to.createOrOverwrite()) {
      copied = IOUtils.copy(in, out, bufferSize(recordedLength));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot copy " + from.location(), e);
    }
    if (copied != recordedLength && copied != from.getLength()) {
      throw ErrorCode.STORAGE_FAILURE.exception(
          "Cannot copy %s: storage gave %d of its %d bytes. Call again.",
          from.location(), copied, from.getLength());
    }
  }
}
