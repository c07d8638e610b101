package io.calve.ownership;

import io.calve.records.CopyMark;
import io.calve.storage.Absence;
import io.calve.storage.Location;
import io.calve.storage.ManifestIndex;
import io.calve.work.Threads;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.io.FileIO;

/**
 * Finds borrowed files that no record names, and over which a location or a write path was set
 * later: those of {@code add_files}, of a source's earlier folders, and of tables that an older
 * Calve made. A file is borrowed if the table had it before it had its folder, as its log of
 * metadata files shows, or if it came with a copy's first manifests.
 */
final class FolderChanges {
  private final TableMetadata table;
  private final FileIO io;
  private final FileSearch search;

  FolderChanges(TableMetadata table, FileIO io, Threads threads) {
    this.table = table;
    this.io = io;
    this.search = new FileSearch(io, threads);
  }

  /** The folders of such files. */
  Set<Location> overBorrowedFiles() {
    Set<Location> found = new HashSet<>();
    if (!mayHaveChanged()) {
      return found;
    }
    Ownership recorded = Ownership.of(table);
    found.addAll(search.foldersOf(importedManifests(), recorded::owns));
    List<Location> later = new ArrayList<>(Ownership.ownedFolders(table));
    List<TableMetadata.MetadataLogEntry> log = table.previousFiles();
    Optional<TableMetadata> oldest = Optional.empty();
    for (int at = 0; at < log.size() && oldest.isEmpty(); at++) {
      oldest = read(log.get(at));
    }
    oldest.ifPresent(state -> later.removeIf(folder -> covers(state, folder)));
    for (int at = log.size() - 1; at >= 0 && oldest.isPresent() && !later.isEmpty(); at--) {
      read(log.get(at))
          .filter(state -> later.removeIf(folder -> !covers(state, folder)))
          .ifPresent(state -> found.addAll(outsideOf(state, recorded)));
    }
    return found;
  }

  /** Whether the table has a write path, or metadata that was written under another location. */
  private boolean mayHaveChanged() {
    String home = Location.key(Location.join(table.location(), "metadata")) + "/";
    return Ownership.ownedFolders(table).size() > 1
        || Stream.concat(
                table.previousFiles().stream().map(TableMetadata.MetadataLogEntry::file),
                table.snapshots().stream().limit(1).map(Snapshot::manifestListLocation))
            .anyMatch(file -> file != null && !Location.key(file).startsWith(home));
  }

  private List<ManifestIndex.Manifest> importedManifests() {
    return CopyMark.of(table).map(mark -> CopyMark.importedPrefix(mark.id())).stream()
        .flatMap(
            prefix ->
                search.manifestsOf(table.snapshots().stream().limit(1).toList()).stream()
                    .filter(manifest -> Location.of(manifest.path()).name().startsWith(prefix)))
        .toList();
  }

  /** Where the table would now own files that it had in an earlier state, outside its folders. */
  private Set<Location> outsideOf(TableMetadata earlier, Ownership now) {
    List<Location> then = Ownership.places(earlier);
    List<Snapshot> snapshots =
        table.snapshots().stream()
            .filter(snapshot -> earlier.snapshot(snapshot.snapshotId()) != null)
            .toList();
    return search.foldersOf(
        search.manifestsOf(snapshots),
        path ->
            now.owns(path) && then.stream().noneMatch(each -> each.mayContain(Location.of(path))));
  }

  private Optional<TableMetadata> read(TableMetadata.MetadataLogEntry entry) {
    return Absence.ifPresent(() -> TableMetadataParser.read(io, entry.file()));
  }

  private static boolean covers(TableMetadata state, Location folder) {
    return Ownership.ownedFolders(state).stream().anyMatch(own -> own.mayContain(folder));
  }
}
