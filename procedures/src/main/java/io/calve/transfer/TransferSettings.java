package io.calve.transfer;

import io.calve.columns.SchemaHistory;
import io.calve.columns.SchemasAndSpecs;
import io.calve.ownership.Ownership;
import io.calve.storage.FileIdentity;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.transfer.FileTransfer.PathTest;
import io.calve.work.Threads;
import java.io.Serializable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;

/**
 * What the tasks of a transfer share. {@link FileTransfer} explains the choices.
 *
 * @param wanted the source's entries that are transferred, by {@link FileEntry#keyOf}
 * @param stays the paths that are neither copied nor renamed
 * @param reusable the paths that may be reused, of those that the destination holds
 * @param call what is in the path of every manifest and delete file that the call writes
 */
record TransferSettings(
    FileIO from,
    FileIO to,
    Threads threads,
    TransferSettings.TransferSpecs specs,
    int formatVersion,
    long snapshotId,
    Ownership owner,
    PathTest wanted,
    PathTest stays,
    PathTest reusable,
    String filesFolder,
    String deletesFolder,
    String manifestFolder,
    String call,
    Set<Option> options)
    implements Serializable {
  enum Option {
    DRY_RUN,
    /** All data files are ADDED, and not only those that are copied. */
    ADDS,
    /** The data files of the current manifests that are not wanted get DELETED entries. */
    REMOVES_DATA,
    /** So do the delete files. */
    REMOVES_DELETES,
    /** The destination may have lost files. */
    CHECKS_REUSED,
    /** It may have, but their lengths are proof enough. */
    CHECKS_LENGTHS,
    /** A path may have held other content before, as registered files can. */
    PATHS_ARE_REUSED,
    /** The folder was empty, so nothing need be looked for before it is written. */
    FOLDER_IS_NEW,
    /** What lies in the folder unreached may be on its way to deletion. */
    FOLDER_IS_DOUBTFUL
  }

  boolean has(Option option) {
    return options.contains(option);
  }

  /** Where a file goes, unless the destination has it elsewhere or that name is taken. */
  String usualPathOf(String path) {
    return stays.test(path) ? path : FileIdentity.pathIn(filesFolder, path, "");
  }

  /** Where a file is copied to, if the places that were tried before it are taken. */
  String newPathOf(String path, int tried) {
    return FileIdentity.pathIn(filesFolder, path, tried == 0 ? "" : Integer.toString(tried));
  }

  OutputFile newDeleteFile(DeleteFile original) {
    return OutputFiles.of(to, FileIdentity.pathIn(deletesFolder, original.location(), unique()));
  }

  OutputFile newManifest(String prefix) {
    return OutputFiles.of(
        to, Location.join(manifestFolder, prefix + call + "-" + unique() + ".avro"));
  }

  // A task may run twice.
  private static String unique() {
    return HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
  }

  /**
   * The partition specs of a transfer, each bound to a schema that has all its columns.
   *
   * @param source to read the source's manifests with
   * @param target to write them with, by the source's id: the destination may number them otherwise
   * @param held to read the destination's own manifests with
   * @param sortOrders the ids that mean the same order on both sides
   */
  record TransferSpecs(
      Map<Integer, PartitionSpec> source,
      Map<Integer, PartitionSpec> target,
      Map<Integer, PartitionSpec> held,
      Set<Integer> sortOrders)
      implements Serializable {
    static TransferSpecs of(TableMetadata from, TableMetadata to, TableMetadata holder) {
      TransferSpecs specs =
          new TransferSpecs(
              SchemaHistory.specs(from, to.schema()),
              new HashMap<>(),
              SchemaHistory.specs(holder),
              new HashSet<>());
      specs.source.forEach(
          (id, spec) ->
              SchemasAndSpecs.counterpart(from.spec(id), to)
                  .ifPresent(
                      same ->
                          specs.target.put(
                              id, SchemasAndSpecs.bind(same, spec.schema()).orElse(same))));
      for (SortOrder order : from.sortOrders()) {
        SortOrder same = to.sortOrdersById().get(order.orderId());
        if (same != null && same.sameOrder(order)) {
          specs.sortOrders.add(order.orderId());
        }
      }
      return specs;
    }

    PartitionSpec sourceOf(ManifestFile manifest) {
      return Objects.requireNonNull(source.get(manifest.partitionSpecId()));
    }

    PartitionSpec targetOf(int specId) {
      return Objects.requireNonNull(
          target.get(specId), "The destination lacks a spec of the source");
    }

    boolean keepsOrderOf(ContentFile<?> file) {
      return file.sortOrderId() == null || sortOrders.contains(file.sortOrderId());
    }
  }
}
