package io.calve.it.safety;

import org.apache.iceberg.hadoop.HadoopFileIO;
import org.apache.iceberg.io.BulkDeletionFailureException;
import org.apache.iceberg.io.FileInfo;

/**
 * Has its own listing and bulk delete, as an object store's FileIO does, so that Calve uses them
 * and does not go around it.
 */
public final class PrefixFileIO extends HadoopFileIO {
  private static final long serialVersionUID = 1L;

  @Override
  public Iterable<FileInfo> listPrefix(String prefix) {
    return super.listPrefix(prefix);
  }

  @Override
  public void deleteFiles(Iterable<String> paths) {
    int failed = 0;
    for (String path : paths) {
      try {
        deleteFile(path);
      } catch (RuntimeException e) {
        failed++;
      }
    }
    if (failed > 0) {
      throw new BulkDeletionFailureException(failed);
    }
  }
}
