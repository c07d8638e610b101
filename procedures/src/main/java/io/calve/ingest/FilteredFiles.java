package io.calve.ingest;

import io.calve.ingest.list.ListedFile;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/** Listed files, sorted into new ones, known ones that may have changed, and counts of the rest. */
public final class FilteredFiles implements Serializable {
  /** The most known files that one call compares with the ledger. */
  public static final int MOST_COMPARED = 50_000;

  private static final long serialVersionUID = 1;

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
  public FilteredFiles plus(FilteredFiles other, long mostNew) {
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

  public IngestCounts counts() {
    return counts;
  }

  public long newCount() {
    return newCount;
  }

  /** Whether {@link #newFiles} has them all. */
  public boolean holdsAllNew() {
    return fresh.size() == newCount;
  }

  public List<ListedFile> newFiles() {
    return fresh;
  }

  /** They are counted as already registered. */
  public List<KnownFile> doubtful() {
    return doubtful;
  }

  /** The doubtful files that were too many to keep. */
  public long doubtfulLeftOut() {
    return doubtfulCount - doubtful.size();
  }
}
