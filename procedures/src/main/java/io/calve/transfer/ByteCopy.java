package io.calve.transfer;

import io.calve.error.ErrorCode;
import io.calve.storage.Deleter;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;

/** Copies a file without decoding it. */
public final class ByteCopy {
  private static final int LARGEST_BUFFER = 1 << 18;

  private ByteCopy() {}

  /**
   * Copies a file to a path that must be free, and checks its length. A failure leaves nothing
   * there, if storage allows.
   *
   * @return false if the path is taken
   */
  public static boolean create(InputFile from, long length, FileIO io, String path) {
    try (InputStream in = from.newStream()) {
      // Most failures of the source come with the first read, while nothing is written yet.
      byte[] buffer = new byte[bufferSize(length)];
      int first = in.readNBytes(buffer, 0, buffer.length);
      OutputStream out = OutputFiles.createNew(io, path);
      try {
        try (out) {
          out.write(buffer, 0, first);
          long copied = first < buffer.length ? first : first + IOUtils.copyLarge(in, out, buffer);
          requireLength(from, copied, length);
        }
      } catch (IOException | RuntimeException e) {
        Threads.undisturbed(() -> new Deleter(io, Threads.DEFAULT).delete(List.of(path)));
        throw e;
      }
      return true;
    } catch (AlreadyExistsException e) {
      return false;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot copy " + from.location(), e);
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
   * Copies over whatever is there. Storage is asked for the file's length only if the copy does not
   * have the recorded one.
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
