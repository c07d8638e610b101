package io.calve.transaction;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.error.Failures;
import io.calve.ledger.Ledger;
import io.calve.reachability.RunReport;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark;
import io.calve.records.CopyMark.SourcePin;
import io.calve.records.Pin;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.hadoop.HadoopTableOperations;

/**
 * Removes the files and pins that calls on a table have left or made needless, and then their
 * intents.
 */
public final class CallLeftovers {
  private final Catalogs catalogs;
  private final TableStorage storage;
  private final List<String> notes;
  private final List<CallIntent> intents = new ArrayList<>();

  public CallLeftovers(Catalogs catalogs, TableStorage storage, List<String> notes) {
    this.catalogs = catalogs;
    this.storage = storage;
    this.notes = notes;
  }

  /** Finds the intents in a table's folder. A FileIO that cannot list must not stop a call. */
  public CallLeftovers lookIn(String location) {
    try {
      intents.addAll(CallIntent.list(storage, location, notes));
    } catch (RuntimeException e) {
      notes.add(
          "What an interrupted call may have left was not looked for: " + Failures.describe(e));
    }
    return this;
  }

  /** Those that were found. A caller may remove the ones that it must leave alone. */
  public List<CallIntent> intents() {
    return intents;
  }

  /**
   * Cleans up after calls whose commits can no longer land, whether they did or not. That holds for
   * every intent that was listed before a commit that succeeded. A failure becomes a note.
   *
   * @param table loaded after that commit
   * @param own the intent of that commit
   */
  public void settle(TableHandle table, Optional<CallIntent> own) {
    for (CallIntent intent : Stream.concat(intents.stream(), own.stream()).toList()) {
      quietly(
          () -> {
            if (intent.uuid().equals(table.metadata().uuid())) {
              settleOwn(table.metadata(), intent);
            } else if (intent.table().identifier().equals(table.name().identifier())) {
              settleForeign(table, intent);
            }
          });
    }
  }

  /**
   * Takes back all that a call did whose commit certainly did not land. If that fails too, the
   * intent stays for the next call. So it does where a transfer has copied files, which the next
   * call can use.
   */
  void takeBack(CallIntent intent, boolean isTransfer, boolean otherFilesAreGone) {
    quietly(
        () -> {
          releasePins(intent, List.of(Pin.nameFor(intent.id())));
          storage.delete(intent.written(storage));
          if (otherFilesAreGone && !(isTransfer && SharedFolder.hasFilesSince(storage, intent))) {
            storage.delete(List.of(intent.path()));
          }
        });
  }

  /** Releases the pin that a transfer held while it copied. */
  void endTransfer(CallIntent intent, boolean landed) {
    quietly(
        () -> {
          releasePins(intent, List.of(Pin.nameFor(intent.id())));
          storage.delete(landed ? List.of(intent.path()) : List.of());
        });
  }

  /** Runs a clean-up that may not fail the call, also after a cancel. */
  void quietly(Runnable cleanUp) {
    try {
      Threads.undisturbed(cleanUp);
    } catch (RuntimeException e) {
      notes.add(
          "Some files or a pin that are no longer needed remain: "
              + Failures.describe(e)
              + ". The same call again removes them.");
    }
  }

  /** The files that remain of the calls on a table that has left its catalog. */
  public void settleDropped(CallIntent intent) {
    TableMetadata previous = previous(intent).orElse(null);
    if (previous != null) {
      try (RetiredFiles files = RetiredFiles.of(catalogs.spark(), storage, previous)) {
        files.delete(previous.metadataFileLocation());
      }
    }
    RunReport.delete(storage, "interrupted", intent.written(storage));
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
      try (RetiredFiles files = RetiredFiles.of(catalogs.spark(), storage, earlier, present)) {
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
    if (intent.isTransfer()) {
      // A transfer needs its pin only while it runs, whatever became of its table.
      releasePins(intent, List.of(Pin.nameFor(intent.id())));
    }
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
