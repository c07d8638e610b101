package io.calve.transfer;

import io.calve.records.CopyMark;
import io.calve.storage.Location;
import io.calve.storage.OutputFiles;
import io.calve.storage.TableStorage;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.OutputFile;

/** Where one call puts a copy's new files. Each path holds the call's id, by which it is found. */
public record NewFilePaths(
    String id, TableStorage storage, String metadataFolder, String dataFolder) {
  private static final SecureRandom RANDOM = new SecureRandom();

  public static NewFilePaths in(TableMetadata table, TableStorage storage) {
    String id = HexFormat.of().toHexDigits(RANDOM.nextLong());

    return new NewFilePaths(
        id,
        storage,
        folder(table, TableProperties.WRITE_METADATA_LOCATION, "metadata"),
        Location.join(dataFolderOf(table), CopyMark.filePrefix(id)));
  }

  /** Where a table's writers put its data files. */
  public static String dataFolderOf(TableMetadata table) {
    return folder(table, TableProperties.WRITE_DATA_LOCATION, "data");
  }

  /** A subfolder of the metadata folder, for manifests that Spark tasks write. */
  public String manifestFolder() {
    return Location.join(metadataFolder, CopyMark.filePrefix(id));
  }

  public String importedManifest(int number) {
    return Location.join(metadataFolder, CopyMark.importedPrefix(id) + number + ".avro");
  }

  public OutputFile newManifestList(long snapshotId) {
    return newMetadata("snap-" + snapshotId + "-" + CopyMark.filePrefix(id) + ".avro");
  }

  /** Without its extension. */
  public String firstMetadataFile() {
    return Location.join(metadataFolder, "00000-" + CopyMark.filePrefix(id));
  }

  private OutputFile newMetadata(String name) {
    return OutputFiles.of(storage.io(), Location.join(metadataFolder, name));
  }

  private static String folder(TableMetadata table, String property, String otherwise) {
    return table.property(property, Location.join(table.location(), otherwise));
  }
}
