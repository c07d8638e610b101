package io.calve.recover;

import io.calve.catalog.Catalogs;
import io.calve.catalog.TableHandle;
import io.calve.catalog.TableName;
import io.calve.cleanup.CopyLeftovers;
import io.calve.ownership.Pins;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.TableFile;
import io.calve.records.CallIntent;
import io.calve.storage.Entry;
import io.calve.storage.Lister;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import io.calve.transfer.NewFilePaths;
import io.calve.transfer.TransferSide;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What earlier backups or restores into a table have left, as their intents tell. The files that
 * they copied lie in a folder that all calls share, so the next call reuses them, and afterwards
 * removes those that it had no use for.
 */
final class InterruptedCalls {
  private static final int FILES_AT_ONCE = 100_000;
  private static final int SUBFOLDERS = 16;

  private final Catalogs catalogs;
  private final TableName name;
  private final TransferSide table;
  private final TableStorage storage;
  private final CopyLeftovers leftovers;
  private final List<CallIntent> intents;

  InterruptedCalls(Catalogs catalogs, TableName name, TransferSide table, List<String> notes) {
    this.catalogs = catalogs;
    this.name = name;
    this.table = table;
    this.storage = TableStorage.of(catalogs.spark(), table.io());
    this.leftovers = new CopyLeftovers(catalogs, storage, notes);
    this.intents =
        leftovers.intents(table.metadata().location()).stream()
            .filter(
                intent ->
                    intent.uuid().equals(table.metadata().uuid())
                        || intent.table().identifier().equals(name.identifier()))
            .toList();
  }

  /** Where the calls on the table with this UUID put the files that they copy. */
  static String sharedFolder(TableMetadata table, String uuid) {
    return Location.join(NewFilePaths.dataFolderOf(table), "calve-files-" + uuid);
  }

  boolean any() {
    return !intents.isEmpty();
  }

  /** Those that were writing to the table with this UUID. */
  List<CallIntent> on(String uuid) {
    return intents.stream().filter(intent -> intent.uuid().equals(uuid)).toList();
  }

  /** The UUID of a table that a call was creating under this name, if it certainly never was. */
  Optional<String> uuidNeverCommitted() {
    return intents.stream().filter(this::neverCommitted).map(CallIntent::uuid).findFirst();
  }

  /**
   * Cleans up, once a commit has made sure that none of these calls can still land.
   *
   * @param committed the intent of the call that made that commit, if it is known to have had the
   *     newest state of its source. Only then is a file that it did not need of no use to a rival.
   */
  void settle(TableHandle now, @Nullable CallIntent committed) {
    String uuid = now.metadata().uuid();
    if (committed != null && !on(uuid).isEmpty()) {
      removeUnused(now, committed);
    }
    for (CallIntent intent : intents) {
      if (!intent.uuid().equals(uuid) && neverCommitted(intent)) {
        forEachChunk(sharedFolder(table.metadata(), intent.uuid()), file -> true, storage::delete);
      }
      // A pin of these calls protects nothing once they have ended, whatever became of the table.
      if (isTransfer(intent) && !intent.uuid().equals(uuid)) {
        intent.pins().forEach(pin -> Pins.release(catalogs, pin, intent.uuid(), false));
      }
    }
    leftovers.settle(now, intents);
  }

  /** Whether the shared folder holds a file that was written since this intent was stored. */
  boolean hasFilesSince(CallIntent intent) {
    return hasFiles(intent.uuid(), storedAt(intent).orElse(0L));
  }

  boolean hasFiles(String uuid, long since) {
    String folder = sharedFolder(table.metadata(), uuid);
    AtomicBoolean found = new AtomicBoolean();
    walk(folder, file -> found.compareAndSet(false, file.modifiedMillis() >= since));
    return found.get();
  }

  /** The times are all the store's own, so no two clocks are compared. */
  private void removeUnused(TableHandle now, CallIntent committed) {
    long from =
        on(committed.uuid()).stream()
            .flatMap(intent -> storedAt(intent).stream())
            .min(Comparator.naturalOrder())
            .orElse(Long.MAX_VALUE);
    long until = storedAt(committed).orElse(0L);
    ReachableFiles needed = Reachability.of(now).from(now.metadata());
    forEachChunk(
        sharedFolder(table.metadata(), committed.uuid()),
        file -> file.modifiedMillis() >= from && file.modifiedMillis() < until,
        paths -> {
          List<TableFile> unused =
              needed.unreached(
                  paths.stream()
                      .map(path -> new TableFile(TableFile.Kind.ORPHAN, path, 0))
                      .toList());
          if (!unused.isEmpty() && isQuiet(now, committed)) {
            storage.delete(unused.stream().map(TableFile::path).toList());
          }
        });
  }

  /** Whether no rival has begun or committed since, which might have taken up one of the files. */
  private boolean isQuiet(TableHandle now, CallIntent committed) {
    List<CallIntent> present = new ArrayList<>(leftovers.intents(table.metadata().location()));
    present.removeAll(intents);
    present.removeIf(intent -> intent.id().equals(committed.id()));
    return present.isEmpty()
        && catalogs
            .find(name)
            .map(again -> again.metadata().metadataFileLocation())
            .equals(Optional.of(now.metadata().metadataFileLocation()));
  }

  private void forEachChunk(String folder, Predicate<Entry> which, Consumer<List<String>> action) {
    List<String> paths = Collections.synchronizedList(new ArrayList<>());
    for (int digit = 0; digit < SUBFOLDERS; digit++) {
      walk(
          Location.join(folder, Integer.toHexString(digit)),
          file -> Optional.of(file).filter(which).map(Entry::path).ifPresent(paths::add));
      if (paths.size() >= FILES_AT_ONCE || digit == SUBFOLDERS - 1) {
        action.accept(List.copyOf(paths));
        paths.clear();
      }
    }
  }

  private void walk(String folder, Consumer<Entry> consumer) {
    Lister.of(storage.listing(), folder).walk(folder, any -> true, storage.threads(), consumer);
  }

  private Optional<Long> storedAt(CallIntent intent) {
    return Lister.of(storage.listing(), intent.path())
        .stat(intent.path())
        .map(Entry::modifiedMillis)
        .filter(millis -> millis > 0);
  }

  // A table that was created may have been renamed since, and would still have a metadata file.
  private boolean neverCommitted(CallIntent intent) {
    return isTransfer(intent)
        && !storage.metadataFiles(intent.metadataFolder(), file -> true).containsKey(intent.uuid());
  }

  // Of the calls that make or change a copy, only a detach both pins and writes data files, and it
  // names the state that it replaces.
  private static boolean isTransfer(CallIntent intent) {
    return intent.previous() == null && intent.dataFolder() != null;
  }
}
