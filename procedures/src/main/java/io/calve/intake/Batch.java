package io.calve.intake;

import io.calve.format.FileInspector;
import io.calve.ledger.KnownFiles;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;

/**
 * New files that are opened side by side.
 *
 * @param screened counts the files among them that were set aside unopened
 */
record Batch(List<NewFile> files, Tally screened) {
  // Enough to keep the threads busy, few enough that the statistics of wide files fit in memory.
  private static final int FILES = 1024;

  /** Cuts sorted files into batches, each when it is asked for. */
  static Iterator<Batch> cut(Reading reading, KnownFiles known, Iterator<Listed> sorted) {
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
        Batch batch = new Batch(new ArrayList<>(), new Tally());
        while (batch.files().size() < FILES && sorted.hasNext()) {
          Listed file = sorted.next();
          if (screening.passes(file, batch.screened())) {
            batch.files().add(new NewFile(file, reading, inspector));
          }
        }
        return batch;
      }
    };
  }
}
