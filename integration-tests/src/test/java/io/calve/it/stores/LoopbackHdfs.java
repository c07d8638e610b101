package io.calve.it.stores;

import io.calve.it.stores.Store.Access;
import io.calve.it.support.SharedSpark;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import org.apache.commons.lang3.reflect.MethodUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * A real NameNode and DataNode in this JVM. They run as a user of their own, so the tests' user is
 * no superuser, and what it is refused is refused by HDFS's own permissions.
 */
final class LoopbackHdfs implements StoreServer {
  private static final String ADMIN = "calve-hdfs-admin";
  private static final Path ROOT = new Path("/lake");

  private final FileSystem admin;
  private final Map<Path, FileStatus> changed = new HashMap<>();

  LoopbackHdfs() {
    try {
      PrivilegedExceptionAction<FileSystem> start = LoopbackHdfs::start;
      admin = UserGroupInformation.createRemoteUser(ADMIN).doAs(start);
      admin.mkdirs(ROOT);
      admin.setOwner(ROOT, UserGroupInformation.getCurrentUser().getShortUserName(), null);
      // Hadoop caches this client, so every FileIO of the tests' user gets it.
      FileSystem.get(admin.getUri(), impatientClient());
    } catch (IOException | InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public String root() {
    return admin.makeQualified(ROOT).toString();
  }

  @Override
  public Map<String, String> properties() {
    return Map.of("io-impl", "org.apache.iceberg.hadoop.HadoopFileIO");
  }

  /** Covers the paths that exist now. A file that may not be read hides its whole folder. */
  @Override
  public void refuse(BiPredicate<Access, String> which) {
    try {
      for (FileStatus before : changed.values()) {
        admin.setOwner(before.getPath(), before.getOwner(), null);
        admin.setPermission(before.getPath(), before.getPermission());
      }
      changed.clear();
      refuseBelow(ROOT, which);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void refuseBelow(Path folder, BiPredicate<Access, String> which) throws IOException {
    for (FileStatus child : admin.listStatus(folder)) {
      Path path = child.getPath();
      if (child.isDirectory()) {
        refuseBelow(path, which);
        if (which.test(Access.LIST, path.toString())) {
          takeOver(path, "733");
        }
      } else if (which.test(Access.READ, path.toString())) {
        takeOver(folder, "700");
      } else if (which.test(Access.DELETE, path.toString())) {
        // In a sticky folder, a user may delete only its own files.
        takeOver(folder, "1777");
        takeOver(path, "644");
      }
    }
  }

  private void takeOver(Path path, String mode) throws IOException {
    changed.putIfAbsent(path, admin.getFileStatus(path));
    admin.setOwner(path, ADMIN, null);
    admin.setPermission(path, new FsPermission(Short.parseShort(mode, 8)));
  }

  /** A close waits for the DataNode's report, and by default asks again only after 400 ms. */
  private static Configuration impatientClient() {
    Configuration conf = new Configuration();
    conf.setInt("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", 2);
    conf.setInt("dfs.client.block.write.locateFollowingBlock.retries", 14);
    return conf;
  }

  // By reflection, because only the JVM of the tag "clouds" has HDFS's servers.
  private static FileSystem start() throws IOException, ReflectiveOperationException {
    Configuration conf = new Configuration();
    File folder = SharedSpark.root().resolve("hdfs").toFile();
    Class<?> type = Class.forName("org.apache.hadoop.hdfs.MiniDFSCluster$Builder");
    Object builder = type.getConstructor(Configuration.class, File.class).newInstance(conf, folder);
    Object cluster = MethodUtils.invokeMethod(builder, "build");
    return (FileSystem) cluster.getClass().getMethod("getFileSystem").invoke(cluster);
  }
}
