package io.calve.recover;

import io.calve.catalog.TableFormat;
import io.calve.catalog.TableHandle;
import io.calve.error.ErrorCode;
import io.calve.ownership.Lenders;
import io.calve.recover.DamageSurvey.Damage;
import io.calve.recover.VerifyTable.FileKind;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * One call's look at one table. It reads the manifest lists and manifests, lists the folders that
 * they point into, asks for the files that no listing showed, and with {@code deep} decodes them
 * all. Asked about a later state, it looks only at what is new. Not for several threads.
 */
final class Inspection {
  private static final int MOST_LOOKS = 6;

  private final TableHandle table;
  private final boolean deep;
  private final boolean needsLender;
  private final Threads threads;
  private final MetadataIndex index;
  private final ContentFindings findings;
  private SideFiles side = new SideFiles(0, List.of(), List.of());

  Inspection(TableHandle table, boolean deep) {
    this.needsLender = Lenders.reach(table);
    this.table = table;
    this.deep = deep;
    this.threads = table.threads();
    this.index = new MetadataIndex(table.io(), threads);
    this.findings = new ContentFindings(table, index, deep);
  }

  /**
   * The damage in this state or a later one. A file that a rival deletes by right is not damage, so
   * a finding stands only once the table is seen to need the file still.
   *
   * @param limit how many damaged files to name
   */
  Damage run(TableMetadata from, int limit) {
    TableMetadata state = from;
    for (int look = 0; look < MOST_LOOKS; look++) {
      TableFormat.requireKnown(
          table.name(), state, "check " + table.name(), ErrorCode.UNSUPPORTED_TABLE_FORMAT);
      findings.check(state, index.manifestsOf(state.snapshots()));
      side = SideFiles.check(table, state, deep);
      Damage damage = survey(state, state.snapshots(), limit);
      TableMetadata now = damage.isNone() ? state : table.refresh();
      if (stillNeeds(now, damage)) {
        return damage;
      }
      state = now;
    }
    throw ErrorCode.CALL_FAILED.exception(
        "Cannot verify %s: other calls kept removing its snapshots meanwhile. Call again.",
        table.name());
  }

  /** What is left of the last {@link #run}'s damage in some snapshots, after {@link #accept}. */
  Damage survey(TableMetadata state, List<Snapshot> snapshots, int limit) {
    return new DamageSurvey(state, index, findings, limit).of(snapshots, side, threads);
  }

  /** Whether the table's own credentials do not reach the files that it shares. */
  boolean needsLender() {
    return needsLender;
  }

  boolean isDeep() {
    return deep;
  }

  MetadataIndex index() {
    return index;
  }

  boolean isDamaged(ContentFile<?> entry) {
    return findings.stateOf(entry).isDamage();
  }

  /** Counts an entry as sound from now on, because its file was put back or is to be left alone. */
  void accept(ContentFile<?> entry) {
    findings.accept(entry);
  }

  /** Forgets what was accepted, other than these entries. */
  void acceptOnly(Collection<ContentFile<?>> entries) {
    findings.forgetAccepted();
    entries.forEach(findings::accept);
  }

  /** Counts as sound a manifest that reads to its end, at another length than its list records. */
  void acceptLength(String manifest) {
    findings.acceptLength(manifest);
  }

  /** The files that a deep look found at their size, but could not decode. */
  long undecodedCount() {
    return findings.undecodedCount();
  }

  private static boolean stillNeeds(TableMetadata now, Damage damage) {
    TableMetadata then = damage.state();
    return damage.snapshots().stream().allMatch(id -> now.snapshot(id) != null)
        && (damage.filesOf(FileKind.RECORD).isEmpty() || now.properties().equals(then.properties()))
        && (damage.filesOf(FileKind.STATISTICS).isEmpty()
            || (now.statisticsFiles().equals(then.statisticsFiles())
                && now.partitionStatisticsFiles().equals(then.partitionStatisticsFiles())));
  }

  /**
   * Checks what no query needs: statistics files, and Calve's own records.
   *
   * @param notes for each damaged record, what the procedure that needs it would say
   */
  record SideFiles(long checkedCount, List<DamagedFile> damaged, List<String> notes) {
    private record Statistics(String path, long size, long snapshotId, boolean isPuffin) {}

    static SideFiles check(TableHandle table, TableMetadata state, boolean deep) {
      List<Statistics> statistics = statistics(state);
      List<DamagedFile> damaged =
          new ArrayList<>(
              table.threads().mapPresent(statistics, file -> check(table.io(), state, file, deep)));
      RecordCheck records = new RecordCheck(table, state, deep);
      damaged.addAll(records.damaged());
      return new SideFiles(statistics.size() + records.filesCount(), damaged, records.notes());
    }

    private static List<Statistics> statistics(TableMetadata state) {
      return Stream.concat(
              state.statisticsFiles().stream()
                  .map(
                      file ->
                          new Statistics(
                              file.path(), file.fileSizeInBytes(), file.snapshotId(), true)),
              state.partitionStatisticsFiles().stream()
                  .map(
                      file ->
                          new Statistics(
                              file.path(), file.fileSizeInBytes(), file.snapshotId(), false)))
          .filter(file -> state.snapshot(file.snapshotId()) != null)
          .toList();
    }

    private static Optional<DamagedFile> check(
        FileIO io, TableMetadata state, Statistics file, boolean deep) {
      DamagedFile.FileState found;
      try {
        found = FileProbe.bySize(io, file.path(), file.size());
        if (deep && !found.isDamage()) {
          found =
              new ContentCheck(io, MetricsCheck.ColumnIds.of(state))
                  .checkStatistics(file.path(), file.size(), file.isPuffin());
        }
      } catch (RuntimeException e) {
        throw FileProbe.couldNotLook(file.path(), e);
      }
      Snapshot current = state.currentSnapshot();
      boolean isCurrent = current != null && current.snapshotId() == file.snapshotId();
      return Optional.of(
              DamagedFile.metadata(file.path(), FileKind.STATISTICS, found, null, isCurrent))
          .filter(each -> each.state().isDamage());
    }
  }
}
