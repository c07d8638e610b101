package io.calve.intake;

import io.calve.format.FileInspector;
import io.calve.format.SourceFile;
import io.calve.ledger.KnownFiles;
import io.calve.storage.Absence;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/**
 * Some new files with their footers.
 *
 * @param screened counts the files among them that were set aside unopened
 */
record Batch(List<Inspected> files, Tally screened) {
  // Enough to keep the threads busy, few enough that wide footers fit in memory.
  private static final int FILES = 512;

  /** A file and its footer, which is null if the file has vanished since it was listed. */
  record Inspected(Listed listed, @Nullable SourceFile content) {}

  /** Reads the footers of each batch when it is asked for. The files must be sorted. */
  static Iterator<Batch> read(Reading reading, KnownFiles known, Iterator<Listed> sorted) {
    Screening screening = new Screening(reading, known);
    FileInspector inspector = new FileInspector(reading.io());
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return sorted.hasNext();
      }

      @Override
      public Batch next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        Tally screened = new Tally();
        List<Listed> fresh = new ArrayList<>();
        while (fresh.size() < FILES && sorted.hasNext()) {
          Listed file = sorted.next();
          if (screening.passes(file, screened)) {
            fresh.add(file);
          }
        }
        return new Batch(
            reading.threads().map(fresh, file -> inspect(reading, inspector, file)), screened);
      }
    };
  }

  private static Inspected inspect(Reading reading, FileInspector inspector, Listed file) {
    try {
      String path = file.path();
      return new Inspected(
          file, reading.retrying("read", path, () -> inspector.inspect(path, file.length())));
    } catch (RuntimeException e) {
      if (!Absence.caused(e)) {
        throw e;
      }
      return new Inspected(file, null);
    }
  }
}
