package io.calve.storage;

import io.calve.work.Threads;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.ResolvingFileIO;

/**
 * Finds the Hadoop file system that a FileIO would use, which can do more than the FileIO shows.
 */
public final class FileSystems {
  private FileSystems() {}

  /**
   * Empty if the FileIO does not use Hadoop for this location, or has its own version of one of the
   * methods that the caller means to go around.
   */
  public static Optional<FileSystem> behind(FileIO given, String location, String... methods) {
    FileIO io = IndirectFileIO.reading(given, location);
    Configuration conf = null;
    if (io instanceof HadoopFileIO hadoop && inherits(io, HadoopFileIO.class, methods)) {
      conf = hadoop.getConf();
    } else if (io instanceof ResolvingFileIO resolving
        && inherits(io, ResolvingFileIO.class, methods)
        && classFor(io, location) == HadoopFileIO.class) {
      conf = resolving.getConf();
    }
    return Optional.ofNullable(conf).map(found -> LocalDisk.orOther(location, found));
  }

  /** Whether it opens this location on the local disk, where it has the rights of the process. */
  public static boolean isLocal(FileIO io, String location) {
    return localDisk(io, location, "newInputFile").isPresent();
  }

  /** The same as {@link #behind}, where that is Hadoop's own file system for the local disk. */
  static Optional<LocalDisk> localDisk(FileIO io, String location, String... methods) {
    return location.startsWith("file:") || location.startsWith("/")
        ? behind(io, location, methods)
            .filter(LocalDisk.class::isInstance)
            .map(LocalDisk.class::cast)
        : Optional.empty();
  }

  /** The threads to start with for requests to the store that has this location. */
  public static Threads threadsFor(FileIO io, String location, Threads threads) {
    Location place = Location.of(location);
    return localDisk(io, location).isPresent()
        ? threads.forProcessors()
        : threads.forStore(place.scheme() + "://" + place.authority());
  }

  /** The FileIO that does the work for a location. */
  static Class<?> classFor(FileIO given, String location) {
    FileIO io = IndirectFileIO.reading(given, location);
    try {
      return io instanceof ResolvingFileIO resolving ? resolving.ioClass(location) : io.getClass();
    } catch (NoClassDefFoundError e) {
      // Without a cloud's SDK on the class path, ResolvingFileIO falls back on Hadoop's connector.
      return HadoopFileIO.class;
    }
  }

  private static boolean inherits(FileIO io, Class<?> base, String... methods) {
    return io.getClass() == base
        || Arrays.stream(io.getClass().getMethods())
            .filter(method -> Arrays.asList(methods).contains(method.getName()))
            .allMatch(method -> method.getDeclaringClass().isAssignableFrom(base));
  }
}
