package io.calve.transaction;

import io.calve.ownership.Ownership;
import io.calve.records.CopyMark;
import io.calve.storage.Location;
import io.calve.storage.TableStorage;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.UUID;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.OutputFile;

/**
 * Where one change puts a table's new files. Each path holds the change's id, by which it is found
 * after a crash.
 *
 * @param location that of the table
 * @param written learns of each file that this names on the driver
 */
public record NewFilePaths(
    String id,
    TableStorage storage,
    String location,
    String metadataFolder,
    String dataFolder,
    UncommittedFiles written) {
  private static final SecureRandom RANDOM = new SecureRandom();

  public static NewFilePaths in(
      TableMetadata table, TableStorage storage, UncommittedFiles written) {
    String id = newId();
    return new NewFilePaths(
        id,
        storage,
        table.location(),
        folder(table, TableProperties.WRITE_METADATA_LOCATION, "metadata"),
        Location.join(dataFolderOf(table), CopyMark.filePrefix(id)),
        written);
  }

  static String newId() {
    return HexFormat.of().toHexDigits(RANDOM.nextLong());
  }

  /** Where a table's writers put its data files. */
  public static String dataFolderOf(TableMetadata table) {
    return folder(table, TableProperties.WRITE_DATA_LOCATION, "data");
  }

  /** Whether the table owns the folders, which a write path among borrowed files would change. */
  public boolean areOwnedBy(Ownership owner) {
    return owner.owns(dataFolder) && owner.owns(metadataFolder);
  }

  /** A subfolder of the metadata folder, for manifests that Spark tasks write. */
  public String manifestFolder() {
    return Location.join(metadataFolder, CopyMark.filePrefix(id));
  }

  public String importedManifest(int number) {
    return Location.join(metadataFolder, CopyMark.importedPrefix(id) + number + ".avro");
  }

  /**
   * @param start of its name
   */
  public OutputFile newManifest(String start) {
    return written.create(Location.join(metadataFolder, start + uniqueName(FileFormat.AVRO)));
  }

  public OutputFile newManifestList(long snapshotId) {
    return written.create(
        Location.join(metadataFolder, "snap-" + snapshotId + "-" + uniqueName(FileFormat.AVRO)));
  }

  public OutputFile newDeleteFile(FileFormat format) {
    return written.create(Location.join(dataFolder, uniqueName(format)));
  }

  /** Without its extension. */
  String firstMetadataFile() {
    return Location.join(metadataFolder, "00000-" + CopyMark.filePrefix(id));
  }

  private String uniqueName(FileFormat format) {
    return format.addExtension(CopyMark.filePrefix(id) + "-" + UUID.randomUUID());
  }

  private static String folder(TableMetadata table, String property, String otherwise) {
    return table.property(property, Location.join(table.location(), otherwise));
  }
}
