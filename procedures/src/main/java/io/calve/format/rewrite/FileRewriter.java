package io.calve.format.rewrite;

import io.calve.format.CandidateFile;
import io.calve.format.FileCheck;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Partitioner;
import io.calve.format.Problem;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.BadContentException;
import io.calve.format.content.FileBytes;
import io.calve.format.text.TextRows;
import io.calve.format.text.TextSource;
import io.calve.storage.Location;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Copies a file's rows, exactly or not at all, into new data files of the table. Safe to share
 * between threads.
 *
 * @param namePrefix starts the name of every new file
 */
public record FileRewriter(
    FileCheck check, FileIO io, LocationProvider locations, String namePrefix) {
  // Each column of an open file takes memory, so a file of more partitions is read more than once.
  private static final int MAX_OPEN_PARTITIONS = 64;
  private static final int MAX_OPEN_COLUMNS = 4096;

  /** Leaves no new file behind if it refuses or throws. */
  public RewriteResult rewrite(SourceFile file, Map<String, @Nullable String> folderValues) {
    return run(file, folderValues, true);
  }

  /** Converts every value as a rewrite would, and writes nothing. */
  public RewriteResult rehearse(SourceFile file, Map<String, @Nullable String> folderValues) {
    return run(file, folderValues, false);
  }

  private RewriteResult run(
      SourceFile file, Map<String, @Nullable String> folderValues, boolean write) {
    Problem unusable = check.unusable(file);
    if (unusable != null) {
      return new RewriteResult.Refused(List.of(unusable));
    } else if (!file.hasRows()) {
      return new RewriteResult.Written(List.of(), 0);
    }
    CandidateFile candidate = new CandidateFile(check.rules(), file, file.footer(), folderValues);
    List<Problem> refusals = candidate.problems().stream().filter(p -> !p.isRewritable()).toList();
    if (!refusals.isEmpty()) {
      return new RewriteResult.Refused(refusals);
    }
    try (RewrittenFiles output = new RewrittenFiles(check.rules(), io, locations, namePrefix)) {
      Set<Record> done = new HashSet<>();
      Pass pass = copy(candidate, write ? output : null, done);
      while (pass.leftSome()) {
        pass = copy(candidate, output, done);
      }
      if (file.text() != null && hasGrown(file.bytes())) {
        return new RewriteResult.Refused(
            List.of(Problem.of(BadContentException.truncated("it has grown since it was listed"))));
      }
      return new RewriteResult.Written(output.keep(), pass.rows());
    } catch (RefusalException e) {
      return new RewriteResult.Refused(List.of(e.problem()));
    } catch (BadContentException e) {
      return new RewriteResult.Refused(List.of(Problem.of(e)));
    }
  }

  /** Reads the file once, for partitions that are not done yet. */
  private static Pass copy(
      CandidateFile candidate, @Nullable RewrittenFiles output, Set<Record> done) {
    Partitioner partitioner = candidate.rules().partitioner();
    Set<Record> open = new HashSet<>();
    Record none = partitioner.newTuple();
    int most =
        Math.max(
            1,
            Math.min(
                MAX_OPEN_PARTITIONS,
                MAX_OPEN_COLUMNS / Math.max(1, candidate.rules().schema().idToName().size())));
    boolean more = false;
    long count = 0;
    try (Rows rows = rowsOf(candidate)) {
      for (Record row = rows.next(); row != null; row = rows.next()) {
        count++;
        Record partition = partitioner.fields().isEmpty() ? none : partitioner.newTuple();
        for (Partitioner.Field field : partitioner.fields()) {
          partition.set(field.position(), field.of(row));
        }
        boolean isOpen = open.contains(partition);
        if (!isOpen && !done.contains(partition)) {
          partitioner.fields().forEach(f -> candidate.checkFolder(f, partition.get(f.position())));
          isOpen = open.size() < most && open.add(partition);
          more |= !isOpen;
        }
        if (output != null && isOpen) {
          output.write(partition, row);
        }
      }
    }
    done.addAll(open);
    if (output != null) {
      output.finishOpenFiles();
    }
    return new Pass(count, more && output != null);
  }

  /** Text has no footer to show that it is whole. An object appears whole, or not at all. */
  private boolean hasGrown(FileBytes file) {
    return !Location.of(file.path()).isObjectStore()
        && io.newInputFile(file.path()).getLength() != file.length();
  }

  private static Rows rowsOf(CandidateFile candidate) {
    TextSource text = candidate.file().text();
    BitSet all = new BitSet();
    all.set(0, candidate.binding().columns().size());
    return text == null ? new TableRows(candidate, all) : new TextRows(candidate, text);
  }

  private record Pass(long rows, boolean leftSome) {}

  /** The outcome of rewriting one file. */
  public sealed interface RewriteResult {
    /** Every row is in these new files, of which a rehearsal has none. */
    record Written(List<DataFile> files, long records) implements RewriteResult {}

    /** A row could not be kept exactly, and no new file remains. */
    record Refused(List<Problem> problems) implements RewriteResult {}
  }
}
