package io.calve.storage;

import java.io.IOException;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** Reads a part of a file with one request. */
public final class Ranges {
  private Ranges() {}

  /** Throws EOFException if the file ends too early. */
  public static byte[] read(InputFile file, long position, int count) throws IOException {
    byte[] bytes = new byte[count];
    try (SeekableInputStream in = file.newStream()) {
      if (in instanceof RangeReadable ranged) {
        ranged.readFully(position, bytes);
      } else {
        if (position > 0) {
          in.seek(position);
        }
        IOUtil.readFully(in, bytes, 0, count);
      }
    }
    return bytes;
  }
}
