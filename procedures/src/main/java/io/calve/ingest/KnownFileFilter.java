package io.calve.ingest;

import io.calve.format.text.TextFormat;
import io.calve.ingest.FilteredFiles.KnownFile;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.FileSource;
import io.calve.ingest.list.ForeignLogs;
import io.calve.ingest.list.ListedFile;
import io.calve.ingest.list.NonDataFiles;
import io.calve.ledger.KnownFiles;
import io.calve.storage.Location;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Sets aside the files that need not be opened: repeats, clutter, and those the table knows. */
final class KnownFileFilter {
  private final ReadSettings reading;
  private final KnownFiles.Finder known;
  private final FilteredFiles result = new FilteredFiles();

  private KnownFileFilter(ReadSettings reading, KnownFiles known) {
    this.reading = reading;
    this.known = reading.retrying("read", "the ledger", () -> known.finder(reading.io()));
  }

  /** Sorts the files, and tells the new ones from the rest. */
  static FilteredFiles apply(ReadSettings reading, KnownFiles known, List<ListedFile> listed) {
    KnownFileFilter filter = new KnownFileFilter(reading, known);
    List<ListedFile> files = new ArrayList<>(listed);
    files.sort(ListedFile.ORDER);
    String previousKey = "";
    for (ListedFile file : files) {
      if (!file.key().equals(previousKey)) {
        filter.add(file, filter.result.counts());
      }
      previousKey = file.key();
    }
    return filter.result;
  }

  private void add(ListedFile file, IngestCounts counts) {
    boolean handedOver = reading.sourceOf(file).kind() == FileSource.Kind.FILE;
    if (file.clutter() && !handedOver) {
      ignore(file, counts);
      return;
    }
    KnownFiles.Known found =
        reading.retrying("read", "the ledger", () -> lookUp(file)).orElse(null);
    if (found != null) {
      counts.addKnown(found.recorded());
      if (TextFormat.suggestedBy(file.path()).isEmpty()) {
        counts.noteData();
      }
      KnownFile again = new KnownFile(file, found.entry());
      if (again.mayHaveChanged() || known.isCorrectedElsewhere(found.entry())) {
        result.addDoubtful(again);
      }
    } else if (file.length() > 0) {
      result.addNew(file);
    } else if (handedOver) {
      counts.reject(
          reading.nameOf(file),
          file.length(),
          List.of(Reason.ofIncomplete("The file is empty. Hand it over once it is written.")));
    } else {
      counts.ignore();
    }
  }

  private Optional<KnownFiles.Known> lookUp(ListedFile file) {
    return Optional.ofNullable(known.find(file.key()));
  }

  private static void ignore(ListedFile file, IngestCounts counts) {
    String path = file.path();
    if (path.endsWith("/")) {
      if (!NonDataFiles.isFolder(Location.of(path).name())) {
        counts.findings().add(IngestNotes.Kind.SUBFOLDER, path);
      }
      return;
    }
    counts.ignore();
    ForeignLogs.logOf(path)
        .ifPresent(log -> counts.findings().add(IngestNotes.Kind.FOREIGN_LOG, log));
    if (NonDataFiles.isUnfinished(path.substring(path.lastIndexOf('/') + 1))) {
      counts.findings().add(IngestNotes.Kind.UNFINISHED, path);
    }
  }
}
