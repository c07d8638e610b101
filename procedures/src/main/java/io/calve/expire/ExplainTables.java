package io.calve.expire;

import io.calve.call.TableAction;
import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.cleanup.DeletionRights;
import io.calve.error.CalveException;
import io.calve.expire.TableUnderPolicy.ExpiryArguments;
import io.calve.ownership.Family;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.retention.Hold;
import io.calve.storage.Snapshots;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** {@code explain_tables}: the state of many tables, for their owner. It changes nothing. */
public final class ExplainTables extends TableAction.OnLists<ExplainTables> {
  /** What a row stands for. */
  public enum Kind {
    TABLE,
    COPY,
    BACKUP,
    /** A folder whose table is in no namespace of the catalog. */
    DROPPED
  }

  /**
   * One table.
   *
   * @param policy null if it is faulty, which a note says, or if the table is dropped
   * @param totalBytes of its own files, with metadata
   * @param storage why those bytes are kept; null if the table is dropped
   */
  public record Result(
      String table,
      Kind kind,
      @Nullable Map<String, String> policy,
      @Nullable String hold,
      @Nullable Instant oldestSnapshotAt,
      long overdueSnapshotsCount,
      long totalBytes,
      long reclaimableBytes,
      long smallFilesCount,
      long copiesCount,
      @Nullable Instant lastBackupAt,
      String metadataFile,
      ExplainStorage.@Nullable Result storage,
      List<String> notes) {}

  /** Use {@code CalveActions.explainTables}. */
  public ExplainTables(Catalogs catalogs, String table) {
    super(catalogs, "table", table);
  }

  /** A result for each Iceberg table, and then for each dropped one of the chosen namespaces. */
  public List<Result> execute() {
    return run(
        ExpireProcedures.EXPLAIN_TABLES,
        "explain",
        runner -> {
          ExpiryArguments request =
              new ExpiryArguments(Map.of(), true, false, false, Instant.now());
          DroppedTables dropped = new DroppedTables(catalogs, runner.choice());
          List<Result> results;
          try {
            results = runner.onTables(table -> List.of(explain(dropped.notOf(table), request)));
          } catch (CalveException e) {
            throw e.procedure().isEmpty()
                ? e
                : e.withResults(
                    e.procedure(),
                    ListUtils.union(e.results(Result.class), dropped.find(runner::note)));
          }
          return ListUtils.union(results, dropped.find(runner::note));
        });
  }

  static @Nullable Instant oldestSnapshotOf(TableMetadata table) {
    return table.snapshots().stream()
        .map(Snapshots::timeOf)
        .min(Comparator.naturalOrder())
        .map(Instant::ofEpochMilli)
        .orElse(null);
  }

  private static Result explain(TableHandle table, ExpiryArguments request) {
    StorageBreakdown.Measured measured = StorageBreakdown.of(table, request);
    ExplainStorage.Result bytes = measured.bytes();
    TableMetadata metadata = table.metadata();
    DeletionRights rights = DeletionRights.of(table, metadata);
    Map<String, String> policy = null;
    try {
      policy = new TableUnderPolicy(rights, request).policy().applied();
    } catch (CalveException namedInTheNotesOnItsStorage) {
      // The rest of the row stands.
    }
    return new Result(
        table.name().toString(),
        CopyMark.of(metadata).isPresent()
            ? Kind.COPY
            : BackupMark.of(metadata).isPresent() ? Kind.BACKUP : Kind.TABLE,
        policy,
        rights.hold().map(Hold::reason).orElse(null),
        oldestSnapshotOf(metadata),
        measured.overdue(),
        bytes.currentBytes()
            + bytes.taggedBytes()
            + bytes.pinnedBytes()
            + bytes.historyBytes()
            + bytes.reclaimableBytes()
            + bytes.metadataBytes(),
        bytes.reclaimableBytes(),
        new SmallFileCompaction(rights, note -> {}).dueFiles(),
        Pin.all(metadata).size(),
        lastBackupOf(table),
        metadata.metadataFileLocation(),
        bytes,
        bytes.notes());
  }

  private static @Nullable Instant lastBackupOf(TableHandle table) {
    return BackupRecord.all(table.metadata()).stream()
        .flatMap(record -> Family.backupIn(table, record).stream())
        .filter(backup -> Family.isBackupOf(backup, table))
        .flatMap(backup -> Stream.ofNullable(backup.metadata().currentSnapshot()))
        .map(head -> Instant.ofEpochMilli(Snapshots.timeOf(head)))
        .max(Comparator.naturalOrder())
        .orElse(null);
  }
}
