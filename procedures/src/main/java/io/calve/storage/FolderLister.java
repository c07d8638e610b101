package io.calve.storage;

import io.calve.work.Threads;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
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
      String root = fileSystem.makeQualified(new Path(folder)).toString();
      list(folder, true, new FolderFilter(root, enter, consumer));
      return;
    }
    threads.descend(
        List.of(folder),
        parent -> {
          List<String> subfolders = new ArrayList<>();
          children(
              parent,
              child -> {
                if (!child.isFolder()) {
                  consumer.accept(child);
                } else if (enter.test(child.path())) {
                  subfolders.add(child.path());
                }
              });
          return subfolders;
        });
  }

  private void list(String folder, boolean recursive, Consumer<Entry> consumer) {
    Path path = new Path(folder);
    boolean started = false;
    try {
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
}
