package io.calve.storage;

import io.calve.error.CloudErrors;
import java.io.EOFException;
import java.io.IOException;
import java.util.Optional;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.Files;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/** Opens and reads files as a FileIO does, but faster on the {@link LocalDisk}. */
public final class InputFiles {
  private static final int RANGE_NOT_SATISFIABLE = 416;

  private InputFiles() {}

  /** The same bytes as {@code io.newInputFile} gives, though its location may be spelled anew. */
  public static InputFile of(FileIO io, String location) {
    return onDisk(io, location).orElseGet(() -> io.newInputFile(location));
  }

  /** The same, where a known length spares an object store a request. */
  public static InputFile of(FileIO io, String location, long length) {
    return onDisk(io, location).orElseGet(() -> io.newInputFile(location, length));
  }

  /** One whose length fails if the file is missing, however recently it went. */
  static InputFile withStatus(FileIO io, String location) {
    return FileSystems.localDisk(io, location, "newInputFile")
        .<InputFile>map(disk -> HadoopInputFile.fromPath(new Path(location), disk))
        .orElseGet(() -> io.newInputFile(location));
  }

  private static Optional<InputFile> onDisk(FileIO io, String location) {
    return FileSystems.localDisk(io, location, "newInputFile")
        .map(
            disk ->
                disk.plainFile(location)
                    .map(Files::localInput)
                    .orElseGet(() -> HadoopInputFile.fromPath(new Path(location), disk)));
  }

  /** Reads a part of a file with one request. Throws EOFException if it ends too early. */
  public static byte[] readRange(InputFile file, long position, int count) throws IOException {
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
    } catch (IOException | RuntimeException e) {
      if (ExceptionUtils.getThrowableList(e).stream()
          .anyMatch(cause -> CloudErrors.status(cause) == RANGE_NOT_SATISFIABLE)) {
        throw new EOFException(file.location() + " ends before byte " + position);
      }
      throw e;
    }
    return bytes;
  }
}
