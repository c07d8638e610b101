package io.calve.ownership;

import io.calve.records.BorrowedFolders;
import io.calve.records.CarriedProperties;
import io.calve.records.CopyMark;
import io.calve.storage.Location;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.collections4.ListUtils;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;

/**
 * Answers "may this table delete this file?". A table owns the files in its folders, except those
 * that it has borrowed: the files of the tables that it was copied from, and those that it took in
 * from outside. Owning is needed for a delete and is not enough: nothing retained may reach the
 * file, and {@link Dependents} says who else may read it.
 */
public final class Ownership implements Serializable {
  private static final List<String> OWNED_PATHS = CarriedProperties.WRITE_PATHS.subList(0, 2);
  private static final String RECORDS = "/_calve";

  private final ArrayList<Location> folders;
  private final ArrayList<Location> ancestors = new ArrayList<>();
  private final BorrowedFolders recorded;
  private final BorrowedFolders borrowed;

  private Ownership(TableMetadata table, Collection<Location> alsoBorrowed) {
    this.folders = new ArrayList<>(ownedFolders(table));
    this.recorded = BorrowedFolders.of(table);
    this.borrowed = recorded.plus(alsoBorrowed, folders);
    CopyMark.of(table)
        .ifPresent(mark -> mark.ancestors().forEach(each -> ancestors.add(Location.of(each))));
  }

  /**
   * As the table's records say, with no request to storage. That is enough for its metadata files.
   * A record that cannot be read is a coded error.
   */
  public static Ownership of(TableMetadata table) {
    return new Ownership(table, List.of());
  }

  /**
   * For deleting data files: also looks for borrowed files that no record names. That costs nothing
   * unless the table has a write path or has moved.
   */
  public static Ownership surveyed(TableMetadata table, FileIO io, Threads threads) {
    return new Ownership(table, new FolderChanges(table, io, threads).overBorrowedFiles());
  }

  /** Every folder that a table may write to: its location and its write paths. */
  public static List<String> folders(TableMetadata table) {
    return folders(table.location(), table.properties(), CarriedProperties.WRITE_PATHS);
  }

  /** The same, for comparing. */
  public static List<Location> places(TableMetadata table) {
    return folders(table).stream().map(Location::of).toList();
  }

  /** The same, with those of the tables that it was copied from. */
  public static List<String> foldersWithAncestors(TableMetadata table) {
    return ListUtils.union(
        folders(table), CopyMark.of(table).map(CopyMark::ancestors).orElse(List.of()));
  }

  /** The location, and then the folders that these properties name. */
  static List<String> folders(String location, Map<String, String> properties, List<String> keys) {
    Stream<String> paths =
        keys.stream().map(key -> properties.getOrDefault(key, "")).filter(path -> !path.isBlank());
    return Stream.concat(Stream.of(location), paths).toList();
  }

  static List<Location> ownedFolders(TableMetadata table) {
    return folders(table.location(), table.properties(), OWNED_PATHS).stream()
        .map(Location::of)
        .toList();
  }

  /** True only if that is certain. */
  public boolean owns(String path) {
    Location file = Location.of(path);
    for (Location folder : folders) {
      if (folder.contains(file)) {
        return !isInherited(file) && !borrowed.mayHold(file);
      }
    }
    return false;
  }

  /**
   * Whether the table may delete a file that nothing reaches any more. Calve's own records are
   * never such files.
   *
   * @param external whether its policy lets it delete files that it does not own. Even then it
   *     deletes none of a table that it was copied from.
   */
  public boolean mayDelete(String path, boolean external) {
    return (owns(path) || (external && !isInherited(path))) && !isRecord(path);
  }

  /** Whether a path is, or might be, in the folders of a table that this one was copied from. */
  public boolean isInherited(String path) {
    return isInherited(Location.of(path));
  }

  /**
   * The properties that record what the survey found, and nearly always none. A commit that removes
   * snapshots must set them, because those snapshots are the evidence.
   */
  public Map<String, String> findings() {
    return borrowed.changedSince(recorded);
  }

  /** A place with borrowed files that a folder would, or might, overlap with. */
  Optional<Location> borrowedNear(Location folder) {
    return Stream.concat(
            ancestors.stream().filter(folder::mayOverlap),
            borrowed.folders().stream()
                .filter(folder::mayOverlap)
                .filter(place -> folder.mayContain(place) || borrowed.mayHold(folder)))
        .findFirst();
  }

  private boolean isInherited(Location file) {
    return ancestors.stream().anyMatch(ancestor -> ancestor.mayContain(file));
  }

  private boolean isRecord(String path) {
    if (!path.contains(RECORDS)) {
      return false;
    }
    Location file = Location.of(path);
    Location location = folders.get(0);
    return location.mayContain(file) && ("/" + file.below(location)).contains(RECORDS);
  }
}
