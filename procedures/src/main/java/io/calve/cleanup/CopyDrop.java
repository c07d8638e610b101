package io.calve.cleanup;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.ownership.Ownership;
import io.calve.ownership.PinsAndHolds;
import io.calve.reachability.RunReport;
import io.calve.records.BorrowedFolders;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.RecordKind;
import io.calve.storage.Absence;
import io.calve.storage.TableStorage;
import io.calve.transaction.CallLeftovers;
import io.calve.transaction.Pins;
import io.calve.transaction.RetiredFiles;
import io.calve.transaction.TableTransaction;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.BadRequestException;
import org.jspecify.annotations.Nullable;

/**
 * Drops a copy: marks it so that nothing pins it any more, records the drop, takes it out of the
 * catalog, and only then deletes its files and releases its pin.
 */
public final class CopyDrop {
  private final Catalogs catalogs;
  private final TableName name;
  private final TableStorage storage;
  private final DeletionCounts counts = new DeletionCounts();
  private final List<String> notes = new ArrayList<>();

  private CopyDrop(Catalogs catalogs, TableName name, TableStorage storage) {
    this.catalogs = catalogs;
    this.name = name;
    this.storage = storage;
  }

  /**
   * Drops a copy. It refuses one that is pinned or held, and one that was refreshed since the
   * handle was loaded. Once the table is gone nothing fails: what could not be removed is in the
   * notes.
   */
  public static DeletionCounts run(TableHandle table, boolean dryRun) {
    CopyMark mark = CopyMark.require(table, "drop");
    PinsAndHolds.check(table, "drop");
    Dependents.requireNoneUnpinned(table, "drop");
    TableStorage storage = table.storage();
    try (RetiredFiles files = RetiredFiles.of(table.spark(), storage, table.metadata())) {
      CopyDrop drop = new CopyDrop(table.catalogs(), table.name(), storage);
      drop.count(files);
      if (!dryRun) {
        drop.drop(table, mark, files);
      } else if (RunReport.isHeard()) {
        files.forEachChunk(chunk -> RunReport.deleted(null, "drop", chunk, List.of()));
      }
      return drop.withNotes();
    }
  }

  /** Finishes a drop of this name that was interrupted after the table had left the catalog. */
  public static Optional<DeletionCounts> resume(Catalogs catalogs, TableName name) {
    for (DropRecord.Slot slot : DropRecord.Slot.of(catalogs, name)) {
      Optional<DropRecord> record = slot.readIfAllowed();
      if (record.isPresent()) {
        return Optional.of(new CopyDrop(catalogs, name, slot.storage()).resume(slot, record.get()));
      }
    }
    return Optional.empty();
  }

  private void count(RetiredFiles files) {
    files.forEachChunk(chunk -> counts.deleted(chunk, List.of()));
    counts.spared(files.sharedCount());
    notes.addAll(files.notes());
  }

  private DeletionCounts withNotes() {
    notes.forEach(counts::note);
    return counts;
  }

  private void drop(TableHandle table, CopyMark mark, RetiredFiles files) {
    DropRecord.Slot slot = DropRecord.Slot.of(table).orElse(null);

    TableMetadata last;
    DropRecord record;
    try {
      setDropping(table, mark, true);
      last = table.refresh();
      PinsAndHolds.check(table, "drop");
      files.catchUp(last);
      record = new DropRecord(mark.uuid(), last.metadataFileLocation(), mark.pins());
      slot = slot == null ? null : store(slot, record);
    } catch (RuntimeException e) {
      throw undo(e, table, mark, null);
    }
    try {
      leaveCatalog(table, mark);
    } catch (RuntimeException e) {
      if (exists(mark.uuid())) {
        throw undo(e, table, mark, slot);
      }
    } finally {
      catalogs.invalidate(name);
    }
    finish(record, last, files, slot);
  }

  private void leaveCatalog(TableHandle table, CopyMark mark) {
    try {
      table.catalog().dropTable(name.identifier(), false);
    } catch (BadRequestException e) {
      // Some catalogs only purge, which is safe for a copy that has no file of another table.
      if (!mark.ownFiles() || !BorrowedFolders.of(table.metadata()).folders().isEmpty()) {
        throw e;
      }
      table.catalog().dropTable(name.identifier(), true);
    }
  }

  /** Null if the folder takes no record, which must not make a copy undroppable. */
  private DropRecord.@Nullable Slot store(DropRecord.Slot slot, DropRecord record) {
    try {
      slot.read()
          .filter(earlier -> !earlier.uuid().equals(record.uuid()))
          .ifPresent(
              earlier ->
                  notes.addAll(
                      new CopyDrop(catalogs, name, storage).resume(slot, earlier).notes()));
      slot.write(record);
      return slot;
    } catch (RuntimeException e) {
      quietly(e, slot::clear);
      return null;
    }
  }

  private DeletionCounts resume(DropRecord.Slot slot, DropRecord record) {
    TableMetadata last =
        Absence.ifPresent(() -> TableMetadataParser.read(storage.io(), record.metadataFile()))
            .orElse(null);
    if (last != null && !isFinal(last, record)) {
      slot.clear();
      notes.add(
          "An interrupted drop of "
              + name
              + " is not finished, because that copy has changed since and may have been renamed."
              + " Its files and its pin stay.");
      return withNotes();
    }
    notes.add("This finished a drop of " + name + " that had been interrupted.");
    try (RetiredFiles files =
        last == null ? null : RetiredFiles.of(catalogs.spark(), storage, last)) {
      Optional.ofNullable(files).ifPresent(this::count);
      finish(record, last, files, slot);
      return withNotes();
    }
  }

  /** Whether this is the state that was being dropped, and no later one was written. */
  private boolean isFinal(TableMetadata last, DropRecord record) {
    return record.uuid().equals(last.uuid())
        && CopyMark.of(last).filter(CopyMark::dropping).isPresent()
        && !new UnlistedFilesOfCopy(storage, last).includeLaterState();
  }

  private void finish(
      DropRecord record,
      @Nullable TableMetadata last,
      @Nullable RetiredFiles files,
      DropRecord.@Nullable Slot slot) {
    List<RuntimeException> failures = new ArrayList<>();
    for (SourcePin pin : record.pins()) {
      attempt(
          () -> Pins.release(catalogs, pin, record.uuid(), true).ifPresent(notes::add),
          failures::add);
    }
    if (last != null && files != null) {
      String metadataFile = record.metadataFile();
      attempt(() -> files.deleteAllBut(metadataFile), failures::add);
      CallLeftovers leftovers = new CallLeftovers(catalogs, storage, notes);
      UnlistedFilesOfCopy unnamed = new UnlistedFilesOfCopy(storage, last);
      attempt(() -> unnamed.delete(leftovers, notes), failures::add);
      if (failures.isEmpty()) {
        attempt(unnamed::deleteJournals, failures::add);
      }
      if (Ownership.of(last).owns(metadataFile) && (failures.isEmpty() || slot == null)) {
        attempt(() -> files.delete(metadataFile::equals), failures::add);
      }
    }
    if (failures.isEmpty() && slot != null) {
      attempt(slot::clear, failures::add);
    }
    for (RuntimeException failure : failures) {
      notes.add(
          "The copy is dropped, but its pin or some of its files remain: "
              + Failures.describe(failure)
              + (slot == null ? "." : ". Call drop_snapshot_table('" + name + "') to finish."));
    }
  }

  private void setDropping(TableHandle table, CopyMark mark, boolean dropping) {
    table
        .attempts()
        .commit(
            "drop " + name,
            attempt -> {
              TableMetadata base = table.refresh();
              CopyMark present = CopyMark.require(table, "drop");
              if (!present.id().equals(mark.id())) {
                throw ErrorCode.COMMIT_CONFLICT.exception(
                    "Cannot drop %s: it was refreshed during the call. Call again.", name);
              }
              if (present.dropping() != dropping) {
                String json = mark.withDropping(dropping).toJson();
                try (TableTransaction transaction =
                    TableTransaction.on(table, base, "drop " + name)) {
                  transaction.commit(
                      TableMetadata.buildFrom(base)
                          .setProperties(Map.of(RecordKind.COPY.key(), json))
                          .build());
                }
              }
              return base;
            });
  }

  private RuntimeException undo(
      RuntimeException failure, TableHandle table, CopyMark mark, DropRecord.@Nullable Slot slot) {
    if (slot != null) {
      quietly(failure, slot::clear);
    }
    quietly(failure, () -> setDropping(table, mark, false));
    return failure;
  }

  private boolean exists(String uuid) {
    return catalogs.find(name).filter(table -> uuid.equals(table.metadata().uuid())).isPresent();
  }

  private static void quietly(RuntimeException failure, Runnable step) {
    attempt(step, failure::addSuppressed);
  }

  private static void attempt(Runnable step, Consumer<RuntimeException> onFailure) {
    try {
      step.run();
    } catch (RuntimeException e) {
      onFailure.accept(e);
    }
  }
}
