package io.calve.storage;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.ipc.RemoteException;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.hadoop.HadoopOutputFile;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;

/** Creates files as a FileIO does, but faster on the {@link LocalDisk}. */
public final class OutputFiles {
  private OutputFiles() {}

  /** The same file as {@code io.newOutputFile}, with the same permissions and checksum. */
  public static OutputFile of(FileIO io, String location) {
    return FileSystems.localDisk(io, location, "newOutputFile")
        .map(disk -> HadoopOutputFile.fromPath(new Path(location), disk, disk.leadingHere()))
        .orElseGet(() -> io.newOutputFile(location));
  }

  /**
   * Creates a file that must not exist; if it does, throws Iceberg's AlreadyExistsException. Hadoop
   * would also refuse, half way, if a lost file of that name has left its checksum behind.
   */
  public static OutputStream createNew(FileIO io, String location) throws IOException {
    if (FileSystems.behind(io, location, "newOutputFile").orElse(null)
        instanceof ChecksumFileSystem disk) {
      Path path = new Path(location);
      if (disk.exists(disk.getChecksumFile(path)) && !disk.exists(path)) {
        disk.getRawFileSystem().delete(disk.getChecksumFile(path), false);
      }
    }
    try {
      return of(io, location).create();
    } catch (UncheckedIOException e) {
      // HDFS has other words for a file that a writer, alive or dead, has not closed.
      if (e.getCause() instanceof RemoteException remote
          && StringUtils.endsWithAny(
              remote.getClassName(),
              "AlreadyBeingCreatedException",
              "RecoveryInProgressException")) {
        throw new AlreadyExistsException(e, "%s is being written", location);
      }
      throw e;
    }
  }
}
