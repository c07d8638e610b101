package io.calve.ingest;

import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.content.FileBytes.Fingerprint;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.commons.io.IOUtils;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** A file that is read once from start to end, and is fingerprinted on the way. */
final class FingerprintedInput implements InputFile {
  private final FileBytes file;
  private final Fingerprint whole = new Fingerprint();
  private final Fingerprint end = new Fingerprint();

  FingerprintedInput(FileBytes file) {
    this.file = file;
  }

  /** Of a file that proves shorter than it was, it covers what could be read. */
  static long ofWholeFile(FileBytes file) {
    FingerprintedInput input = new FingerprintedInput(file);
    try (InputStream in = input.newStream()) {
      IOUtils.copy(in, OutputStream.nullOutputStream(), FileBytes.END_BYTES);
    } catch (BadContentException e) {
      return input.fingerprint();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + file.path(), e);
    }
    return input.fingerprint();
  }

  long fingerprint() {
    return whole.value();
  }

  /** Of the bytes that the file's inspection has fingerprinted too. */
  long endFingerprint() {
    return end.value();
  }

  @Override
  public SeekableInputStream newStream() {
    SeekableInputStream in = file.open();
    return new SeekableInputStream() {
      @Override
      public int read(byte[] bytes, int offset, int wanted) throws IOException {
        long beforeEnd = file.length() - file.endLength() - in.getPos();
        int count = in.read(bytes, offset, wanted);
        if (count > 0) {
          int skipped = (int) Math.max(0, Math.min(count, beforeEnd));
          whole.add(bytes, offset, count);
          end.add(bytes, offset + skipped, count - skipped);
        }
        return count;
      }

      @Override
      public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
      }

      @Override
      public long getPos() throws IOException {
        return in.getPos();
      }

      @Override
      public void seek(long position) {
        throw new UnsupportedOperationException("A fingerprint needs every byte, in order");
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    };
  }

  @Override
  public long getLength() {
    return file.length();
  }

  @Override
  public String location() {
    return file.path();
  }

  @Override
  public boolean exists() {
    return true;
  }
}
