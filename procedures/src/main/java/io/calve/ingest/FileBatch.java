package io.calve.ingest;

import io.calve.format.FileInspector;
import io.calve.ingest.list.ListedFile;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.util.Iterator;
import java.util.List;

/** New files that are opened side by side. */
record FileBatch(List<NewFile> files, Threads threads) {
  // Enough to keep the threads busy, few enough that the statistics of wide files fit in memory.
  private static final int FILES = 1024;

  /** Cuts files into batches, each when it is asked for. */
  static Iterator<FileBatch> cut(ReadSettings reading, List<ListedFile> files) {
    FileInspector inspector = new FileInspector(reading.io());
    return Jobs.slices(files, FILES).stream()
        .map(
            some ->
                new FileBatch(
                    some.stream().map(file -> new NewFile(file, reading, inspector)).toList(),
                    reading.threadsFor(some.get(0))))
        .iterator();
  }
}
