package io.calve.it.stores;

import io.calve.it.support.Lake;
import io.calve.it.support.SharedSpark;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.iceberg.CatalogUtil;
import org.apache.iceberg.io.FileIO;

/**
 * Iceberg's real FileIOs, each on storage of the tests' own. All but HADOOP need jars that the
 * profile {@code services} adds.
 */
public enum Store {
  HADOOP(null),
  HDFS(LoopbackHdfs::new),
  S3(LoopbackS3::new),
  GCS(LoopbackGcs::new),
  ADLS(LoopbackAdls::new);

  /** What a request needs leave to do. */
  public enum Access {
    READ,
    WRITE,
    LIST,
    DELETE;

    static Access of(String httpMethod) {
      return switch (httpMethod) {
        case "GET", "HEAD" -> READ;
        case "DELETE" -> DELETE;
        default -> WRITE;
      };
    }
  }

  private static volatile BiPredicate<Access, String> refusedOnDisk = (access, path) -> false;

  private final Supplier<StoreServer> start;
  private StoreServer server;

  Store(Supplier<StoreServer> start) {
    this.start = start;
  }

  /** A folder that nothing uses. */
  public String newFolder() {
    return (this == HADOOP ? "file:" + SharedSpark.root() : server().root())
        + "/"
        + UUID.randomUUID();
  }

  /** A new instance of the FileIO. Only this one, of those for HADOOP, heeds {@link #refusing}. */
  public FileIO io() {
    Configuration conf = new Configuration(false);
    conf.set("fs.file.impl", RefusingDisk.class.getName());
    conf.setBoolean("fs.file.impl.disable.cache", true);
    return CatalogUtil.loadFileIO(properties().get("io-impl"), properties(), conf);
  }

  /** A fresh namespace in a JDBC catalog whose tables lie on this store. */
  public Lake lake() {
    String catalog = "on_" + name().toLowerCase(Locale.ROOT);
    Map<String, String> options = Lake.jdbc(catalog);
    options.putAll(properties());
    options.put("warehouse", newFolder());
    return Lake.in(SharedSpark.plain(), catalog, options);
  }

  /** Runs an action while the store denies an access to each path that holds a text. */
  public void refusing(Access denied, String inPath, Runnable action) {
    refuse((access, path) -> access == denied && path.contains(inPath));
    try {
      action.run();
    } finally {
      refuse((access, path) -> false);
    }
  }

  private void refuse(BiPredicate<Access, String> which) {
    if (this == HADOOP) {
      refusedOnDisk = which;
    } else {
      server().refuse(which);
    }
  }

  private Map<String, String> properties() {
    return this == HADOOP
        ? Map.of("io-impl", "org.apache.iceberg.hadoop.HadoopFileIO")
        : server().properties();
  }

  private synchronized StoreServer server() {
    if (server == null) {
      server = start.get();
    }
    return server;
  }

  /** The local disk, which refuses as it would a user who is not root. */
  public static final class RefusingDisk extends RawLocalFileSystem {
    @Override
    public void setPermission(Path path, FsPermission mode) {}

    @Override
    public boolean delete(Path path, boolean recursive) throws IOException {
      return !refusedOnDisk.test(Access.DELETE, path.toString()) && super.delete(path, recursive);
    }

    @Override
    public FSDataInputStream open(Path path, int bufferSize) throws IOException {
      if (refusedOnDisk.test(Access.READ, path.toString())) {
        throw new FileNotFoundException(path + " (Permission denied)");
      }
      return super.open(path, bufferSize);
    }

    @Override
    public FileStatus getFileStatus(Path path) throws IOException {
      check(Access.READ, path);
      return super.getFileStatus(path);
    }

    @Override
    public FileStatus[] listStatus(Path path) throws IOException {
      check(Access.LIST, path);
      return super.listStatus(path);
    }

    private static void check(Access access, Path path) throws IOException {
      if (refusedOnDisk.test(access, path.toString())) {
        throw new AccessDeniedException(path.toString());
      }
    }
  }
}
