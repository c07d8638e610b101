package io.calve.cleanup;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.ownership.Pins;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark;
import io.calve.records.Pin;
import io.calve.records.SourcePin;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.hadoop.HadoopTableOperations;

/** Removes the files and pins that calls on a copy have made needless, and then their intents. */
public final class CopyLeftovers {
  private final Catalogs catalogs;
  private final TableStorage storage;
  private final List<String> notes;

  public CopyLeftovers(Catalogs catalogs, TableStorage storage, List<String> notes) {
    this.catalogs = catalogs;
    this.storage = storage;
    this.notes = notes;
  }

  /** The intents in a table's folder. A FileIO that cannot list must not stop a call. */
  public List<CallIntent> intents(String location) {
    try {
      return CallIntent.list(storage, location, notes);
    } catch (RuntimeException e) {
      notes.add(
          "What an interrupted call may have left was not looked for: " + Failures.describe(e));
      return List.of();
    }
  }

  /**
   * Cleans up after calls whose commits can no longer land, whether they did or not. That holds for
   * every intent that was listed before a commit that succeeded. A failure becomes a note.
   *
   * @param table loaded after that commit
   */
  public void settle(TableHandle table, List<CallIntent> intents) {
    for (CallIntent intent : intents) {
      try {
        if (intent.uuid().equals(table.metadata().uuid())) {
          settleOwn(table.metadata(), intent);
        } else if (intent.table().identifier().equals(table.name().identifier())) {
          settleForeign(table, intent);
        }
      } catch (RuntimeException e) {
        notes.add(
            "Some files or a pin that are no longer needed remain: "
                + Failures.describe(e)
                + ". The same call again removes them.");
      }
    }
  }

  /**
   * Takes back all that a call did whose commit certainly did not land. If that fails too, the
   * intent stays for the next call.
   *
   * @param unnamed what it wrote without its id in the path
   */
  public void abandon(CallIntent intent, List<String> unnamed, Exception failure) {
    try {
      Threads.undisturbed(
          () -> {
            releasePins(intent, List.of(Pin.nameFor(intent.id())));
            storage.delete(unnamed);
            storage.delete(intent.written(storage));
            storage.delete(List.of(intent.path()));
          });
    } catch (RuntimeException e) {
      failure.addSuppressed(e);
    }
  }

  /** The files that remain of the calls on a table that has left its catalog. */
  void settleDropped(CallIntent intent) {
    TableMetadata previous = previous(intent).orElse(null);
    if (previous != null) {
      try (OwnFiles files = OwnFiles.of(catalogs.spark(), storage, previous)) {
        files.delete(previous.metadataFileLocation());
      }
    }
    storage.delete(intent.written(storage));
    releasePins(intent, intent.pins().stream().map(SourcePin::name).toList());
    storage.delete(List.of(intent.path()));
  }

  private void settleOwn(TableMetadata present, CallIntent intent) {
    List<Pin> unprotected = Pin.all(present).stream().filter(Pin::tagLost).toList();
    if (!unprotected.isEmpty()) {
      notes.add(
          "The earlier state's files and pin stay, because they may be read by "
              + Pin.copyLabels(unprotected)
              + ". Drop or refresh that copy, and call again.");
      return;
    }
    Optional<CopyMark> mark = CopyMark.of(present);
    // A call that made the present copy wrote nothing else, so no listing is needed.
    boolean current = mark.filter(found -> found.id().equals(intent.id())).isPresent();
    List<String> written = current ? List.of() : intent.written(storage);
    Optional<TableMetadata> previous = previous(intent);
    if (previous.isPresent() || !written.isEmpty()) {
      TableMetadata earlier = previous.orElse(present);
      try (OwnFiles files = OwnFiles.of(catalogs.spark(), storage, earlier, present)) {
        files.addUnnamed(written);
        files.delete(earlier.metadataFileLocation());
      }
    }
    List<SourcePin> needed = mark.map(CopyMark::pins).orElse(List.of());
    releasePins(
        intent,
        intent.pins().stream()
            .map(SourcePin::name)
            .filter(name -> needed.stream().noneMatch(pin -> pin.name().equals(name)))
            .toList());
    storage.delete(List.of(intent.path()));
  }

  /** For a call that was making another table under this name. */
  private void settleForeign(TableHandle table, CallIntent intent) {
    List<String> metadata =
        storage
            .metadataFiles(intent.metadataFolder(), file -> true)
            .getOrDefault(intent.uuid(), List.of());
    boolean gone = metadata.isEmpty() && previous(intent).isEmpty();
    // A Hadoop catalog cannot rename, so no other table can be living in this folder.
    if (gone || table.operations() instanceof HadoopTableOperations) {
      storage.delete(metadata);
      settleDropped(intent);
      storage.delete(storage.paths(Ledger.folder(intent.location(), intent.uuid())));
    } else {
      notes.add(
          String.format(
              "An interrupted call may have made a copy that now has another name, so its files"
                  + " (%s*) stay, as does any pin of it. If there is no such table, delete them and"
                  + " release %s with force.",
              Location.join(intent.metadataFolder(), "*" + CopyMark.filePrefix(intent.id())),
              Pin.nameFor(intent.id())));
    }
  }

  private Optional<TableMetadata> previous(CallIntent intent) {
    return Optional.ofNullable(intent.previous())
        .flatMap(file -> Absence.ifPresent(() -> TableMetadataParser.read(storage.io(), file)))
        .filter(table -> intent.uuid().equals(table.uuid()));
  }

  private void releasePins(CallIntent intent, List<String> names) {
    for (SourcePin pin : intent.pins()) {
      if (names.contains(pin.name())) {
        Pins.release(catalogs, pin, intent.uuid(), false).ifPresent(notes::add);
      }
    }
  }
}
