package io.calve.ownership;

import io.calve.catalog.JobStorage;
import io.calve.catalog.TableHandle;
import io.calve.error.CalveException;
import io.calve.records.CopyMark;
import io.calve.storage.Absence;
import io.calve.storage.Access;
import io.calve.storage.FileSystems;
import io.calve.storage.Location;
import io.calve.storage.RoutedFileIO;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Has a call read a borrowed file as its owner, where the table's own credentials do not reach it.
 */
public final class Lenders {
  private static final int MOST_TRIED = 4;

  private Lenders() {}

  /**
   * Lets a copy's handle read the files that it shares. That costs a request for each source, and
   * none on the local disk.
   *
   * @return whether it needs other credentials than its own for them
   */
  public static boolean reach(TableHandle table) {
    if (table.io() instanceof RoutedFileIO) {
      return true;
    }
    List<String> unreached =
        table
            .threads()
            .filter(sharedFolders(table.metadata()), folder -> isClosed(table.io(), folder));
    if (unreached.isEmpty()) {
      return false;
    }
    List<TableHandle> sources = Family.sourcesOf(table.catalogs(), table.metadata());
    if (sources.isEmpty()) {
      return reachAsTheJob(table, unreached.get(0));
    }
    // One who may not list a folder is denied any name that it lacks, so a real file decides.
    TableHandle source = sources.get(0);
    boolean isNeeded =
        reach(source)
            || sources.stream()
                .map(each -> each.metadata().metadataFileLocation())
                .anyMatch(file -> Access.failureToRead(table.io(), file).isPresent());
    if (isNeeded) {
      table.readElsewhereThrough(Ownership.folders(table.metadata()), source.io(), source);
    }
    return isNeeded;
  }

  /** Lets a handle read a place that is no table's, and tells whether it needs the job for that. */
  public static boolean reachAsTheJob(TableHandle table, String place) {
    Optional<FileIO> job = JobStorage.readerOf(table.catalogs(), table.name(), table.io(), place);
    TableMetadata state = table.metadata();
    List<String> others =
        Ownership.of(state).isInherited(place)
            ? Ownership.folders(state)
            : Ownership.foldersWithAncestors(state);
    job.ifPresent(io -> table.readElsewhereThrough(others, io, io));
    return job.isPresent();
  }

  private static List<String> sharedFolders(TableMetadata table) {
    try {
      return CopyMark.of(table).filter(mark -> !mark.ownFiles()).stream()
          .flatMap(mark -> mark.ancestors().stream())
          .limit(MOST_TRIED)
          .toList();
    } catch (CalveException damagedMark) {
      return List.of(); // Whoever needs the mark reports that.
    }
  }

  private static boolean isClosed(FileIO io, String folder) {
    return !FileSystems.isLocal(io, folder)
        && Access.failureToRead(io, Location.join(folder, "_calve_probe"))
            .filter(failure -> !Absence.caused(failure))
            .isPresent();
  }
}
