package io.calve.storage;

import io.calve.error.ErrorCode;
import io.calve.storage.FolderLister.FolderFilter;
import io.calve.storage.Lister.Entry;
import io.calve.work.Threads;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.commons.lang3.StringUtils;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.SupportsPrefixOperations;

/** Lists with a FileIO that knows keys and prefixes, but no folders. */
record PrefixLister(FileIO io) implements Lister {
  private static final Pattern SCHEME = Pattern.compile("[a-zA-Z][a-zA-Z0-9+.-]*:/");

  @Override
  public Optional<Entry> stat(String path) {
    String name = StringUtils.stripEnd(path, "/");
    if (io instanceof SupportsPrefixOperations && !list(name, file -> false)) {
      return Optional.of(new Entry(name, 0, 0, true));
    }
    // Only a listing gives a file's time.
    Optional<FileInfo> listed =
        Absence.ifPresent(() -> firstWithPrefix(name)).flatMap(first -> first);
    if (listed.isPresent()
        && !listed.get().location().endsWith("/")
        && Location.key(absolute(listed.get().location(), name)).equals(Location.key(name))) {
      return listed.map(file -> new Entry(name, file.size(), file.createdAtMillis(), false));
    }
    // On ADLS a folder can be empty, and then looks like a file of no bytes.
    boolean hasFolders = Location.of(name).scheme().equals("abfs");
    return Absence.lengthIfPresent(io, name)
        .map(length -> new Entry(name, length, 0, hasFolders && length == 0));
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
      throw ErrorCode.STORAGE_FAILURE.exception(
          "Cannot list %s: %s cannot list files. Use a FileIO that supports prefix operations.",
          folder, io.getClass().getName());
    }
    Location root = Location.of(folder);
    boolean started = false;
    try {
      for (FileInfo file : prefixes.listPrefix(Location.join(folder, ""))) {
        started = true;
        String path = absolute(file.location(), folder);
        // A key that ends in a slash stands for a folder. Hadoop lists a file as its own content.
        boolean isFile = !path.endsWith("/") && !root.mayEqual(Location.of(path));
        if (isFile && !visitor.test(new Entry(path, file.size(), file.createdAtMillis(), false))) {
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

  private Optional<FileInfo> firstWithPrefix(String prefix) {
    return io instanceof SupportsPrefixOperations prefixes
        ? StreamSupport.stream(prefixes.listPrefix(prefix).spliterator(), false).findFirst()
        : Optional.empty();
  }

  /** ADLSFileIO gives each name relative to its container. */
  private static String absolute(String listed, String folder) {
    int authority = folder.indexOf("://");
    if (authority < 0 || listed.startsWith("/") || SCHEME.matcher(listed).lookingAt()) {
      return listed;
    }
    int path = folder.indexOf('/', authority + "://".length());
    return (path < 0 ? folder : folder.substring(0, path)) + "/" + listed;
  }
}
