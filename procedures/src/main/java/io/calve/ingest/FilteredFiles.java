package io.calve.ingest;

import io.calve.format.FileInspector;
import io.calve.format.content.FileBytes;
import io.calve.ingest.list.ListedFile;
import io.calve.ledger.Registration;
import io.calve.ledger.Registration.Placement;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.apache.iceberg.io.FileIO;

/** Listed files, sorted into new ones, known ones that may have changed, and counts of the rest. */
public final class FilteredFiles implements Serializable {
  /** The most known files that one call compares with the ledger. */
  public static final int MOST_COMPARED = 50_000;

  private final IngestCounts counts = new IngestCounts();
  private final ArrayList<ListedFile> fresh = new ArrayList<>();
  private final ArrayList<KnownFile> doubtful = new ArrayList<>();
  private long newCount;
  private long doubtfulCount;

  void addNew(ListedFile file) {
    fresh.add(file);
    newCount++;
  }

  void addDoubtful(KnownFile file) {
    doubtful.add(file);
    doubtfulCount++;
  }

  /** Adds the files of another part of the listing, and keeps no more than the driver may hold. */
  FilteredFiles plus(FilteredFiles other, long mostNew) {
    counts.addAll(other.counts);
    newCount += other.newCount;
    fresh.addAll(other.fresh);
    if (newCount > mostNew) {
      fresh.clear();
    }
    doubtfulCount += other.doubtfulCount;
    doubtful.addAll(other.doubtful);
    if (doubtful.size() > MOST_COMPARED) {
      // Another length makes the table unreadable, so those come first. Of the rest, repeated
      // calls must not always take the same.
      Collections.shuffle(doubtful);
      doubtful.sort(Comparator.comparing(file -> !file.hasOtherLength()));
      doubtful.subList(MOST_COMPARED, doubtful.size()).clear();
    }
    return this;
  }

  IngestCounts counts() {
    return counts;
  }

  long newCount() {
    return newCount;
  }

  /** Whether {@link #newFiles} has them all. */
  boolean holdsAllNew() {
    return fresh.size() == newCount;
  }

  List<ListedFile> newFiles() {
    return fresh;
  }

  /** They are counted as already registered. */
  List<KnownFile> doubtful() {
    return doubtful;
  }

  /** The doubtful files that were too many to keep. */
  long doubtfulLeftOut() {
    return doubtfulCount - doubtful.size();
  }

  /** A listed file whose path the ledger has. */
  public record KnownFile(ListedFile listed, Registration entry) implements Serializable {
    public boolean hasOtherLength() {
      return listed.length() != entry.length();
    }

    /** Whether the listing leaves a doubt that the file is as it was. */
    public boolean mayHaveChanged() {
      if (hasOtherLength() || entry.placement() == Placement.WRITTEN) {
        return hasOtherLength();
      }
      long modified = listed.modifiedMillis();
      // An entry without a fingerprint has no time of change either, but only that of its commit.
      // One that a rollback has brought back is looked at, and so enters the ledger again.
      return modified == 0
          || entry.forgotten()
          || (entry.content().fingerprint() == 0
              ? modified > entry.timestampMillis()
              : modified != entry.content().modifiedMillis());
    }

    /** The fingerprint of the file as it is now, taken as the entry's was. */
    public long fingerprint(FileIO io, FileInspector inspector) {
      return entry.placement().isTakenIn()
          ? FingerprintedInput.ofWholeFile(new FileBytes(io, listed.path(), listed.length()))
          : inspector.inspect(listed.path(), listed.length()).bytes().endFingerprint();
    }
  }
}
