package io.calve.it.safety;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.OverwriteFiles;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RowDelta;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.util.ContentFileUtil;

/**
 * Writers that planned on main before a step and commit after it, with the validation that Spark
 * asks for. Each must be refused, or leave the rows that it would have left had it begun later.
 */
final class WritesInFlight {
  private WritesInFlight() {}

  /**
   * One conflict refuses a whole compaction, so each file whose live rows have changed gets one of
   * its own, and the other files share one. Iceberg always refuses one for a file that has gone.
   */
  static void checkCompactions(TableChange change) {
    Map<String, Reader.Slice> after = slicesAfter(change);
    List<Reader.Slice> unchanged = new ArrayList<>();
    for (Reader.Slice slice : slicesBefore(change)) {
      Reader.Slice now = after.get(slice.location());
      if (now != null && now.idsByPosition().equals(slice.idsByPosition())) {
        unchanged.add(slice);
      } else if (now != null) {
        commitLate(change, writer -> compaction(writer, List.of(slice)), List.of());
      }
    }
    if (!unchanged.isEmpty()) {
      commitLate(change, writer -> compaction(writer, unchanged), List.of());
    }
  }

  /** It deletes the row that is most at risk: one that stays, in a file that changes or goes. */
  static void checkDelete(TableChange change) {
    Map<String, Reader.Slice> after = slicesAfter(change);
    Set<Long> stay = new HashSet<>();
    after.values().forEach(slice -> stay.addAll(slice.idsByPosition().values()));
    Map<Long, Reader.Slice> holders = new TreeMap<>();
    slicesBefore(change)
        .forEach(slice -> slice.idsByPosition().values().forEach(id -> holders.put(id, slice)));
    Predicate<Long> isUntouched =
        id -> {
          Reader.Slice now = after.get(holders.get(id).location());
          return now != null && now.idsByPosition().equals(holders.get(id).idsByPosition());
        };
    holders.keySet().stream()
        .min(Comparator.comparing((Long id) -> !stay.contains(id)).thenComparing(isUntouched::test))
        .ifPresent(
            id -> commitLate(change, writer -> delete(writer, holders.get(id), id), List.of(id)));
  }

  /**
   * There are none if main has only gone forward over commits that were each checked when they were
   * made. Across several commits Iceberg 1.12 itself can drop an equality delete that a
   * compaction's new file still needs.
   */
  private static List<Reader.Slice> slicesBefore(TableChange change) {
    Snapshot start = change.oldHead();
    boolean isChecked =
        change.history().contains(start) && !change.isNew(change.after().currentSnapshot());
    return start == null || isChecked
        ? List.of()
        : change.world().reader().read(change.before(), start).slices();
  }

  private static Map<String, Reader.Slice> slicesAfter(TableChange change) {
    Map<String, Reader.Slice> slices = new HashMap<>();
    rowsAfter(change).slices().forEach(slice -> slices.put(slice.location(), slice));
    return slices;
  }

  private static Reader.Reading rowsAfter(TableChange change) {
    return change.read(TableChange.idOf(change.after().currentSnapshot()));
  }

  private static void commitLate(
      TableChange change, Function<Writer, SnapshotUpdate<?>> plan, List<Long> deleted) {
    ScratchTable scratch = new ScratchTable(change.before());
    SnapshotUpdate<?> update;
    try {
      update = plan.apply(new Writer(change.world(), scratch.table()));
    } catch (NotFoundException | UncheckedIOException refusal) {
      // It has to read an earlier deletion vector, which the step has deleted or found damaged.
      return;
    }
    scratch.commit(change.before(), change.after());
    try {
      Writer.commit(update);
    } catch (ValidationException | IllegalArgumentException refusal) {
      return;
    }
    List<Long> expected = new ArrayList<>(rowsAfter(change).ids());
    expected.removeAll(deleted);
    assertThat(change.world().reader().read(scratch).ids())
        .as("the rows once it has committed")
        .isEqualTo(expected);
  }

  /** As RewriteDataFilesCommitManager commits it. */
  private static RewriteFiles compaction(Writer writer, List<Reader.Slice> slices) {
    RewriteFiles rewrite =
        writer
            .compaction(slices)
            .dataSequenceNumber(writer.table().currentSnapshot().sequenceNumber());
    slices.forEach(slice -> vectors(slice).forEach(rewrite::deleteFile));
    return rewrite;
  }

  /** Merge-on-read, or on format 1 copy-on-write, at Spark's default isolation: serializable. */
  private static SnapshotUpdate<?> delete(Writer writer, Reader.Slice slice, long id) {
    Expression filter =
        Expressions.and(
            Expressions.equal("id", id), Expressions.equal("p", Writer.partitionOf(id)));
    if (writer.formatVersion() == 1) {
      OverwriteFiles overwrite = writer.table().newOverwrite().deleteFile(slice.task().file());
      writer
          .write(slice.idsByPosition().values().stream().filter(other -> other != id).toList())
          .forEach(overwrite::addFile);
      return overwrite
          .validateFromSnapshot(writer.snapshotId())
          .conflictDetectionFilter(filter)
          .validateNoConflictingData()
          .validateNoConflictingDeletes();
    }
    RowDelta delta = writer.table().newRowDelta().addDeletes(writer.positionDelete(slice, id));
    vectors(slice).forEach(delta::removeDeletes);
    return delta
        .conflictDetectionFilter(filter)
        .validateDataFilesExist(List.of(slice.location()))
        .validateFromSnapshot(writer.snapshotId())
        .validateNoConflictingDataFiles();
  }

  private static List<DeleteFile> vectors(Reader.Slice slice) {
    return slice.task().deletes().stream().filter(ContentFileUtil::isDV).toList();
  }
}
