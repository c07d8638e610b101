package io.calve.storage;

import io.calve.work.Threads;
import java.io.Serializable;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.iceberg.io.FileIO;

/** Lists storage through a table's FileIO. A folder that does not exist is empty. */
public interface Lister {
  /** The lister for paths on the same storage as {@code location}. */
  static Lister of(FileIO io, String location) {
    return FileSystems.behind(io, location, "listPrefix")
        .<Lister>map(FolderLister::new)
        .orElseGet(() -> new PrefixLister(IndirectFileIO.reading(io, location)));
  }

  /** The file or folder at a path, if there is one. */
  Optional<Entry> stat(String path);

  /**
   * Whether {@link #children} costs as much as {@link #walk}, as the FileIO knows only prefixes.
   */
  boolean isFlat();

  /** Whether {@link #walk} costs a request for each page of names, and none for each folder. */
  boolean walksByPrefix();

  /** Whether an entry's time changes when its file is overwritten. ADLS gives that of creation. */
  default boolean timesFollowOverwrites(String location) {
    return !isFlat() || !Location.of(location).scheme().equals("abfs");
  }

  /** Gives what lies directly in a folder. */
  void children(String folder, Consumer<Entry> consumer);

  /**
   * Gives every file below a folder, in no order and from several threads at once.
   *
   * @param enter is asked about the path of each subfolder, from the top down. Files below one that
   *     it refuses are not given, and not listed either where the storage has real folders.
   */
  void walk(String folder, Predicate<String> enter, Threads threads, Consumer<Entry> consumer);

  /**
   * The same for a folder that may be large. Where the pages of one listing would come in turn, it
   * spends up to a few thousand more requests on listing subfolders side by side.
   */
  default void walkLarge(
      String folder, Predicate<String> enter, Threads threads, Consumer<Entry> consumer) {
    walk(folder, enter, threads, consumer);
  }

  /**
   * A file or a folder, as a listing gives it.
   *
   * @param path spelled so that the FileIO that listed it can open it
   * @param modifiedMillis zero if unknown
   */
  record Entry(String path, long length, long modifiedMillis, boolean isFolder)
      implements Serializable {
    public String name() {
      return path.substring(path.lastIndexOf('/') + 1);
    }
  }
}
