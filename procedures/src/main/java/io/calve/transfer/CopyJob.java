package io.calve.transfer;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.storage.Absence;
import io.calve.storage.OutputFiles;
import io.calve.work.Threads;
import io.calve.work.Workload;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/**
 * Copies single files from one table's storage to another's: on the driver's threads if they are
 * few and small.
 */
public final class CopyJob {
  private static final long MOST_ON_DRIVER = 1_000;
  private static final long BYTES_PER_FILE = 1 << 20;
  // Each stream to an object store buffers a whole part.
  private static final int STREAMS = 8;

  /** What to do about something else that lies at a copy's path. */
  public enum IfTaken {
    FAIL,
    /** It is the part that another attempt has written so far. */
    RENAME,
    OVERWRITE
  }

  public record Copy(String from, String to, long size, IfTaken ifTaken) implements Serializable {}

  private CopyJob() {}

  /** Gives the path that each file has got, in order. */
  public static List<String> run(
      String description, TableHandle from, TableHandle to, List<Copy> files) {
    Threads threads = to.threads().atMost(STREAMS);
    Copier onDriver = new Copier(from.io(), to.io(), threads);
    // A task may run twice at once, and the late one would cut a file short that is in use.
    return files.stream().anyMatch(file -> file.ifTaken() == IfTaken.OVERWRITE)
        ? onDriver.run(files)
        : new Workload<>(
                description, files, file -> 1 + file.size() / BYTES_PER_FILE, MOST_ON_DRIVER)
            .run(
                to.spark(),
                onDriver,
                () -> new Copier(from.serializableIo(), to.serializableIo(), threads));
  }

  private record Copier(FileIO from, FileIO to, Threads threads)
      implements Workload.Worker<Copy, String> {
    @Override
    public List<String> run(List<Copy> files) {
      return threads.map(files, this::copy);
    }

    private String copy(Copy file) {
      InputFile source = from.newInputFile(file.from(), file.size());
      String path = file.to();
      if (file.ifTaken() == IfTaken.OVERWRITE) {
        ByteCopy.copy(source, file.size(), OutputFiles.of(to, path));
        return path;
      }
      for (int tried = 1;
          !ByteCopy.create(source, file.size(), to, path)
              && !Absence.lengthIfPresent(to, path).equals(Optional.of(file.size()));
          tried++) {
        if (file.ifTaken() == IfTaken.FAIL) {
          throw ErrorCode.STORAGE_FAILURE.exception(
              "Cannot copy to %s: something else wrote to it meanwhile. Call again.", path);
        }
        path = file.to().replaceFirst("(\\.\\w+)?$", "-" + tried + "$1");
      }
      return path;
    }
  }
}
