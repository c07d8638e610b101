package io.calve.it.safety;

import io.calve.it.safety.Step.Kind;
import io.calve.it.support.SchemeOnDisk;
import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FSInputStream;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * The local disk under the scheme {@code faulty}, where each request is a {@link Step}. It lies
 * below the FileIO, because Calve goes around a HadoopFileIO to list and to delete.
 */
public final class FaultyFileSystem extends SchemeOnDisk {
  static final String SETTING = "fs.faulty.impl";

  private interface Request<T> {
    T run() throws IOException;
  }

  static String location(java.nio.file.Path path) {
    return "faulty:" + path;
  }

  @Override
  public String getScheme() {
    return "faulty";
  }

  @Override
  public FSDataInputStream open(Path path, int bufferSize) throws IOException {
    Step step = step(Kind.OPEN, path);
    Fault fault = Steps.begin(step);
    failIf(fault == Fault.BEFORE, step);
    try {
      byte[] content = Files.readAllBytes(file(path).toPath());
      return new FSDataInputStream(new Download(content, fault == Fault.AFTER ? step : null));
    } catch (NoSuchFileException e) {
      throw new FileNotFoundException(path.toString());
    }
  }

  @Override
  protected FSDataOutputStream createFile(Path path, boolean overwrite) throws IOException {
    request(
        Kind.CREATE,
        path,
        () -> {
          file(path).getParentFile().mkdirs();
          if (!file(path).createNewFile() && !overwrite) {
            throw new FileAlreadyExistsException(path.toString());
          }
          return path;
        });
    return new FSDataOutputStream(new Upload(path), null);
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    return request(Kind.RENAME, to, () -> !file(to).exists() && file(from).renameTo(file(to)));
  }

  @Override
  public boolean delete(Path path, boolean recursive) throws IOException {
    return request(
        Kind.DELETE,
        path,
        () -> recursive ? FileUtils.deleteQuietly(file(path)) : file(path).delete());
  }

  @Override
  public FileStatus[] listStatus(Path path) throws IOException {
    return request(Kind.LIST, path, () -> children(path));
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    return request(Kind.STAT, path, () -> status(path));
  }

  private static Step step(Kind kind, Path path) {
    return new Step(kind, path.toUri().getPath());
  }

  private static <T> T request(Kind kind, Path path, Request<T> request) throws IOException {
    Step step = step(kind, path);
    Fault fault = Steps.begin(step);
    failIf(fault == Fault.BEFORE, step);
    T result = request.run();
    failIf(fault == Fault.AFTER, step);
    return result;
  }

  private static void failIf(boolean fails, Step step) throws IOException {
    if (fails) {
      throw new IOException(Fault.message(step));
    }
  }

  private static final class Upload extends ByteArrayOutputStream {
    private final Path path;
    private boolean closed;

    Upload(Path path) {
      this.path = path;
    }

    @Override
    public void close() throws IOException {
      if (closed) {
        return;
      }
      closed = true;
      Step step = step(Kind.FINISH, path);
      Fault fault = Steps.begin(step);
      int stored = fault == Fault.BEFORE ? count / 2 : count;
      if (file(path).exists()) {
        Files.write(file(path).toPath(), Arrays.copyOf(buf, stored));
      }
      failIf(fault != Fault.NONE, step);
    }
  }

  private static final class Download extends FSInputStream {
    private final byte[] content;
    private final Step breaking;
    private int position;

    /** Given a step, the second half of the content cannot be read. */
    Download(byte[] content, Step breaking) {
      this.content = content;
      this.breaking = breaking;
    }

    @Override
    public int read() throws IOException {
      return readable() > 0 ? content[position++] & 0xff : -1;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      if (length == 0) {
        return 0;
      }
      int count = Math.min(length, readable());
      if (count <= 0) {
        return -1;
      }
      System.arraycopy(content, position, buffer, offset, count);
      position += count;
      return count;
    }

    @Override
    public void seek(long target) {
      position = Math.toIntExact(target);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public boolean seekToNewSource(long target) {
      return false;
    }

    private int readable() throws IOException {
      int left = (breaking == null ? content.length : content.length / 2) - position;
      failIf(breaking != null && left <= 0, breaking);
      return left;
    }
  }
}
