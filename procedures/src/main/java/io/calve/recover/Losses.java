package io.calve.recover;

import io.calve.recover.HeadWriter.HeadPlan;
import io.calve.storage.Snapshots;
import io.calve.text.Sizes;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;

/** What a new snapshot gives up, and what it gets back other than by putting a file in place. */
final class Losses {
  private final Map<String, Long> rowsByFile = new TreeMap<>();
  private final Map<Long, Long> rowsByCommit = new TreeMap<>();
  private final Set<String> returning = new TreeSet<>();
  private final Set<String> recovered = new HashSet<>();
  private boolean uncounted;

  void drop(ContentFile<?> file) {
    if (file.content() == FileContent.DATA) {
      uncounted |= file.recordCount() < 0;
      rowsByFile.put(file.location(), Math.max(0, file.recordCount()));
    } else {
      rowsByFile.put(file.location(), 0L);
      returning.add(Sizes.count(file.recordCount(), "delete") + " in " + file.location());
    }
  }

  /** Deletes of a data file that is given up bring no row back. */
  void dropNeedless(ContentFile<?> deletes) {
    rowsByFile.put(deletes.location(), 0L);
  }

  void drop(ManifestFile manifest) {
    Long added = manifest.addedRowsCount();
    Long existing = manifest.existingRowsCount();
    uncounted |= added == null || existing == null;
    long rows = added == null || existing == null ? 0 : added + existing;
    boolean holdsData = manifest.content() == ManifestContent.DATA;
    rowsByFile.put(manifest.path(), holdsData ? rows : 0);
    if (!holdsData) {
      returning.add(Sizes.count(rows, "delete") + " under " + manifest.path());
    }
  }

  /** A commit that is undone, because its manifest list is lost. */
  void undo(Snapshot commit) {
    String operation = Objects.toString(commit.operation(), "");
    rowsByFile.put(String.valueOf(commit.manifestListLocation()), 0L);
    uncounted |= !Snapshots.summary(commit).containsKey(SnapshotSummary.TOTAL_RECORDS_PROP);
    if (!operation.equals(DataOperations.REPLACE)) {
      rowsByCommit.put(
          commit.snapshotId(), Snapshots.number(commit, SnapshotSummary.ADDED_RECORDS_PROP));
    }
    boolean removedRows =
        !operation.equals(DataOperations.APPEND) && !operation.equals(DataOperations.REPLACE);
    if (removedRows && commit.parentId() != null) {
      returning.add("the " + operation + " of snapshot " + commit.snapshotId());
    }
  }

  /** No earlier state is left, so all the rows of a snapshot go. */
  void empty(Snapshot head) {
    rowsByCommit.clear();
    returning.clear();
    rowsByCommit.put(head.snapshotId(), Snapshots.number(head, SnapshotSummary.TOTAL_RECORDS_PROP));
  }

  /** A manifest, a list or position deletes that are written anew from the backup. */
  void recover(String path) {
    recovered.add(path);
  }

  /** What several snapshots share counts once. */
  static Losses of(List<HeadPlan> heads) {
    Losses all = new Losses();
    for (HeadPlan head : heads) {
      Losses each = head.losses();
      all.rowsByFile.putAll(each.rowsByFile);
      each.rowsByCommit.forEach((id, rows) -> all.rowsByCommit.merge(id, rows, Math::max));
      all.returning.addAll(each.returning);
      all.recovered.addAll(each.recovered);
      all.uncounted |= each.uncounted;
    }
    return all;
  }

  /** The rows of each file that is given up. */
  Map<String, Long> files() {
    return rowsByFile;
  }

  long rows() {
    return Stream.concat(rowsByFile.values().stream(), rowsByCommit.values().stream())
        .mapToLong(Long::longValue)
        .sum();
  }

  /** Such as {@code 2 rows}. */
  String describeRows() {
    return (uncounted ? "at least " : "") + Sizes.count(rows(), "row");
  }

  /** What is given up that had deleted rows, in words. */
  Set<String> returning() {
    return returning;
  }

  Set<String> recovered() {
    return recovered;
  }
}
