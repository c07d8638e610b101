package io.calve.storage;

import io.calve.storage.Lister.Entry;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.lang3.SystemUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.iceberg.hadoop.Util;
import org.jspecify.annotations.Nullable;

/**
 * Hadoop's local file system, with the same files, permissions and checksums for fewer system
 * calls. Hadoop's own asks five times for one file's status, and without its native library starts
 * two {@code chmod} processes for each new file. A status from here has no owner or permissions.
 */
final class LocalDisk extends LocalFileSystem {
  private static final String CHECKSUM_SUFFIX = ".crc";
  private static final Pattern LOCAL_PATH = Pattern.compile("(file:(//)?)?/(?!/)");

  /** The last answer, since looking a file system up takes as long as deleting a file. */
  private record Lookup(Configuration conf, boolean isDefault, LocalDisk disk) {}

  private static volatile @Nullable Lookup latest;

  private final FileSystem stock;

  private @Nullable Configuration leadingHere;

  /** For Hadoop, under {@link #leadingHere()}. */
  LocalDisk() {
    super(new Raw());
    this.stock = this;
  }

  private LocalDisk(FileSystem stock) {
    super(new Raw());
    this.stock = stock;
    try {
      initialize(stock.getUri(), stock.getConf());
      setConf(stock.getConf());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The file system of a location: this class in place of Hadoop's own, and any other as it is. */
  static FileSystem orOther(String location, Configuration conf) {
    if (!LOCAL_PATH.matcher(location).lookingAt()) {
      return Util.getFs(new Path(location), conf);
    }
    boolean isBare = location.startsWith("/");
    Lookup known = latest;
    if (known != null && known.conf == conf && (known.isDefault || !isBare)) {
      return known.disk;
    }
    FileSystem found = Util.getFs(new Path(location), conf);
    if (!SystemUtils.IS_OS_UNIX
        || !(found instanceof LocalFileSystem)
        || !found.getClass().getName().startsWith("org.apache.hadoop.")) {
      return found;
    }
    LocalDisk disk = known != null && known.disk.stock == found ? known.disk : new LocalDisk(found);
    latest = new Lookup(conf, isBare, disk);
    return disk;
  }

  /** For a library that looks the file system up again, as Parquet's writer does. */
  synchronized Configuration leadingHere() {
    if (leadingHere == null) {
      leadingHere = new Configuration(getConf());
      leadingHere.setClassLoader(LocalDisk.class.getClassLoader());
      leadingHere.setClass("fs.file.impl", LocalDisk.class, FileSystem.class);
      leadingHere.setBoolean("fs.file.impl.disable.cache", true);
    }
    return leadingHere;
  }

  /** The file, if it exists and has no checksum to verify, so that it needs nothing of Hadoop. */
  Optional<File> plainFile(String location) {
    return Optional.of(new File(Location.key(location)))
        .filter(file -> !checksumOf(file).exists() && file.isFile());
  }

  /** True if a file was there, and has gone with its checksum. It leaves a folder alone. */
  boolean deleteFile(String location) {
    File file = new File(Location.key(location));
    if (!file.isFile()) {
      return false;
    }
    checksumOf(file).delete();
    return file.delete();
  }

  /** Gives what {@link #listStatus} would, and builds no URI for each file. */
  void children(Path folder, Consumer<Entry> consumer) throws IOException {
    FileStatus status = getFileStatus(folder);
    String prefix = status.getPath().toString();
    if (!status.isDirectory()) {
      consumer.accept(new Entry(prefix, status.getLen(), status.getModificationTime(), false));
      return;
    }
    File parent = pathToFile(folder);
    for (String name : FileUtil.list(parent)) {
      if (!(name.startsWith(".") && name.endsWith(CHECKSUM_SUFFIX))) {
        stat(new File(parent, name), Location.join(prefix, name)).ifPresent(consumer);
      }
    }
  }

  private static File checksumOf(File file) {
    return new File(file.getParentFile(), "." + file.getName() + CHECKSUM_SUFFIX);
  }

  /** Empty wherever {@link File#exists} is false, which is what Hadoop goes by. */
  private static Optional<Entry> stat(File file, String path) {
    try {
      BasicFileAttributes found = Files.readAttributes(file.toPath(), BasicFileAttributes.class);
      return Optional.of(
          new Entry(path, found.size(), found.lastModifiedTime().toMillis(), found.isDirectory()));
    } catch (IOException | InvalidPathException e) {
      return Optional.empty();
    }
  }

  private static final class Raw extends RawLocalFileSystem {
    // Spark asks for 64 KiB, which takes longer to clear than a small file does to read.
    private static final int BUFFER_BYTES = 4096;

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      File file = pathToFile(path);
      Entry found =
          stat(file, "")
              .orElseThrow(() -> new FileNotFoundException("File " + path + " does not exist"));
      Path qualified = new Path("file", null, file.getPath());
      return new FileStatus(
          found.length(), found.isFolder(), 1, 0, found.modifiedMillis(), qualified);
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
      return super.open(path, BUFFER_BYTES);
    }

    @Override
    public boolean mkdirs(Path path) throws IOException {
      return pathToFile(path).isDirectory() || super.mkdirs(path);
    }

    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      File file = pathToFile(path);
      Set<PosixFilePermission> wanted = PosixFilePermissions.fromString(permission.toString());
      if (!file.isDirectory()) {
        Files.setPosixFilePermissions(file.toPath(), wanted);
      } else if (!Files.getPosixFilePermissions(file.toPath()).equals(wanted)) {
        // Java cannot keep the set-group-id bit that a new folder inherits.
        super.setPermission(path, permission);
      }
    }
  }
}
