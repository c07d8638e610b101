package io.calve.erase;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.erase.EraseRows.Result;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.ownership.Family;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.rows.RowPredicate;
import io.calve.storage.Lister;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.iceberg.TableMetadata;

/**
 * The tables of one call: the one that was named, its copies and backups, and theirs. A copy or a
 * backup that cannot be reached, or fails, is reported and stops no other table.
 */
final class TableFamily {
  private final boolean dryRun;
  private final Map<String, TableErasure> reached = new LinkedHashMap<>();
  private final Map<String, Result> unreached = new LinkedHashMap<>();

  TableFamily(boolean dryRun) {
    this.dryRun = dryRun;
  }

  List<Result> erase(TableHandle table, RowPredicate predicate) {
    TableErasure erasure = new TableErasure(this, table, Condition.on(table, predicate), dryRun);
    PinsAndHolds.requireNoHold(table, table.metadata(), TableErasure.VERB + " " + table.name());
    reached.put(String.valueOf(table.metadata().uuid()), erasure);
    erasure.run(Set.of());

    Set<String> deletedByDryRun = new HashSet<>();
    reached.values().forEach(each -> deletedByDryRun.addAll(each.deletedByDryRun()));
    List<Result> results = new ArrayList<>();
    reached.values().stream().distinct().forEach(each -> results.add(each.finish(deletedByDryRun)));
    results.addAll(unreached.values());
    return results;
  }

  /**
   * Erases the rows from a table's copies and backups.
   *
   * @param doomed the files that are to go, which no copy may go on reading
   * @return the pins whose copies may still read one of them, and which must stay as they are
   */
  Set<Pin> eraseDependents(TableErasure source, TableMetadata state, Set<String> doomed) {
    Catalogs catalogs = source.table().catalogs();
    Set<Pin> kept = new HashSet<>();
    for (Pin pin : Pin.all(state)) {
      if (Family.isAnothers(source.table(), pin)) {
        continue;
      }
      PinRecord record = pin.record();
      String wayOut =
          "the copy was not found. Call again where its catalog is configured or, if it is gone and"
              + " so are its files, CALL system.release_snapshot_pin('%s', '%s')";
      Optional<TableErasure> copy =
          visit(
              source,
              record == null ? pin.name() : record.copyUuid(),
              pin.copyLabel(),
              () -> Family.copyOf(catalogs, pin),
              wayOut.formatted(source.table().name(), pin.name()),
              doomed);
      if (copy.filter(each -> each.hasLetGoOf(doomed)).isEmpty()) {
        kept.add(pin);
      }
    }
    for (BackupRecord backup : BackupRecord.all(state)) {
      String wayOut =
          "the backup was not found. Call again where its catalog is configured or, if it is gone,"
              + " delete the folder %s and remove the property %s of %s";
      if (!isOfNoConcern(source.table(), backup)) {
        visit(
            source,
            backup.backupUuid(),
            backup.backup().toString(),
            () -> Family.backupIn(source.table(), backup),
            wayOut.formatted(backup.location(), backup.property(), source.table().name()),
            Set.of());
      }
    }
    return kept;
  }

  private Optional<TableErasure> visit(
      TableErasure source,
      String uuid,
      String label,
      Supplier<Optional<TableHandle>> lookup,
      String ifMissing,
      Set<String> doomed) {
    String reason = ifMissing;
    try {
      if (!reached.containsKey(uuid)) {
        lookup
            .get()
            .ifPresent(
                table ->
                    reached.put(
                        uuid,
                        reached.containsKey(table.uuid())
                            ? reached.get(table.uuid())
                            : erasureOf(table, source)));
      }
      TableErasure erasure = reached.get(uuid);
      if (erasure != null) {
        erasure.run(doomed);
        unreached.remove(uuid);
        return Optional.of(erasure);
      }
    } catch (Exception e) { // SparkException is checked, and thrown undeclared.
      Threads.checkCancelled();
      reason = Failures.describe(e);
    }
    reached.remove(uuid);
    List<String> remaining = List.of(Secrets.redact(label + ": " + reason));
    unreached.put(
        uuid, new Result(label, EraseRows.Status.INCOMPLETE, 0, 0, 0, remaining, List.of()));
    return Optional.empty();
  }

  private TableErasure erasureOf(TableHandle table, TableErasure source) {
    return new TableErasure(this, table, source.condition().carriedTo(table), dryRun);
  }

  /**
   * Whether a backup is another table's, or is gone with its files. A failed request proves
   * neither.
   */
  private static boolean isOfNoConcern(TableHandle source, BackupRecord backup) {
    AtomicBoolean empty = new AtomicBoolean(true);
    try {
      Optional<TableHandle> found = Family.backupIn(source, backup);
      if (found.isPresent() || !source.catalogs().isIceberg(backup.backup().catalog())) {
        return found
            .filter(
                table ->
                    BackupMark.of(table.metadata()).isPresent()
                        && !Family.isBackupOf(table, source))
            .isPresent();
      }
      Lister.of(source.io(), backup.location())
          .walk(
              backup.location(), folder -> empty.get(), Threads.DEFAULT, file -> empty.set(false));
      return empty.get();
    } catch (RuntimeException e) {
      return false;
    }
  }
}
