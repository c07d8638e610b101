package io.calve.cleanup;

import io.calve.ledger.Ledger;
import io.calve.ownership.Ownership;
import io.calve.reachability.RunReport;
import io.calve.records.CallIntent;
import io.calve.records.Journal;
import io.calve.storage.Location;
import io.calve.storage.MetadataFiles;
import io.calve.storage.TableStorage;
import io.calve.transaction.CallLeftovers;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.TableMetadata;

/** The files that belong to a dropped copy although its last state does not name them. */
record UnlistedFilesOfCopy(TableStorage storage, TableMetadata last) {
  /** Whether a later state than this one was written. */
  boolean includeLaterState() {
    return unlogged().stream()
        .flatMap(file -> MetadataFiles.updatedMillisIn(storage.io(), file).stream())
        .anyMatch(millis -> millis > last.lastUpdatedMillis());
  }

  /** Deletes what its unfinished calls wrote, its older metadata files and its ledger. */
  void delete(CallLeftovers leftovers, List<String> notes) {
    for (CallIntent intent : CallIntent.list(storage, last.location(), notes)) {
      if (intent.uuid().equals(last.uuid())) {
        leftovers.settleDropped(intent);
      }
    }
    List<String> files = new ArrayList<>(unlogged());
    files.addAll(storage.paths(Ledger.folder(last.location(), last.uuid())));
    RunReport.delete(storage, "drop", files.stream().filter(Ownership.of(last)::owns).toList());
  }

  /**
   * Deletes the journals that are left once all their files have gone: damaged or never committed.
   */
  void deleteJournals() {
    storage.delete(
        storage.paths(Location.join(last.location(), Journal.FOLDER)).stream()
            .filter(path -> Location.of(path).name().startsWith(last.uuid() + "-"))
            .filter(Ownership.of(last)::owns)
            .toList());
  }

  /** The table's metadata files that fell out of its log, or whose commits failed. */
  private List<String> unlogged() {
    Set<String> logged =
        last.previousFiles().stream()
            .map(entry -> Location.of(entry.file()).name())
            .collect(Collectors.toCollection(HashSet::new));
    String current = last.metadataFileLocation();
    logged.add(Location.of(current).name());
    Map<String, List<String>> byUuid =
        storage.metadataFiles(
            StringUtils.substringBeforeLast(current, "/"),
            file -> !logged.contains(Location.of(file).name()));
    List<String> files = new ArrayList<>(byUuid.getOrDefault(last.uuid(), List.of()));
    // One that breaks off early is this table's too, unless another lives here or is being created.
    if (Set.of(last.uuid(), "").containsAll(byUuid.keySet())) {
      byUuid.getOrDefault("", List.of()).stream()
          .filter(file -> !Location.of(file).name().startsWith("00000-"))
          .forEach(files::add);
    }
    return files;
  }
}
