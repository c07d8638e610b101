package io.calve.it.support;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;
import org.apache.hadoop.util.functional.RemoteIterators;

/**
 * The local disk under the scheme {@code metered}, as a simulated object store. Each open, status,
 * create, rename, delete and page of 1,000 listed names is one request, which is counted and waits.
 */
public final class MeteredFileSystem extends FileSystem {
  /** What a request does. */
  public enum Verb {
    OPEN,
    STAT,
    LIST,
    CREATE,
    RENAME,
    DELETE
  }

  /**
   * One request, with the local path that it concerns.
   *
   * @param round one more than that of the latest request that had ended when this one began
   */
  public record Request(Verb verb, String path, int round) {}

  private static final int PAGE = 1000;
  private static volatile Queue<Request> requests;
  private static volatile int latencyMillis;
  private static final AtomicInteger ROUNDS = new AtomicInteger();

  private final FileSystem disk = new PlainFileSystem.Raw();

  /** The same local path, on this file system. */
  public static String location(java.nio.file.Path path) {
    return "metered:" + path;
  }

  /** Runs an action, and gives the requests that it made. */
  public static List<Request> record(Runnable action) {
    return record(0, action);
  }

  /** The same, with a wait before each request. */
  public static synchronized List<Request> record(int latency, Runnable action) {
    Queue<Request> made = new ConcurrentLinkedQueue<>();
    requests = made;
    ROUNDS.set(0);
    latencyMillis = latency;
    try {
      action.run();
      return new ArrayList<>(made);
    } finally {
      requests = null;
      latencyMillis = 0;
    }
  }

  @Override
  public void initialize(URI name, Configuration conf) throws IOException {
    super.initialize(name, conf);
    setConf(conf);
    disk.initialize(URI.create("file:///"), conf);
  }

  @Override
  public String getScheme() {
    return "metered";
  }

  @Override
  public URI getUri() {
    return URI.create("metered:///");
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    return disk.open(request(Verb.OPEN, path), bufferSize);
  }

  @Override
  public FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    return disk.create(request(Verb.CREATE, path), overwrite, bufferSize);
  }

  @Override
  public FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
    throw new UnsupportedOperationException("An object store cannot append");
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return disk.rename(request(Verb.RENAME, from), local(to));
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return disk.delete(request(Verb.DELETE, path), recursive);
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    File file = new File(request(Verb.LIST, path).toUri().getPath());
    String[] names = file.list();
    if (names == null) {
      return new FileStatus[] {status(path)};
    }
    for (int listed = PAGE; listed < names.length; listed += PAGE) {
      request(Verb.LIST, path);
    }
    Arrays.sort(names);
    List<FileStatus> statuses = new ArrayList<>();
    for (String name : names) {
      try {
        statuses.add(status(new Path(path, new Path(null, null, name))));
      } catch (FileNotFoundException deletedMeanwhile) {
        continue;
      }
    }
    return statuses.toArray(FileStatus[]::new);
  }

  /** As on an object store, a recursive listing costs by the page and not by the folder. */
  @Override
  public RemoteIterator<LocatedFileStatus> listFiles(Path path, boolean recursive)
      throws IOException {
    if (!recursive) {
      return super.listFiles(path, false);
    }
    request(Verb.LIST, path);
    status(path);
    List<LocatedFileStatus> statuses = new ArrayList<>();
    for (java.nio.file.Path file : Lake.files(Lake.local(path.toUri().getPath())).keySet()) {
      statuses.add(new LocatedFileStatus(status(new Path("metered", null, file.toString())), null));
      if (statuses.size() % PAGE == 0) {
        request(Verb.LIST, path);
      }
    }
    return RemoteIterators.remoteIteratorFromIterable(statuses);
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    request(Verb.STAT, path);
    return status(path);
  }

  /** An object store has no blocks to ask about. */
  @Override
  public long getDefaultBlockSize(Path path) {
    return 1L << 27;
  }

  @Override
  public boolean mkdirs(Path path, FsPermission permission) throws IOException {
    return disk.mkdirs(local(path));
  }

  @Override
  public void setWorkingDirectory(Path folder) {
    throw new UnsupportedOperationException("Every path here is absolute");
  }

  @Override
  public Path getWorkingDirectory() {
    return new Path("metered:///");
  }

  private FileStatus status(Path path) throws IOException {
    try {
      BasicFileAttributes file =
          Files.readAttributes(
              java.nio.file.Path.of(path.toUri().getPath()), BasicFileAttributes.class);
      return new FileStatus(
          file.isDirectory() ? 0 : file.size(),
          file.isDirectory(),
          1,
          getDefaultBlockSize(path),
          file.lastModifiedTime().toMillis(),
          makeQualified(path));
    } catch (NoSuchFileException e) {
      throw new FileNotFoundException(path.toString());
    }
  }

  private static Path local(Path path) {
    return new Path("file", null, path.toUri().getPath());
  }

  private static Path request(Verb verb, Path path) throws IOException {
    Queue<Request> made = requests;
    int round = ROUNDS.get() + 1;
    if (made != null) {
      made.add(new Request(verb, path.toUri().getPath(), round));
    }
    if (latencyMillis > 0) {
      try {
        Thread.sleep(latencyMillis);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new InterruptedIOException(verb + " " + path);
      }
    }
    ROUNDS.accumulateAndGet(round, Math::max);
    return local(path);
  }
}
