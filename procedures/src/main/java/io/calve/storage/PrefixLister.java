package io.calve.storage;

import io.calve.error.CommonError;
import io.calve.work.Threads;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Lists with a FileIO that knows keys and prefixes, but no folders. */
final class PrefixLister implements Lister {
  private final FileIO io;

  PrefixLister(FileIO io) {
    this.io = io;
  }

  @Override
  public Optional<Entry> stat(String path) {
    String name = StringUtils.stripEnd(path, "/");
    if (io instanceof SupportsPrefixOperations && !list(name, file -> false)) {
      return Optional.of(new Entry(name, 0, 0, true));
    }
    InputFile file = io.newInputFile(name);
    return file.exists()
        ? Optional.of(new Entry(name, file.getLength(), 0, false))
        : Optional.empty();
  }

  @Override
  public boolean isFlat() {
    return true;
  }

  @Override
  public boolean walksByPrefix() {
    return true;
  }

  @Override
  public void children(String folder, Consumer<Entry> consumer) {
    Location root = Location.of(folder);
    Set<String> subfolders = new HashSet<>();
    list(
        folder,
        file -> {
          String below = Location.of(file.path()).below(root);
          String child = StringUtils.substringBefore(below, "/");
          if (child.equals(below)) {
            consumer.accept(file);
          } else if (subfolders.add(child)) {
            consumer.accept(new Entry(Location.join(folder, child), 0, 0, true));
          }
          return true;
        });
  }

  @Override
  public void walk(
      String folder, Predicate<String> enter, Threads threads, Consumer<Entry> consumer) {
    FolderFilter filter = new FolderFilter(folder, enter, consumer);
    list(
        folder,
        file -> {
          filter.accept(file);
          return true;
        });
  }

  /** Gives files while the visitor asks for more, and tells whether it reached the end. */
  private boolean list(String folder, Predicate<Entry> visitor) {
    if (!(io instanceof SupportsPrefixOperations prefixes)) {
      throw CommonError.STORAGE_FAILURE.exception(
          "Cannot list %s: %s cannot list files. Use a FileIO that supports prefix operations.",
          folder, io.getClass().getName());
    }
    Location root = Location.of(folder);
    boolean started = false;
    try {
      for (FileInfo file : prefixes.listPrefix(Location.join(folder, ""))) {
        started = true;
        // A key that ends in a slash stands for a folder. Hadoop lists a file as its own content.
        boolean isFile =
            !file.location().endsWith("/") && !root.mayEqual(Location.of(file.location()));
        if (isFile
            && !visitor.test(
                new Entry(file.location(), file.size(), file.createdAtMillis(), false))) {
          return false;
        }
      }
    } catch (RuntimeException e) {
      if (started || !Absence.caused(e)) {
        throw e;
      }
    }
    return true;
  }
}
