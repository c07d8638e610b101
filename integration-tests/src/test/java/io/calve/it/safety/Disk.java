package io.calve.it.safety;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/** The files below one folder, which can be saved and put back. */
record Disk(Path root) {
  /** A file as it was saved. */
  record Content(byte[] bytes, long modified) {}

  SortedSet<Path> files() {
    SortedSet<Path> files = new TreeSet<>();
    collect(root.toFile(), files);
    return files;
  }

  Map<Path, Content> save() {
    Map<Path, Content> saved = new HashMap<>();
    files().forEach(file -> saved.put(file, new Content(read(file), file.toFile().lastModified())));
    return saved;
  }

  void restore(Map<Path, Content> saved) {
    removeAllBut(root.toFile(), saved);
    saved.forEach(
        (path, content) -> {
          File file = path.toFile();
          if (file.lastModified() != content.modified || file.length() != content.bytes.length) {
            write(path, content.bytes);
            file.setLastModified(content.modified);
          }
        });
  }

  /** Makes every file old enough for orphan removal. */
  void age() {
    long then = System.currentTimeMillis() - Duration.ofDays(30).toMillis();
    files().forEach(file -> file.toFile().setLastModified(then));
  }

  static byte[] read(Path file) {
    try {
      return Files.readAllBytes(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void write(Path file, byte[] bytes) {
    try {
      Files.createDirectories(file.getParent());
      Files.write(file, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void collect(File file, SortedSet<Path> files) {
    File[] children = file.listFiles();
    if (children != null) {
      for (File child : children) {
        collect(child, files);
      }
    } else if (file.exists()) {
      files.add(file.toPath());
    }
  }

  /** Removes the folders that this leaves empty too, as only those can be deleted. */
  private static void removeAllBut(File file, Map<Path, Content> saved) {
    if (!saved.containsKey(file.toPath())) {
      File[] children = file.listFiles();
      for (File child : children == null ? new File[0] : children) {
        removeAllBut(child, saved);
      }
      file.delete();
    }
  }
}
