package io.calve.it.support;

import java.io.IOException;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsAction;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * The local disk, but without the {@code chmod} process that Hadoop starts for every file it writes
 * when it has no native library. It writes no checksum files, so tests may edit and count files.
 */
public final class PlainFileSystem extends LocalFileSystem {
  /** Leaves permissions as the operating system sets them. */
  static class Raw extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission permission) throws IOException {
      if (pathToFile(path).isDirectory()) {
        // Hive refuses a scratch folder that others cannot write to.
        pathToFile(path).setWritable(true, !permission.getOtherAction().implies(FsAction.WRITE));
      }
    }
  }

  public PlainFileSystem() {
    super(new Raw());
    setWriteChecksum(false);
    setVerifyChecksum(false);
  }
}
