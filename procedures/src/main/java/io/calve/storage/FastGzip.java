package io.calve.storage;

import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** Gzip at its fastest level, for lists of paths, which gain little from more effort. */
public final class FastGzip extends GZIPOutputStream {
  private static final int BUFFER_BYTES = 32 * 1024;

  public FastGzip(OutputStream out) throws IOException {
    super(out, BUFFER_BYTES);
    def.setLevel(Deflater.BEST_SPEED);
  }
}
