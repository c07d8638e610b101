package io.calve.ingest;

import io.calve.format.FileCheck.Verdict;
import io.calve.format.FileInspector.SourceFile;
import io.calve.ingest.FileAdmitter.IngestOptions;
import io.calve.ingest.RejectedFiles.Reason;
import io.calve.ingest.list.ListedFile;
import io.calve.ledger.Registration.Placement;
import io.calve.storage.FileSystems;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.DataFile;
import org.jspecify.annotations.Nullable;

/** The files that a table can read as they are, until they or their copies are in a manifest. */
final class TakenFiles {
  // A stream to an object store buffers a whole part.
  private static final int LARGE_COPIES_AT_ONCE = 16;
  private static final long LARGE_BYTES = 8L << 20;
  private static final Reason UNSTEADY =
      Reason.ofIncomplete("The file was changed or removed while it was copied.");

  private record Taken(NewFile file, long fingerprint, Verdict.InPlace verdict) {}

  /** The copy is null if the file has changed or vanished since it was checked. */
  private record Copied(Taken original, TaskOutput.@Nullable Copy copy) {}

  private final ReadSettings reading;
  private final IngestOptions options;
  private final IngestCounts counts;
  private final TaskOutput output;
  private final List<Taken> waiting = new ArrayList<>();
  private final List<Taken> toCopy = new ArrayList<>();

  TakenFiles(ReadSettings reading, IngestOptions options, IngestCounts counts, TaskOutput output) {
    this.reading = reading;
    this.options = options;
    this.counts = counts;
    this.output = output;
  }

  /** The fingerprint is that of the file's end, when it was checked. */
  void take(NewFile file, long fingerprint, Verdict.InPlace verdict, boolean isCopied) {
    (isCopied ? toCopy : waiting).add(new Taken(file, fingerprint, verdict));
  }

  /** Those that wait to be added in place. */
  int size() {
    return waiting.size();
  }

  void addInPlace() {
    waiting.forEach(
        taken -> add(taken, Placement.IN_PLACE, taken.fingerprint(), taken.verdict().file()));
    waiting.clear();
  }

  /** Copies the files into the table, which is on the same store as the folder. */
  void addCopies(String tableFolder) {
    if (toCopy.isEmpty()) {
      return;
    }
    boolean large = toCopy.stream().anyMatch(each -> each.file().listed().length() > LARGE_BYTES);
    Threads threads = FileSystems.threadsFor(reading.io(), tableFolder, reading.threads());
    (large ? threads.atMost(LARGE_COPIES_AT_ONCE) : threads)
        .requestsInto(toCopy, this::copy, this::addCopy);
    toCopy.clear();
  }

  static void noteReplacement(ListedFile file, IngestOptions options, IngestCounts counts) {
    if (options.replacing().contains(file.key())) {
      counts.addReplaced(file.key());
    }
  }

  private Copied copy(Taken taken) {
    Optional<TaskOutput.Copy> copy =
        reading.retrying("copy", taken.file().listed().path(), () -> tryToCopy(taken));
    return new Copied(taken, copy.orElse(null));
  }

  private Optional<TaskOutput.Copy> tryToCopy(Taken taken) {
    SourceFile content = taken.file().content();
    return content == null
        ? Optional.empty()
        : output.copy(
            taken.file().listed(), content.bytes(), taken.verdict().file(), taken.fingerprint());
  }

  private void addCopy(Copied copied) {
    TaskOutput.Copy copy = copied.copy();
    if (copy == null) {
      counts.reject(
          reading.nameOf(copied.original().file().listed()),
          copied.original().file().listed().length(),
          List.of(UNSTEADY));
    } else {
      add(copied.original(), Placement.COPIED, copy.fingerprint(), copy.file());
    }
  }

  private void add(Taken taken, Placement placement, long fingerprint, DataFile entry) {
    ListedFile file = taken.file().listed();
    Verdict.InPlace verdict = taken.verdict();
    output.add(file, placement, fingerprint, List.of(entry));
    counts.add(verdict.file(), verdict.aliases());
    verdict
        .newEncodings()
        .forEach(each -> counts.findings().add(IngestNotes.Kind.NEW_ENCODING, each));
    noteReplacement(file, options, counts);
  }
}
