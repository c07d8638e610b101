package io.calve.it.support;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** What a file system over the local disk needs from Hadoop, apart from the requests themselves. */
public abstract class SchemeOnDisk extends FileSystem {
  private static final long BLOCK_SIZE = 1L << 27;

  @Override
  public final URI getUri() {
    return URI.create(getScheme() + ":///");
  }

  @Override
  public final FSDataOutputStream create(
      Path path,
      FsPermission permission,
      boolean overwrite,
      int bufferSize,
      short replication,
      long blockSize,
      Progressable progress)
      throws IOException {
    return createFile(path, overwrite);
  }

  protected abstract FSDataOutputStream createFile(Path path, boolean overwrite) throws IOException;

  @Override
  public final FSDataOutputStream append(Path path, int bufferSize, Progressable progress) {
    throw new UnsupportedOperationException("Iceberg never appends");
  }

  /** Hadoop's own answer would cost a request. */
  @Override
  public final long getDefaultBlockSize(Path path) {
    return BLOCK_SIZE;
  }

  @Override
  public final boolean mkdirs(Path path, FsPermission permission) {
    return file(path).mkdirs() || file(path).isDirectory();
  }

  @Override
  public final void setWorkingDirectory(Path folder) {
    throw new UnsupportedOperationException("Every path here is absolute");
  }

  @Override
  public final Path getWorkingDirectory() {
    return new Path(getUri());
  }

  /** The status of a path, which counts as no request. */
  protected final FileStatus status(Path path) throws IOException {
    try {
      BasicFileAttributes file =
          Files.readAttributes(file(path).toPath(), BasicFileAttributes.class);
      return new FileStatus(
          file.isDirectory() ? 0 : file.size(),
          file.isDirectory(),
          1,
          BLOCK_SIZE,
          file.lastModifiedTime().toMillis(),
          makeQualified(path));
    } catch (NoSuchFileException e) {
      throw new FileNotFoundException(path.toString());
    }
  }

  /** What lies in a folder, by name, or the path itself if it is a file. */
  protected final FileStatus[] children(Path path) throws IOException {
    String[] names = file(path).list();
    if (names == null) {
      return new FileStatus[] {status(path)};
    }
    Arrays.sort(names);
    List<FileStatus> statuses = new ArrayList<>();
    for (String name : names) {
      try {
        statuses.add(status(new Path(getScheme(), null, path.toUri().getPath() + "/" + name)));
      } catch (FileNotFoundException deletedMeanwhile) {
        continue;
      }
    }
    return statuses.toArray(FileStatus[]::new);
  }

  protected static File file(Path path) {
    return new File(path.toUri().getPath());
  }
}
