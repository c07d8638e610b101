package io.calve.register;

import io.calve.ledger.Registration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.io.FileIO;

/**
 * Where a branch has the rows of one loaded file.
 *
 * @param files the data files that hold them
 * @param vectors the deletion vectors of those files
 * @param records the rows in them that no position delete hides
 */
record LoadedRows(State state, List<DataFile> files, List<DeleteFile> vectors, long records) {
  /** Whether removing the files takes the load back. */
  enum State {
    /** They hold all its rows. */
    INTACT,
    /** They hold what DELETE has left of its rows. */
    DELETED_FROM,
    /** No row is left, and there are no files. */
    GONE,
    /** Compaction or an update has moved rows into other files, or expiry has hidden whether. */
    MIXED
  }

  /** For each of the holders' files, by its key. It reads all the branch's manifests. */
  static Map<String, LoadedRows> on(RowHolders holders, String branch) {
    TargetTable.LoadedTable table = holders.table();
    Map<String, List<FileScanTask>> files = holders.filesOf(table.head(branch), false);
    Map<String, LoadedRows> rows = new HashMap<>();
    List<Registration> touched = new ArrayList<>();
    List<Registration> entries = List.copyOf(holders.entries());
    Iterator<LoadedRows> found =
        table
            .threads()
            .map(entries, entry -> of(files.getOrDefault(entry.key(), List.of()), table.io()))
            .iterator();
    for (Registration entry : entries) {
      LoadedRows held = found.next();
      rows.put(entry.key(), held);
      if (held.state != State.INTACT || !held.hasAllParts(holders, entry)) {
        touched.add(entry);
      }
    }
    BranchHistory history = new BranchHistory(holders, table.head(branch), touched);
    for (Registration entry : touched) {
      rows.computeIfPresent(
          entry.key(), (key, held) -> held.in(held.stateBy(history, holders, entry)));
    }
    return rows;
  }

  private static LoadedRows of(List<FileScanTask> tasks, FileIO io) {
    BaseDeleteLoader loader =
        new BaseDeleteLoader(file -> io.newInputFile(file.location(), file.fileSizeInBytes()));
    List<DeleteFile> vectors = new ArrayList<>();
    long records = 0;
    boolean deletes = false;
    for (FileScanTask task : tasks) {
      List<DeleteFile> positions =
          task.deletes().stream()
              .filter(file -> file.content() == FileContent.POSITION_DELETES)
              .toList();
      // A file of position deletes may be for other files of the partition.
      long hidden =
          positions.isEmpty()
              ? 0
              : loader.loadPositionDeletes(positions, task.file().location()).cardinality();
      deletes |= hidden > 0 || positions.size() < task.deletes().size();
      records += task.file().recordCount() - hidden;
      positions.stream().filter(file -> file.format() == FileFormat.PUFFIN).forEach(vectors::add);
    }
    State state = deletes ? State.DELETED_FROM : State.INTACT;
    return new LoadedRows(state, tasks.stream().map(FileScanTask::file).toList(), vectors, records);
  }

  private boolean hasAllParts(RowHolders holders, Registration entry) {
    return !files.isEmpty() && files.size() >= holders.parts(entry);
  }

  private State stateBy(BranchHistory history, RowHolders holders, Registration entry) {
    if (files.isEmpty()) {
      return history.isGone(entry) ? State.GONE : State.MIXED;
    }
    BranchHistory.Fate fate = history.fate(entry);
    return fate == BranchHistory.Fate.DELETED
            || (fate == BranchHistory.Fate.STAYED && hasAllParts(holders, entry))
        ? State.DELETED_FROM
        : State.MIXED;
  }

  private LoadedRows in(State other) {
    return new LoadedRows(other, files, vectors, records);
  }
}
