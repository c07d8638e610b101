package io.calve.cleanup;

import io.calve.error.Secrets;
import io.calve.reachability.TableFile;
import io.calve.reachability.TableFile.Kind;
import io.calve.storage.Deleter;
import io.calve.text.Sizes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What a call has deleted so far, or in a dry run would have, and what the user should know. */
public final class DeletionCounts {
  private static final int FAILURES_NAMED = 5;

  private final long[] deleted = new long[Kind.values().length];
  private final Set<String> notes = new LinkedHashSet<>();
  private final List<String> failuresNamed = new ArrayList<>();
  private long contentBytes;
  private long bytes;
  private long spared;
  private long failed;

  /** Counts the files that went and names some that did not. */
  void deleted(Collection<TableFile> files, List<Deleter.Failure> failures) {
    Set<String> left = new HashSet<>();
    for (Deleter.Failure failure : failures) {
      left.add(failure.path());
      if (failuresNamed.size() < FAILURES_NAMED) {
        failuresNamed.add(failure.path() + " (" + failure.reason() + ")");
      }
    }
    failed += failures.size();
    for (TableFile file : files) {
      if (!left.contains(file.path())) {
        deleted[file.kind().ordinal()]++;
        bytes += file.size();
        contentBytes += file.kind() == Kind.METADATA ? 0 : file.size();
      }
    }
  }

  /** Counts files whose deletion was not even tried. */
  void abandoned(long files, String cause) {
    failed += files;
    note(
        "Failed to delete %s after the commit: %s. The next run finishes from the journal."
            .formatted(Sizes.files(files), cause));
  }

  void spared(long files) {
    spared += files;
  }

  public void note(String note) {
    notes.add(note);
  }

  /** The files that were deleted, or failed to be. */
  public long handled() {
    return Arrays.stream(deleted).sum() + failed;
  }

  public long files(Kind kind) {
    return deleted[kind.ordinal()];
  }

  public long bytes() {
    return bytes;
  }

  /** The part of {@link #bytes} that is not metadata. */
  public long contentBytes() {
    return contentBytes;
  }

  /** The files that nothing reaches, but that are not the table's to delete. */
  public long sparedFiles() {
    return spared;
  }

  /** The files that are left for the next call. A note says why. */
  public long failedFiles() {
    return failed;
  }

  /** Failed deletes come first. */
  public List<String> notes() {
    List<String> all = new ArrayList<>();
    if (!failuresNamed.isEmpty()) {
      all.add(
          ("Failed to delete %s, such as %s. Mend the cause: the next run finishes from the journal"
                  + " (orphans need remove_orphans again).")
              .formatted(Sizes.files(failed), String.join(", ", failuresNamed)));
    }
    all.addAll(notes);
    return all.stream().map(Secrets::redact).toList();
  }
}
