package io.calve.cleanup;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.error.ErrorCode;
import io.calve.error.Failures;
import io.calve.ownership.Dependents;
import io.calve.ownership.Ownership;
import io.calve.ownership.Pins;
import io.calve.ownership.PinsAndHolds;
import io.calve.records.CopyMark;
import io.calve.records.RecordKind;
import io.calve.records.SourcePin;
import io.calve.storage.Absence;
import io.calve.storage.TableStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.jspecify.annotations.Nullable;

/**
 * Drops a copy: marks it so that nothing pins it any more, records the drop, takes it out of the
 * catalog, and only then deletes its files and releases its pin.
 */
public final class CopyDrop {

  /**
   * What a drop deleted, or would.
   *
   * @param sparedFiles the files that the copy shared
   */
  public record Result(
      long dataFiles,
      long deleteFiles,
      long metadataFiles,
      long sparedFiles,
      long bytes,
      List<String> notes) {

    private static final Result NOTHING = new Result(0, 0, 0, 0, 0, List.of());

    private Result with(List<String> moreNotes) {
      List<String> all = Stream.concat(moreNotes.stream(), notes.stream()).toList();
      return new Result(dataFiles, deleteFiles, metadataFiles, sparedFiles, bytes, all);
    }
  }

  private final Catalogs catalogs;
  private final TableName name;
  private final TableStorage storage;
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
  public static Result run(TableHandle table, boolean dryRun) {
    CopyMark mark = CopyMark.require(table, "drop");
    PinsAndHolds.check(table, "drop");
    Dependents.requireNoneUnpinned(table, "drop");
    TableStorage storage = TableStorage.of(table.spark(), table.io());
    try (OwnFiles files = OwnFiles.of(table.spark(), storage, table.metadata())) {
      Result result = files.measure();
      return dryRun
          ? result
          : result.with(
              new CopyDrop(table.catalogs(), table.name(), storage).drop(table, mark, files));
    }
  }

  /** Finishes a drop of this name that was interrupted after the table had left the catalog. */
  public static Optional<Result> resume(Catalogs catalogs, TableName name) {
    return DropRecord.Slot.of(catalogs, name)
        .flatMap(
            slot ->
                slot.read()
                    .map(
                        record ->
                            new CopyDrop(catalogs, name, slot.storage()).resume(slot, record)));
  }

  private List<String> drop(TableHandle table, CopyMark mark, OwnFiles files) {
    DropRecord.Slot slot = DropRecord.Slot.of(catalogs, name).orElse(null);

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
      table.catalog().dropTable(name.identifier(), false);
    } catch (RuntimeException e) {
      if (exists(mark.uuid())) {
        throw undo(e, table, mark, slot);
      }
    } finally {
      catalogs.invalidate(name);
    }
    finish(record, last, files, slot);
    return notes;
  }

  /** Null if the namespace's folder takes no record, which must not make a copy undroppable. */
  private DropRecord.@Nullable Slot store(DropRecord.Slot slot, DropRecord record) {
    try {
      slot.read()
          .filter(earlier -> !earlier.uuid().equals(record.uuid()))
          .ifPresent(earlier -> resume(slot, earlier));
      slot.write(record);
      return slot;
    } catch (RuntimeException e) {
      quietly(e, slot::clear);
      return null;
    }
  }

  private Result resume(DropRecord.Slot slot, DropRecord record) {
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
      return Result.NOTHING.with(notes);
    }
    notes.add("This finished a drop of " + name + " that had been interrupted.");
    try (OwnFiles files = last == null ? null : OwnFiles.of(catalogs.spark(), storage, last)) {
      Result result = files == null ? Result.NOTHING : files.measure();
      finish(record, last, files, slot);
      return result.with(notes);
    }
  }

  /** Whether this is the state that was being dropped, and no later one was written. */
  private boolean isFinal(TableMetadata last, DropRecord record) {
    return record.uuid().equals(last.uuid())
        && CopyMark.of(last).filter(CopyMark::dropping).isPresent()
        && !new UnnamedFiles(storage, last).includeLaterState();
  }

  private void finish(
      DropRecord record,
      @Nullable TableMetadata last,
      @Nullable OwnFiles files,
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
      CopyLeftovers leftovers = new CopyLeftovers(catalogs, storage, notes);
      UnnamedFiles unnamed = new UnnamedFiles(storage, last);
      attempt(() -> unnamed.delete(leftovers, notes), failures::add);
      if (failures.isEmpty()) {
        attempt(unnamed::deleteJournals, failures::add);
      }
      if (Ownership.of(last).owns(metadataFile) && (failures.isEmpty() || slot == null)) {
        attempt(() -> storage.delete(List.of(metadataFile)), failures::add);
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
                table.commitAssertingRefs(
                    base, builder -> builder.setProperties(Map.of(RecordKind.COPY.key(), json)));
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
