package io.calve.format.rewrite;

import io.calve.format.CandidateFile;
import io.calve.format.FileCheck;
import io.calve.format.FileInspector;
import io.calve.format.FileInspector.SourceFile;
import io.calve.format.Partitioner;
import io.calve.format.Problem;
import io.calve.format.Problem.RefusalException;
import io.calve.format.content.BadContentException;
import io.calve.format.content.Footer;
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
  // An open file buffers a row group, so a file of more partitions is read more than once.
  private static final int MAX_OPEN_PARTITIONS = 64;

  /** Leaves no new file behind if it refuses or throws. */
  public RewriteResult rewrite(
      String path, long length, Map<String, @Nullable String> folderValues) {
    return run(path, length, folderValues, true);
  }

  /** Converts every value as a rewrite would, and writes nothing. */
  public RewriteResult rehearse(
      String path, long length, Map<String, @Nullable String> folderValues) {
    return run(path, length, folderValues, false);
  }

  private RewriteResult run(
      String path, long length, Map<String, @Nullable String> folderValues, boolean write) {
    SourceFile file = new FileInspector(io).inspect(path, length);
    Footer footer = file.footer();
    Problem unusable = check.unusable(file);
    if (unusable != null) {
      return new RewriteResult.Refused(List.of(unusable));
    } else if (footer == null || footer.rowCount() == 0) {
      return new RewriteResult.Written(List.of(), 0);
    }
    CandidateFile candidate = new CandidateFile(check.rules(), file, footer, folderValues);
    List<Problem> refusals = candidate.problems().stream().filter(p -> !p.isRewritable()).toList();
    if (!refusals.isEmpty()) {
      return new RewriteResult.Refused(refusals);
    }
    try (RewrittenFiles output = new RewrittenFiles(check.rules(), io, locations, namePrefix)) {
      Set<Record> done = new HashSet<>();
      boolean more = true;
      while (more) {
        more = copy(candidate, write ? output : null, done);
      }
      return new RewriteResult.Written(output.keep(), footer.rowCount());
    } catch (RefusalException e) {
      return new RewriteResult.Refused(List.of(e.problem()));
    } catch (BadContentException e) {
      return new RewriteResult.Refused(List.of(Problem.of(e)));
    }
  }

  /** Reads the file once, for partitions that are not done yet. Returns whether others remain. */
  private static boolean copy(
      CandidateFile candidate, @Nullable RewrittenFiles output, Set<Record> done) {
    Partitioner partitioner = candidate.rules().partitioner();
    BitSet all = new BitSet();
    all.set(0, candidate.binding().columns().size());
    Set<Record> open = new HashSet<>();
    boolean more = false;
    try (TableRows rows = new TableRows(candidate, all)) {
      for (Record row = rows.next(); row != null; row = rows.next()) {
        Record partition = partitioner.newTuple();
        for (Partitioner.Field field : partitioner.fields()) {
          partition.set(field.position(), field.of(row));
        }
        if (!open.contains(partition) && !done.contains(partition)) {
          partitioner.fields().forEach(f -> candidate.checkFolder(f, partition.get(f.position())));
          if (open.size() < MAX_OPEN_PARTITIONS) {
            open.add(partition);
          } else {
            more = true;
          }
        }
        if (output != null && open.contains(partition)) {
          output.write(partition, row);
        }
      }
    }
    done.addAll(open);
    if (output != null) {
      output.finishOpenFiles();
    }
    return more && output != null;
  }

  /** The outcome of rewriting one file. */
  public sealed interface RewriteResult {
    /** Every row is in these new files, of which a rehearsal has none. */
    record Written(List<DataFile> files, long records) implements RewriteResult {}

    /** A row could not be kept exactly, and no new file remains. */
    record Refused(List<Problem> problems) implements RewriteResult {}
  }
}
