package io.calve.recover;

import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.recover.Replacements.PutBack;
import io.calve.storage.Absence;
import io.calve.storage.OutputFiles;
import io.calve.text.Sizes;
import io.calve.transfer.ByteCopy;
import io.calve.work.Threads;
import io.calve.work.Workload;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;

/** Copies files from a backup to the paths that the table names. */
final class PutBackCopy {
  private static final long MOST_ON_DRIVER = 2_000;
  private static final long BYTES_PER_FILE = 1 << 20;

  // Each stream to an object store buffers a whole part.
  private static final int STREAMS = 8;

  private PutBackCopy() {}

  static void run(TableHandle backup, TableHandle table, List<PutBack> files) {
    Threads threads = table.threads().atMost(STREAMS);
    new Workload<>(
            "put back " + Sizes.files(files.size()) + " of " + table.name(),
            files,
            file -> 1 + file.size() / BYTES_PER_FILE,
            MOST_ON_DRIVER)
        .run(
            table.spark(),
            new Copier(backup.io(), table.io(), threads),
            () -> new Copier(backup.serializableIo(), table.serializableIo(), threads));
  }

  private record Copier(FileIO from, FileIO to, Threads threads)
      implements Workload.Worker<PutBack, Boolean> {
    @Override
    public List<Boolean> run(List<PutBack> files) {
      threads.forEach(files, this::copy);
      return List.of();
    }

    private void copy(PutBack file) {
      InputFile source = from.newInputFile(file.from(), file.size());
      if (file.overwrites()) {
        ByteCopy.copy(source, file.size(), OutputFiles.of(to, file.to()));
      } else if (ByteCopy.create(source, file.size(), to, file.to())) {
        return;
      }
      // A rival, or an earlier attempt of this task, may have taken the path.
      if (!Absence.lengthIfPresent(to, file.to()).equals(Optional.of(file.size()))) {
        throw ErrorCode.STORAGE_FAILURE.exception(
            "Cannot put back %s: something else wrote to it meanwhile. Call again.", file.to());
      }
    }
  }
}
