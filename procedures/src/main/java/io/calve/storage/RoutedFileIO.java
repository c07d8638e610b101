package io.calve.storage;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** A table's FileIO, which has another read the files that its own credentials do not reach. */
public final class RoutedFileIO extends IndirectFileIO {
  private final FileIO own;
  private final String[] ownFolders;
  private final FileIO other;
  private transient volatile @Nullable List<Location> places;

  // A catalog closes the FileIO of a table that is garbage.
  @SuppressWarnings("unused")
  private final transient Object keeper;

  /**
   * @param ownFolders where the table's own FileIO reads
   * @param keeper what the other FileIO belongs to
   */
  public RoutedFileIO(FileIO own, List<String> ownFolders, FileIO other, Object keeper) {
    this.own = own;
    this.ownFolders = ownFolders.toArray(String[]::new);
    this.other = other;
    this.keeper = keeper;
  }

  @Override
  protected FileIO writer() {
    return own;
  }

  @Override
  protected FileIO reader(String path) {
    List<Location> folders = places;
    if (folders == null) {
      folders = Stream.of(ownFolders).map(Location::of).toList();
      places = folders;
    }
    Location file = Location.of(path);
    return folders.stream().anyMatch(folder -> folder.contains(file)) ? own : other;
  }

  @Override
  protected List<FileIO> parts() {
    return List.of(own, other);
  }
}
