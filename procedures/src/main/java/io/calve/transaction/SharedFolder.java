package io.calve.transaction;

import io.calve.catalog.TableHandle;
import io.calve.reachability.Reachability;
import io.calve.reachability.ReachableFiles;
import io.calve.reachability.RunReport;
import io.calve.reachability.TableFile;
import io.calve.records.CallIntent;
import io.calve.records.CopyMark;
import io.calve.storage.Lister;
import io.calve.storage.Lister.Entry;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The folder into which all backups or restores of one table copy their files. What an interrupted
 * call has copied stays there for the next, which afterwards removes the files that it had no use
 * for.
 */
public final class SharedFolder {
  private static final String PREFIX = "calve-files-";
  private static final int FILES_AT_ONCE = 100_000;
  private static final int SUBFOLDERS = 16;

  private final TableTransaction transaction;
  private final TableStorage storage;
  private final CallLeftovers earlier;

  /**
   * Looks for earlier calls. A new table takes the UUID of one that such a call was creating, and
   * so its files.
   */
  public SharedFolder(TableTransaction transaction, List<String> notes) {
    this.transaction = transaction;
    this.storage = transaction.paths().storage();
    this.earlier = transaction.findEarlierCalls(notes);
    earlier
        .intents()
        .removeIf(
            intent ->
                !intent.uuid().equals(uuid())
                    && !intent.table().identifier().equals(transaction.name().identifier()));
    if (transaction.existing().isEmpty()) {
      earlier.intents().stream()
          .filter(intent -> neverCommitted(storage, intent))
          .findFirst()
          .ifPresent(intent -> transaction.resumeCreation(intent.uuid()));
    }
  }

  public String path() {
    return pathFor(uuid());
  }

  /** The earlier calls that were writing to this very table. */
  public List<CallIntent> interruptedCalls() {
    return earlier.intents().stream().filter(intent -> intent.uuid().equals(uuid())).toList();
  }

  /**
   * Whether an earlier call might still commit. Only a commit that moves main makes sure that it
   * cannot.
   */
  public boolean awaitsCommit() {
    Snapshot head = transaction.base().currentSnapshot();
    String list = head == null ? "" : String.valueOf(head.manifestListLocation());
    return interruptedCalls().stream()
        .anyMatch(intent -> !list.contains(CopyMark.filePrefix(intent.id())));
  }

  /** Whether the table's folders have copied files or metadata of the table with this UUID. */
  public boolean hasFilesOf(String uuid) {
    return hasFiles(storage, pathFor(uuid), 0)
        || storage
            .metadataFiles(transaction.paths().metadataFolder(), any -> true)
            .containsKey(uuid);
  }

  /**
   * Cleans up, once none of the earlier calls can land any more. A failure becomes a note.
   *
   * @param newest the intent of this call, if it is known to have had the newest state of its
   *     source. Only then is a file that it did not need of no use to a rival.
   */
  public void settle(@Nullable CallIntent newest) {
    if (!earlier.intents().isEmpty()) {
      quietly(() -> transaction.reload().ifPresent(now -> settle(now, newest)));
    }
  }

  /** Runs another clean-up whose failure becomes a note. */
  public void quietly(Runnable cleanUp) {
    earlier.quietly(cleanUp);
  }

  /** Whether the folder holds a file that was written since this intent was stored. */
  static boolean hasFilesSince(TableStorage storage, CallIntent intent) {
    String data = StringUtils.substringBeforeLast(intent.dataFolder(), "/");
    return hasFiles(
        storage, Location.join(data, PREFIX + intent.uuid()), storedAt(storage, intent).orElse(0L));
  }

  private void settle(TableHandle now, @Nullable CallIntent newest) {
    if (newest != null && !interruptedCalls().isEmpty()) {
      removeUnused(now, newest);
    }
    for (CallIntent intent : earlier.intents()) {
      if (!intent.uuid().equals(uuid()) && neverCommitted(storage, intent)) {
        forEachChunk(
            pathFor(intent.uuid()),
            file -> true,
            paths -> RunReport.delete(storage, "interrupted", paths));
      }
    }
    transaction.settle(now);
  }

  /** The times are all the store's own, so no two clocks are compared. */
  private void removeUnused(TableHandle now, CallIntent committed) {
    long from =
        interruptedCalls().stream()
            .flatMap(intent -> storedAt(storage, intent).stream())
            .min(Comparator.naturalOrder())
            .orElse(Long.MAX_VALUE);
    long until = storedAt(storage, committed).orElse(0L);
    ReachableFiles needed = Reachability.of(now).from(now.metadata());
    forEachChunk(
        path(),
        file -> file.modifiedMillis() >= from && file.modifiedMillis() < until,
        paths -> {
          List<TableFile> unused =
              needed.unreached(
                  paths.stream()
                      .map(path -> new TableFile(TableFile.Kind.ORPHAN, path, 0))
                      .toList());
          if (!unused.isEmpty() && isQuiet(now, committed)) {
            RunReport.delete(storage, "interrupted", unused.stream().map(TableFile::path).toList());
          }
        });
  }

  /** Whether no rival has begun or committed since, which might have taken up one of the files. */
  private boolean isQuiet(TableHandle now, CallIntent committed) {
    String seen = now.metadata().metadataFileLocation();
    return CallIntent.list(storage, committed.location(), new ArrayList<>()).stream()
            .allMatch(
                intent -> earlier.intents().contains(intent) || intent.id().equals(committed.id()))
        && transaction
            .reload()
            .filter(again -> again.metadata().metadataFileLocation().equals(seen))
            .isPresent();
  }

  private void forEachChunk(String folder, Predicate<Entry> which, Consumer<List<String>> action) {
    List<String> paths = Collections.synchronizedList(new ArrayList<>());
    for (int digit = 0; digit < SUBFOLDERS; digit++) {
      storage.walk(
          Location.join(folder, Integer.toHexString(digit)),
          file -> Optional.of(file).filter(which).map(Entry::path).ifPresent(paths::add));
      if (paths.size() >= FILES_AT_ONCE || digit == SUBFOLDERS - 1) {
        action.accept(List.copyOf(paths));
        paths.clear();
      }
    }
  }

  private static boolean hasFiles(TableStorage storage, String folder, long since) {
    AtomicBoolean found = new AtomicBoolean();
    storage.walk(folder, file -> found.compareAndSet(false, file.modifiedMillis() >= since));
    return found.get();
  }

  private static Optional<Long> storedAt(TableStorage storage, CallIntent intent) {
    return Lister.of(storage.listing(), intent.path())
        .stat(intent.path())
        .map(Entry::modifiedMillis)
        .filter(millis -> millis > 0);
  }

  /** A table that was created may have been renamed since, and would still have a metadata file. */
  public static boolean neverCommitted(TableStorage storage, CallIntent intent) {
    return intent.isTransfer()
        && !storage.metadataFiles(intent.metadataFolder(), file -> true).containsKey(intent.uuid());
  }

  private String pathFor(String uuid) {
    return Location.join(
        StringUtils.substringBeforeLast(transaction.paths().dataFolder(), "/"), PREFIX + uuid);
  }

  private String uuid() {
    return Objects.requireNonNullElse(transaction.base().uuid(), "");
  }
}
