package io.calve.ingest;

import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.schema.FileSchema;
import io.calve.ingest.list.ListedFile;
import io.calve.storage.Absence;
import io.calve.work.Jobs;
import io.calve.work.Threads;
import java.lang.ref.SoftReference;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A file that the table does not know, and its footer once that has been read and kept. */
final class NewFile {
  private final ListedFile listed;
  private final ReadSettings reading;
  private final FileInspector inspector;

  // Soft, so that footers never exhaust memory, and so that Spark's cache does not spend longer
  // measuring them than it took to read them.
  private volatile @Nullable SoftReference<SourceFile> kept;

  NewFile(ListedFile listed, ReadSettings reading, FileInspector inspector) {
    this.listed = listed;
    this.reading = reading;
    this.inspector = inspector;
  }

  ListedFile listed() {
    return listed;
  }

  /** Reads the footer, and keeps it. */
  FileSchema schema() {
    SourceFile content = content();
    if (content == null) {
      return FileSchema.EMPTY;
    }
    keep(content);
    return content.schema();
  }

  /** Lets {@link #content} do without another request. */
  void keep(SourceFile content) {
    kept = new SoftReference<>(content);
  }

  /** Null if the file has vanished since it was listed. */
  @Nullable SourceFile content() {
    SoftReference<SourceFile> reference = kept;
    SourceFile content = reference == null ? null : reference.get();
    if (content != null) {
      return content;
    }
    try {
      return reading.retrying(
          "read", listed.path(), () -> reading.inspect(inspector, listed, true));
    } catch (RuntimeException e) {
      if (!Absence.caused(e)) {
        throw e;
      }
      return null;
    }
  }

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
}
