package io.calve.storage;

import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.Files;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** Opens files as a FileIO does, but faster on the {@link LocalDisk}. */
public final class InputFiles {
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
}
