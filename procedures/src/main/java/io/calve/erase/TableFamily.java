package io.calve.erase;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.erase.EraseRows.Result;
import io.calve.error.Failures;
import io.calve.error.Secrets;
import io.calve.ownership.Family;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.BackupMark;
import io.calve.records.BackupRecord;
import io.calve.records.Offshoot;
import io.calve.records.Pin;
import io.calve.records.Pin.PinRecord;
import io.calve.rows.RowPredicate;
import io.calve.storage.Access;
import io.calve.storage.Lister;
import io.calve.storage.PathHashSet;
import io.calve.transaction.StagedTable;
import io.calve.transaction.Staging;
import io.calve.work.Threads;
import java.lang.ref.Reference;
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
import org.apache.iceberg.io.FileIO;

/**
 * The tables of one call: the one that was named, its copies and backups, and theirs. A copy or a
 * backup that cannot be reached, or fails, is reported and stops no other table. The tables that
 * have gone their own way are only searched.
 */
final class TableFamily {
  private final boolean dryRun;
  private final Map<String, TableErasure> reached = new LinkedHashMap<>();
  private final Map<String, Result> unreached = new LinkedHashMap<>();

  private final PathHashSet originalsSeen;
  private final Set<String> searched;

  TableFamily(boolean dryRun) {
    this(dryRun, new PathHashSet(), new HashSet<>());
  }

  private TableFamily(boolean dryRun, PathHashSet originalsSeen, Set<String> searched) {
    this.dryRun = dryRun;
    this.originalsSeen = originalsSeen;
    this.searched = searched;
  }

  List<Result> erase(TableHandle table, RowPredicate predicate) {
    Condition condition = Condition.on(table, predicate);
    PinsAndHolds.requireNoHold(table, table.metadata(), TableErasure.VERB + " " + table.name());
    return erase(table, condition);
  }

  /**
   * The same as one of many, where a hold is reported and not refused.
   *
   * @param others the UUIDs of the tables that get their own turn, and so need no search
   */
  static List<Result> eraseAmong(
      Set<String> others, TableHandle table, RowPredicate predicate, boolean dryRun) {
    return new TableFamily(dryRun, new PathHashSet(), new HashSet<>(others))
        .erase(table, Condition.on(table, predicate));
  }

  PathHashSet originalsSeen() {
    return originalsSeen;
  }

  /** Searches a table's restored tables and detached copies, and names those that are not clean. */
  List<String> offshootsWithRows(TableErasure source) {
    List<String> remaining = new ArrayList<>();
    searched.addAll(reached.keySet());
    searched.addAll(unreached.keySet());
    for (Offshoot record : Offshoot.all(source.table().metadata())) {
      try {
        if (!searched.contains(record.uuid())) {
          search(source, record).ifPresent(remaining::add);
        }
      } catch (Exception e) { // SparkException is checked, and thrown undeclared.
        Failures.rethrowIfCancelled(e);
        remaining.add(
            "%s got rows of this table, and could not be searched: %s"
                .formatted(record.table(), Failures.describe(e)));
      }
      searched.add(record.uuid());
    }
    return remaining;
  }

  private Optional<String> search(TableErasure source, Offshoot record) {
    TableHandle other = Family.offshootIn(source.table().catalogs(), record).orElse(null);
    if (other == null) {
      return isGone(source.table(), record.table(), record.location())
          ? Optional.empty()
          : Optional.of(
              ("%s got rows of this table, and was not found. Call again where its catalog is configured or, if it is gone,"
                      + " delete the folder %s and remove the property %s of %s")
                  .formatted(
                      record.table(), record.location(), record.property(), source.table().name()));
    }
    if (!source.condition().maskedIn(other.metadata()).isEmpty()) {
      return unsearchable(source, other).remaining().stream().findFirst();
    }
    boolean isClean =
        !searched.add(other.uuid())
            || new TableFamily(true, originalsSeen, searched)
                .erase(other, source.condition().carriedTo(other)).stream()
                    .allMatch(result -> result.status() == EraseRows.Status.UNCHANGED);
    return isClean
        ? Optional.empty()
        : Optional.of(
            other.name()
                + " was restored, detached, copied or backed up from this table's rows, and has some that match. Call erase_rows on it, with its own names for the columns.");
  }

  private List<Result> erase(TableHandle table, Condition condition) {
    TableErasure erasure = new TableErasure(this, table, condition, dryRun);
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
      Optional<TableHandle> masked = maskedCopy(source, pin);
      if (masked.isPresent()) {
        unreached.put(masked.get().uuid(), unsearchable(source, masked.get()));
        continue; // It reads no file of the source.
      }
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

  /** The pin's copy, if the condition reads a column that is masked in it. */
  private static Optional<TableHandle> maskedCopy(TableErasure source, Pin pin) {
    try {
      return Family.copyOf(source.table().catalogs(), pin)
          .filter(copy -> !source.condition().maskedIn(copy.metadata()).isEmpty());
    } catch (RuntimeException reportedByItsVisit) {
      Failures.rethrowIfCancelled(reportedByItsVisit);
      return Optional.empty();
    }
  }

  /** On masked values the condition would miss the rows, or take others. */
  private static Result unsearchable(TableErasure source, TableHandle copy) {
    String name = copy.name().toString();
    String why =
        name + " has a mask on " + String.join(", ", source.condition().maskedIn(copy.metadata()));
    return source.wasCleanWhenCopiedTo(copy.metadata())
        ? new Result(
            name,
            EraseRows.Status.SKIPPED,
            0,
            0,
            0,
            List.of(),
            List.of(why + ", and got no matching row from its source."))
        : new Result(
            name,
            EraseRows.Status.INCOMPLETE,
            0,
            0,
            0,
            List.of(
                why
                    + ", so the rows cannot be found in it, and their other columns may remain. Refresh it with snapshot_table, or drop it."),
            List.of());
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
      Failures.rethrowIfCancelled(e);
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
    try {
      return Family.backupIn(source, backup)
          .map(
              table ->
                  BackupMark.of(table.metadata()).isPresent() && !Family.isBackupOf(table, source))
          .orElseGet(() -> isGone(source, backup.backup(), backup.location()));
    } catch (RuntimeException e) {
      return false;
    }
  }

  /** For a table that was not found: whether its catalog is there, and its folder empty. */
  private static boolean isGone(TableHandle source, TableName name, String location) {
    if (!source.catalogs().isIceberg(name.catalog())) {
      return false;
    } else if (Access.failureToFind(source.io(), location).isEmpty()) {
      return isEmpty(source.io(), location);
    }
    // A catalog gives keys for a folder only to a table that is to lie there.
    try {
      StagedTable there = Staging.changingNothing(source.catalogs()).probe(name, location);
      boolean empty = isEmpty(there.io(), location);
      Reference.reachabilityFence(there);
      return empty;
    } catch (RuntimeException e) {
      Failures.rethrowIfCancelled(e);
      return false;
    }
  }

  private static boolean isEmpty(FileIO io, String location) {
    AtomicBoolean empty = new AtomicBoolean(true);
    Lister.of(io, location)
        .walk(location, folder -> empty.get(), Threads.DEFAULT, file -> empty.set(false));
    return empty.get();
  }
}
