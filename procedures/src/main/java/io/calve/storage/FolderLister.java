package io.calve.storage;

import io.calve.error.Failures;
import io.calve.storage.Lister.Entry;
import io.calve.work.Threads;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;

/**
 * Lists a Hadoop file system, folders side by side. HadoopFileIO's own listing is serial, cannot
 * skip a folder, and fetches block locations and permissions for every file.
 */
final class FolderLister implements Lister {
  // Hadoop's recursive listing goes folder by folder. S3A, for one, has its own.
  private static final ClassValue<Boolean> WALKS_BY_PREFIX =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          Method listFiles =
              MethodUtils.getAccessibleMethod(type, "listFiles", Path.class, boolean.class);
          return listFiles != null && listFiles.getDeclaringClass() != FileSystem.class;
        }
      };

  private static final int MOST_LEVELS = 3;
  private static final int ENOUGH_PREFIXES = 32;
  private static final int MOST_PREFIXES = 4096;

  private final FileSystem fileSystem;
  private final boolean walksByPrefix;

  FolderLister(FileSystem fileSystem) {
    this.fileSystem = fileSystem;
    this.walksByPrefix = WALKS_BY_PREFIX.get(fileSystem.getClass());
  }

  @Override
  public Optional<Entry> stat(String path) {
    try {
      return Optional.of(entry(fileSystem.getFileStatus(new Path(path))));
    } catch (FileNotFoundException e) {
      return Optional.empty();
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot look up " + path, e);
    }
  }

  @Override
  public boolean isFlat() {
    return false;
  }

  @Override
  public boolean walksByPrefix() {
    return walksByPrefix;
  }

  @Override
  public void children(String folder, Consumer<Entry> consumer) {
    list(folder, false, consumer);
  }

  @Override
  public void walk(
      String folder, Predicate<String> enter, Threads threads, Consumer<Entry> consumer) {
    if (walksByPrefix) {
      listPrefix(folder, enter, consumer);
    } else {
      threads.descend(List.of(folder), parent -> subfolders(parent, enter, consumer));
    }
  }

  @Override
  public void walkLarge(
      String folder, Predicate<String> enter, Threads threads, Consumer<Entry> consumer) {
    if (!walksByPrefix) {
      walk(folder, enter, threads, consumer);
      return;
    }
    List<String> level = List.of(folder);
    for (int depth = 0; depth < MOST_LEVELS && level.size() < ENOUGH_PREFIXES; depth++) {
      int share = MOST_PREFIXES / Math.max(1, level.size());
      level = threads.flatMap(level, parent -> split(parent, share, enter, consumer));
    }
    threads
        .forStore(fileSystem.getUri().toString())
        .requests(level, prefix -> listAtMostOnce(prefix, enter, consumer));
  }

  /** A throttled listing is sent again unless its error is coded, and must give no file twice. */
  private boolean listAtMostOnce(String folder, Predicate<String> enter, Consumer<Entry> consumer) {
    AtomicBoolean given = new AtomicBoolean();
    try {
      listPrefix(folder, enter, consumer.andThen(file -> given.set(true)));
      return true;
    } catch (RuntimeException e) {
      throw given.get() ? Failures.coded("list " + folder, e) : e;
    }
  }

  /** Gives the subfolders to go on with, or lists them all at once if they are too many. */
  private List<String> split(
      String folder, int most, Predicate<String> enter, Consumer<Entry> consumer) {
    List<String> subfolders = subfolders(folder, enter, consumer);
    if (subfolders.size() <= most) {
      return subfolders;
    }
    Location parent = Location.of(folder);
    listPrefix(
        folder,
        enter,
        file -> {
          if (Location.of(file.path()).below(parent).contains("/")) {
            consumer.accept(file);
          }
        });
    return List.of();
  }

  private void listPrefix(String folder, Predicate<String> enter, Consumer<Entry> consumer) {
    String root = fileSystem.makeQualified(new Path(folder)).toString();
    list(folder, true, new FolderFilter(root, enter, consumer));
  }

  /** Gives a folder's files to the consumer, and returns the subfolders that may be entered. */
  private List<String> subfolders(String folder, Predicate<String> enter, Consumer<Entry> files) {
    List<String> subfolders = new ArrayList<>();
    children(
        folder,
        child -> {
          if (!child.isFolder()) {
            files.accept(child);
          } else if (enter.test(child.path())) {
            subfolders.add(child.path());
          }
        });
    return subfolders;
  }

  private void list(String folder, boolean recursive, Consumer<Entry> consumer) {
    Path path = new Path(folder);
    boolean started = false;
    try {
      if (fileSystem instanceof LocalDisk disk) {
        disk.children(path, consumer);
        return;
      }
      RemoteIterator<? extends FileStatus> statuses =
          recursive ? fileSystem.listFiles(path, true) : fileSystem.listStatusIterator(path);
      while (statuses.hasNext()) {
        started = true;
        consumer.accept(entry(statuses.next()));
      }
    } catch (IOException e) {
      if (started || !(e instanceof FileNotFoundException)) {
        throw new UncheckedIOException("Cannot list " + folder, e);
      }
    }
  }

  private static Entry entry(FileStatus status) {
    return new Entry(
        status.getPath().toString(),
        status.getLen(),
        status.getModificationTime(),
        status.isDirectory());
  }

  /** Passes on the files of a flat listing whose every folder below the root may be entered. */
  static final class FolderFilter implements Consumer<Entry> {
    private final Location root;
    private final Predicate<String> enter;
    private final Consumer<Entry> consumer;
    private String lastFolder = "";
    private boolean lastEntered;

    FolderFilter(String root, Predicate<String> enter, Consumer<Entry> consumer) {
      this.root = Location.of(root);
      this.enter = enter;
      this.consumer = consumer;
    }

    @Override
    public void accept(Entry file) {
      String folder = file.path().substring(0, file.path().lastIndexOf('/') + 1);
      if (!folder.equals(lastFolder)) {
        lastFolder = folder;
        lastEntered = mayEnter(folder);
      }
      if (lastEntered) {
        consumer.accept(file);
      }
    }

    private boolean mayEnter(String folder) {
      String below = Location.of(folder).below(root);
      if (below.isEmpty()) {
        return true;
      }
      int start = folder.length() - 1 - below.length();
      for (int end = folder.indexOf('/', start); end > 0; end = folder.indexOf('/', end + 1)) {
        if (!enter.test(folder.substring(0, end))) {
          return false;
        }
      }
      return true;
    }
  }
}
